//! A message as the log holds it.

use jiff::Timestamp;
use session_core::marks::Mark;
use session_core::{Input, Outcome, Part};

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

/// One part of a message's content.
pub enum Piece {
    Part(Part),
    Thought(String),
    Call(Invocation, Input),
    Response(Invocation, Outcome),
}

/// What pairs a call with its response.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Invocation {
    /// Empty in some old sessions.
    pub id: String,
    pub name: String,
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
        let only_thinks = self.content.iter().all(|piece| matches!(piece, Piece::Thought(_)));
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

impl Invocation {
    /// Gemini stores an id with its tool's name in front, and sends it without.
    pub fn new(id: &str, name: &str) -> Self {
        let bare = id.strip_prefix(name).and_then(|rest| rest.strip_prefix("__"));
        Self { id: bare.unwrap_or(id).into(), name: name.into() }
    }

    /// Calls without an id are answered by name, in order.
    pub fn key(&self) -> &str {
        if self.id.is_empty() { &self.name } else { &self.id }
    }
}

impl Logged {
    pub fn invocation(&self) -> Invocation {
        Invocation::new(&self.id, &self.name)
    }
}

impl Piece {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Part(part) => part.as_text(),
            _ => None,
        }
    }

    pub fn into_part(self) -> Option<Part> {
        match self {
            Self::Part(part) => Some(part),
            _ => None,
        }
    }
}

/// Older models get a tool's images beside its response, not in it.
pub fn attach_images(content: &mut Vec<Piece>) {
    content.dedup_by(|next, previous| match (previous, next) {
        (Piece::Response(_, outcome), Piece::Part(image @ Part::Media(_))) => {
            outcome.parts.push(std::mem::replace(image, Part::text("")));
            true
        }
        _ => false,
    });
}
