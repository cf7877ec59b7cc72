//! A name and its value in neighbouring fields: `name: DB_PASSWORD` and `value: …`, in any syntax.

use std::ops::Range;

use super::assignments::{self, Assignment, Separator, element_text, read_separator};
use super::{Search, quotes};
use crate::secrets::bytes::{
    WINDOW, Words, byte, byte_before, ends_with, is_name, is_quote, line_before, run_end, run_start,
};
use crate::secrets::judge::Place;
use crate::secrets::judge::names::Name;

/// Fields that hold a name end in one of these.
const NAME_FIELDS: Words = Words("name key variable secret-id");
const VALUE_FIELDS: Words = Words(
    "value default defaultvalue parametervalue secretvalue secretstring secret_string secret-string string content \
     plaintext_value body",
);

pub(super) fn find(search: &mut Search<'_>, name: &Name) -> bool {
    let value = beside_name(search.text, name).or_else(|| below_name(search.text, name));
    value.is_some_and(|value| assignments::offer(search, name, value, Place::Setting))
}

/// The value in a record that the name is the key of: `"db_password": {"value": "…"}`.
fn below_name(text: &[u8], name: &Name) -> Option<Range<usize>> {
    let (separator, start) = read_separator(text, quotes::skip_closing(text, name.span.end))?;
    if separator == Separator::Blank || name.is_plain_key {
        return None;
    }
    let limit = text.len().min(start + 2 * WINDOW);
    let end = match byte(text, start) {
        b'{' => limit,
        // In YAML, the record ends with its indentation.
        b'\n' | b'\r' => {
            let column = line_before(text, name.span.start).len();
            let mut lines = memchr::memchr_iter(b'\n', &text[start..limit]).map(|at| start + at + 1);
            lines
                .find(|&line| {
                    run_end(text, line, WINDOW, |b| !b.is_ascii_alphabetic() && b != b'\n') - line <= column
                })
                .unwrap_or(limit)
        }
        _ => return None,
    };
    value_in(text, name, start..end)
}

/// The value in a record that has the name in one of its fields.
fn beside_name(text: &[u8], name: &Name) -> Option<Range<usize>> {
    let start = run_start(text, name.span.start, 64, |b| is_name(b) || b == b'/' || b == b':');
    let start = if is_quote(byte_before(text, start)) || byte_before(text, start) == b' ' {
        start
    } else {
        name.span.start
    };
    let field_end = run_start(text, start, 24, |b| b" \t\"'\\:=>".contains(&b));
    let field = run_start(text, field_end, 32, is_name)..field_end;
    let is_field = is_name_field(&text[field.clone()]) || ends_with(&text[..field_end], "secret set");
    let is_flag_or_block = text[field.start] == b'-' || Words("variable set").has(&text[field.clone()]);
    let is_assigned = text[field_end..start].iter().any(|b| b":=>".contains(b));
    if !is_field || !(is_assigned || is_flag_or_block) {
        return None;
    }
    // The value may also come first, between the same braces or in the same tag.
    let opening = run_start(text, field.start, WINDOW, |b| !b"{}<>".contains(&b));
    let is_enclosed = matches!(byte_before(text, opening), b'{' | b'<');
    element_text(text, name.span.end + 1)
        .or_else(|| value_in(text, name, name.span.end..text.len().min(name.span.end + 2 * WINDOW)))
        .or_else(|| value_in(text, name, opening..field.start).filter(|_| is_enclosed))
}

fn is_name_field(field: &[u8]) -> bool {
    NAME_FIELDS.iter().any(|ending| ends_with(field, ending))
}

/// The value of the first value field in `range`, unless the next record starts before it.
fn value_in(text: &[u8], name: &Name, range: Range<usize>) -> Option<Range<usize>> {
    let mut at = range.start;
    while at < range.end && text[at] != b'}' && !text[at..].starts_with(b"/>") {
        let end = run_end(text, at, 64, is_name);
        if end == at {
            at += 1;
            continue;
        }
        let (field, after) = (&text[at..end], quotes::skip_closing(text, end));
        let is_flag = field.starts_with(b"--");
        let separator =
            read_separator(text, after).filter(|(separator, _)| *separator != Separator::Blank || is_flag);
        if VALUE_FIELDS.has(field.strip_prefix(b"--").unwrap_or(field)) {
            let field = Name { span: at..end, ..*name };
            let read =
                |(separator, start)| Assignment::new(text, &field, separator, after > end).value(start);
            if let Some(value) = element_text(text, end).or_else(|| Some(read(separator?)?.span)) {
                return Some(value);
            }
        } else if is_name_field(field)
            && (separator.is_some() || byte_before(text, at) == b'<' || field == b"variable")
        {
            return None;
        }
        at = end;
    }
    None
}
