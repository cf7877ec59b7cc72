//! From a session's messages to what Cline sends on resume.

use std::collections::HashSet;

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::compaction::Compaction;
use crate::{paths, tools};

/// What Cline sends in the person's name when they leave plan mode.
const ACT_MODE: &str = "The user approved switching to act mode. Continue with the approved plan now.";

/// A stored message. A compaction's hash covers the exact text of the fields that are left raw.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub id: Option<String>,
    pub role: String,
    pub ts: Time,
    pub content: Option<Box<RawValue>>,
    pub agent: Option<Box<RawValue>>,
    pub session_id: Option<Box<RawValue>>,
    pub metadata: Option<Box<RawValue>>,
    pub model_info: Option<Box<RawValue>>,
    pub metrics: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'a> {
    kind: Shape,
    display_only: Flag,
    display_role: Shape,
    #[serde(borrow)]
    segue: Option<&'a RawValue>,
    segue_receipt: Option<&'a RawValue>,
}

/// The blocks that Cline stores in its own way: a tool's result, and an attached file.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    tool_use_id: Word<'a>,
    path: Word<'a>,
    content: Option<&'a RawValue>,
    is_error: Flag,
}

#[derive(Deserialize)]
struct Named {
    id: String,
}

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    origin: serde_json::Value,
}

