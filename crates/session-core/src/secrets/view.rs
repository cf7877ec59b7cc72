//! Text as it reads once its escapes are undone, with the way back to the stored bytes.

use std::borrow::Cow;
use std::ops::Range;

const ESCAPE: u8 = 0x1b;
const BACKSPACE: u8 = 0x08;

/// Decoded text that remembers where each of its bytes is stored.
pub(super) struct View<'a> {
    pub(super) text: Cow<'a, str>,
    /// The escapes that were undone, in order.
    escapes: Vec<Escape>,
}

struct Escape {
    decoded: Range<usize>,
    stored_end: usize,
}

impl<'a> View<'a> {
    /// The text without colour codes and invisible characters, which may stand in the middle of a name or a value.
    pub(super) fn visible(stored: &'a str) -> Self {
        let starts = memchr::memchr3_iter(ESCAPE, BACKSPACE, 0xe2, stored.as_bytes());
        Self::decode(stored, starts, |rest| invisible_length(rest).map(|length| (length, None)))
    }

    /// The contents of a valid JSON string, given without its quotes.
    pub(super) fn json_string(stored: &'a str) -> Self {
        Self::decode(stored, memchr::memchr_iter(b'\\', stored.as_bytes()), |rest| {
            json_escape(rest).map(|(length, character)| (length, Some(character)))
        })
    }

    /// `read` gives the length of the escape at one of `starts`, and the character that it stands for.
    fn decode(
        stored: &'a str,
        starts: impl Iterator<Item = usize>,
        read: impl Fn(&[u8]) -> Option<(usize, Option<char>)>,
    ) -> Self {
        let (mut text, mut escapes, mut copied) = (String::new(), Vec::new(), 0);
        for start in starts {
            if start >= copied
                && let Some((length, character)) = read(&stored.as_bytes()[start..])
            {
                text.reserve(stored.len() - copied);
                text.push_str(&stored[copied..start]);
                let decoded_start = text.len();
                text.extend(character);
                copied = start + length;
                escapes.push(Escape { decoded: decoded_start..text.len(), stored_end: copied });
            }
        }
        let text = if escapes.is_empty() { stored.into() } else { (text + &stored[copied..]).into() };
        Self { text, escapes }
    }

    /// Where a span of the text is stored. Colour codes just before and after it stay outside.
    pub(super) fn stored(&self, span: Range<usize>) -> Range<usize> {
        let offset = |at: usize, passed: usize| {
            let last = self.escapes[..passed].last();
            last.map_or(at, |escape| escape.stored_end + (at - escape.decoded.end))
        };
        let before_start = self.escapes.partition_point(|escape| escape.decoded.end <= span.start);
        let before_end = self.escapes.partition_point(|escape| escape.decoded.start < span.end);
        offset(span.start, before_start)..offset(span.end, before_end)
    }
}

fn invisible_length(rest: &[u8]) -> Option<usize> {
    match rest {
        [ESCAPE, b'[', parameters @ ..] => {
            let count = parameters.iter().take_while(|b| (b' '..=b'?').contains(b)).count();
            let has_final = parameters.get(count).is_some_and(|b| (b'@'..=b'~').contains(b));
            Some(2 + count + usize::from(has_final))
        }
        [BACKSPACE, ..] => Some(1),
        // Zero-width characters, and those that set the direction of writing.
        [0xe2, 0x80, 0x8b..=0x8f | 0xaa..=0xae, ..] | [0xe2, 0x81, 0xa0 | 0xa6..=0xa9, ..] => Some(3),
        // Other sequences, such as a link, hold text that is searched like any other.
        _ => None,
    }
}

fn json_escape(rest: &[u8]) -> Option<(usize, char)> {
    let unit = |at: usize| {
        let digits = rest.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let character = match *rest.get(1)? {
        b'u' => {
            let decoded = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?;
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((6 * character.len_utf16(), character));
        }
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\x08',
        b'f' => '\x0c',
        itself @ (b'"' | b'\\' | b'/') => char::from(itself),
        _ => return None,
    };
    Some((2, character))
}

/// The contents of each string in valid JSON, keys included.
pub(super) fn json_strings(json: &str) -> impl Iterator<Item = Range<usize>> {
    let (json, mut from) = (json.as_bytes(), 0);
    let is_escaped = |at: usize| json[..at].iter().rev().take_while(|&&b| b == b'\\').count() % 2 == 1;
    std::iter::from_fn(move || {
        let start = from + memchr::memchr(b'"', json.get(from..)?)? + 1;
        let end =
            memchr::memchr_iter(b'"', &json[start..]).map(|at| start + at).find(|&at| !is_escaped(at))?;
        from = end + 1;
        Some(start..end)
    })
}
