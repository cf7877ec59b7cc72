//! Entries as a document for `opencode session import`.

use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use serde_json::{Value, json};
use session_core::kit::*;

use crate::OpenCode;
use crate::ids::Ids;
use crate::import::{self, Slot, Timeline, Tokens};
use crate::message::{Marks, Metadata};
use crate::source::Stored;
use crate::tools::{self, Change};

/// It names no model, so the agent uses the user's.
pub fn session_info(
    id: &SessionId,
    title: &str,
    workspace: &Utf8Path,
    created: i64,
    now: Timestamp,
) -> Value {
    json!({
        "id": id, "projectID": "global", "title": title, "location": {"directory": workspace},
        "time": {"created": created, "updated": now.as_millisecond()}, "cost": 0, "tokens": Tokens::default(),
    })
}

pub fn write(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let mut slots = vec![Slot::Head];
    for index in 0..batch.entries.len() {
        match import::compaction_at(&batch, index) {
            Some(true) => slots.push(Slot::Summary(Some(index))),
            Some(false) => slots.extend([Slot::Summary(None), Slot::Entry(index)]),
            None => slots.push(Slot::Entry(index)),
        }
        // The time that a turn took is counted from the last of these.
        slots
            .extend(batch.entries[index].reply().filter(|reply| reply.calls.is_empty()).map(|_| Slot::Blank));
    }
    slots.extend([Slot::Notice, Slot::Blank]);
    let Timeline { slots, times } = Timeline::new(&batch, slots);
    let ids = Ids::new(OpenCode, batch.now, slots.len(), batch.line_id(0, 0));
    let mut info = session_info(batch.id, batch.title, batch.workspace, times[0], batch.now);
    info["metadata"] = json!(Metadata { segue: batch.origin });
    import::write_document(out, &info, slots.len(), |index| {
        let (id, time) = (ids.message(index), times[index]);
        let mut message = message(&batch, slots[index], &id, time);
        // A reply that has not completed is dropped in silence.
        (message["id"], message["time"]) = (id.into(), json!({"created": time, "completed": time}));
        message
    })
}

fn message(batch: &Batch<'_>, slot: Slot, id: &str, time: i64) -> Value {
    let mut message = match slot {
        Slot::Entry(index) => entry(&batch.entries[index], time),
        Slot::Summary(index) => {
            let summary = index.map(|index| batch.entries[index].text()).unwrap_or_default();
            json!({"type": "compaction", "status": "completed", "reason": "manual", "summary": summary, "recent": ""})
        }
        // A background command is the one message that is drawn and never sent.
        Slot::Notice => json!({
            "type": "shell", "shellID": id.replacen("msg", "sh", 1), "command": "segue", "status": "exited", "exit": 0,
            "output": {"output": batch.notice, "cursor": 0, "size": batch.notice.len(), "truncated": false},
            "metadata": {"background": true},
        }),
        Slot::Blank | Slot::Marker => json!({"type": "idle", "outcome": "succeeded"}),
        Slot::Head => {
            let segue = Marks { receipt: Some(batch.receipt), ..Marks::default() };
            json!({"type": "idle", "outcome": "succeeded", "metadata": Metadata { segue }})
        }
    };
    if let Slot::Entry(index) | Slot::Summary(Some(index)) = slot {
        let segue = Marks { entry: Some(EntryMark::of(&batch.entries[index])), ..Marks::default() };
        message["metadata"] = json!(Metadata { segue });
    }
    message
}

fn entry(entry: &Entry, time: i64) -> Value {
    if let Some(reply) = entry.reply() {
        let text = (!reply.text.is_empty()).then(|| json!({"type": "text", "text": reply.text}));
        let content: Value =
            text.into_iter().chain(reply.calls.iter().map(|call| tool(call, time))).collect();
        let model = json!({"providerID": AgentId::SEGUE, "id": import::author(Some(entry))});
        return json!({"type": "assistant", "agent": "build", "model": model, "content": content, "finish": import::finish(Some(entry))});
    }
    let files: Vec<_> = (entry.parts().iter().filter_map(Part::as_media))
        .map(|media| json!({"data": media.data, "mime": media.mime, "name": import::file_name(media), "source": {"type": "inline"}}))
        .collect();
    match entry.is_shown() && entry.note_kind() != Some(NoteKind::Report) || !files.is_empty() {
        true => json!({"type": "user", "text": entry.text(), "files": files}),
        false => json!({"type": "synthetic", "text": entry.text()}),
    }
}

fn tool(call: &Call, time: i64) -> Value {
    let exit_code = call.exit_code().filter(|code| *code != 0);
    let mut state = if call.failed() && exit_code.is_none() {
        json!({"status": "error", "error": {"type": "tool.execution", "message": call.output()}})
    } else {
        let exit_note = exit_code.map(|code| Part::Text(super::exit_note(code)));
        let content = call.parts().iter().chain(&exit_note).map(|part| match part {
            Part::Text(text) => json!({"type": "text", "text": text}),
            Part::Media(media) => json!({"type": "file", "uri": DataUrl(media), "mime": media.mime}),
        });
        json!({"status": "completed", "content": content.collect::<Value>(), "metadata": card(call)})
    };
    state["input"] = call.input.to_value();
    json!({"type": "tool", "id": call.id, "name": call.name, "state": state, "time": {"created": time, "ran": time, "completed": time}})
}

fn card(call: &Call) -> Value {
    let file = |Change { path, patch, additions, deletions, effect }| {
        let status = match effect {
            Effect::Write { .. } => "added",
            Effect::Delete { .. } => "deleted",
            _ => "modified",
        };
        json!({"file": path, "patch": patch, "additions": additions, "deletions": deletions, "status": status})
    };
    match call.name.as_str() {
        "shell" => json!({"status": "completed", "exit": call.exit_code()}),
        "edit" | "patch" => json!({"files": tools::changes(call).map(file).collect::<Value>()}),
        _ => json!({}),
    }
}

/// A message as an import takes it. `None` if it is damaged.
pub fn copy_of(stored: &Stored) -> Option<Members> {
    let mut message: Members = serde_json::from_slice(&stored.data).ok()?;
    message.set("id", &stored.id);
    message.set("type", &stored.kind);
    if !stored.parts.is_empty() {
        let content = stored.parts.iter().filter_map(|part| serde_json::from_slice(&part.data).ok());
        message.set("content", content.collect::<Vec<Members>>());
    }
    if let Some(mut files) = message.get::<Vec<Members>>("files") {
        for file in &mut files {
            if let Some(Part::Media(media)) = file.get("uri").map(Part::from_url) {
                file.set("data", media.data);
                file.remove("uri");
            }
        }
        message.set("files", files);
    }
    Some(message)
}
