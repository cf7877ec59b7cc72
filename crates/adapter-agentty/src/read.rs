//! From a thread to what agentty sends on resume.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use camino::Utf8Path;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::tools::{EXIT_CODE, IMAGES_OF, TOOLS};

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

/// Keys are in alphabetical order, so a long summary can push the id out of the head.
pub fn recognise(name: &Utf8Path, head: &str) -> Option<SessionId> {
    let head = files::compact(head);
    let after = |key: &str| Some(head.split_once(key)?.1);
    if !after(r#""created_at":"#)?.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    match after(r#""id":""#).and_then(|rest| rest.split('"').next()) {
        Some(id) if id.len() == 16 && head.contains(r#""messages":["#) => id.parse().ok(),
        _ => head.starts_with(r#"{"compactions":["#).then(|| SessionId::derived_from(name.as_str())),
    }
}

pub fn decode(source: Source<'_>, mut sidecar: Sidecar<'static>) -> Result<Transcript> {
    let mut history = source.history();
    let (Thread { title, mut compactions }, messages) =
        document::read::<_, Message>(source.bytes, source.name, &mut history.report)?;
    history.receive(&sidecar.receipt);
    // A rewind can leave a compaction of messages that are gone.
    compactions.retain(|compaction| compaction.up_to_index <= messages.len());
    let mut compaction = compactions.pop();
    for (index, message) in messages.into_iter().chain([None]).enumerate() {
        if let Some(Compaction { summary, .. }) = compaction.take_if(|it| it.up_to_index == index) {
            sidecar.compact(&mut history, summary, index);
        }
        let Some(message) = message else { continue };
        let id = message.id.clone().unwrap_or_else(|| format!("{}#{index}", source.session.id));
        let time = message.timestamp.and_then(|seconds| Timestamp::from_second(seconds).ok());
        message.add_to(&mut history, sidecar.at(&id, time, index));
    }
    history.report.written_by("agentty");
    let title = title.filter(|title| !title.is_empty());
    Ok(history.into_transcript(Meta {
        title,
        workspace: sidecar.workspace,
        origin: sidecar.origin,
        ..Meta::default()
    }))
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
            if let Some(outcome) = history.call(call).and_then(|call| call.outcome.as_mut()) {
                outcome.parts.append(&mut images);
            }
            return;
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
            "user" | "" => history.prompt(at, parts),
            unknown => history.report.note(Loss::UnknownRecord, format!("message from {unknown}")),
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
