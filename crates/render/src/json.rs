//! A transcript as one JSON object, with nothing folded.

use std::io::{self, Write};

use jiff::Timestamp;
use segue::core::{AgentId, Audience, Body, Call, Effect, Entry, Input, NoteKind, Part, SessionId};
use serde::{Serialize, Serializer};

use crate::clean;
use crate::{Document, Role};

#[derive(Serialize)]
struct SessionJson<'a> {
    id: &'a SessionId,
    provider: AgentId,
    title: String,
    workspace: Option<String>,
    total_turns: usize,
    masked: bool,
    turns: Turns<'a>,
}

/// Cleaned and written one at a time.
struct Turns<'a>(&'a Document<'a>);

#[derive(Serialize)]
struct TurnJson {
    turn: usize,
    entries: Vec<EntryJson>,
}

#[derive(Serialize)]
struct EntryJson {
    role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<NoteKind>,
    agent: AgentId,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    time: Option<Timestamp>,
    audience: Audience,
    text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    reasoning: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<CallJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<String>,
}

#[derive(Serialize)]
struct CallJson {
    name: String,
    input: Input,
    effects: Vec<Effect>,
    output: Option<String>,
    failed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<String>,
}

impl Document<'_> {
    /// Writes the session's names and its turns. Attachments are given by their type alone.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let session = SessionJson {
            id: &self.transcript.session.id,
            provider: self.transcript.session.agent,
            title: self.transcript.title(),
            workspace: self.workspace(),
            total_turns: self.turn_count(),
            masked: !self.transcript.allows_secrets(),
            turns: Turns(self),
        };
        serde_json::to_writer_pretty(&mut *out, &session)?;
        writeln!(out)
    }
}

impl Serialize for Turns<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.turns().map(|turn| TurnJson {
            turn: turn.number,
            entries: turn.entries.iter().map(entry_json).collect(),
        }))
    }
}

fn entry_json(entry: &Entry) -> EntryJson {
    EntryJson {
        role: match entry.body {
            Body::Prompt(_) => Role::User,
            Body::Reply(_) => Role::Assistant,
            Body::Note(_) => Role::Note,
        },
        kind: entry.note_kind(),
        agent: entry.trace.agent,
        model: entry.reply().and_then(|reply| reply.model.as_deref()).map(clean::text),
        time: entry.time,
        audience: entry.audience,
        text: clean::text(&entry.text()),
        reasoning: entry.reply().map(|reply| clean::text(&reply.reasoning)).unwrap_or_default(),
        calls: entry.calls().iter().map(call_json).collect(),
        attachments: attachments(entry.parts()),
    }
}

fn call_json(call: &Call) -> CallJson {
    CallJson {
        name: clean::text(&call.name),
        input: clean::input(&call.input),
        effects: call.effects.iter().map(clean::effect).collect(),
        output: call.outcome.as_ref().map(|_| clean::text(&call.output())),
        failed: call.failed(),
        attachments: attachments(call.parts()),
    }
}

fn attachments(parts: &[Part]) -> Vec<String> {
    parts.iter().filter_map(Part::as_media).map(|media| clean::text(&media.mime)).collect()
}
