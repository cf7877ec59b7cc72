//! Splitting text into terms, in the same way for the index, a query and an excerpt.
//!
//! A word is a run of letters and digits, so `snake_case` and paths fall apart by themselves. A `camelCase`
//! word gives itself and then its parts, all at one position: `typescript` and `script` both find
//! `TypeScript`. In scripts that are written without spaces each character is a word, and a query is a phrase.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A SHA-256 in hex fits. A longer word is known by its start, and has no parts.
const LONGEST_WORD: usize = 64;

/// A word, or a part of one, as the index knows it.
#[derive(Debug)]
pub struct Term<'a> {
    /// In lower case and without accents.
    pub text: &'a str,
    /// Its bytes in the text that it came from.
    pub span: Range<usize>,
    /// Whether it is a part of the `camelCase` word that came before it.
    pub is_part: bool,
}

/// Calls `visit` with each term of `text`, in order.
#[inline]
pub fn each_term(text: &str, mut visit: impl FnMut(Term<'_>)) {
    let (mut end, mut buffer) = (0, String::new());
    while let Some((word, is_plain)) = next_word(text, end) {
        end = word.end;
        if is_plain && word.len() <= LONGEST_WORD {
            visit(Term { text: &text[word.clone()], span: word, is_part: false });
            continue;
        }
        let whole = &text[word.clone()];
        visit(Term { text: folded(whole, &mut buffer), span: word.clone(), is_part: false });
        let may_have_parts = whole.bytes().skip(1).any(|byte| !IS_PLAIN[usize::from(byte)]);
        if may_have_parts && whole.len() <= LONGEST_WORD && first_part(whole) < whole.len() {
            let mut start = word.start;
            while start < end {
                let span = start..start + first_part(&text[start..end]);
                start = span.end;
                visit(Term { text: folded(&text[span.clone()], &mut buffer), span, is_part: true });
            }
        }
    }
}

/// The first word from byte `start` on, and whether it is all ASCII with no capital, as most are.
#[inline]
fn next_word(text: &str, mut start: usize) -> Option<(Range<usize>, bool)> {
    let bytes = text.as_bytes();
    loop {
        start += bytes[start..].iter().position(|byte| MAY_START_WORD[usize::from(*byte)])?;
        let rest = &bytes[start..];
        let plain = rest.iter().position(|byte| !IS_PLAIN[usize::from(*byte)]).unwrap_or(rest.len());
        if rest.get(plain).is_none_or(|byte| !MAY_START_WORD[usize::from(*byte)]) {
            return Some((start..start + plain, true));
        }
        let ascii = plain + rest[plain..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        if rest.get(ascii).is_none_or(u8::is_ascii) {
            return Some((start..start + ascii, false));
        }
        let first = text[start..].chars().next()?;
        let after = start + first.len_utf8();
        let is_alone = stands_alone(first);
        if is_alone || is_letter_or_digit(first) {
            let goes_on = |c: char| match c.is_ascii() {
                true => !is_alone && c.is_ascii_alphanumeric(),
                false => !is_alone && is_letter_or_digit(c) && !stands_alone(c) || is_combining_mark(c),
            };
            let end = text[after..].find(|c| !goes_on(c)).map_or(text.len(), |length| after + length);
            return Some((start..end, false));
        }
        start = after;
    }
}

/// Tools print arrows, dashes and box drawing by the million, and Unicode's tables are slow to ask.
fn is_letter_or_digit(c: char) -> bool {
    !matches!(c, '\u{2000}'..='\u{206f}' | '\u{2190}'..='\u{23ff}' | '\u{2500}'..='\u{2775}')
        && c.is_alphanumeric()
}

/// The start of `word` in lower case and without accents, written in `buffer`.
fn folded<'a>(word: &str, buffer: &'a mut String) -> &'a str {
    let word = &word[..word.floor_char_boundary(LONGEST_WORD)];
    buffer.clear();
    if word.is_ascii() {
        buffer.push_str(word);
        buffer.make_ascii_lowercase();
    } else {
        let is_accent = |c: &char| matches!(c, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}');
        buffer.extend(word.nfkd().flat_map(char::to_lowercase).filter(|c| !is_accent(c)));
    }
    buffer
}

/// The length of `get` in `getUser`, and of `HTTP` in `HTTPServer`.
fn first_part(word: &str) -> usize {
    let mut chars = word.char_indices().peekable();
    let mut previous = chars.next().map_or(' ', |(_, first)| first);
    while let Some((at, c)) = chars.next() {
        if c.is_uppercase()
            && (!previous.is_uppercase() || chars.peek().is_some_and(|(_, next)| next.is_lowercase()))
        {
            return at;
        }
        previous = c;
    }
    word.len()
}

/// Whether `c` is a word by itself: Thai and Lao, kana, Chinese characters, Hangul syllables and emoji.
pub fn stands_alone(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3005}'..='\u{3007}' | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}'
        | '\u{1f300}'..='\u{1faff}' | '\u{20000}'..='\u{3ffff}')
}

static IS_PLAIN: [bool; 256] = table(&[(b'a', b'z'), (b'0', b'9')]);
static MAY_START_WORD: [bool; 256] = table(&[(b'a', b'z'), (b'0', b'9'), (b'A', b'Z'), (0x80, 0xff)]);

const fn table(mut ranges: &[(u8, u8)]) -> [bool; 256] {
    let mut table = [false; 256];
    while let [(first, last), rest @ ..] = ranges {
        let mut byte = *first as usize;
        while byte <= *last as usize {
            table[byte] = true;
            byte += 1;
        }
        ranges = rest;
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> String {
        let (mut all, mut words) = (Vec::new(), 0);
        each_term(text, |term| {
            words += usize::from(!term.is_part);
            all.push(format!("{}:{}", words - 1, term.text));
        });
        all.join(" ")
    }

    #[test]
    fn identifiers_and_paths_fall_apart() {
        assert_eq!(terms("src/cart_total.rs"), "0:src 1:cart 2:total 3:rs");
        assert_eq!(terms("new HTTPServer2Go"), "0:new 1:httpserver2go 1:http 1:server2 1:go");
        assert_eq!(terms("MAX Retry sha256"), "0:max 1:retry 2:sha256");
    }

    #[test]
    fn accents_case_and_width_do_not_count() {
        assert_eq!(terms("Café cafe\u{301} — ＡＰＩ Привет"), "0:cafe 1:cafe 2:api 3:привет");
    }

    #[test]
    fn each_character_is_a_word_where_there_are_no_spaces() {
        assert_eq!(terms("修复api错误。ok"), "0:修 1:复 2:api 3:错 4:误 5:ok");
        assert_eq!(terms("ガ"), terms("カ\u{3099}"));
    }

    proptest::proptest! {
        #[test]
        fn any_text_gives_terms_that_lie_within_it(text in "\\PC{0,40}") {
            each_term(&text, |term| assert!(!text[term.span].is_empty()));
        }
    }
}
