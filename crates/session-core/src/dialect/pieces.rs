//! A message's content in no dialect's words.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::read::{At, History};
use crate::{Call, Input, Loss, Note, NoteKind, Outcome, Part, Reply, Report};

/// One block of a message.
#[derive(Debug)]
pub enum Piece {
    /// Text or an attachment.
    Part(Part),
    /// Reasoning that can be read.
    Reasoning(String),
    /// A tool call, with its arguments.
    Call(Invocation, Input),
    /// The result of a call.
    Result(Invocation, Outcome),
}

/// What pairs a call with its result.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Invocation {
    /// The call's id; empty in formats that have none.
    pub id: String,
    /// The tool's name; empty in a result that does not repeat it.
    pub name: String,
}

/// The content of one message, with a count of the blocks that could not be kept.
///
/// It deserialises from a string, one block or a list of blocks, as [`anthropic`](super::anthropic) describes.
///
/// ```
/// use session_core::kit::{Loss, Part, Pieces, Report};
/// let content: Pieces = serde_json::from_str(r#"[{"type":"text","text":"Hi"},{"type":"hologram"}]"#)?;
/// let mut report = Report::default();
/// assert_eq!(content.into_parts(&mut report), [Part::text("Hi")]);
/// assert_eq!(report.examples(Loss::UnknownBlock), ["hologram"]);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Pieces {
    kept: Vec<Piece>,
    /// The type of each block that was not understood.
    unknown: Vec<String>,
    /// How many blocks of reasoning are encrypted.
    pub(super) sealed: usize,
}

impl Pieces {
    /// The same, without the texts for which `is_unwanted` is true, such as an agent's own reminders.
    pub fn without_texts(mut self, is_unwanted: impl Fn(&str) -> bool) -> Self {
        self.kept.retain(|piece| !piece.text().is_some_and(&is_unwanted));
        self
    }

    /// The same, not counting blocks of these types as losses. The adapter knows that they are bookkeeping.
    pub fn ignoring(mut self, types: &[&str]) -> Self {
        self.unknown.retain(|kind| !types.contains(&kind.as_str()));
        self
    }

    /// The same, for a format that stores a tool's images after its result instead of inside it.
    pub fn with_images_in_results(mut self) -> Self {
        Piece::move_images_into_results(&mut self.kept);
        self
    }

    /// Every piece, in order.
    pub fn into_vec(mut self, report: &mut Report) -> Vec<Piece> {
        for kind in self.unknown {
            report.note(Loss::UnknownBlock, kind);
        }
        report.add(Loss::SealedReasoning, self.sealed);
        self.kept.shrink_to_fit();
        self.kept
    }

    /// The text and attachments of a message that should have nothing else.
    pub fn into_parts(self, report: &mut Report) -> Vec<Part> {
        let UserMessage { results, parts, .. } = self.into_user_message(report);
        report.add(Loss::OrphanResult, results.len());
        parts
    }

    /// The content as a model's step. `call` makes a call of an id, a tool's name and its arguments.
    pub fn into_reply(self, call: impl Fn(String, String, Input) -> Call, report: &mut Report) -> Reply {
        let mut reply = Reply::default();
        for piece in self.into_vec(report) {
            match piece {
                Piece::Part(Part::Text(text)) => reply.say(text),
                Piece::Part(Part::Media(_)) => report.add(Loss::MediaDropped, 1),
                Piece::Reasoning(text) => reply.think(text),
                Piece::Call(Invocation { id, name }, input) => reply.calls.push(call(id, name, input)),
                // The result of a tool that the provider ran is in the reply that calls it.
                Piece::Result(of, outcome) => match reply.calls.iter_mut().rfind(|call| call.id == of.id) {
                    Some(call) => call.outcome = Some(outcome),
                    None => report.add(Loss::OrphanResult, 1),
                },
            }
        }
        reply.calls.shrink_to_fit();
        reply
    }

    /// The content as a message in the user's role.
    pub fn into_user_message(self, report: &mut Report) -> UserMessage {
        let mut message = UserMessage::default();
        for piece in self.into_vec(report) {
            match piece {
                Piece::Part(part) => message.parts.push(part),
                Piece::Result(of, outcome) => message.results.push(ToolResult::new(of.id, outcome)),
                Piece::Reasoning(_) => report.note(Loss::UnknownBlock, "reasoning outside a reply"),
                Piece::Call(..) => report.note(Loss::UnknownBlock, "tool call outside a reply"),
            }
        }
        message.parts.shrink_to_fit();
        message.results.shrink_to_fit();
        message
    }

    pub(super) fn push(&mut self, piece: Piece) {
        // Most messages have one piece, and a session has very many messages.
        self.kept.reserve_exact(usize::from(self.kept.is_empty()));
        self.kept.push(piece);
    }

    pub(super) fn push_text(&mut self, text: String) {
        self.push(Piece::Part(Part::Text(text)));
    }

    pub(super) fn push_unknown(&mut self, kind: &str) {
        self.unknown.push(if kind.is_empty() { "no type" } else { kind }.into());
    }

    pub(super) fn append(&mut self, mut more: Self) {
        self.kept.append(&mut more.kept);
        self.unknown.append(&mut more.unknown);
        self.sealed += more.sealed;
    }

