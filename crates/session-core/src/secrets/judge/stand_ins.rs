//! Values that only stand where a secret would: references, placeholders, types, versions and defaults.
//!
//! A generated password can start with `$` or hold a bracket. So syntax alone never makes a stand-in: the value
//! must also read as words.

use super::spelling::{is_common_word, is_patterned, pieces, randomness, reads_as_words, words};
use crate::secrets::bytes::{
    Words, contains, ends_with, has_digit, is_name, is_upper_case, is_word, run_end,
};

/// Words by which a value says that it is made up.
const MADE_UP: Words = Words(
    "test tests testing fake dummy example sample mock mocked stub fixture your yours placeholder changeme changeit \
     replace insert paste todo fixme invalid wrong incorrect expired bogus foo bar baz xxx xxxx xxxxx yyy here redacted \
     hidden masked omitted removed secrets",
);
/// Words that defaults and examples are put together from, as in `mysecretpassword` or `admin123`.
const FILLER: Words = Words(
    "my the a some any new old no not very pass passwd password pw pwd word secret token key api auth access admin \
     root user guest db dev local default demo test testing change me it this please abc xyz def foo bar baz \
     qwerty asdf letmein postgres mysql redis mongo minio app example dummy fake mock your",
);
const TELLING: Words = Words("pass pwd secret token key credential cookie bearer");

/// Whether `value` refers to a secret, or is a part of a program, however random some of it looks.
pub(super) fn is_stand_in(value: &[u8]) -> bool {
    let is_elided =
        ["****", "xxxxxx", "\\x00", "…", "•••", "REDACTED"].iter().any(|mark| contains(value, mark));
    is_elided
        || value.ends_with(b"...")
        || value.iter().all(|b| b.is_ascii_punctuation() || *b == b' ') && value.len() < 8
        || is_address(value)
        || is_version(value)
        || is_variable(value)
        || is_path(value)
        || (has_code_syntax(value) && reads_as_code(value))
}

/// A URL, a resource's name, a digest with its algorithm, or a number in hex.
fn is_address(value: &[u8]) -> bool {
    let (scheme, rest) =
        value.split_at(run_end(value, 0, 24, |b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'+'));
    rest.starts_with(b"://")
        || (matches!(rest, [b':' | b'-', ..]) && Words("arn urn sha1 sha256 sha384 sha512").has(scheme))
        || (value.len() < 24
            && value
                .strip_prefix(b"0x")
                .is_some_and(|hex| hex.iter().all(|&b| b.is_ascii_hexdigit() || b == b'_')))
}

fn is_version(value: &[u8]) -> bool {
    let start = run_end(value, 0, 3, |b| b"^~<>=v".contains(&b));
    let end = run_end(value, start, 32, |b| b.is_ascii_digit() || b == b'.');
    let numbers = value[start..end].split(|&b| b == b'.');
    let count = if numbers.clone().all(|number| !number.is_empty()) { numbers.count() } else { 0 };
    count >= 3 || (count == 2 && end == value.len())
}

/// `${NAME}`, `$NAME`, `$(program`, `function()` or a bare `SOME_NAME`, whatever the name.
fn is_variable(value: &[u8]) -> bool {
    let is_capitals = |name: &[u8]| is_upper_case(name) && name.iter().all(|&b| is_word(b));
    match value {
        [b'$', b'{', first, .., b'}'] => first.is_ascii_alphabetic() || b"_#!".contains(first),
        [b'$', b'(', program @ ..] if program.iter().all(|&b| is_name(b) && !b.is_ascii_uppercase()) => true,
        [function @ .., b'(', b')'] => {
            function.iter().all(|&b| is_name(b) || b == b':') && randomness(function) < 16.0
        }
        // The start of an array's type, as in `[UCHAR; 8]`.
        [b'[', name @ ..] if name.iter().all(u8::is_ascii_uppercase) => true,
        [b'<', name @ .., b'>'] if name.iter().all(|&b| is_name(b) || b == b' ') => true,
        [b'$', name @ ..] | [b'%', name @ .., b'%'] if is_capitals(name) => {
            name.contains(&b'_') || is_telling(name) || (!has_digit(name) && randomness(name) < 6.0)
        }
        _ => {
            is_capitals(value) && value.contains(&b'_') && (reads_as_words(value) || randomness(value) < 0.0)
        }
    }
}

/// A path from a home, the current folder or a variable.
fn is_path(value: &[u8]) -> bool {
    let (root, rest) = value.split_at(memchr::memchr(b'/', value).unwrap_or(value.len()));
    (matches!(root, b"~" | b"." | b"..") || root.starts_with(b"$") && is_variable(root))
        && rest.iter().all(|&b| is_name(b) || b == b'/')
}

