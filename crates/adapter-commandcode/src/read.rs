//! From the lines of a transcript, of version 3 or older, to what Command Code sends on resume.

use std::convert::Infallible;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::linked::{FirstKept, Header, Item, Parent, Record};
use session_core::kit::*;

use crate::tools;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    /// Older transcripts have no types: each line is a message, and they are in order.
    r#type: String,
    id: String,
    parent_id: Option<String>,
    timestamp: Time,
    cwd: Option<Utf8PathBuf>,
    name: Option<String>,
    model: Option<String>,
    summary: String,
    first_kept_entry_id: Option<String>,
    display: Flag,
    segue: Marks,
    message: Option<Message>,
    role: String,
    content: Pieces,
    metadata: Option<Flags>,
}

/// What segue stores on a line.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Marks {
    entry: Option<Mark>,
    origin: Option<Origin>,
    receipt: Option<Receipt>,
    /// The calls that failed, as a result cannot say so.
    failed: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: String,
    content: Pieces,
    meta: Option<Flags>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Flags {
    source: Option<String>,
    is_meta: Flag,
    is_automated: Flag,
    is_summary: Flag,
}

/// Other agents have the same header, but not the same messages.
pub fn recognise(name: &Utf8Path, head: &str) -> Option<SessionId> {
    let first: serde_json::Value = serde_json::from_str(head.trim_start().lines().next()?).ok()?;
    let is_own = name.iter().any(|folder| folder == ".commandcode")
        || files::compact(head).contains(r#""meta":{"source":"#);
    let id = match first["type"].as_str() {
        Some("session") if is_own => &first["id"],
        None if ["parentId", "role", "metadata"].iter().all(|key| first.get(key).is_some()) => {
            &first["sessionId"]
        }
        _ => return None,
    };
    id.as_str()?.parse().ok()
}

pub fn decode(source: Source<'_>) -> Result<Transcript> {
    let branch = linked::read(source, parse)?;
    Ok(branch.into_transcript(|history, node| node.item.add_to(history, node.at, tools::find_exit_code)))
}

fn parse(json: &str, report: &mut Report) -> serde_json::Result<Option<linked::Line<Infallible>>> {
    let line: Line = serde_json::from_str(json)?;
    let Marks { entry: mark, origin, receipt, failed } = line.segue;
    let Message { role, content, meta } =
        line.message.unwrap_or(Message { role: line.role, content: line.content, meta: line.metadata });
    let Flags { source, is_meta, is_automated, is_summary } = meta.unwrap_or_default();
    let is_typed = !is_meta.0 && !is_automated.0 && source.is_none_or(|source| source == "user");
    let user = |content: Pieces, note, report: &mut Report| {
        let is_reminder = |text: &str| mark.is_none() && text.trim_start().starts_with("<system-reminder>");
        let mut message = content.without_texts(is_reminder).into_user_message(report);
        message.results.iter_mut().for_each(|result| result.outcome.failed |= failed.contains(&result.call));
        Item::User(UserMessage { note, ..message })
    };
    let item = match line.r#type.as_str() {
        "session" => {
            let header = Header {
                workspace: line.cwd,
                origin,
                written_by: "Command Code".into(),
                ..Header::default()
            };
            return Ok(Some(linked::Line::Header(header.into())));
        }
        "message" | "" if role == "assistant" => {
            Item::Reply(Reply { model: line.model, ..content.into_reply(tools::call, report) })
        }
        "message" | "" if is_summary.0 => user(content, Some(NoteKind::Summary), report),
        "message" | "" if role == "user" || role == "tool" => {
            user(content, (!is_typed).then_some(NoteKind::Context), report)
        }
        "custom_message" if line.display.0 => user(content, Some(NoteKind::Report), report),
        "custom_message" => user(content, Some(NoteKind::Context), report),
        "compaction" => Item::Compaction {
            summary: line.summary,
            first_kept: line.first_kept_entry_id.map(FirstKept::Id),
        },
        "branch_summary" => Item::User(Note::new(NoteKind::Report, line.summary).into()),
        "session_info" => line.name.map_or(Item::Other, Item::Title),
        "custom" => receipt.map_or(Item::Other, Item::Receipt),
        "model_change" | "effort_change" | "label" => Item::Other,
        unknown => {
            report.note_unknown(if role.is_empty() { unknown } else { &role }, json);
            Item::Other
        }
    };
    let parent = if line.r#type.is_empty() { Parent::Previous } else { Parent::Id(line.parent_id) };
    let at = At::key(&line.id).with(line.timestamp.0, 0, mark);
    Ok(Some(linked::Line::Record(Record { id: Some(line.id), parent, at, item })))
}
