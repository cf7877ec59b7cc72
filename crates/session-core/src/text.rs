//! Cutting untrusted text to size, and making it safe to print.

use std::borrow::Cow;

use crate::secrets::Cleaner;

/// Whether there is nothing but white space. Model APIs refuse such text.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || matches!(c, '\u{1c}'..='\u{1f}' | '\u{feff}'))
}

/// A count with its noun.
///
/// ```
/// assert_eq!(session_core::text::counted(2, "turn"), "2 turns");
/// ```
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How long ago something was, in a few characters.
///
/// ```
/// let at = |text: &str| text.parse().unwrap();
/// assert_eq!(session_core::text::age(at("2027-01-02T10:00Z"), at("2027-01-02T13:30Z")), "3h ago");
/// ```
pub fn age(then: jiff::Timestamp, now: jiff::Timestamp) -> String {
    let minutes = now.duration_since(then).as_mins();
    match (minutes, minutes / 60, minutes / 1440) {
        (..1, ..) => "just now".into(),
        (_, 0, _) => format!("{minutes}m ago"),
        (_, hours, 0) => format!("{hours}h ago"),
        (.., days @ ..60) => format!("{days}d ago"),
        _ => then.strftime("%Y-%m-%d").to_string(),
    }
}

/// The text between the first `open` and the last `close` after it.
///
/// ```
/// assert_eq!(session_core::text::between("<a>x</a>", "<a>", "</a>"), Some("x"));
/// ```
pub fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.rsplit_once(close)?.0)
}

/// The runs of ASCII letters and digits in `name`, in lower case and joined by hyphens; `None` if it has none.
///
/// ```
/// assert_eq!(session_core::text::slug("My Shop (2)").unwrap(), "my-shop-2");
/// ```
pub fn slug(name: &str) -> Option<String> {
    let name = name.to_lowercase();
    let words: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    (!words.is_empty()).then(|| words.join("-"))
}

/// An element such as `<name key="value">inner</name>` that an agent put at the start of a message.
#[derive(Debug, Clone, Copy)]
pub struct LeadingTag<'a> {
    /// The element's name.
    pub name: &'a str,
    /// What follows the name in the opening tag.
    pub attributes: &'a str,
    /// The text up to the first closing tag.
    pub inner: &'a str,
    /// The text after the closing tag, from its first character that is not white space.
    pub rest: &'a str,
}

/// The element that `text` starts with, if it does and the element is closed.
///
/// ```
/// let tag = session_core::text::leading_tag("<file id=\"1\">a.txt</file>\nRead it").unwrap();
/// assert_eq!((tag.name, tag.inner, tag.rest), ("file", "a.txt", "Read it"));
/// ```
pub fn leading_tag(text: &str) -> Option<LeadingTag<'_>> {
    let (open, rest) = text.trim_start().strip_prefix('<')?.split_once('>')?;
    let (name, attributes) = open.split_once(char::is_whitespace).unwrap_or((open, ""));
    let (inner, rest) = rest.split_once(&format!("</{name}>"))?;
    Some(LeadingTag { name, attributes, inner, rest: rest.trim_start() })
}

/// Keeps about `bytes` of the text's two ends, with `gap(bytes left out)` between them.
///
/// ```
/// let cut = session_core::text::keep_ends("abcdefghij", 3, |n| format!("[{n}]"));
/// assert_eq!(cut, "ab[7]j");
/// ```
pub fn keep_ends(text: &str, bytes: usize, gap: impl FnOnce(usize) -> String) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let head = text.floor_char_boundary(bytes - bytes / 3);
    let tail = text.ceil_char_boundary(text.len() - bytes / 3);
    [&text[..head], &gap(tail - head), &text[tail..]].concat().into()
}

/// Removes escape sequences and other characters that could drive a terminal. Lines and tabs stay.
///
/// ```
/// assert_eq!(session_core::text::printable("\x1b[31mred\x1b[0m\x07\n"), "red\n");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    // Each of those starts with one of these bytes. Without a branch for each byte, the search is vectorised.
    let is_suspect =
        |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\t') | matches!(byte, 0x7f | 0xc2 | 0xe2);
    let is_plain = |chunk: &[u8]| !chunk.iter().fold(false, |any, byte| any | is_suspect(*byte));
    let plain = text.as_bytes().chunks(64).take_while(|chunk| is_plain(chunk)).count() * 64;
    if !text[text.floor_char_boundary(plain)..].contains(is_unsafe) {
        return text.into();
    }
    let mut clean = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '\x1b' && chars.next_if_eq(&'[').is_some() {
            while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
            chars.next_if(|c| ('@'..='~').contains(c));
        } else if c == '\x1b' && chars.next_if_eq(&']').is_some() {
            while chars.next_if(|c| !c.is_control()).is_some() {}
        } else if c == '\x1b' {
            chars.next_if_eq(&'\\');
        } else if !is_unsafe(c) {
            clean.push(c);
        }
    }
    clean.into()
}