/// Whether `value` is words between brackets that pair up. Random text seldom has both.
fn reads_as_code(value: &[u8]) -> bool {
    let count = |bracket| memchr::memchr_iter(bracket, value).count();
    let is_paired = [b"()", b"[]", b"{}"].iter().all(|pair| count(pair[0]) == count(pair[1]));
    // A value that a space has cut short, such as `$(cat`, lacks its closing brackets.
    match randomness(value) {
        ..-6.0 if words(value).any(|word| word.len() >= 3 && is_common_word(word)) => true,
        ..0.0 if reads_as_words(value) && words(value).all(is_common_word) => true,
        // A generic type, such as `Option<&[u8]>`.
        _ if is_paired
            && value.ends_with(b">")
            && value
                .split(|&b| b == b'<')
                .next()
                .is_some_and(|name| name.len() > 2 && is_common_word(name)) =>
        {
            true
        }
        ..12.0 if is_paired && value.len() < 8 => matches!(value, [.., b')' | b']' | b'>' | b'}']),
        _ => is_paired && reads_as_words(value) && (is_telling(value) || words(value).all(is_common_word)),
    }
}

/// Whether `value` has the punctuation of a template, a path, a call, an index or a type.
fn has_code_syntax(value: &[u8]) -> bool {
    let after_name =
        &value[run_end(value, 0, value.len(), |b| is_name(b) || matches!(b, b'?' | b'!' | b':'))..];
    let has_pair = |open, close| memchr::memchr(open, value).is_some_and(|at| value[at..].contains(&close));
    b"$<{[(%/~\\.+".contains(&value[0])
        || (b"&*!@#-|=>?".contains(&value[0]) && !has_digit(value))
        || matches!(after_name, [b'(' | b'[' | b'<' | b'{' | b'/' | b'\\' | b'|' | b',' | b'>' | b')', ..])
        || has_pair(b'{', b'}')
        || has_pair(b'<', b'>')
        || ["${", "$(", "%s", "%(", "::", "://", "***", "...", ".*"].iter().any(|mark| contains(value, mark))
}

/// Whether `value` holds a word such as `password` or `key`.
pub(super) fn is_telling(value: &[u8]) -> bool {
    TELLING.iter().any(|word| contains(value, word))
}

/// Whether `value` is a common word, a well-known default, or says that it is made up.
///
/// Masking one of these would also mask it in every sentence and path where it recurs.
pub(super) fn is_well_known(value: &[u8]) -> bool {
    let is_plain = value.iter().all(|&b| is_name(b) || b == b':' || b == b' ');
    let is_trivial = |piece: &[u8]| match piece[0] {
        b'0'..=b'9' => piece.len() <= 2 || is_patterned(piece),
        b'a'..=b'z' | b'A'..=b'Z' => is_filler(piece) || is_patterned(piece),
        _ => true,
    };
    let is_made_up = words(value).any(|word| MADE_UP.has(word) || word.len() > 7 && says_made_up(word));
    // A vendor's prefix with characters that count, as in `sk-12345` or `ghp_abc`.
    let is_counting = value
        .rsplit(|b| b"-_".contains(b))
        .next()
        .is_some_and(|end| value.len() - end.len() <= 4 && is_patterned(end));
    is_common_word(value)
        || names_itself(value)
        || is_counting
        || value.iter().all(|&b| b == value[0])
        || (is_plain && pieces(value).all(is_trivial) && words(value).all(|word| word.len() > 1))
        || (is_made_up && (reads_as_words(value) || starts_or_ends_made_up(value)))
}

/// Whether `value` only says what it is, as `supersecret`, `TOPSECRET2` and `s3cret` do.
fn names_itself(value: &[u8]) -> bool {
    let (word, number) =
        value.split_at(value.iter().rposition(u8::is_ascii_alphabetic).map_or(0, |last| last + 1));
    let is_one_case = is_upper_case(word) || !word.iter().any(u8::is_ascii_uppercase);
    let adjective = Words("secret token")
        .iter()
        .find(|noun| ends_with(word, noun))
        .map(|noun| &word[..word.len() - noun.len()]);
    let is_trivial = number.iter().all(u8::is_ascii_digit) && (number.len() <= 2 || is_patterned(number));
    Words("s3cret s3cr3t sekrit sekret passw0rd").has(value)
        || is_one_case && is_trivial && adjective.is_some_and(is_common_word)
}

fn says_made_up(word: &[u8]) -> bool {
    Words("test fake dummy example your changeme placeholder")
        .iter()
        .any(|part| word[..part.len().min(word.len())].eq_ignore_ascii_case(part.as_bytes()))
}

/// As in `test-a1` or `re_xxx`.
fn starts_or_ends_made_up(value: &[u8]) -> bool {
    let mut parts = value.split(|b| b"-_".contains(b));
    value.iter().all(|&b| is_name(b))
        && [parts.next(), parts.next_back()].into_iter().flatten().any(|part| MADE_UP.has(part))
}

/// Whether `word` can be split into words of [`FILLER`].
fn is_filler(word: &[u8]) -> bool {
    let mut splits_at = vec![false; word.len() + 1];
    splits_at[0] = true;
    for end in 1..=word.len() {
        splits_at[end] =
            (end.saturating_sub(8)..end).any(|start| splits_at[start] && FILLER.has(&word[start..end]));
    }
    splits_at[word.len()]
}
