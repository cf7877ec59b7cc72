//! A message of either version, translated as far as it can be without the others.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use session_core::kit::*;

/// The cursor of a session of version 1.
#[derive(Debug)]
pub struct End {
    /// How many messages the session has.
    pub messages: usize,
    /// The id of its first message, to which an append adds its receipt.
    pub head: String,
    /// The time of its last message, in milliseconds.
    pub last_time: i64,
}

#[derive(Debug, Default)]
pub struct Message {
    pub id: String,
    pub time: i64,
    pub role: Role,
    /// What it adds to the conversation. The mark is that of the first.
    pub bodies: Vec<Body>,
    pub mark: Option<Mark>,
    pub origin: Option<Origin>,
    pub receipts: Vec<Receipt>,
    pub report: Report,
}

/// What a message means for the others.
#[derive(Debug, Default)]
pub enum Role {
    #[default]
    Plain,
    /// The next message holds a command that the person ran.
    CommandFollows,
    Compaction(Box<Compaction>),
    /// Version 1's answer to a compaction.
    Summary {
        of: String,
        is_complete: bool,
    },
}

#[derive(Debug, Default)]
pub struct Compaction {
    /// The first of the earlier messages that the model still gets.
    pub tail: Option<String>,
    /// Only the provider can read what stands for the earlier messages.
    pub is_sealed: bool,
    pub projection: Option<Projection>,
}

/// What one of MiMoCode's own compactions keeps of the messages that came while it ran.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Projection {
    pub summary_message_id: String,
    /// The files that were read and changed.
    pub manifest: Option<String>,
    pub tail_start_id: Option<String>,
    pub tail_end_id: Option<String>,
    pub compacted_tool_calls: Vec<CompactedCall>,
}

#[derive(Debug, Deserialize)]
pub struct CompactedCall {
    pub call_id: String,
    pub tokens: u64,
}

/// What segue stores, under `metadata.segue`. Each value is an object, or a provider's SDK would refuse it.
#[derive(Debug, Default, Serialize)]
pub struct Marks<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<EntryMark<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<&'a Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<&'a Receipt>,
}

/// A `metadata` field that holds only what segue stores.
#[derive(Debug, Serialize)]
pub struct Metadata<T> {
    pub segue: T,
}

#[derive(Deserialize)]
struct StoredMarks {
    entry: Option<Mark>,
    origin: Option<Origin>,
    receipt: Option<Receipt>,
}

impl Message {
    /// Takes in a `metadata.segue`.
    pub fn take_marks(&mut self, marks: Option<&RawValue>) {
        if let Some(StoredMarks { entry, origin, receipt }) = parse_raw(marks) {
            self.mark = self.mark.take().or(entry);
            self.origin = self.origin.take().or(origin);
            self.receipts.extend(receipt);
        }
    }

    /// What the person typed, if it is a prompt.
    pub fn prompt(&self) -> Option<String> {
        let Some(Body::Prompt(prompt)) = self.bodies.first() else { return None };
        peek::listed_prompt(&prompt.parts, self.mark.as_ref())
    }

    pub fn compaction(&self) -> Option<&Compaction> {
        match &self.role {
            Role::Compaction(compaction) => Some(compaction),
            _ => None,
        }
    }
}
