//! Reading runs of bytes, and telling by its shape whether a value could be a secret.

use crate::secrets::MASK_OPEN;

/// How far a verifier reads before it has to decide.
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

pub(super) fn skip_blanks(text: &[u8], from: usize) -> usize {
    run_end(text, from, 64, |b| b == b' ' || b == b'\t')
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

/// The alphabet of bearer tokens (RFC 6750), and the percent sign of their URL encoding.
pub(super) fn is_token(b: u8) -> bool {
    is_base64(b) || matches!(b, b'_' | b'-' | b'.' | b'~' | b'%')
}

pub(super) fn is_quote(b: u8) -> bool {
    matches!(b, b'"' | b'\'' | b'`')
}

/// Whether `b` can be part of an unquoted shell word.
pub(super) fn is_bare(b: u8) -> bool {
    b > b' ' && !is_quote(b) && b != b'\\'
}

pub(super) fn contains(text: &[u8], part: &str) -> bool {
    let first = part.as_bytes()[0];
    text.windows(part.len()).any(|w| w[0] | 0x20 == first | 0x20 && w.eq_ignore_ascii_case(part.as_bytes()))
}

pub(super) fn ends_with(text: &[u8], end: &str) -> bool {
    text.len().checked_sub(end.len()).is_some_and(|at| text[at..].eq_ignore_ascii_case(end.as_bytes()))
}

pub(super) fn is_one_of(word: &[u8], words: &[&str]) -> bool {
    words.iter().any(|listed| word.eq_ignore_ascii_case(listed.as_bytes()))
}

pub(super) fn has_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit)
}

pub(super) fn longest_alphanumeric_run(value: &[u8]) -> usize {
    value.split(|b| !b.is_ascii_alphanumeric()).map(<[u8]>::len).max().unwrap_or(0)
}

/// Whether `value` switches between digits, capitals and small letters more often than words do.
pub(super) fn looks_random(value: &[u8]) -> bool {
    let switches = value.windows(2).filter(|pair| match (pair[0], pair[1]) {
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (a, b) if a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() => {
            a.is_ascii_digit() != b.is_ascii_digit()
        }
        _ => false,
    });
    value.len() >= 12 && switches.count() * if has_digit(value) { 5 } else { 4 } >= value.len()
}

/// Whether `value` reads as something a program issued, rather than as a word or a name.
pub(super) fn looks_issued(value: &[u8]) -> bool {
    let mixed = |run: &[u8]| {
        let digits = run.iter().filter(|b| b.is_ascii_digit()).count();
        run.len() >= 6 && digits >= 3 && digits < run.len()
    };
    value.iter().all(|&b| is_token(b) || matches!(b, b':' | b'|'))
        && (looks_random(value) || value.split(|b| !b.is_ascii_alphanumeric()).any(mixed))
}

/// Whether `value` only stands for a secret: a variable, a template, a path, a hint, or a mask.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    const TEMPLATES: &[&str] = &["${", "$(", "{{", "#{", "%(", "%s", "{}", "***", "…", "•••", "://"];
    const HINTS: &[&str] = &["your", "xxxx", "placeholder", "redacted", "_here", "-here", "replace"];
    const NOTHING: &[&str] = &[
        "true",
        "false",
        "null",
        "none",
        "nil",
        "undefined",
        "yes",
        "no",
        "on",
        "off",
        "0",
        "1",
        "xxx",
        "todo",
        "n/a",
        "str",
        "string",
        "bytes",
        "required",
        "optional",
        "hidden",
        "masked",
        "unset",
        "empty",
        "value",
    ];
    let value = &value[..value.len().min(WINDOW)];
    let stands_in = match value {
        // Password hashes, such as `$2b$12$…`, have more than one dollar sign.
        [b'$', name @ ..] => name.iter().all(|&b| is_word(b) || matches!(b, b':' | b'.' | b'-' | b'>')),
        [b'<', .., b'>'] | [b'[', .., b']'] | [b'(', .., b')'] | [b'%', .., b'%'] => true,
        [b'~' | b'.', b'/', ..] | [b'.', b'.', b'/' | b'.', ..] => true,
        [b'/', ..] => !looks_random(value),
        [start @ .., b'.', b'.', b'.'] => !looks_issued(start),
        _ => false,
    };
    stands_in
        || value.iter().all(|b| b.is_ascii() && !b.is_ascii_alphanumeric())
        || has_field(value)
        || is_one_of(value, NOTHING)
        || contains(value, MASK_OPEN)
        || TEMPLATES.iter().any(|template| contains(value, template))
        || (!looks_random(value) && HINTS.iter().any(|hint| contains(value, hint)))
}

/// Whether `value` holds a format field or a hint, such as `{user.password}` or `<key>`.
fn has_field(value: &[u8]) -> bool {
    memchr::memchr2_iter(b'{', b'<', value).any(|open| {
        let end = run_end(value, open + 1, 64, |b| is_base64_url(b) || b".:?! ()[]'".contains(&b));
        matches!((value[open], byte(value, end)), (b'{', b'}') | (b'<', b'>'))
    })
}
