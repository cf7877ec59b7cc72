//! Reading a session that is one JSON object, without holding its text.

use std::io::{BufRead, BufReader, Read};

use camino::Utf8Path;
use serde::de::DeserializeOwned;

use super::jsonl::{MOST_LINE_BYTES, parse_line};
use super::{files, repair};
use crate::{Error, IoContext, Report, Result};

/// The object in `input` with an empty list under `messages`, and each item of that list.
///
/// An item is repaired if it can be, else it is `None`; `report` counts both.
///
/// ```
/// use serde_json::{Value, json};
///
/// let text = r#"{"a": {"messages": [1]}, "messages" : [{"b": "],\\\""}, 2, {}], "c": 3}"#;
/// let (rest, items) = session_core::kit::document::read::<Value, Value>(text.as_bytes(), "a".as_ref(), &mut Default::default())?;
/// assert_eq!(rest, json!({"a": {"messages": [1]}, "messages": [], "c": 3}));
/// assert_eq!(items, [Some(json!({"b": "],\\\""})), None, Some(json!({}))]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read<T: DeserializeOwned, M: DeserializeOwned>(
    input: impl Read,
    path: &Utf8Path,
    report: &mut Report,
) -> Result<(T, Vec<Option<M>>)> {
    let mut input = BufReader::with_capacity(96 << 10, input);
    let (mut splitter, mut items) = (Splitter::default(), Vec::new());
    while let bytes @ [_, ..] = input.fill_buf().at("read", path)? {
        let length = bytes.len();
        splitter.feed(bytes, |json| {
            let mut item = None;
            if let Some(loss) =
                parse_line(json, |json| serde_json::from_str(json).map(|parsed| item = Some(parsed)))
            {
                report.note(loss, format!("{path}: message {}", items.len() + 1));
            }
            items.push(item);
        });
        input.consume(length);
        if splitter.text.len() > MOST_LINE_BYTES {
            return Err(Error::TooLarge { path: path.to_owned(), limit: "a value is over 128 MB" });
        }
    }
    let rest = serde_json::from_str(&repair::clean(
        splitter.text.strip_prefix(files::BOM).unwrap_or(&splitter.text),
    ));
    Ok((rest.map_err(|error| Error::unreadable(path, format!("{error}; restore it from a backup")))?, items))
}

/// Cuts the items of `messages` out of an object's text as it goes by.
#[derive(Default)]
struct Splitter {
    /// The object so far, without the items that are complete.
    text: Vec<u8>,
    /// Where in it the list's items start, while inside the list.
    list: Option<usize>,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Splitter {
    fn feed(&mut self, mut bytes: &[u8], mut visit: impl FnMut(&[u8])) {
        loop {
            if self.in_string && !self.is_escaped {
                let (plain, rest) =
                    bytes.split_at(memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len()));
                self.text.extend_from_slice(plain);
                bytes = rest;
            }
            let Some(&byte) = bytes.split_off_first() else { return };
            if let (b',' | b']', 2, false, Some(start)) = (byte, self.depth, self.in_string, self.list) {
                if let item @ [_, ..] = self.text[start..].trim_ascii() {
                    visit(item);
                }
                self.text.truncate(start);
                if byte == b',' {
                    continue;
                }
                self.list = None;
            }
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                b'[' | b'{' => {
                    let key =
                        self.text.trim_ascii_end().strip_suffix(b":").unwrap_or_default().trim_ascii_end();
                    if (byte, self.depth) == (b'[', 1) && key.ends_with(b"\"messages\"") {
                        self.list = Some(self.text.len() + 1);
                    }
                    self.depth += 1;
                }
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            self.text.push(byte);
        }
    }
}

#[test]
fn a_buffer_may_end_anywhere() {
    let (mut splitter, mut items) = (Splitter::default(), Vec::new());
    for byte in br#"{"messages":[{"a":["\\","\"]"]},{}],"b":[1,2]}"#.chunks(1) {
        splitter.feed(byte, |item| items.push(item.to_vec()));
    }
    assert_eq!(items, [&br#"{"a":["\\","\"]"]}"#[..], b"{}"]);
    assert_eq!(splitter.text, br#"{"messages":[],"b":[1,2]}"#);
}
