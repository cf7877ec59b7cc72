//! Splitting text into terms, in the same way for the index, a query and an excerpt.
//!
//! A word is a run of letters and digits, so `snake_case` and paths fall apart by themselves. A `camelCase`
//! word gives itself and then its parts, all at one position: `typescript` and `script` both find
//! `TypeScript`. In scripts that are written without spaces each character is a word, and a query is a phrase.

use std::ops::Range;

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A SHA-256 in hex fits. A longer word is known by its start, and has no parts.
const LONGEST_WORD: usize = 64;

/// The tokenizer.
#[derive(Debug, Clone, Copy)]
pub struct Words;

impl Tokenizer for Words {
    type TokenStream<'a> = Terms<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Terms<'a> {
        Terms::of(text)
    }
}

/// The terms of a text, in order.
#[derive(Debug)]
pub struct Terms<'a> {
    text: &'a str,
    /// Where the current word ends.
    end: usize,
    /// What is left of it to give as parts.
    parts: Range<usize>,
    token: Token,
}

impl<'a> Terms<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, end: 0, parts: 0..0, token: Token::default() }
    }

    /// The next word, and whether it is all ASCII with no capital, as most are.
    #[inline]
    fn next_word(&self) -> Option<(Range<usize>, bool)> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let mut start = self.end;
        loop {
            start += bytes[start..].iter().position(|byte| MAY_START_WORD[usize::from(*byte)])?;
            let rest = &bytes[start..];
            let plain = rest.iter().position(|byte| !IS_PLAIN[usize::from(*byte)]).unwrap_or(rest.len());
            if rest.get(plain).is_none_or(|byte| !MAY_START_WORD[usize::from(*byte)]) {
                return Some((start..start + plain, true));
            }
            let first = text[start..].chars().next()?;
            let after = start + first.len_utf8();
            let is_alone = stands_alone(first);
            if is_alone || first.is_alphanumeric() {
                let goes_on = |c: char| match c.is_ascii() {
                    true => !is_alone && c.is_ascii_alphanumeric(),
                    false => is_combining_mark(c) || !is_alone && c.is_alphanumeric() && !stands_alone(c),
                };
                let end = text[after..].find(|c| !goes_on(c)).map_or(text.len(), |length| after + length);
                return Some((start..end, false));
            }
            start = after;
        }
    }

    #[inline]
    fn give(&mut self, span: Range<usize>, is_plain: bool) {
        let (word, term) = (&self.text[span.clone()], &mut self.token.text);
        let word = &word[..word.floor_char_boundary(LONGEST_WORD)];
        term.clear();
        if is_plain {
            term.push_str(word);
        } else if word.is_ascii() {
            term.push_str(word);
            term.make_ascii_lowercase();
        } else {
            let is_accent = |c: &char| matches!(c, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}');
            term.extend(word.nfkd().flat_map(char::to_lowercase).filter(|c| !is_accent(c)));
        }
        (self.token.offset_from, self.token.offset_to) = (span.start, span.end);
    }
}

impl TokenStream for Terms<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        if !self.parts.is_empty() {
            let start = self.parts.start;
            self.parts.start += first_part(&self.text[self.parts.clone()]);
            self.give(start..self.parts.start, false);
            return true;
        }
        let Some((word, is_plain)) = self.next_word() else { return false };
        if !is_plain && word.len() <= LONGEST_WORD && first_part(&self.text[word.clone()]) < word.len() {
            self.parts = word.clone();
        }
        self.end = word.end;
        self.token.position = self.token.position.wrapping_add(1);
        self.give(word, is_plain);
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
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

/// Thai and Lao, kana, Chinese characters, Hangul syllables and emoji.
fn stands_alone(c: char) -> bool {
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
        let mut all = Vec::new();
        Terms::of(text).process(&mut |token| all.push(format!("{}:{}", token.position, token.text)));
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
            Terms::of(&text).process(&mut |token| assert!(!text[token.offset_from..token.offset_to].is_empty()));
        }
    }
}
