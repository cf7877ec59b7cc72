//! Finds secrets in JSON without building a tree, so that every other byte can be kept.

use std::ops::Range;

use crate::secrets::names::Name;
use crate::secrets::shape::{byte, is_one_of, run_end};
use crate::secrets::{Secret, anchors, assignments, merge_overlaps};

/// The secrets in valid JSON, as spans of its raw text. None splits an escape or leaves its string.
pub(super) fn find(json: &[u8]) -> Vec<Secret> {
    let mut found = Vec::new();
    if !may_hold_anchor(json) {
        return found;
    }
    let (mut text_buffer, mut name_buffer) = (Vec::new(), Vec::new());
    // The key of the next string, and the name in a pair such as `{"name": "PASSWORD", "value": "x"}`.
    let (mut key, mut pair_name): (Option<&[u8]>, Option<&[u8]>) = (None, None);
    let mut at = 0;
    while let Some(span) = next_string(json, at) {
        let raw = &json[span.clone()];
        let text = unescape(raw, &mut text_buffer);
        let mut secrets = crate::secrets::find(text);
        let name = key.map(|key| pair_name.filter(|_| is_one_of(key, &["value"])).unwrap_or(key));
        if let Some(name) = name.and_then(|name| Name::of(unescape(name, &mut name_buffer))) {
            assignments::find_in_literal(text, &name, 0..text.len(), &mut secrets);
            merge_overlaps(&mut secrets);
        }
        let mut offsets = Offsets { raw, read: 0, decoded: 0 };
        found.extend(secrets.into_iter().map(|secret| {
            let start = span.start + offsets.raw_offset(secret.span.start);
            Secret { span: start..span.start + offsets.raw_offset(secret.span.end), ..secret }
        }));

        at = skip_space(json, span.end + 1);
        if byte(json, at) == b':' {
            key = (byte(json, skip_space(json, at + 1)) == b'"').then_some(raw);
        } else {
            let names_pair = key.take().is_some_and(|key| is_one_of(key, &["name", "key"]));
            pair_name = (names_pair && byte(json, at) == b',').then_some(raw);
        }
    }
    found
}

/// Whether the raw text has an anchor, or an escape that could hide one.
fn may_hold_anchor(json: &[u8]) -> bool {
    let mut anchored = false;
    anchors::scan(json, |_, _| anchored = true);
    anchored
        || memchr::memchr_iter(b'\\', json)
            .any(|at| matches!(json[at + 1..], [b'/', ..] | [b'u', b'0', b'0', b'2'..=b'7', ..]))
}

fn skip_space(json: &[u8], at: usize) -> usize {
    run_end(json, at, usize::MAX, |b| b.is_ascii_whitespace())
}

/// The contents of the first string at or after `from`.
fn next_string(json: &[u8], from: usize) -> Option<Range<usize>> {
    let start = from + memchr::memchr(b'"', json.get(from..)?)? + 1;
    let is_escaped = |at: usize| json[..at].iter().rev().take_while(|&&b| b == b'\\').count() % 2 == 1;
    let end = memchr::memchr_iter(b'"', &json[start..]).map(|at| start + at).find(|&at| !is_escaped(at))?;
    Some(start..end)
}

/// Decodes each escape to one byte. Verifiers tell no non-ASCII characters apart, so one byte stands for them
/// all, and a lone surrogate is no error.
fn unescape<'a>(mut raw: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    buffer.clear();
    while let Some(at) = memchr::memchr(b'\\', raw) {
        let (decoded, length) = escape(&raw[at..]);
        buffer.extend_from_slice(&raw[..at]);
        buffer.push(decoded);
        raw = &raw[at + length..];
    }
    if buffer.is_empty() {
        return raw;
    }
    buffer.extend_from_slice(raw);
    buffer
}

/// The byte that the escape at the start of `raw` decodes to, and its length.
fn escape(raw: &[u8]) -> (u8, usize) {
    const NOT_ASCII: u8 = 0xFF;
    match byte(raw, 1) {
        b'u' => {
            let digits = raw.get(2..6).and_then(|digits| str::from_utf8(digits).ok());
            let code = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
            (code.filter(u8::is_ascii).unwrap_or(NOT_ASCII), 6)
        }
        b'n' => (b'\n', 2),
        b'r' => (b'\r', 2),
        b't' => (b'\t', 2),
        b'b' => (0x08, 2),
        b'f' => (0x0C, 2),
        itself => (itself, 2),
    }
}

/// Turns rising offsets in a decoded string into offsets in its raw text.
struct Offsets<'a> {
    raw: &'a [u8],
    read: usize,
    decoded: usize,
}

impl Offsets<'_> {
    fn raw_offset(&mut self, decoded: usize) -> usize {
        while self.decoded < decoded {
            self.read += if self.raw[self.read] == b'\\' { escape(&self.raw[self.read..]).1 } else { 1 };
            self.decoded += 1;
        }
        self.read
    }
}