/// One printable line of at most `chars` characters, with secrets masked.
///
/// ```
/// assert_eq!(session_core::text::one_line("fix\n  the cart total", 9), "fix the…");
/// ```
pub fn one_line(text: &str, chars: usize) -> String {
    one_line_by(&mut Cleaner::default(), text, chars)
}

/// [`one_line`], by a cleaner that may know secrets from other texts.
pub(crate) fn one_line_by(cleaner: &mut Cleaner, text: &str, chars: usize) -> String {
    // Masking comes before the cut, with room to spare: half a secret would go unrecognised.
    let text = text.trim_start();
    let start = printable(&text[..text.floor_char_boundary(chars * 4 + 4096)]);
    cut_to(cleaner.mask_text(&start).split_whitespace().collect::<Vec<_>>().join(" "), chars)
}

/// The start of a prompt as one line for a list: [`one_line`], with each Markdown link as its text.
pub(crate) fn prompt_line(cleaner: &mut Cleaner, prompt: &str, chars: usize) -> String {
    let start = one_line_by(cleaner, prompt, chars * 4);
    let (mut line, mut rest) = (String::new(), start.as_str());
    while let Some((before, after)) = rest.split_once("](") {
        let link = before.rsplit_once('[').zip(after.split_once(')'));
        // `handlers[0](event)` is code: a link starts a word.
        match link.filter(|((lead, _), _)| lead.is_empty() || lead.ends_with([' ', '(', '!'])) {
            Some(((lead, label), (_, tail))) => {
                line.extend([lead.trim_end_matches('!'), label]);
                rest = tail;
            }
            None => {
                line.extend([before, "]("]);
                rest = after;
            }
        }
    }
    cut_to(line + rest, chars)
}

fn cut_to(line: String, chars: usize) -> String {
    if line.chars().nth(chars).is_none() {
        return line;
    }
    line.chars().take(chars.saturating_sub(1)).collect::<String>().trim_end().to_owned() + "…"
}

/// One word that a POSIX shell reads back as `word`, and that is safe to print.
///
/// ```
/// use session_core::text::shell_word;
/// assert_eq!(shell_word("a b"), "'a b'");
/// assert_eq!(shell_word("a\nb"), r"$'a\x0ab'");
/// ```
pub fn shell_word(word: &str) -> Cow<'_, str> {
    if let Ok(quoted) = shlex::try_quote(word)
        && !word.contains(['\n', '\t'])
        && printable(word) == word
    {
        return quoted;
    }
    let escaped = word.bytes().map(|byte| match byte {
        b'/' | b'.' | b'-' | b'_' | b' ' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    });
    format!("$'{}'", escaped.collect::<String>()).into()
}

#[test]
fn a_link_in_a_prompt_is_listed_as_its_text() {
    let prompt = "[$review](/skills/review/SKILL.md) check [cart.py](src/cart.py), and hooks[0](event)";
    assert_eq!(
        prompt_line(&mut Cleaner::default(), prompt, 100),
        "$review check cart.py, and hooks[0](event)"
    );
}

#[test]
fn an_unsafe_character_is_removed_wherever_it_stands() {
    for unsafe_one in ('\0'..='\u{2100}')
        .filter(|c| c.is_control() && !matches!(c, '\n' | '\t'))
        .chain(['\u{202e}', '\u{2066}'])
    {
        for before in (60..70).map(|length| "é".repeat(length / 2) + &"a".repeat(length % 2)) {
            assert_eq!(printable(&format!("{before}{unsafe_one}z")), before + "z");
        }
    }
}

/// Packs bytes that are each 0 or 1, for scanning text a block at a time. The product gathers eight of them in its top byte.
#[doc(hidden)]
#[inline]
pub fn as_bits(flags: &[u8; 64]) -> u64 {
    let mut bits = 0;
    for (number, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        bits |= u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * number);
    }
    bits
}
