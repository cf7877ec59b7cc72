use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{AgentId, Call, EntryId, Home, Part};

/// One prompt, model step or note.
#[derive(Debug, Clone)]
pub struct Entry {
    /// The same in every copy.
    pub id: EntryId,
    /// Who gets it.
    pub audience: Audience,
    /// When it happened, if the session says.
    pub time: Option<Timestamp>,
    /// Where it came from, and what fitting did to it.
    pub trace: Trace,
    /// Where it starts in its store, in that store's own measure. Later records have greater positions.
    pub position: u64,
    /// What it says.
    pub body: Body,
}

/// Who gets an entry. Compaction and fitting both come down to this.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    /// In the scrollback and in the model's view.
    Both,
    /// A summary or a digest stands for it in the model's view. Such entries come before all others.
    PersonOnly,
    /// Context that the agent adds unseen.
    ModelOnly,
}

/// An entry's provenance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Trace {
    /// The agent in which it happened.
    pub agent: AgentId,
    /// The session in which it happened.
    pub home: Home,
    /// How much of it there was when it was first read. A reply that was still running grows later.
    pub size: u32,
    /// Whether segue wrote it into this session.
    pub copied: bool,
    /// Whether fitting hid it behind a digest.
    pub digested: bool,
    /// Whether fitting cut part of it. Its home has the rest.
    pub shortened: bool,
    /// Whether a secret in it was masked.
    pub masked: bool,
}

/// What an entry says.
#[derive(Debug, Clone)]
pub enum Body {
    /// The person's own words, images and documents.
    Prompt(Prompt),
    /// One model step.
    Reply(Reply),
    /// Context that nobody typed as a prompt.
    Note(Note),
}

/// What the person sent.
#[derive(Debug, Clone, Default)]
pub struct Prompt {
    /// Text and attachments, in order.
    pub parts: Vec<Part>,
}

/// One model step: reasoning, then text, then calls.
#[derive(Debug, Clone, Default)]
pub struct Reply {
    /// Readable reasoning; empty if there is none. No target sends it to its model.
    pub reasoning: String,
    /// What the model said; may be empty.
    pub text: String,
    /// Calls that were made together.
    pub calls: Vec<Call>,
    /// The model's name.
    pub model: Option<String>,
}

impl Reply {
    /// A reply of text alone.
    pub fn saying(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Adds a paragraph of text.
    pub fn say(&mut self, text: String) {
        add_paragraph(&mut self.text, text);
    }

    /// Adds a paragraph of reasoning.
    pub fn think(&mut self, text: String) {
        add_paragraph(&mut self.reasoning, text);
    }

    /// Adds the rest of the same step.
    pub fn absorb(&mut self, rest: Self) {
        self.think(rest.reasoning);
        self.say(rest.text);
        if self.calls.is_empty() {
            self.calls = rest.calls;
        } else {
            self.calls.extend(rest.calls);
        }
        self.model = self.model.take().or(rest.model);
    }

    /// Whether a model would get nothing of it.
    pub fn is_silent(&self) -> bool {
        self.calls.is_empty() && crate::text::is_blank(&self.text)
    }
}

fn add_paragraph(text: &mut String, paragraph: String) {
    if crate::text::is_blank(&paragraph) {
    } else if text.is_empty() {
        *text = paragraph;
    } else {
        text.extend(["\n\n", &paragraph]);
    }
}

/// Context that reaches the model as a user message.
#[derive(Debug, Clone)]
pub struct Note {
    /// What it is.
    pub kind: NoteKind,
    /// Text and attachments.
    pub parts: Vec<Part>,
}

/// What a note is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    /// What a compaction wrote in place of earlier turns.
    Summary,
    /// An earlier prompt that a compaction repeats beside its summary.
    Recalled,
    /// A command that the person ran, with its output.
    Command,
    /// A sub-agent's or a background task's report.
    Report,
    /// segue's stand-in for turns that do not fit.
    Digest,
    /// segue's word to the model on where the history comes from.
    HandOff,
    /// An `@file`, an expanded command, or other context that the agent added for the person.
    #[serde(other)]
    Context,
}

impl NoteKind {
    /// Whether a scrollback shows such a note.
    pub fn is_shown(self) -> bool {
        matches!(self, Self::Summary | Self::Command | Self::Report | Self::Digest)
    }
}

impl Note {
    const COMMAND: &str = "I ran this in my shell:\n$ ";

    /// A note of one text.
    pub fn new(kind: NoteKind, text: impl Into<String>) -> Self {
        Self { kind, parts: vec![Part::text(text)] }
    }

