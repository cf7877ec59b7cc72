//! One stored message, and what it adds to the conversation.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::tags::as_typed;
use crate::tools::{self, pieces};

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

impl Message {
    /// Whether it is only drawn, as the error of a failed request is.
    pub fn is_display_only(&self) -> bool {
        parse_raw(self.metadata.as_deref()).is_some_and(|metadata: Metadata| metadata.display_only.0)
    }

    fn blocks(&self) -> Vec<&RawValue> {
        let content = self.content.as_deref();
        parse_raw(content).unwrap_or_else(|| content.into_iter().collect())
    }

    pub fn has_result(&self) -> bool {
        let mut blocks = self.blocks().into_iter().filter_map(|block| parse_raw::<Block>(Some(block)));
        blocks.any(|block| &*block.r#type == "tool_result")
    }

    pub fn add_to(self, history: &mut History, position: usize) {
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
