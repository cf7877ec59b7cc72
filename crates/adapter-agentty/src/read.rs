//! From a thread to what agentty sends on resume.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::tools::{EXIT_CODE, IMAGES_OF, TOOLS};

#[derive(Default, Deserialize)]
struct Thread {
    workspace: Option<Utf8PathBuf>,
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
    thinking_blob: Option<String>,
    thinking_blocks: Vec<Thought>,
    reasoning_summary: String,
    served_model: Option<String>,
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
    output_blob: Option<String>,
    /// A word, or in old files a number.
    status: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Thought {
    text: String,
    text_blob: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Image {
    blob: Option<String>,
    media_type: String,
    data: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    kind: String,
    body: String,
    body_blob: Option<String>,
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

/// Reads a thread that is one document.
pub fn decode(source: Source<'_>, sidecar: Sidecar<'static>) -> Result<Transcript> {
    let mut history = source.history();
    let (thread, messages) = document::read(source.bytes, source.name, &mut history.report)?;
    Ok(build(history, &source.session.id, thread, messages, sidecar))
}

/// Reads a thread's log in a store, with the header and the blobs beside it.
pub fn decode_log(source: Source<'_>, sidecar: Sidecar<'static>) -> Result<Transcript> {
    let mut history = source.history();
    let (header, blobs) = (source.name.with_extension("meta.json"), source.name.with_file_name("blobs"));
    let thread = files::read_settings(&header).unwrap_or_else(|| {
        history.report.note(Loss::DamagedRecord, header.to_string());
        Thread::default()
    });
    let parse = |line: &str, report: &mut Report| -> serde_json::Result<_> {
        let mut message: Message = serde_json::from_str(line)?;
        message.load_blobs(&blobs, report);
        Ok(Some(message))
    };
    let lines = jsonl::read(source.bytes, source.name, &mut history.report, parse)?;
    let messages = lines.into_iter().map(|(_, message)| Some(message)).collect();
    Ok(build(history, &source.session.id, thread, messages, sidecar))
}

fn build(
    mut history: History,
    session: &SessionId,
    thread: Thread,
    messages: Vec<Option<Message>>,
    mut sidecar: Sidecar<'static>,
) -> Transcript {
    let Thread { title, workspace, mut compactions } = thread;
    history.receive(&sidecar.receipt);
    // A rewind can leave a compaction of messages that are gone.
    compactions.retain(|compaction| compaction.up_to_index <= messages.len());
    let mut compaction = compactions.pop();
    for (index, message) in messages.into_iter().chain([None]).enumerate() {
        if let Some(Compaction { summary, .. }) = compaction.take_if(|it| it.up_to_index == index) {
            sidecar.compact(&mut history, summary, index);
        }
        let Some(message) = message else { continue };
        let id = message.id.clone().unwrap_or_else(|| format!("{session}#{index}"));
        let time = message.timestamp.and_then(|seconds| Timestamp::from_second(seconds).ok());
        message.add_to(&mut history, sidecar.at(&id, time, index));
    }
    history.report.written_by("agentty");
    let title = title.filter(|title| !title.is_empty());
    history.into_transcript(Meta {
        title,
        workspace: workspace.filter(|folder| !folder.as_str().is_empty()).or(sidecar.workspace),
        origin: sidecar.origin,
        ..Meta::default()
    })
}

impl Message {
    /// Puts back each large value, which agentty stores as a file in `folder`.
    fn load_blobs(&mut self, folder: &Utf8Path, report: &mut Report) {
        let mut load = |field: &mut String, name: &Option<String>, as_text: fn(&[u8]) -> String| {
            let Some(name) = name else { return };
            match read_blob(folder, name) {
                Some(bytes) => *field = as_text(&bytes),
                None => report.note(Loss::DamagedRecord, format!("{folder}/{name}")),
            }
        };
        let text: fn(&[u8]) -> String = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let base64: fn(&[u8]) -> String = |bytes| STANDARD.encode(bytes);
        load(&mut self.thinking, &self.thinking_blob, text);
        for thought in &mut self.thinking_blocks {
            load(&mut thought.text, &thought.text_blob, text);
        }
        for call in &mut self.tool_calls {
            load(&mut call.output, &call.output_blob, text);
        }
        for image in &mut self.images {
            load(&mut image.data, &image.blob, base64);
        }
        for attachment in &mut self.attachments {
            load(&mut attachment.body, &attachment.body_blob, base64);
        }
        self.images.retain(|image| !image.data.is_empty());
    }

    fn add_to(self, history: &mut History, at: At) {
        if self.role == "assistant" {
            let mut reply = Reply {
                calls: self.tool_calls.into_iter().map(ToolCall::into_call).collect(),
                model: self.served_model,
                ..Reply::default()
            };
            for thought in self.thinking_blocks {
                reply.think(thought.text);
            }
            if reply.reasoning.is_empty() {
                reply.think(if self.thinking.is_empty() { self.reasoning_summary } else { self.thinking });
            }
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

/// `None` if the blob is missing, is too large, or has a name that could lead out of `folder`.
fn read_blob(folder: &Utf8Path, name: &str) -> Option<Vec<u8>> {
    let path = folder.join(name);
    let is_safe = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let is_small = |file: std::fs::Metadata| file.is_file() && file.len() <= jsonl::MOST_LINE_BYTES as u64;
    (is_safe && path.symlink_metadata().is_ok_and(is_small)).then(|| std::fs::read(path).ok())?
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