    /// The text and attachments of content that lies inside one of this message's blocks.
    pub(super) fn parts_within(&mut self, mut inner: Self) -> Vec<Part> {
        self.unknown.append(&mut inner.unknown);
        let mut parts = Vec::with_capacity(inner.kept.len());
        for piece in inner.kept {
            match piece {
                Piece::Part(part) => parts.push(part),
                Piece::Reasoning(text) => parts.push(Part::Text(text)),
                Piece::Call(..) | Piece::Result(..) => self.push_unknown("tool call inside another block"),
            }
        }
        parts
    }

    /// Reads a string, one `B`, or a list of either.
    pub(super) fn deserialize_as<'de, B: Block<'de>, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Self, D::Error> {
        let mut pieces = Self::default();
        Collector::<B>(&mut pieces, PhantomData).deserialize(from)?;
        Ok(pieces)
    }
}

/// A block as one dialect stores it.
pub(super) trait Block<'de>: Deserialize<'de> {
    fn add_to(self, pieces: &mut Pieces);
}

struct Collector<'a, B>(&'a mut Pieces, PhantomData<B>);

impl<'de, B: Block<'de>> DeserializeSeed<'de> for Collector<'_, B> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

macro_rules! keep_as_text {
    ($($method:ident($kind:ty)),*) => {$(
        fn $method<E>(self, value: $kind) -> Result<(), E> {
            self.0.push_text(value.to_string());
            Ok(())
        }
    )*};
}

impl<'de, B: Block<'de>> Visitor<'de> for Collector<'_, B> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a message's content")
    }

    keep_as_text!(visit_str(&str), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        B::deserialize(MapAccessDeserializer::new(map)).map(|block| block.add_to(self.0))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(Collector::<B>(self.0, PhantomData))?.is_some() {}
        Ok(())
    }
}

impl Piece {
    /// The words, if this is text.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Part(part) => part.as_text(),
            _ => None,
        }
    }

    /// The text or attachment, if this is one.
    pub fn into_part(self) -> Option<Part> {
        match self {
            Self::Part(part) => Some(part),
            _ => None,
        }
    }

    /// Moves each attachment that directly follows a result into that result.
    pub fn move_images_into_results(pieces: &mut Vec<Self>) {
        pieces.dedup_by(|next, previous| match (previous, next) {
            (Self::Result(_, outcome), Self::Part(image @ Part::Media(_))) => {
                outcome.parts.retain(|part| part.as_text() != Some(""));
                outcome.parts.push(std::mem::replace(image, Part::text("")));
                true
            }
            _ => false,
        });
    }
}

/// A tool's result that has not been paired with its call yet.
#[derive(Debug)]
pub struct ToolResult {
    /// The call's id.
    pub call: String,
    /// What the model got.
    pub outcome: Outcome,
    /// What an edit did to its file, where the format stores that beside the result.
    pub diff: Option<String>,
}

impl ToolResult {
    /// A result without a diff.
    pub fn new(call: String, outcome: Outcome) -> Self {
        Self { call, outcome, diff: None }
    }

    /// Gives the result to its call. `unwrap` then takes the agent's own wording off the output.
    pub fn add_to(self, history: &mut History, unwrap: impl FnOnce(&mut Call)) {
        let Some(call) = history.answer(&self.call, self.outcome) else { return };
        unwrap(call);
        if let Some(diff) = self.diff {
            call.set_diff(diff);
        }
    }
}

/// A message in the user's role: the results of earlier calls, then a prompt or a note.
#[derive(Debug, Default)]
pub struct UserMessage {
    /// The results of the previous reply's calls.
    pub results: Vec<ToolResult>,
    /// Text and attachments.
    pub parts: Vec<Part>,
    /// What kind of note the parts are; `None` if the person typed them.
    pub note: Option<NoteKind>,
    /// What the agent added to a prompt, such as the contents of an `@file`.
    pub attached: Vec<Part>,
}

impl UserMessage {
    /// What the person typed, if this is a prompt.
    pub fn prompt(&self) -> Option<&[Part]> {
        (self.note.is_none() && !self.parts.is_empty()).then_some(&self.parts)
    }

    /// Adds the message to a history. `unwrap` takes the agent's own wording off each result.
    pub fn add_to(self, history: &mut History, at: At, unwrap: impl Fn(&mut Call)) {
        for result in self.results {
            result.add_to(history, &unwrap);
        }
        let beside = at.sibling(0);
        match self.note {
            _ if self.parts.is_empty() => {}
            Some(kind) => history.note(at, Note { kind, parts: self.parts }),
            None => history.prompt(at, self.parts),
        }
        if !self.attached.is_empty() {
            history.note(beside, Note { kind: NoteKind::Context, parts: self.attached });
        }
    }
}

impl From<Note> for UserMessage {
    fn from(note: Note) -> Self {
        Self { parts: note.parts, note: Some(note.kind), ..Self::default() }
    }
}

impl From<ToolResult> for UserMessage {
    fn from(result: ToolResult) -> Self {
        Self { results: vec![result], ..Self::default() }
    }
}
