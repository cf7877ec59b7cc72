//! The `messages` table.

use std::ops::ControlFlow;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Result};
use session_core::kit::chat::ToolCall;
use session_core::kit::repair::without_lone_surrogates;
use session_core::kit::*;

use crate::sessions::Columns;

/// What starts content that is a JSON list of parts.
pub const PARTS: &str = "\0json:";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Sent,
    Compacted,
    Rewound,
}

pub struct Message {
    pub id: i64,
    pub micros: i64,
    pub role: Role,
    pub state: State,
    pub parts: Vec<Part>,
    pub reasoning: String,
    pub calls: Vec<ToolCall>,
    /// The call that a tool row answers.
    pub answers: String,
    /// Whether its calls or its parts are no longer JSON.
    pub is_damaged: bool,
}

/// Which of a session's rows to visit.
#[derive(Clone, Copy)]
pub enum Walk {
    All,
    UsersFromStart,
    UsersFromEnd,
}

/// Visits the rows of one link of a chain. Only those of its tip are sent.
pub fn visit(
    db: &Connection,
    session: &str,
    is_tip: bool,
    walk: Walk,
    report: &mut Report,
    mut visitor: impl FnMut(Message) -> ControlFlow<()>,
) -> Result<()> {
    let columns = Columns::of(db, "messages")?;
    let [active, compacted, reasoning, repeated] =
        ["active", "compacted", "reasoning", "reasoning_content"].map(|column| columns.or(column, "NULL"));
    let rest = match walk {
        Walk::All => "ORDER BY id",
        Walk::UsersFromStart => "AND role = 'user' ORDER BY id",
        Walk::UsersFromEnd => "AND role = 'user' ORDER BY id DESC",
    };
    // The index gives the ids, so that whole rows are never sorted.
    let mut statement = db.prepare_cached(&format!(
        "SELECT id, timestamp, role, {active} IS NOT 0, {compacted} IS 1, content, tool_calls, tool_call_id,
            coalesce({reasoning}, {repeated})
         FROM messages WHERE id IN (SELECT id FROM messages WHERE session_id = ?) {rest}"
    ))?;
    let mut rows = statement.query([session])?;
    while let Some(row) = rows.next()? {
        if message(row, is_tip, report)?.is_some_and(|message| visitor(message).is_break()) {
            break;
        }
    }
    Ok(())
}

fn message(row: &rusqlite::Row<'_>, is_tip: bool, report: &mut Report) -> Result<Option<Message>> {
    let text = |index| {
        row.get_ref(index).map(|value| match value {
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes),
            _ => "".into(),
        })
    };
    let role = match &*text(2)? {
        "user" => Role::User,
        "assistant" => Role::Assistant,
        "tool" => Role::Tool,
        "system" | "session_meta" => return Ok(None),
        unknown => {
            report.note(Loss::UnknownRecord, format!("message from {unknown}"));
            return Ok(None);
        }
    };
    let state = match (row.get(3)?, row.get(4)?) {
        (true, _) if is_tip => State::Sent,
        (false, false) => State::Rewound,
        _ => State::Compacted,
    };
    let (parts, calls) = (parts(&text(5)?, report), calls(&text(6)?));
    Ok(Some(Message {
        id: row.get(0)?,
        micros: micros(row.get(1).unwrap_or_default()),
        role,
        state,
        is_damaged: parts.is_none() || calls.is_none(),
        parts: parts.unwrap_or_default(),
        calls: calls.unwrap_or_default(),
        answers: text(7)?.into(),
        reasoning: text(8)?.into(),
    }))
}

pub fn micros(seconds: f64) -> i64 {
    (seconds * 1e6).round() as i64
}

pub fn seconds(micros: i64) -> f64 {
    micros as f64 / 1e6
}

/// `None` if the content is damaged.
fn parts(content: &str, report: &mut Report) -> Option<Vec<Part>> {
    let Some(json) = content.strip_prefix(PARTS) else { return Some(vec![Part::text(content)]) };
    Some(serde_json::from_str::<Pieces>(&without_lone_surrogates(json)).ok()?.into_parts(report))
}

/// `None` if the calls are damaged.
fn calls(json: &str) -> Option<Vec<ToolCall>> {
    let json = without_lone_surrogates(if json.is_empty() { "null" } else { json });
    serde_json::from_str(&json).ok().map(Option::unwrap_or_default)
}

/// User rows that nobody typed, by how they start.
const BOILERPLATE: [&str; 4] = [
    "[System: ",
    "[System note: ",
    "[IMPORTANT: MCP servers have been reloaded",
    "[Your active task list was preserved across context compression]",
];

impl Message {
    /// Whether it is a user row that starts with one of `starts`.
    pub fn starts_with_any(&self, starts: &[&str]) -> bool {
        self.role == Role::User && starts.iter().any(|start| self.opening().starts_with(start))
    }

    pub fn is_boilerplate(&self) -> bool {
        self.starts_with_any(&BOILERPLATE)
    }

    /// The first text, by which Hermes' own messages are known.
    pub fn opening(&self) -> &str {
        self.parts.iter().find_map(Part::as_text).unwrap_or_default().trim_start()
    }
}
