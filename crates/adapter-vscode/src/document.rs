//! A chat's document, from either of the two forms in which it is stored.

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::Value;
use session_core::kit::*;

/// How a log starts: with a line that holds the whole document.
const LOG_START: &str = r#"{"kind":"#;
/// Without a limit, a log could nest values until freeing them overflows the stack.
const LONGEST_PATH: usize = 32;

#[derive(Deserialize)]
struct Change {
    kind: u8,
    #[serde(default, rename = "k")]
    path: Vec<Value>,
    #[serde(default, rename = "v")]
    value: Value,
    /// The length to which a list is cut before `value` is added to it.
    #[serde(rename = "i")]
    length: Option<usize>,
}

pub fn recognise(name: &Utf8Path, head: &str) -> Option<SessionId> {
    let head = files::compact(head);
    let is_document = head.starts_with('{') && head.contains(r#""responderUsername":"#);
    if !(is_document || head.starts_with(LOG_START)) || !head.contains(r#""requests":["#) {
        return None;
    }
    let own = head.split_once(r#""sessionId":""#).and_then(|(_, rest)| rest.split('"').next()?.parse().ok());
    Some(own.unwrap_or_else(|| SessionId::derived_from(&format!("{name}{head}"))))
}

pub fn read(mut source: Source<'_>, report: &mut Report) -> Result<Value> {
    if !files::compact(&source.head()?).starts_with(LOG_START) {
        return serde_json::from_str(&files::document_in(source.bytes, source.name)?)
            .map_err(|error| Error::unreadable(source.name, format!("{error}; restore it from a backup")));
    }
    let parse = |line: &str, _: &mut Report| serde_json::from_str::<Change>(line).map(Some);
    let mut document = Value::Null;
    for (offset, change) in jsonl::read(source.bytes, source.name, report, parse)? {
        // The draft in the input box is no part of the conversation.
        let is_draft = change.path.first().is_some_and(|key| key == "inputState");
        if change.kind > 3 {
            report.note(Loss::UnknownRecord, format!("change of kind {}", change.kind));
        } else if !is_draft && change.apply(&mut document).is_none() {
            report.note(Loss::DamagedRecord, format!("{}: byte {offset}", source.name));
        }
    }
    Ok(document)
}

impl Change {
    /// `None` if the document has no such place.
    fn apply(self, document: &mut Value) -> Option<()> {
        if self.path.len() > LONGEST_PATH {
            return None;
        }
        let place = self.path.iter().try_fold(document, |value, key| match value {
            Value::Object(object) => Some(object.entry(key.as_str()?).or_insert(Value::Null)),
            Value::Array(list) => list.get_mut(usize::try_from(key.as_u64()?).ok()?),
            _ => None,
        })?;
        if self.kind != 2 {
            // A deletion has no value, and so sets null.
            *place = self.value;
            return Some(());
        }
        if place.is_null() {
            *place = Value::Array(Vec::new());
        }
        let list = place.as_array_mut()?;
        list.truncate(self.length.unwrap_or(usize::MAX));
        if let Value::Array(more) = self.value {
            list.extend(more);
        }
        Some(())
    }
}
