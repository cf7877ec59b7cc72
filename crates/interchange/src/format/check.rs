//! Telling an edited line from one that a filter has only printed again. The hashes are part of the format.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::records::{Attachment, Call, Entry};

#[derive(Clone, Copy, Default)]
pub struct Check(pub u64);

impl Check {
    /// Covers the name and the input.
    pub fn of_call(call: &Call) -> Self {
        Self::default().bytes(&call.name).raw(&call.input)
    }

    /// Covers all that an agent would show or send. `calls` holds the check of each call.
    pub fn of_entry(entry: &Entry, calls: &[Self]) -> Self {
        let start = Self::default()
            .small(&(entry.r#type, &entry.audience, &entry.kind))
            .bytes(entry.reasoning.as_deref().unwrap_or_default())
            .parts(&entry.text, &entry.attachments);
        entry.calls.iter().zip(calls).fold(start, |check, (call, own)| {
            let check = check.bytes(own.0.to_le_bytes()).small(&call.effects);
            let arguments = call.extras.iter().flat_map(|extras| &extras.arguments);
            let check = arguments.fold(check, |check, (key, value)| check.bytes(key).raw(value));
            call.result.iter().fold(check, |check, result| {
                check.small(&result.failed).parts(&result.text, &result.attachments)
            })
        })
    }

    /// As it is stored.
    pub fn text(self) -> String {
        format!("{:08x}", self.0 >> 32)
    }

    /// Whether a line that stores `stored` is as it was exported.
    pub fn matches(self, stored: &Option<String>) -> bool {
        stored.as_ref() == Some(&self.text())
    }

    fn bytes(self, bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(bytes.as_ref(), self.0))
    }

    fn small(self, value: &impl Serialize) -> Self {
        self.bytes(serde_json::to_vec(value).unwrap_or_default())
    }

    fn parts(self, text: &Option<String>, attachments: &[Attachment]) -> Self {
        let others = attachments.iter().flat_map(|each| [&each.text, &each.mime, &each.data]);
        [text].into_iter().chain(others).flatten().fold(self, Self::bytes)
    }

    fn raw(self, json: &RawValue) -> Self {
        serde_json::from_str(json.get()).map_or_else(|_| self.bytes(json.get()), |value| self.value(&value))
    }

    /// White space, escapes, the order of keys and the spelling of numbers do not count.
    fn value(self, value: &Value) -> Self {
        match value {
            Value::String(text) => self.bytes("\"").bytes(text),
            Value::Number(number) => self.bytes(number.as_f64().unwrap_or_default().to_le_bytes()),
            Value::Array(items) => items.iter().fold(self.bytes("["), Self::value).bytes("]"),
            Value::Object(members) => {
                let each = members.iter().map(|(key, value)| self.bytes(key).value(value).0);
                self.bytes(each.fold(0, u64::wrapping_add).to_le_bytes())
            }
            Value::Null | Value::Bool(_) => self.small(value),
        }
    }
}
