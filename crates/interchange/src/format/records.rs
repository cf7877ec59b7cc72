//! The lines of an export. These types are a stored format: every later release must read them.
//!
//! Their comments are the descriptions in `docs/export.schema.json`.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use session_core::agent::{RunKind, Stamp};
use session_core::marks::{Origin, Packed, is_false};
use session_core::{AgentId, EntryId, Home, SessionRef};

use super::effects::{Audience, Effect, NoteKind};

/// What a line is. Readers count and skip the types of later releases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Segue,
    Prompt,
    Reply,
    Note,
    #[serde(other)]
    #[cfg_attr(test, schemars(skip))]
    Unknown,
}

/// The first line.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Header {
    #[cfg_attr(test, schemars(extend("const" = "segue")))]
    pub r#type: Type,
    /// The version of the format.
    pub version: u32,
    /// The session that was exported, as AGENT:ID.
    #[cfg_attr(test, schemars(with = "String"))]
    pub session: SessionRef,
    /// The agent's own title for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The folder it ran in.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub workspace: Option<Utf8PathBuf>,
    /// The git branch it ran on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_branch: Option<String>,
    /// The time of its latest entry, in RFC 3339.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub updated: Option<Timestamp>,
    /// Whether secrets were found and masked.
    #[serde(default)]
    pub masked: bool,
    /// If the session is a copy, the mark that says where it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<serde_json::Map<String, serde_json::Value>>"))]
    pub origin: Option<Origin>,
    /// The archive's bookkeeping.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<serde_json::Map<String, serde_json::Value>>"))]
    pub kept: Option<Kept>,
    /// The ids of the entries as exported, in order. One that has no line was filtered out.
    #[serde(default)]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub entries: Vec<EntryId>,
    /// The ids that hand-offs have written to the session.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub received: Vec<EntryId>,
    /// The rewinds that the session knows of, packed as in a copy's receipt.
    #[serde(default, skip_serializing_if = "Packed::is_empty")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub rewinds: Packed,
}

/// What lets the archive list a session, and tell that it is current, from the header alone.
#[derive(Debug, Serialize, Deserialize)]
pub struct Kept {
    pub stamp: Option<Stamp>,
    /// How many damaged records the original had.
    pub damage: usize,
    pub kind: RunKind,
    pub first_message: String,
    pub last_message: String,
}

/// A prompt, one step of the model, or context that nobody typed.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Entry {
    #[cfg_attr(test, schemars(extend("enum" = ["prompt", "reply", "note"])))]
    pub r#type: Type,
    /// Sixteen hex digits, the same in every copy of the entry.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub id: Option<EntryId>,
    /// When it happened, in RFC 3339.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub time: Option<Timestamp>,
    /// Who gets it. Compacted entries are `person_only`.
    pub audience: Option<Audience>,
    /// What a note is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<NoteKind>,
    /// The model that made a reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// A reply's readable reasoning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    /// What was said.
    pub text: Option<String>,
    /// The other parts of a prompt or a note.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// The tool calls that a reply made together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    /// Where it came from.
    pub trace: Option<Trace>,
    /// Tells whether the entry was edited since it was exported.
    pub check: Option<String>,
}

/// A file (`mime` and `data`), or more text.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Attachment {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mime: Option<String>,
    /// The file, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
    /// Whether it comes before `text`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub leading: bool,
}

/// A tool call, with its result.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Call {
    pub id: String,
    pub name: String,
    /// An object of arguments, or a string of free text such as a patch.
    #[cfg_attr(test, schemars(with = "serde_json::Value"))]
    pub input: Box<RawValue>,
    /// Absent if the session ended first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Outcome>,
    /// What the call did, in no agent's words.
    #[serde(default)]
    pub effects: Vec<Effect>,
    /// Absent if the effects only describe the call, which then keeps its name in every agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extras: Option<Extras>,
    /// Tells whether `name` or `input` was edited, so that the effects must be worked out again.
    pub check: Option<String>,
}

/// What the model got back from a call.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Outcome {
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    #[serde(default)]
    pub failed: bool,
}

/// What a call's input holds besides its effects.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Extras {
    /// Pairs of a key and a value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, schemars(with = "Vec<(String, serde_json::Value)>"))]
    pub arguments: Vec<(String, Box<RawValue>)>,
    /// Whether it also has options, such as a timeout, that mean nothing to another agent.
    #[serde(default, skip_serializing_if = "is_false")]
    pub local_options: bool,
}

/// An entry's provenance.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Trace {
    /// The agent in which it happened.
    #[cfg_attr(test, schemars(with = "String"))]
    pub agent: AgentId,
    /// A hash of the session in which it happened.
    #[cfg_attr(test, schemars(with = "u32"))]
    pub home: Home,
    /// How much of a reply there was when it was first read.
    pub size: u32,
    /// Whether segue wrote it into the exported session.
    #[serde(default, skip_serializing_if = "is_false")]
    pub copied: bool,
    /// Whether it was hidden behind a digest to fit.
    #[serde(default, skip_serializing_if = "is_false")]
    pub digested: bool,
    /// Whether part of it was cut to fit.
    #[serde(default, skip_serializing_if = "is_false")]
    pub shortened: bool,
    /// Whether a secret in it was masked.
    #[serde(default, skip_serializing_if = "is_false")]
    pub masked: bool,
}
