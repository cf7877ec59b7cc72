//! String literals, also inside another string.

use std::ops::Range;

use crate::secrets::bytes::{WINDOW, byte, byte_before, is_quote, line_before, run_end};

/// An opening quote. Inside another string, such as JSON in JSON, it has backslashes before it.
#[derive(Clone, Copy)]
pub(super) struct Quote {
    pub(super) mark: u8,
    pub(super) backslashes: usize,
    /// Where the contents start.
    pub(super) start: usize,
}

impl Quote {
    /// The quote at `at`, which may have a prefix as in `b"…"`.
    pub(super) fn read(text: &[u8], at: usize) -> Option<Self> {
        let at = at + usize::from(matches!(byte(text, at), b'b' | b'r' | b'u' | b'f' | b'N' | b'@'));
        let mark = run_end(text, at, 15, |b| b == b'\\');
        is_quote(byte(text, mark)).then(|| Self { mark: text[mark], backslashes: mark - at, start: mark + 1 })
    }

    /// What lies before the closing quote, if that is on the same line.
    pub(super) fn contents(self, text: &[u8]) -> Option<Range<usize>> {
        let rest = &text[self.start..text.len().min(self.start + 32 * WINDOW)];
        for at in memchr::memchr2_iter(self.mark, b'\n', rest) {
            let backslashes = rest[..at].iter().rev().take_while(|&&b| b == b'\\').count();
            if rest[at] == b'\n' || backslashes < self.backslashes {
                return None;
            }
            if (backslashes - self.backslashes).is_multiple_of(2 * self.backslashes + 2) {
                return Some(self.start..self.start + at - self.backslashes);
            }
        }
        None
    }

    /// Where the literal with these contents ends.
    pub(super) fn end(self, contents: &Range<usize>) -> usize {
        contents.end + self.backslashes + 1
    }
}

/// The contents of the literal at `at`, and where it ends.
pub(super) fn literal(text: &[u8], at: usize) -> Option<(Range<usize>, usize)> {
    let quote = Quote::read(text, at)?;
    quote.contents(text).map(|contents| (contents.clone(), quote.end(&contents)))
}

/// The mark of the string that `at` lies in, if the last quote on its line opens one.
pub(super) fn enclosing(text: &[u8], at: usize) -> Option<u8> {
    let line = line_before(text, at);
    let quote = line.iter().rposition(|&b| is_quote(b))?;
    let before = line[..quote].iter().rposition(|&b| b != b'\\').map_or(0, |last| last + 1);
    let before = before - usize::from(matches!(line[..before], [.., b' ' | b'(' | b'=', b'f' | b'b' | b'r']));
    let is_closed_at_once = matches!(line.get(quote + 1), Some(b',' | b')' | b';'));
    (b"\n \t([{,=:".contains(&byte_before(line, before)) && !is_closed_at_once).then_some(line[quote])
}

/// Skips the end of a quoted name: `"`, `\"` or `"]`.
pub(super) fn skip_closing(text: &[u8], at: usize) -> usize {
    let quote = run_end(text, at, 15, |b| b == b'\\');
    match (is_quote(byte(text, quote)), byte(text, quote + 1)) {
        (true, b']') => quote + 2,
        (true, _) => quote + 1,
        (false, _) => at,
    }
}
