//! From a snapshot and its journal to what jcode sends on resume.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use session_core::agent::{Locator, Row, RunKind};
use session_core::read::lenient::Time;
use session_core::read::{At, History, document, files, jsonl};
use session_core::sidecar::Sidecar;
use session_core::{
    Input, Loss, Meta, Note, NoteKind, Outcome, Part, Reply, Report, Result, SessionRef, Transcript,
};

use crate::tools::{EXIT_CODE, TOOLS};
use crate::{ID, store};

/// A snapshot without its messages, or the `meta` of a line of the journal.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Snapshot {
    title: Option<String>,
    custom_title: Option<String>,
    updated_at: Time,
    working_dir: Option<Utf8PathBuf>,
    is_debug: bool,
    compaction: Option<Compaction>,
}

#[derive(Deserialize)]
struct JournalLine {
    meta: Snapshot,
    #[serde(default)]
    append_messages: Vec<Option<Message>>,
}

#[derive(Deserialize)]
struct Compaction {
    summary_text: String,
    compacted_count: usize,
    openai_encrypted_content: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: String,
    role: String,
    timestamp: Time,
    /// Set on what jcode added itself.
    display_role: Option<String>,
    content: Box<[Block]>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    r#type: String,
    #[serde(alias = "thinking", alias = "content", alias = "data")]
    text: String,
    #[serde(alias = "tool_use_id")]
    id: String,
    name: String,
    input: Option<Box<RawValue>>,
    is_error: Option<bool>,
    media_type: String,
    summary: Vec<String>,
}

fn load(session: &Locator, report: &mut Report) -> Result<(Snapshot, Vec<Option<Message>>)> {
    // jcode falls back on the snapshot before, too.
    let (mut snapshot, mut messages) = document::read(&session.path, report).or_else(|error| {
        report.note(Loss::DamagedRecord, session.path.as_str());
        document::read(&session.path.with_extension("bak"), report).map_err(|_| error)
    })?;
    let journal = store::journal(session);
    if journal.exists() {
        let parse = |line: &str, _: &mut Report| serde_json::from_str::<JournalLine>(line).map(Some);
        for (_, line) in jsonl::read(files::open(&journal)?, &journal, report, parse)? {
            snapshot = line.meta;
            messages.extend(line.append_messages);
        }
        // A crash can leave a journal that the snapshot has taken in.
        let mut seen = HashSet::new();
        messages.retain(|message| {
            message.as_ref().is_none_or(|it| it.id.is_empty() || seen.insert(it.id.clone()))
        });
    }
    Ok((snapshot, messages))
}

pub fn read(session: &Locator) -> Result<Transcript> {
    let (history, meta, _) = translate(session)?;
    history.finish(meta, &session.path)
}

pub fn peek(session: &Locator) -> Result<Row> {
    let (history, meta, snapshot) = translate(session)?;
    let mut row = Row::of_history(history, meta, session)?;
    row.updated = snapshot.updated_at.0.unwrap_or(row.updated);
    // jcode's own picker skips these: its tests, and its copies of other agents' sessions.
    if snapshot.is_debug || session.id.as_str().starts_with("imported_") {
        row.kind = RunKind::Headless;
    }
    Ok(row)
}

fn translate(session: &Locator) -> Result<(History, Meta, Snapshot)> {
    let mut history = History::new(SessionRef { agent: ID, id: session.id.clone() });
    let (mut snapshot, messages) = load(session, &mut history.report)?;
    let (mut sidecar, mut compaction) = (Sidecar::read(session), snapshot.compaction.take());
    let sealed = compaction.take_if(|compaction| compaction.openai_encrypted_content.is_some());
    history.report.add(Loss::SealedSummary, sealed.is_some().into());
    history.receive(&sidecar.receipt);
    let end = messages.len();
    for (index, message) in messages.into_iter().chain([None]).enumerate() {
        if let Some(compaction) =
            compaction.take_if(|compaction| compaction.compacted_count.min(end) == index)
        {
            sidecar.compact(&mut history, compaction.summary_text, index);
        }
        let Some(message) = message else { continue };
        let at = sidecar.at(&message.id, message.timestamp.0, index);
        if message.role == "assistant" {
            reply(&mut history, at, message)
        } else {
            user(&mut history, at, message)
        }
    }
    let meta = Meta {
        workspace: snapshot.working_dir.take(),
        title: snapshot.custom_title.take().or(snapshot.title.take()),
        origin: sidecar.origin,
        sealed_before: sealed.map_or(0, |sealed| sealed.compacted_count as u64),
        ..Meta::default()
    };
    Ok((history, meta, snapshot))
}

fn reply(history: &mut History, at: At, message: Message) {
    let mut reply = Reply::default();
    for block in message.content {
        match block.r#type.as_str() {
            "text" => reply.say(block.text),
            "tool_use" => {
                reply.calls.push(TOOLS.call(block.id, block.name, Input::from_raw(block.input.as_deref())))
            }
            "reasoning" | "reasoning_trace" | "anthropic_thinking" => reply.think(block.text),
            "open_a_i_reasoning" => block.summary.into_iter().for_each(|paragraph| reply.think(paragraph)),
            "open_a_i_compaction" => {}
            unknown => history.report.note(Loss::UnknownRecord, unknown),
        }
    }
    history.reply(at, reply);
}

fn user(history: &mut History, at: At, message: Message) {
    let (mut parts, mut results) = (Vec::new(), Vec::<(String, Outcome)>::new());
    let is_stock = |text: &str| {
        ["<system-reminder>", "[Attached image associated with"]
            .iter()
            .any(|start| text.trim_start().starts_with(start))
    };
    for block in message.content {
        match block.r#type.as_str() {
            "text" if at.mark.is_none() && is_stock(&block.text) => {}
            "text" => parts.push(Part::Text(block.text)),
            // A tool's image follows its result.
            "image" => {
                let owner = results.last_mut().map_or(&mut parts, |(_, outcome)| &mut outcome.parts);
                owner.push(Part::media(block.media_type, block.text));
            }
            "tool_result" => {
                let parts = (!block.text.is_empty()).then_some(Part::Text(block.text)).into_iter().collect();
                results.push((block.id, Outcome { parts, failed: block.is_error == Some(true) }));
            }
            unknown => history.report.note(Loss::UnknownRecord, unknown),
        }
    }
    for (id, outcome) in results {
        history.answer(&id, outcome).into_iter().for_each(|call| call.take_exit_code(EXIT_CODE));
    }
    match message.display_role.as_deref() {
        _ if parts.is_empty() => {}
        None => history.prompt(at, parts),
        Some("background_task") => history.note(at, Note { kind: NoteKind::Report, parts }),
        Some(_) => history.note(at, Note { kind: NoteKind::Context, parts }),
    }
}
