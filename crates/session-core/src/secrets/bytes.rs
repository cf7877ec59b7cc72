//! Reading runs of bytes. Every function here is safe at the ends of the text.

/// How far a reader looks before it has to decide, which keeps the time linear.
pub(super) const WINDOW: usize = 256;

/// The byte at `at`. The end of the text reads as the end of a line.
pub(super) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(b'\n')
}

/// The byte before `at`. The start of the text, and an escape such as `\n`, read as a line break.
pub(super) fn byte_before(text: &[u8], at: usize) -> u8 {
    match text[..at] {
        [] | [.., b'\\', b'n' | b'r' | b't'] => b'\n',
        [.., last] => last,
    }
}

/// Where the run of `accept`ed bytes that starts at `from` ends, after at most `limit` of them.
pub(super) fn run_end(text: &[u8], from: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    from + text.get(from..).unwrap_or_default().iter().take(limit).take_while(|&&b| accept(b)).count()
}

/// Where the run of `accept`ed bytes that ends at `end` starts, going back at most `limit` of them.
pub(super) fn run_start(text: &[u8], end: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    end - (1..=end).rev().take(limit).take_while(|&at| accept(byte_before(text, at))).count()
}

pub(super) fn skip_blanks(text: &[u8], from: usize) -> usize {
    run_end(text, from, 64, is_blank)
}

/// What stands on the line before `at`, or the last of it if that is long.
pub(super) fn line_before(text: &[u8], at: usize) -> &[u8] {
    let lead = &text[at.saturating_sub(WINDOW)..at];
    &lead[memchr::memrchr3(b'\n', b'\r', 0, lead).map_or(0, |end| end + 1)..]
}

/// Whether only blanks or a comment follow `at` on its line.
pub(super) fn ends_line(text: &[u8], at: usize) -> bool {
    let next = skip_blanks(text, at);
    matches!(byte(text, next), b'\n' | b'\r' | 0)
        || text[next..].starts_with(b"\\n")
        || (next > at && text[next] == b'#')
}

pub(super) fn is_blank(b: u8) -> bool {
    b == b' ' || b == b'\t'
}

/// Whether `b` is neither white space nor a control character.
pub(super) fn is_visible(b: u8) -> bool {
    b > b' '
}

pub(super) fn is_word(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b == b'_'
}

pub(super) fn is_base64(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/' | b'=')
}

pub(super) fn is_base64_url(b: u8) -> bool {
    is_word(b) || b == b'-'
}

/// Whether `b` can be part of a setting's name, such as `db.admin-password`.
pub(super) fn is_name(b: u8) -> bool {
    is_base64_url(b) || b == b'.'
}

/// The alphabet of bearer tokens (RFC 6750), with `%` for their URL encoding, and `:` and `|` that join their parts.
pub(super) fn is_token(b: u8) -> bool {
    is_base64(b) || is_name(b) || matches!(b, b'~' | b'%' | b':' | b'|')
}

pub(super) fn is_quote(b: u8) -> bool {
    matches!(b, b'"' | b'\'' | b'`')
}

/// Whether `b` can be part of an unquoted shell word.
pub(super) fn is_bare(b: u8) -> bool {
    is_visible(b) && !is_quote(b) && b != b'\\'
}

/// Whether `text` holds `part`, in any letter case.
pub(super) fn contains(text: &[u8], part: &str) -> bool {
    let first = part.as_bytes()[0];
    text.windows(part.len()).any(|w| w[0] | 0x20 == first | 0x20 && w.eq_ignore_ascii_case(part.as_bytes()))
}

/// Whether `text` ends with `end`, in any letter case.
pub(super) fn ends_with(text: &[u8], end: &str) -> bool {
    text.len().checked_sub(end.len()).is_some_and(|at| text[at..].eq_ignore_ascii_case(end.as_bytes()))
}

pub(super) fn has_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit)
}

/// Whether `word` is spelled like an environment variable.
pub(super) fn is_upper_case(word: &[u8]) -> bool {
    word.iter().any(u8::is_ascii_uppercase) && !word.iter().any(u8::is_ascii_lowercase)
}

/// Words with a space between one and the next.
#[derive(Clone, Copy)]
pub(super) struct Words(pub(super) &'static str);

impl Words {
    pub(super) fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split(' ')
    }

    /// Whether `word` is one of them, in any letter case.
    pub(super) fn has(self, word: &[u8]) -> bool {
        let (list, Some(first)) = (self.0.as_bytes(), word.first()) else { return false };
        memchr::memchr_iter(first.to_ascii_lowercase(), list).any(|start| {
            let end = start + word.len();
            (start == 0 || list[start - 1] == b' ')
                && list.get(end).is_none_or(|&b| b == b' ')
                && list.get(start..end).is_some_and(|listed| listed.eq_ignore_ascii_case(word))
        })
    }
}
