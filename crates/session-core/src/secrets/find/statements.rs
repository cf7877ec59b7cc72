//! A string literal a little way from its name: behind a type or a call, as a default, or before a comment.

use super::{Search, quotes};
use crate::secrets::bytes::{
    WINDOW, Words, byte, byte_before, is_quote, is_word, line_before, run_end, run_start, skip_blanks,
};
use crate::secrets::judge::names::{Keyword, Name};
use crate::secrets::judge::{Place, Strength};

const ACCESSORS: &[u8] = b"{ get; set; } ";

pub(super) fn find(search: &mut Search<'_>, name: &Name) -> bool {
    in_statement(search, name) || before_comment(search, name)
}

/// Tries the literal that a comment names: `client = Client("…")  # API key`.
fn before_comment(search: &mut Search<'_>, name: &Name) -> bool {
    let lead = line_before(search.text, name.span.start);
    let Some(close) = lead.iter().rposition(|&b| b == b'"' || b == b'\'') else { return false };
    let after = &lead[run_end(lead, close + 1, 64, |b| b" \t),;".contains(&b))..];
    let is_label = (after.starts_with(b"# ") || after.starts_with(b"// ")) && after.len() < 24;
    let open = memchr::memrchr(lead[close], &lead[..close])
        .filter(|_| is_label && name.sign.strength > Strength::Weak);
    let line = name.span.start - lead.len();
    open.is_some_and(|open| search.offer(line + open + 1..line + close, name.sign, Place::Code))
}

/// Tries the string literals of the statement: `token = Secret::new("…")`, `getenv("DB_PASSWORD", "…")`.
fn in_statement(search: &mut Search<'_>, name: &Name) -> bool {
    let text = search.text;
    let is_quoted = is_quote(byte_before(text, name.span.start));
    if !is_quoted && quotes::enclosing(text, name.span.start).is_some_and(|mark| mark != b'`') {
        return false;
    }
    let after_name = if is_quoted { quotes::skip_closing(text, name.span.end) } else { name.span.end };
    let mut at = skip_blanks(text, after_name);
    // A property of C# has its accessors before its value.
    at += if text[at..].starts_with(ACCESSORS) { ACCESSORS.len() } else { 0 };
    let is_typed = || byte(text, skip_blanks(text, run_end(text, at, 16, is_word))) == b'=';
    let is_next_argument = is_quoted && byte(text, at) == b',';
    if is_next_argument {
        at = run_end(text, at + 1, 64, |b| b.is_ascii_whitespace());
    } else if !b"=:(|?)[!<".contains(&byte(text, at)) && !is_typed() && !text[at..].starts_with(b"or ") {
        return false;
    }
    let is_first_argument =
        is_quoted && line_before(text, name.span.start - 1).trim_ascii_end().ends_with(b"(");
    let (first, limit) = (at, text.len().min(at + WINDOW / 2));
    // A user's name may come before the password.
    let (mut depth, mut literals_left) = (0i32, if name.keyword == Keyword::Credential { 3 } else { 2 });
    while at < limit && literals_left > 0 {
        if is_quote(text[at]) && (text[at] != b'\'' || !matches!(text[at - 1], b'&' | b'<')) {
            let Some((value, end)) = quotes::literal(text, at) else { return false };
            let before = text[first..at].trim_ascii_end();
            let is_fallback = before.ends_with(b"||") || before.ends_with(b"??") || before.ends_with(b"or");
            let is_default =
                name.is_upper_case && (is_fallback || is_next_argument && at == first && is_first_argument);
            let place = if is_default { Place::Setting } else { Place::Code };
            let mut sign = name.sign;
            if name.keyword == Keyword::Credential && depth > 0 && before.ends_with(b",") {
                sign.strength = Strength::Secret;
            }
            // A call's argument is often the id of what it fetches.
            let is_id = depth > 0 && is_uuid(&text[value.clone()]);
            if byte(text, end) == b':' {
                return false;
            } else if !is_id && search.offer(value, sign, place) {
                return true;
            }
            (at, literals_left) = (end, literals_left - 1);
            continue;
        }
        match text[at] {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth -= 1,
            b',' if depth <= 0 => return false,
            // Ruby gives a default as a block.
            b'{' if text[first..at] == *b") " => {}
            b';' | b'{' | b'}' | b'#' | b'/' | b'+' | b'&'
                if text[at] != b'&' || byte(text, at + 1) == b'&' =>
            {
                return false;
            }
            b'\n' if !matches!(text[first..at].trim_ascii_end(), [.., b'(' | b'=' | b',' | b'|' | b'?']) => {
                return false;
            }
            b'=' | b':' if (depth > 0 || literals_left < 2) && is_other_label(text, at) => return false,
            _ => {}
        }
        at += 1;
    }
    false
}

/// Whether the separator at `at` gives an argument a name of its own, as `timeout=` does.
fn is_other_label(text: &[u8], at: usize) -> bool {
    let label = &text[run_start(text, at, 32, is_word)..at];
    byte(text, at + 1) != b':' && text[at - 1] != b':' && !Words("default value fallback").has(label)
}

fn is_uuid(value: &[u8]) -> bool {
    value.len() == 36 && uuid::Uuid::try_parse_ascii(value).is_ok()
}
