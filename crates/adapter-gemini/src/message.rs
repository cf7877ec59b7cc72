//! A message as the log holds it.

use jiff::Timestamp;
use session_core::kit::*;

/// The id under which Gemini stores its description of the workspace.
pub const SESSION_CONTEXT_ID: &str = "d04923d38bb0f6017037e74183378ef4";
const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";
/// How older versions answered that description.
pub const CONTEXT_REPLY: &str = "Got it. Thanks for the context!";
const INTERRUPTION: &str = "[The previous response was interrupted before it completed.]";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    User,
    Model,
    /// A line in the scrollback, never sent.
    Remark,
}

pub struct Message {
    pub id: String,
    pub role: Role,
    pub time: Option<Timestamp>,
    pub position: u64,
    pub mark: Option<Mark>,
    pub content: Vec<Piece>,
    /// What the person typed, where `content` is its expansion.
    pub typed: Option<String>,
    pub thoughts: Vec<String>,
    /// Absent from what Gemini itself puts in the model's mouth.
    pub model: Option<String>,
    pub calls: Vec<Logged>,
}

/// An item of `toolCalls`.
pub struct Logged {
    pub id: String,
    pub name: String,
    /// `None` once it has been taken.
    pub input: Option<Input>,
    /// Counts only if the next message does not repeat it.
    pub result: Option<Outcome>,
    pub diff: Option<String>,
}

impl Message {
    /// Whether it is the stock reply to a summary, the only sign that a compression leaves.
    pub fn acknowledges_summary(&self) -> bool {
        self.is_stock(ACKNOWLEDGEMENT)
    }

    /// Whether Gemini made it up only to keep the roles alternating.
    pub fn is_filler(&self) -> bool {
        let only_thinks = self.content.iter().all(|piece| matches!(piece, Piece::Reasoning(_)));
        self.acknowledges_summary()
            || self.is_stock(CONTEXT_REPLY)
            || self.says(INTERRUPTION)
            || self.is_synthetic() && only_thinks && self.calls.is_empty()
    }

    /// Whether neither a model nor segue can have written it.
    pub fn is_synthetic(&self) -> bool {
        self.model.is_none() && self.mark.is_none()
    }

    fn is_stock(&self, text: &str) -> bool {
        self.is_synthetic() && self.says(text)
    }

    fn says(&self, text: &str) -> bool {
        let is_plain = self.role == Role::Model && self.mark.is_none() && self.calls.is_empty();
        is_plain && matches!(self.content.as_slice(), [only] if only.text() == Some(text))
    }
}

/// What a call's response is found by. Calls without an id are answered by name, in order.
pub fn key_of(call: &Invocation) -> &str {
    if call.id.is_empty() { &call.name } else { &call.id }
}

impl Logged {
    pub fn invocation(&self) -> Invocation {
        gemini::invocation(&self.id, &self.name)
    }
}