    /// A command that the person typed after `!`.
    ///
    /// ```
    /// let note = session_core::Note::command("ls", "a.txt\n", Some(0));
    /// assert_eq!(note.typed_command(), Some("ls"));
    /// ```
    pub fn command(command: &str, output: &str, exit_code: Option<i32>) -> Self {
        let status = exit_code.filter(|code| *code != 0).map(|code| format!("\n(exit code {code})"));
        let text = format!("{}{}\n{}", Self::COMMAND, command.trim(), output.trim_end());
        Self::new(NoteKind::Command, text.trim_end().to_owned() + &status.unwrap_or_default())
    }

    /// The first line of the command, if this is a [`Note::command`].
    pub fn typed_command(&self) -> Option<&str> {
        self.command_and_output().map(|(command, _)| command)
    }

    /// That line, and all that follows it.
    pub fn command_and_output(&self) -> Option<(&str, &str)> {
        let text = self.parts.first()?.as_text()?.strip_prefix(Self::COMMAND)?;
        Some(text.split_once('\n').unwrap_or((text, "")))
    }
}

impl Entry {
    /// An entry that happened in `agent`, seen by whoever its body is for.
    pub fn new(id: EntryId, agent: AgentId, body: Body) -> Self {
        let trace = Trace {
            agent,
            home: Home::default(),
            size: 0,
            copied: false,
            digested: false,
            shortened: false,
            masked: false,
        };
        let mut entry = Self { id, audience: Audience::Both, time: None, trace, position: 0, body };
        entry.reveal();
        entry
    }

    /// Whether segue itself wrote it. Such entries are never carried on.
    pub fn is_aside(&self) -> bool {
        self.trace.agent == AgentId::SEGUE
    }

    /// Whether the model gets it.
    pub fn is_sent(&self) -> bool {
        self.audience != Audience::PersonOnly
    }

    /// Whether it starts a turn.
    pub fn is_prompt(&self) -> bool {
        matches!(self.body, Body::Prompt(_))
    }

    /// Whether a scrollback shows it.
    pub fn is_shown(&self) -> bool {
        self.note_kind().is_none_or(NoteKind::is_shown)
    }

    /// Puts it in the model's view.
    pub fn reveal(&mut self) {
        self.audience = if self.is_shown() { Audience::Both } else { Audience::ModelOnly };
        self.trace.digested = false;
    }

    /// Puts it in the model's view, or behind a summary.
    pub fn set_sent(&mut self, sent: bool) {
        self.reveal();
        if !sent {
            self.audience = Audience::PersonOnly;
        }
    }

    /// Whether a compaction wrote it, to stand for earlier entries.
    pub fn is_summary(&self) -> bool {
        matches!(self.note_kind(), Some(NoteKind::Summary | NoteKind::Recalled))
    }

    /// The reply, if it is one.
    pub fn reply(&self) -> Option<&Reply> {
        match &self.body {
            Body::Reply(reply) => Some(reply),
            _ => None,
        }
    }

    /// The kind of note, if it is one.
    pub fn note_kind(&self) -> Option<NoteKind> {
        match &self.body {
            Body::Note(note) => Some(note.kind),
            _ => None,
        }
    }

    /// What a scrollback draws of a sub-agent's or a task's report: its printable text, cut if it is long.
    pub fn report_text(&self) -> Option<String> {
        const MOST_BYTES: usize = 4000;
        let text = (self.note_kind() == Some(NoteKind::Report)).then(|| self.text())?;
        Some(crate::text::printable(&crate::text::keep_ends(&text, MOST_BYTES, |_| "\n…\n".into())).into())
    }

    /// The calls of a reply; none for other entries.
    pub fn calls(&self) -> &[Call] {
        self.reply().map_or(&[], |reply| &reply.calls)
    }

    /// The calls of a reply, to change them.
    pub fn calls_mut(&mut self) -> &mut [Call] {
        match &mut self.body {
            Body::Reply(reply) => &mut reply.calls,
            _ => &mut [],
        }
    }

    /// The parts of a prompt or a note; none for a reply.
    pub fn parts(&self) -> &[Part] {
        match &self.body {
            Body::Prompt(Prompt { parts }) | Body::Note(Note { parts, .. }) => parts,
            Body::Reply(_) => &[],
        }
    }

    /// Visits each list of parts: a prompt's, a note's, or those of a reply's outcomes.
    pub fn for_each_parts(&mut self, mut visit: impl FnMut(&mut Vec<Part>)) {
        match &mut self.body {
            Body::Prompt(Prompt { parts }) | Body::Note(Note { parts, .. }) => visit(parts),
            Body::Reply(reply) => {
                let outcomes = reply.calls.iter_mut().filter_map(|call| call.outcome.as_mut());
                outcomes.for_each(|outcome| visit(&mut outcome.parts));
            }
        }
    }

    /// What was said, without calls or reasoning.
    pub fn text(&self) -> Cow<'_, str> {
        self.reply().map_or_else(|| Part::join(self.parts()), |reply| reply.text.as_str().into())
    }
}
