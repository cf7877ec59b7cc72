//! Splitting text into terms, in the same way for the index, a query and an excerpt.
//!
//! A word is a run of letters and digits, so `snake_case` and paths fall apart by themselves. A `camelCase`
//! word gives itself and then its parts, all at one position: `typescript` and `script` both find
//! `TypeScript`. In scripts that are written without spaces each character is a word, and a query is a phrase.

use std::ops::Range;

use segue::core::text::as_bits;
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
    let mut buffer = String::new();
    each_run(text.as_bytes(), |run, is_plain| {
        if is_plain && run.len() <= LONGEST_WORD {
            visit(Term { text: &text[run.clone()], span: run, is_part: false });
        } else {
            each_term_in_run(text, run, &mut buffer, &mut visit);
        }
    });
}

/// Calls `visit` with each run of ASCII letters, digits and bytes outside ASCII, and with whether the run has
/// only small letters and digits, as most have.
///
/// It classifies 64 bytes at a time without a branch. A branch for each byte would be mispredicted twice a word.
#[inline]
fn each_run(bytes: &[u8], mut visit: impl FnMut(Range<usize>, bool)) {
    let (blocks, rest) = bytes.as_chunks::<64>();
    // The padding ends the last run.
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let (mut start, mut is_open, mut is_plain) = (0, false, true);
    for number in 0..=blocks.len() {
        let (in_word, mut unusual) = classify(blocks.get(number).unwrap_or(&last));
        let mut edges = in_word ^ (in_word << 1 | u64::from(is_open));
        while edges != 0 {
            let bit = edges.trailing_zeros();
            let (at, before) = (number * 64 + bit as usize, (1 << bit) - 1);
            if is_open {
                visit(start..at, is_plain && unusual & before == 0);
            }
            (start, is_open, is_plain) = (at, !is_open, true);
            (edges, unusual) = (edges & (edges - 1), unusual & !before);
        }
        is_plain &= unusual == 0;
    }
}

/// A bit for each byte that may be in a word, and one for each of those that is no small letter or digit.
#[inline]
fn classify(block: &[u8; 64]) -> (u64, u64) {
    let (mut in_word, mut unusual) = ([0u8; 64], [0u8; 64]);
    for at in 0..64 {
        let byte = block[at];
        let is_plain = (byte.wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10);
        let is_unusual = (byte.wrapping_sub(b'A') < 26) | (byte >= 0x80);
        (in_word[at], unusual[at]) = (u8::from(is_plain | is_unusual), u8::from(is_unusual));
    }
    (as_bits(&in_word), as_bits(&unusual))
}

/// The slow case: a run with capitals or with characters outside ASCII, which may hold several words or none.
fn each_term_in_run(
    text: &str,
    mut run: Range<usize>,
    buffer: &mut String,
    visit: &mut impl FnMut(Term<'_>),
) {
    while let Some(word) = first_word(&text[run.clone()]) {
        let (mut start, end) = (run.start + word.start, run.start + word.end);
        let whole = &text[start..end];
        visit(Term { text: folded(whole, buffer), span: start..end, is_part: false });
        let may_have_parts = whole.bytes().skip(1).any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii());
        if may_have_parts && whole.len() <= LONGEST_WORD && first_part(whole) < whole.len() {
            while start < end {
                let span = start..start + first_part(&text[start..end]);
                start = span.end;
                visit(Term { text: folded(&text[span.clone()], buffer), span, is_part: true });
            }
        }
        run.start = end;
    }
}

fn first_word(run: &str) -> Option<Range<usize>> {
    if run.bytes().all(|byte| byte.is_ascii()) {
        return Some(0..run.len()).filter(|word| !word.is_empty());
    }
    let (start, first) = run.char_indices().find(|(_, c)| stands_alone(*c) || is_letter_or_digit(*c))?;
    let (after, is_alone) = (start + first.len_utf8(), stands_alone(first));
    let goes_on = |c: char| {
        !is_alone && is_letter_or_digit(c) && !stands_alone(c) || !c.is_ascii() && is_combining_mark(c)
    };
    Some(start..run[after..].find(|c| !goes_on(c)).map_or(run.len(), |length| after + length))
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
        fn words_are_the_same_wherever_a_block_ends(text in "([a-c0-9]{1,30}|[A-C]{1,30}|é)( [a-c]{1,20}| [A-C]{1,20}| é{1,9}){0,30}") {
            let expected: Vec<_> = text.split(' ').map(|word| word.to_lowercase().replace('é', "e")).collect();
            let mut found = Vec::new();
            each_term(&text, |term| found.push(term.text.to_owned()));
            assert_eq!(found, expected.iter().map(|word| &word[..word.len().min(LONGEST_WORD)]).collect::<Vec<_>>());
        }

        #[test]
        fn any_text_gives_terms_that_lie_within_it(text in "\\PC{0,40}") {
            each_term(&text, |term| assert!(!text[term.span].is_empty()));
        }
    }
}
