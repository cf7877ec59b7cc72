//! From a thread to what agentty sends on resume.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::agent::Locator;
use session_core::read::{At, History, document, files};
use session_core::sidecar::Sidecar;
use session_core::{Call, Input, Meta, Note, NoteKind, Outcome, Part, Reply, Result, SessionRef};

use crate::tools::{EXIT_CODE, IMAGES_OF, TOOLS};
use crate::{ID, store};

#[derive(Deserialize)]
struct Thread {
    title: Option<String>,
    #[serde(default)]
    compactions: Vec<Compaction>,
}

#[derive(Deserialize)]
struct Compaction {
    up_to_index: usize,
    #[serde(default)]
    summary: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: Option<String>,
    role: String,
    text: String,
    thinking: String,
    timestamp: Option<i64>,
    tool_calls: Box<[ToolCall]>,
    images: Vec<Image>,
    attachments: Vec<Attachment>,
    proactive_context: bool,
    fork_note: bool,
    is_compact_summary: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    id: String,
    name: String,
    args: Option<Box<RawValue>>,
    output: String,
    /// A word, or in old files a number.
    status: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Image {
    media_type: String,
    data: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    kind: String,
    body: String,
    path: String,
    name: String,
    media_type: String,
}

pub fn translate(session: &Locator) -> Result<(History, Meta)> {
    let mut history = History::new(SessionRef { agent: ID, id: session.id.clone() });
    let (Thread { title, mut compactions }, messages) =
        document::read::<_, Message>(&session.path, &mut history.report)?;
    let mut sidecar = Sidecar::read(session);
    history.receive(&sidecar.receipt);
    // A rewind can leave a compaction of messages that are gone.
    compactions.retain(|compaction| compaction.up_to_index <= messages.len());
    let mut compaction = compactions.pop();
    for (index, message) in messages.into_iter().chain([None]).enumerate() {
        if let Some(Compaction { summary, .. }) = compaction.take_if(|it| it.up_to_index == index) {
            sidecar.compact(&mut history, summary, index);
        }
        let Some(message) = message else { continue };
        let id = message.id.clone().unwrap_or_else(|| format!("{}#{index}", session.id));
        let time = message.timestamp.and_then(|seconds| Timestamp::from_second(seconds).ok());
        message.add_to(&mut history, sidecar.at(&id, time, index));
    }
    let workspace = editor_folder(session).or(sidecar.workspace);
    Ok((
        history,
        Meta {
            workspace,
            title: title.filter(|title| !title.is_empty()),
            origin: sidecar.origin,
            ..Meta::default()
        },
    ))
}

fn editor_folder(session: &Locator) -> Option<Utf8PathBuf> {
    #[derive(Deserialize)]
    struct Opened {
        cwd: Option<Utf8PathBuf>,
    }
    let mut all: HashMap<String, Opened> =
        files::read_settings(&session.path.with_file_name(store::EDITOR_SESSIONS))?;
    all.remove(session.id.as_str())?.cwd.filter(|cwd| !cwd.as_str().is_empty())
}

impl Message {
    fn add_to(self, history: &mut History, at: At) {
        if self.role == "assistant" {
            let mut reply = Reply {
                calls: self.tool_calls.into_iter().map(ToolCall::into_call).collect(),
                ..Reply::default()
            };
            reply.think(self.thinking);
            reply.say(self.text);
            return history.reply(at, reply);
        }
        let mut images: Vec<_> =
            self.images.into_iter().map(|image| Part::media(image.media_type, image.data)).collect();
        if let Some(call) = self.id.as_deref().and_then(|id| id.strip_prefix(IMAGES_OF)) {
            let outcome = history.call(call).and_then(|call| call.outcome.as_mut());
            return outcome.into_iter().for_each(|outcome| outcome.parts.append(&mut images));
        }
        if images.is_empty() {
            let attached = self.attachments.iter().filter(|it| it.kind == "image" && !it.body.is_empty());
            images.extend(attached.map(|it| Part::media(&it.media_type, &it.body)));
        }
        let text = Some(expand(&self.text, &self.attachments)).filter(|text| !text.is_empty());
        let parts = text.map(Part::Text).into_iter().chain(images).collect();
        match self.role.as_str() {
            "system" => {}
            _ if self.is_compact_summary => history.note(at, Note { kind: NoteKind::Summary, parts }),
            _ if self.proactive_context || self.fork_note => {
                history.note(at, Note { kind: NoteKind::Context, parts })
            }
            _ => history.prompt(at, parts),
        }
    }
}

impl ToolCall {
    fn into_call(self) -> Call {
        let mut call = TOOLS.call(self.id, self.name, Input::from_raw(self.args.as_deref()));
        let parts = Some(self.output).filter(|text| !text.is_empty()).map(Part::Text).into_iter().collect();
        call.outcome = match self.status.as_ref().map(|status| status.get().trim_matches('"')) {
            Some("done" | "3") => Some(Outcome { parts, failed: false }),
            Some("failed" | "error" | "4") => Some(Outcome { parts, failed: true }),
            Some("rejected" | "5") => Some(Outcome::error("The user rejected this call.")),
            _ => None,
        };
        call.take_exit_code(EXIT_CODE);
        call
    }
}

/// The text with each paste or mention in place of its token: U+0001, `ATT:`, an index, U+0001.
fn expand(text: &str, attachments: &[Attachment]) -> String {
    let mut pieces = text.split("\u{1}ATT:");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (index, rest) = piece.split_once('\u{1}').unwrap_or(("", piece));
        if let Some(Attachment { kind, body, path, name, .. }) =
            index.parse().ok().and_then(|at: usize| attachments.get(at))
        {
            let body = || String::from_utf8_lossy(&STANDARD.decode(body).unwrap_or_default()).into_owned();
            expanded += &match kind.as_str() {
                "image" => "[image]".into(),
                "fileref" | "symbol" => format!("\n\n{}:\n{}\n", format!("{path} {name}").trim(), body()),
                _ => format!("\n\n{}\n", body()),
            };
        }
        expanded += rest;
    }
    expanded
}
