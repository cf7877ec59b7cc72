//! Saving what can be saved of a damaged line.

use std::borrow::Cow;

use serde::de::IgnoredAny;

/// JSON with U+FFFD in place of each escaped half of a character, which parsers and model APIs refuse.
///
/// ```
/// use session_core::read::repair::without_lone_surrogates;
/// assert_eq!(without_lone_surrogates(r#""\ud83d \ud83d\ude00""#), r#""\ufffd \ud83d\ude00""#);
/// ```
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    if !json.contains("\\u") {
        return json.into();
    }
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut repaired, mut at) = (Cow::Borrowed(json), 0);
    while let Some(skip) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += skip;
        at += match unit_at(at) {
            Some(0xd800..0xdc00) if matches!(unit_at(at + 6), Some(0xdc00..0xe000)) => 12,
            Some(0xd800..0xe000) => {
                repaired.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    repaired
}

/// Damaged bytes as JSON text: without NUL padding, broken UTF-8 or lone surrogates.
pub fn clean(bytes: &[u8]) -> Cow<'_, str> {
    match simdutf8::basic::from_utf8(bytes) {
        Ok(json) if !json.contains('\0') => without_lone_surrogates(json),
        _ => without_lone_surrogates(&String::from_utf8_lossy(bytes).replace('\0', "")).into_owned().into(),
    }
}

/// The whole objects on a line that holds several, or the stump of a torn one; and whether any is torn.
pub(super) fn whole_objects(line: &str) -> (Vec<&str>, bool) {
    let (mut objects, rest) = leading_objects(line);
    if rest.is_empty() {
        return (objects, false);
    }
    // A record appended to a torn one runs to the end of the line; an object inside the stump does not.
    // Each try stops at the end of its object, but nesting repeats the work, so the tries share a budget.
    let mut budget = rest.len() * 16;
    for start in memchr::memmem::find_iter(rest.as_bytes(), b"{\"").filter(|start| *start > 0) {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<IgnoredAny>();
        let spent = match values.next() {
            Some(Err(error)) => error.column(),
            _ => values.byte_offset(),
        };
        if let (glued, "") = leading_objects(&rest[start..]) {
            objects.extend(glued);
            break;
        }
        let Some(left) = budget.checked_sub(spent) else { break };
        budget = left;
    }
    (objects, true)
}

fn leading_objects(line: &str) -> (Vec<&str>, &str) {
    let (mut objects, mut rest) = (Vec::new(), line.trim());
    while rest.starts_with('{') {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = values.next() else { break };
        let (object, after) = rest.split_at(values.byte_offset());
        objects.push(object);
        rest = after.trim_start();
    }
    (objects, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_records_on_a_glued_line() {
        assert_eq!(whole_objects(r#"{"a":1}{"b":2}"#), (vec![r#"{"a":1}"#, r#"{"b":2}"#], false));
        assert_eq!(whole_objects(r#"{"a":{"x":1},"t":"cut{"b":{"y":2}}"#), (vec![r#"{"b":{"y":2}}"#], true));
        assert_eq!(whole_objects(r#"{"a":1}{"b":"cu"#), (vec![r#"{"a":1}"#], true));
    }

    #[test]
    fn an_escaped_backslash_does_not_start_an_escape() {
        assert_eq!(without_lone_surrogates(r#""\\ud83d""#), r#""\\ud83d""#);
    }
}
