//! Entries as a snapshot.

use std::borrow::Cow;
use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use session_core::agent::{Batch, Locator, Profile, Writer};
use session_core::marks::Tag;
use session_core::sidecar::Sidecar;
use session_core::write::{Content, Plan, Sink, write_with_list};
use session_core::{Call, Entry, Env, Input, Part, Result, SessionId};

use crate::tools::EXIT_CODE;
use crate::{Jcode, store};

/// The word in an id, which jcode shows as the session's short name.
const NAME: &str = "swan";

impl Writer for Jcode {
    fn profile(&self, _: &Env, _: &Utf8Path) -> Profile {
        Profile::for_model(None)
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        let id = format!(
            "session_{NAME}_{}_{}",
            env.now().as_millisecond(),
            Tag::put_on_hex(tag, env.system().random() as u64)
        );
        id.parse().unwrap_or_else(|_| Tag::put_on(tag, env.uuid_v4()))
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let session =
            Locator::new(batch.id.clone(), store::home(env).join(format!("sessions/{}.json", batch.id)));
        Ok(Sidecar::plan(batch, session, Content::new(move |out| write(batch, out))))
    }
}

#[derive(Serialize)]
struct Message<'a> {
    id: String,
    role: &'a str,
    timestamp: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    display_role: Option<&'a str>,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    Image {
        media_type: &'a str,
        data: &'a str,
    },
    /// Kept for the record, and never sent.
    ReasoningTrace {
        text: &'a str,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a Input,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: Cow<'a, str>,
        is_error: Option<bool>,
    },
}

fn write(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let (hidden, view) = batch.entries.split_at(batch.hidden());
    let count: usize = hidden.iter().map(|entry| 1 + usize::from(!entry.calls().is_empty())).sum();
    let compaction = batch.summary().map(|summary| {
        json!({"summary_text": summary.text(), "compacted_count": count, "covers_up_to_turn": count, "original_turn_count": count})
    });
    // It names no model, so the user's own applies. The default status is that of a crash.
    let fields = json!({
        "id": batch.id, "parent_id": null, "title": batch.title, "created_at": batch.now, "updated_at": batch.now,
        "working_dir": batch.workspace, "short_name": NAME, "status": "Closed", "compaction": compaction,
    });
    let entries: Vec<_> = hidden.iter().chain(&view[usize::from(compaction.is_some())..]).collect();
    write_with_list(out, &fields, "messages", entries.len(), |index| {
        messages(entries[index], batch.time_of(entries[index]))
    })
}

fn messages(entry: &Entry, timestamp: Timestamp) -> Vec<Message<'_>> {
    let id = Sidecar::message_id(entry);
    let Some(reply) = entry.reply() else {
        let display_role = entry.note_kind().map(|_| "system");
        return vec![Message {
            id,
            role: "user",
            timestamp,
            display_role,
            content: entry.parts().iter().map(block).collect(),
        }];
    };
    let reasoning = (!reply.reasoning.is_empty()).then_some(Block::ReasoningTrace { text: &reply.reasoning });
    let text = (!reply.text.is_empty()).then_some(Block::Text { text: &reply.text });
    let calls =
        reply.calls.iter().map(|call| Block::ToolUse { id: &call.id, name: &call.name, input: &call.input });
    let message = |id, role, content| Message { id, role, timestamp, display_role: None, content };
    let results = message(format!("{id}_results"), "user", reply.calls.iter().flat_map(result).collect());
    let step = message(id, "assistant", reasoning.into_iter().chain(text).chain(calls).collect());
    [step].into_iter().chain((!reply.calls.is_empty()).then_some(results)).collect()
}

fn block(part: &Part) -> Block<'_> {
    match part {
        Part::Text(text) => Block::Text { text },
        Part::Media(media) => Block::Image { media_type: &media.mime, data: &media.data },
    }
}

fn result(call: &Call) -> impl Iterator<Item = Block<'_>> {
    let is_error = call.failed().then_some(true);
    let result =
        Block::ToolResult { tool_use_id: &call.id, content: call.output_with_exit_code(EXIT_CODE), is_error };
    [result].into_iter().chain(call.parts().iter().filter(|part| part.as_media().is_some()).map(block))
}
