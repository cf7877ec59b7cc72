//! Entries as Qwen Code's own records.

use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::gemini::NewPart;
use session_core::kit::*;

use crate::{Qwen, config, store, tools};

/// Qwen Code would send a written thought as unsigned thinking, which Anthropic's API refuses.
pub fn default_profile() -> Profile {
    Profile { shows_reasoning: false, images: Images::MayBeDescribed, ..Profile::for_model(None) }
}

impl Writer for Qwen {
    fn profile(&self, env: &Env, workspace: &Utf8Path) -> Profile {
        Profile { window: config::window(env, workspace), ..default_profile() }
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        Ok(linked::plan(batch, || store::new_session(env, batch.workspace, batch.id), write))
    }
}

/// What every record has.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Link<'a> {
    pub uuid: String,
    pub parent_uuid: Option<String>,
    pub session_id: &'a SessionId,
    pub timestamp: Iso,
    pub cwd: &'a Utf8Path,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record<'a> {
    r#type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    subtype: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    segue_origin: Option<&'a Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message<'a>>,
    #[serde(skip_serializing_if = "Value::is_null")]
    tool_call_result: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    system_payload: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    segue: Value,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'a str,
    parts: Vec<NewPart<'a>>,
}

impl Link<'_> {
    pub fn push(&self, lines: &mut Lines, record: Record<'_>) -> io::Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            #[serde(flatten)]
            link: &'a Link<'a>,
            #[serde(flatten)]
            record: Record<'a>,
        }
        lines.push(&Line { link: self, record })
    }
}

impl<'a> Record<'a> {
    fn system(subtype: &'a str, system_payload: Value) -> Self {
        Self { r#type: "system", subtype: Some(subtype), system_payload, ..Self::default() }
    }

    pub fn title(title: &str) -> Self {
        Self::system("custom_title", json!({"customTitle": title, "titleSource": "manual"}))
    }

    /// A line on the screen, which is never sent.
    fn notice(text: &str) -> Self {
        let items = [json!({"type": "info", "text": text})];
        Self::system(
            "slash_command",
            json!({"phase": "result", "rawCommand": "/segue", "outputHistoryItems": items}),
        )
    }

    fn message(r#type: &'a str, role: &'a str, parts: impl IntoIterator<Item = NewPart<'a>>) -> Self {
        Self {
            r#type,
            message: Some(Message { role, parts: parts.into_iter().collect() }),
            ..Self::default()
        }
    }
}

pub fn write(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let (end, hidden) = (batch.entries.len(), batch.hidden());
    // The groups of records are the opening, each entry's, and the closing. Each group's last record is number 0.
    let push_group = |lines: &mut Lines, group: usize, time: Timestamp, records: Vec<Record<'_>>| {
        let mut parent_uuid = match group.checked_sub(1) {
            Some(previous) => Some(batch.line_uuid(previous, 0)),
            None => batch.cursor::<LogEnd>().and_then(|end| end.leaf.clone()),
        };
        for (number, record) in (0..records.len()).rev().zip(records) {
            let uuid = batch.line_uuid(group, number);
            let link =
                Link { uuid, parent_uuid, session_id: batch.id, timestamp: Iso(time), cwd: batch.workspace };
            link.push(lines, record)?;
            parent_uuid = Some(link.uuid);
        }
        Ok(())
    };
    write_each(out, end + 2, |group, lines| {
        if let Some(entry) = group.checked_sub(1).and_then(|index| batch.entries.get(index)) {
            let is_summary = hidden > 0 && group == hidden + 1;
            return push_group(lines, group, batch.time_of(entry), records(entry, is_summary));
        }
        let is_new = batch.after.is_none();
        let records = if group == 0 {
            let origin =
                Record { segue_origin: Some(batch.origin), ..Record::system("segue_origin", json!({})) };
            [is_new.then_some(origin), Some(Record::system("segue_receipt", json!(batch.receipt)))]
        } else {
            // Qwen Code looks for a title only near the ends of the file.
            [Some(Record::notice(batch.notice)), is_new.then(|| Record::title(batch.title))]
        };
        push_group(lines, group, batch.now, records.into_iter().flatten().collect())
    })
}

fn records(entry: &Entry, is_summary: bool) -> Vec<Record<'_>> {
    let user = || Record::message("user", "user", entry.parts().iter().map(NewPart::of));
    let first = match &entry.body {
        Body::Reply(reply) => {
            Record::message("assistant", "model", NewPart::of_step(&reply.text, &reply.calls))
        }
        _ if is_summary => {
            Record::system("chat_compression", json!({"info": {}, "compressedHistory": [user().message]}))
        }
        Body::Prompt(_) => user(),
        // Qwen Code sends both as the user's words. It draws the first as a notification, and the second not at all.
        Body::Note(note) if note.kind.is_shown() => Record { subtype: Some("notification"), ..user() },
        Body::Note(_) => Record { subtype: Some("goal_runtime"), ..user() },
    };
    let summary = (is_summary && entry.is_shown()).then(|| Record::notice(&entry.text()));
    let first = Record { segue: json!(EntryMark::of(entry)), ..first };
    [first].into_iter().chain(summary).chain(entry.calls().iter().map(result)).collect()
}

fn result(call: &Call) -> Record<'_> {
    let display = match call.only_effect().filter(|_| !call.failed()) {
        Some(change @ (Effect::Edit { path, .. } | Effect::Write { path, .. })) => {
            let (name, hunks) = (Utf8Path::new(path).file_name().unwrap_or(path), diff::hunks_of(change));
            let diff = format!("--- {name}\n+++ {name}\n{}", diff::to_unified(&hunks));
            json!({"fileDiff": diff, "fileName": name, "filePath": path})
        }
        Some(Effect::Plan { steps }) => {
            let todo = |(id, step): (usize, &PlanStep)| json!({"id": id.to_string(), "content": step.text, "status": step.status});
            json!({"type": "todo_list", "todos": steps.iter().enumerate().map(todo).collect::<Value>()})
        }
        Some(Effect::Read { .. }) => "".into(),
        _ => call.output().into(),
    };
    let has_made_up_diff = matches!(call.only_effect(), Some(Effect::Edit { diff: None, .. }));
    let status = if call.failed() { "error" } else { "success" };
    let text = tools::wrapped(call).map_or_else(|| call.output(), Into::into);
    Record {
        tool_call_result: json!({"callId": call.id, "status": status, "resultDisplay": display}),
        segue: if has_made_up_diff { json!({"made_up_diff": true}) } else { Value::Null },
        ..Record::message("tool_result", "user", [NewPart::response(call, text)])
    }
}
