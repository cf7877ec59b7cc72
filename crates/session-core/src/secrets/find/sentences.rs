//! A value that follows its name without an assignment: "the password is …", `| Token | … |`, or on the next line.

use std::ops::Range;

use super::{Search, assignments};
use crate::secrets::bytes::{
    WINDOW, Words, byte, byte_before, ends_line, has_digit, is_bare, is_name, is_quote, is_token, run_end,
    run_start,
};
use crate::secrets::judge::names::{Keyword, Name};
use crate::secrets::judge::spelling::is_common_word;
use crate::secrets::judge::{Place, Sign, Strength};

/// Words that can stand between a name and its value.
const LINKS: Words = Words(
    "is was are to as now set be should value default string str changed updated reset here generated created \
     provided given received saved below",
);
/// Words that start an aside, as in "the key for staging is …".
const ASIDES: Words = Words("for of on from in");

/// Whether the name is a word in a sentence that leads to no value. Most anchors are, and this spares them the rest.
pub(super) fn is_mere_word(text: &[u8], keyword: Keyword, anchor: &Range<usize>, end: usize) -> bool {
    let is_alone = end <= anchor.end + 1 && !is_name(byte_before(text, anchor.start));
    if !is_alone
        || byte(text, end) != b' '
        || keyword == Keyword::Password
        || text[anchor.start].is_ascii_uppercase()
    {
        return false;
    }
    let next = &text[end + 1..run_end(text, end + 1, 12, is_name)];
    (1..12).contains(&next.len()) && !LINKS.has(next) && !ASIDES.has(next)
}

/// Whether the name is a word of its own that "is" follows, as in "my key is …".
pub(super) fn is_subject(text: &[u8], name: &Name) -> bool {
    !name.has_more_words && text[name.span.end..].starts_with(b" is ")
}

/// A word after the name.
struct Word {
    span: Range<usize>,
    /// Whether "is", "was" or "to" leads up to it.
    is_stated: bool,
}

pub(super) fn find(search: &mut Search<'_>, name: &Name) -> bool {
    let (text, is_password) = (search.text, name.sign.strength == Strength::Password);
    let is_sure = match name.keyword {
        // Tests pass, and `pwd` prints a folder.
        Keyword::ShortPassword => is_password,
        Keyword::Token if !name.has_more_words => true,
        Keyword::Key if is_subject(text, name) => true,
        _ => name.sign.strength > Strength::Weak || &text[name.span.clone()] == b"AUTH",
    };
    is_sure && (in_sentence(search, name, is_password) || on_a_line_below(search, name))
}

/// Tries a word that has a line to itself, after a line that names a secret and ends in a colon.
fn on_a_line_below(search: &mut Search<'_>, name: &Name) -> bool {
    let text = search.text;
    let line_end = run_end(text, name.span.end, WINDOW / 2, |b| b != b'\n');
    let start = run_end(text, line_end, 64, |b| b.is_ascii_whitespace());
    let end = run_end(text, start, 16 * WINDOW, is_token);
    let is_announced = byte(text, line_end) == b'\n' && text[..line_end].trim_ascii_end().ends_with(b":");
    let sign = Sign { strength: Strength::Weak, ..name.sign };
    is_announced
        && ends_line(text, end)
        && byte_before(text, end) != b':'
        && search.offer(start..end, sign, Place::Code)
}

/// Tries the word after a label in another language, such as `密码：`.
pub(super) fn after_label(search: &mut Search<'_>, label: Range<usize>) {
    let text = search.text;
    let start = run_end(text, label.end, 8, |b| " \t:=`'\"：是为".as_bytes().contains(&b));
    if start > label.end {
        let end = run_end(text, start, WINDOW, |b| is_bare(b) && b.is_ascii());
        search.offer(start..end, Sign::PASSWORD, Place::Code);
    }
}

fn in_sentence(search: &mut Search<'_>, name: &Name, is_password: bool) -> bool {
    let text = search.text;
    let Some(Word { span, is_stated }) = first_word(text, name, is_password) else { return false };
    let (gap, word) = (&text[name.span.end..span.start], &text[span.clone()]);
    let is_apart = gap.iter().any(|&b| b <= b' ' || is_quote(b));
    let is_code =
        matches!(text[span.end..], [b':' | b'(', ..] | [b' ', b'=', b' ', ..]) || word.contains(&b'(');
    let field = word.split(|&b| b == b'=').next().filter(|field| field.len() + 2 < word.len());
    let is_field = field.is_some_and(|field| !is_password || is_common_word(field));
    // People do tell the passwords that they chose, and those have a digit more often than the next word of a sentence.
    let is_told = is_password && is_stated && has_digit(word) && !gap.contains(&b'=');
    is_apart
        && !is_code
        && !is_field
        && assignments::offer(search, name, span, if is_told { Place::Setting } else { Place::Code })
}

/// The first word after the name that is no link and no part of an aside.
fn first_word(text: &[u8], name: &Name, is_password: bool) -> Option<Word> {
    let (mut at, mut aside_words, mut is_stated, mut is_announced) = (name.span.end, 0, false, false);
    // A remark within a label, as in "token (shown once): …".
    if text[at..].starts_with(b" (") {
        let end = run_end(text, at, 64, |b| b != b')' && b != b'\n');
        at = if text[end..].starts_with(b"):") { end } else { at };
    }
    for _ in 0..8 {
        let gap = at..run_end(text, at, 64, |b| " \t:=|>*`'\"()-│→—".as_bytes().contains(&b));
        at = gap.end;
        if text[gap.clone()].iter().any(|b| b":=".contains(b)) {
            (is_announced, aside_words) = (true, 0);
        }
        if matches!(text.get(at)?, b'\r' | b'\n') && (is_announced || is_stated) {
            (at, aside_words) = (run_end(text, at, 64, |b| b.is_ascii_whitespace()), 0);
            continue;
        }
        let word = &text[at..run_end(text, at, 16 * WINDOW, if is_password { is_bare } else { is_token })];
        let word = word.split(|&b| b == b'<').next().filter(|_| word.ends_with(b">")).unwrap_or(word);
        let word = &word[..word.len() - word.iter().rev().take_while(|b| b".,:;)|".contains(b)).count()];
        let word = word.strip_suffix(b"**").unwrap_or(word);
        if LINKS.has(word) {
            (is_stated, aside_words) = (is_stated || Words("is was to").has(word), 0);
        } else if matches!(word, [b'0'..=b'9']) && !is_announced {
            // One of several, as in `Unseal Key 1:`.
        } else if ASIDES.has(word) && !is_announced {
            aside_words = 4;
        } else if aside_words > 0 && !word.is_empty() {
            aside_words -= 1;
        } else {
            // A password may start with a symbol that was taken for part of the gap.
            let start = run_start(text, at, gap.len(), |b| is_password && b"=>*-".contains(&b));
            let start = if byte_before(text, start) <= b' ' { start } else { at };
            return Some(Word { span: start..at + word.len(), is_stated });
        }
        at += word.len();
    }
    None
}
