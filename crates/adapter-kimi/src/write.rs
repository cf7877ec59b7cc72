//! Entries as Kimi Code's own records, in the form of whole messages that its importer writes.

use std::borrow::Cow;
use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::*;

use crate::read::End;
use crate::records::Head;
use crate::{Kimi, config, paths, tools};

/// Kimi Code would send written reasoning to a provider of OpenAI's kind.
pub fn default_profile() -> Profile {
    Profile { shows_reasoning: false, ..Profile::for_model(None) }
}

pub fn new_id(seed: IdSeed<'_>) -> SessionId {
    let uuid = seed.uuid_v4();
    format!("session_{uuid}").parse().unwrap_or(uuid)
}

impl Writer for Kimi {
    fn profile(&self, env: &Env, _: &Utf8Path) -> Profile {
        Profile { window: config::window(env), ..default_profile() }
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        new_id(IdSeed::new(env, tag))
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let content = Content::new(move |out| write(batch, out));
        let Some((session, _)) = batch.after else {
            let plan = Plan::file(paths::new_session(env, batch.workspace, batch.id), None, content);
            return Ok(with_state_file(plan, batch.workspace, batch.title, batch.now));
        };
        let mut plan = Plan::file(session.clone(), batch.cursor::<End>().map(|end| end.length), content);
        // The session of a fork is not stored yet, and is as new as can be.
        if let Some(state) = Some(paths::state_file(session)).filter(|state| state.exists()) {
            plan.steps
                .push(edit_document(&state, |state| state.set("updatedAt", batch.now.as_millisecond()))?);
        }
        Ok(plan)
    }
}

/// Adds the file by which Kimi Code lists a session.
pub fn with_state_file<'a>(plan: Plan<'a>, cwd: &Utf8Path, title: &str, now: Timestamp) -> Plan<'a> {
    let (path, now) = (paths::state_file(&plan.session), now.as_millisecond());
    let state = json!({
        "id": plan.session.id, "version": 2, "cwd": cwd, "title": title, "titleKind": "custom", "isCustomTitle": true,
        "createdAt": now, "updatedAt": now, "agents": {"main": {"type": "main"}}, "custom": {},
    });
    plan.then(Step::Create { path, content: Content::bytes(state.to_string()) })
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
enum Record<'a> {
    #[serde(rename = "turn.prompt")]
    TurnStart { input: Vec<Block<'a>>, origin: Value, turn_id: usize },
    #[serde(rename = "turn.ended")]
    TurnEnd { turn_id: usize, reason: &'a str },
    #[serde(rename = "context.append_message")]
    Message { message: Message<'a> },
    /// In this form Kimi Code repeats no earlier prompt beside the summary.
    #[serde(rename = "context.apply_compaction")]
    Compaction { summary: Message<'a>, count: usize },
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    role: &'a str,
    content: Vec<Block<'a>>,
    tool_calls: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    #[serde(skip_serializing_if = "is_false")]
    is_error: bool,
    #[serde(skip_serializing_if = "Value::is_null")]
    origin: Value,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Block<'a> {
    Text {
        #[serde(serialize_with = "as_text")]
        text: Cow<'a, str>,
    },
    ImageUrl {
        image_url: Url<'a>,
    },
}

#[derive(Serialize)]
struct Url<'a> {
    url: DataUrl<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(flatten)]
    record: Record<'a>,
    agent_id: &'a str,
    time: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    segue: Option<EntryMark<'a>>,
}

/// No record names a model: Kimi Code binds the person's default, and its system prompt, when it opens the session.
pub fn write(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let (entries, hidden, now) = (batch.entries, batch.hidden(), batch.now.as_millisecond());
    if batch.after.is_none() {
        let Batch { id, origin, title, workspace, .. } = batch;
        let head =
            Head { id: id.clone(), origin: origin.clone(), title: title.into(), cwd: workspace.into() };
        Lines::write_one(
            out,
            &json!({"type": "metadata", "protocol_version": "1.5", "created_at": now, "segue": head}),
        )?;
    }
    Lines::write_one(out, &json!({"type": "segue.receipt", "time": now, "segue": batch.receipt}))?;

    let prompts: Vec<_> = (0..entries.len()).filter(|index| entries[*index].is_prompt()).collect();
    let earlier_turns = batch.cursor::<End>().map_or(0, |end| end.turns);
    write_each(out, entries.len(), |index, lines| {
        let entry = &entries[index];
        let (time, mark) = (batch.time_of(entry).as_millisecond(), Some(EntryMark::of(entry)));
        let mut push = |record, segue| lines.push(&Line { record, agent_id: "main", time, segue });
        let begun = prompts.partition_point(|prompt| *prompt <= index);
        let turn_id = (earlier_turns + begun).saturating_sub(1);
        if entry.is_prompt() {
            let input = vec![Block::Text { text: entry.text() }];
            push(Record::TurnStart { input, origin: json!({"kind": "user"}), turn_id }, None)?;
        }
        if index == hidden && hidden > 0 {
            let count = entries[..hidden].iter().map(|entry| 1 + entry.calls().len()).sum();
            let summary = Message { origin: json!({"kind": "compaction_summary"}), ..message(entry) };
            push(Record::Compaction { summary, count }, mark)?;
        } else {
            push(Record::Message { message: message(entry) }, mark)?;
        }
        for call in entry.calls() {
            push(Record::Message { message: result(call) }, None)?;
        }
        if begun > 0 && entries.get(index + 1).is_none_or(Entry::is_prompt) {
            push(Record::TurnEnd { turn_id, reason: "completed" }, None)?;
        }
        Ok(())
    })
}

fn blocks(parts: &[Part]) -> Vec<Block<'_>> {
    let blocks = parts.iter().map(|part| match part {
        Part::Text(text) => Block::Text { text: text.into() },
        Part::Media(media) => Block::ImageUrl { image_url: Url { url: DataUrl(media) } },
    });
    blocks.collect()
}

fn message(entry: &Entry) -> Message<'_> {
    let Some(reply) = entry.reply() else {
        // Kimi Code sends all of these as the user's words. It draws the second as a task's end, and the last not at all.
        let origin = match entry.note_kind() {
            Some(NoteKind::Report) => json!({"kind": "task", "taskId": "agent", "status": "completed"}),
            _ if entry.is_shown() => json!({"kind": "user"}),
            _ => json!({"kind": "system_trigger", "name": "segue"}),
        };
        return Message { role: "user", content: blocks(entry.parts()), origin, ..Message::default() };
    };
    let text = (!reply.text.is_empty()).then(|| Block::Text { text: reply.text.as_str().into() });
    let call = |call: &Call| json!({"type": "function", "id": call.id, "name": call.name, "arguments": chat::arguments(call)});
    let tool_calls = reply.calls.iter().map(call).collect();
    Message { role: "assistant", content: text.into_iter().collect(), tool_calls, ..Message::default() }
}

fn result(call: &Call) -> Message<'_> {
    let mut content = blocks(call.parts());
    if let Some(text) = tools::with_exit_code(call) {
        content.retain(|block| !matches!(block, Block::Text { .. }));
        content.insert(0, Block::Text { text: text.into() });
    }
    Message {
        role: "tool",
        content,
        tool_call_id: Some(&call.id),
        is_error: call.failed(),
        ..Message::default()
    }
}