pub fn recognise(path: &Utf8Path, head: &str) -> Option<SessionId> {
    let head = files::compact(head);
    let (fields, _) = head.strip_prefix(r#"{"version":1,"#)?.split_once(r#""messages":["#)?;
    let named = || path.file_name()?.strip_suffix(paths::MESSAGES);
    first_between(fields, r#""sessionId":""#, "\"").or_else(named)?.parse().ok()
}

pub fn decode(source: Source<'_>, compaction: Option<Compaction>, meta: Meta) -> Result<Transcript> {
    let mut history = source.history();
    let (document, stored): (Document, Vec<Option<Message>>) =
        document::read(source.bytes, source.name, &mut history.report)?;
    let mut messages = Vec::new();
    // A compaction counts only the messages that can be sent.
    for (position, message) in stored.into_iter().enumerate() {
        match message {
            Some(message) if message.is_display_only() => history.report.add(Loss::UnsentMessage, 1),
            message => messages.push((position, message)),
        }
    }
    let compaction =
        compaction.filter(|compaction| compaction.fits(messages.iter().map(|(_, message)| message.as_ref())));
    let mut messages = messages.into_iter();
    if let Some(Compaction { source_message_count: count, messages: kept, .. }) = compaction {
        // The compaction repeats the messages that it keeps, and those must not also count as hidden.
        let kept_ids: HashSet<_> = kept.iter().filter_map(|message| message.id.clone()).collect();
        let (mut is_kept, mut last) = (false, 0);
        for (index, message) in messages.by_ref().take(count) {
            last = index;
            let Some(message) = message else { continue };
            // A result goes with its call: Cline gives results new ids.
            if !message.has_result() {
                is_kept = message.id.as_ref().is_some_and(|id| kept_ids.contains(id));
            }
            if !is_kept {
                message.add_to(&mut history, index);
            }
        }
        history.hide_all();
        kept.into_iter().for_each(|message| message.add_to(&mut history, last));
    }
    for (index, message) in messages {
        if let Some(message) = message {
            message.add_to(&mut history, index);
        }
    }
    history.report.written_by(&format!("Cline {}", document.origin["version"].as_str().unwrap_or_default()));
    Ok(history.into_transcript(meta))
}

impl Message {
    /// Whether it is only drawn, as the error of a failed request is.
    pub fn is_display_only(&self) -> bool {
        parse_raw(self.metadata.as_deref()).is_some_and(|metadata: Metadata| metadata.display_only.0)
    }

    fn blocks(&self) -> Vec<&RawValue> {
        let content = self.content.as_deref();
        parse_raw(content).unwrap_or_else(|| content.into_iter().collect())
    }

    fn has_result(&self) -> bool {
        let mut blocks = self.blocks().into_iter().filter_map(|block| parse_raw::<Block>(Some(block)));
        blocks.any(|block| &*block.r#type == "tool_result")
    }

    fn add_to(self, history: &mut History, position: usize) {
        let metadata: Metadata = parse_raw(self.metadata.as_deref()).unwrap_or_default();
        if let Some(receipt) = parse_raw(metadata.segue_receipt) {
            history.receive(&receipt);
        }
        // A summary has no id, and the next compaction replaces it.
        let key = self.id.as_deref().or(self.content.as_deref().map(RawValue::get)).unwrap_or_default();
        let at = At::key(key).with(self.ts.0, position as u64, parse_raw(metadata.segue));
        match self.role.as_str() {
            "assistant" => {
                let content = pieces(self.content.as_deref(), &mut history.report);
                let mut reply = content.into_reply(tools::call, &mut history.report);
                reply.model = parse_raw(self.model_info.as_deref()).map(|model: Named| model.id);
                if at.mark.is_none() {
                    reply.calls = reply.calls.into_iter().flat_map(tools::split).collect();
                }
                history.reply(at, reply);
            }
            "user" => {
                let note = match (metadata.kind.text().as_deref(), metadata.display_role.text()) {
                    (Some("compaction_summary"), _) => Some(NoteKind::Summary),
                    // This kind of compaction labels the first prompt, which it keeps.
                    (Some(kind), _) if kind.ends_with("compaction") && self.id.is_some() => None,
                    (_, display_role) => display_role.map(|_| NoteKind::Context),
                };
                self.add_user_message(history, at, note);
            }
            unknown => history.report.note(Loss::UnknownRecord, format!("message from {unknown}")),
        }
    }

    fn add_user_message(&self, history: &mut History, at: At, note: Option<NoteKind>) {
        let mut message = UserMessage { note, ..UserMessage::default() };
        for raw in self.blocks() {
            let block: Block = parse_raw(Some(raw)).unwrap_or_default();
            match &*block.r#type {
                "tool_result" => tools::answer(history, &block.tool_use_id, block.content, block.is_error.0),
                "file" if block.content.is_some() => {
                    let (path, text) = (&*block.path, parse_raw::<String>(block.content).unwrap_or_default());
                    message
                        .attached
                        .push(Part::Text(format!("<file_content path=\"{path}\">\n{text}\n</file_content>")));
                }
                _ => message
                    .parts
                    .extend(pieces(Some(raw), &mut history.report).into_parts(&mut history.report)),
            }
        }
        for part in message.parts.iter_mut().filter(|_| at.mark.is_none()) {
            if let Part::Text(text) = part {
                *text = as_typed(text);
                if text == ACT_MODE {
                    message.note = Some(NoteKind::Context);
                }
            }
        }
        message.add_to(history, at, |_| {});
    }
}

pub fn pieces(content: Option<&RawValue>, report: &mut Report) -> Pieces {
    let pieces = parse_raw(content);
    report.add(Loss::DamagedRecord, usize::from(pieces.is_none() && content.is_some()));
    pieces.unwrap_or_default()
}

/// A prompt without the tags that Cline puts in and around it. A compaction's hash covers this form.
pub fn as_typed(stored: &str) -> String {
    let stored = stored.trim();
    let text = without_tag(without_tag(stored, "user_input").trim(), "user_command");
    let (mut typed, mut rest) = (String::new(), text.as_str());
    while let Some((before, notice)) = rest.split_once("<mode_notice>")
        && let Some((_, after)) = notice.split_once("</mode_notice>")
    {
        typed.push_str(before);
        rest = after;
    }
    typed.push_str(rest);
    let is_command = stored.starts_with("<user_command") && stored.ends_with("</user_command>");
    match first_between(stored, "slash=\"", "\"").filter(|_| is_command) {
        Some(command) => format!("/{command} {}", typed.trim()).trim_end().into(),
        None => typed.trim().into(),
    }
}

/// `text` with each element of this name replaced by its content.
fn without_tag(mut text: &str, tag: &str) -> String {
    let (open, close, mut plain) = (format!("<{tag}"), format!("</{tag}>"), String::new());
    while let Some((before, element)) = text.split_once(&open)
        && let Some((content, after)) = element.split_once('>').and_then(|(_, rest)| rest.split_once(&close))
    {
        plain.extend([before, content]);
        text = after;
    }
    plain + text
}

/// The text between the first `open` and the first `close` after it.
pub fn first_between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}
