//! The `messages` table.

use std::ops::ControlFlow;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Result};
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::read::lenient::{Shape, Word};
use session_core::read::repair::without_lone_surrogates;
use session_core::{Input, Part};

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
    pub calls: Vec<Invocation>,
    /// The call that a tool row answers.
    pub answers: String,
    /// Whether its calls or its parts are no longer JSON.
    pub is_damaged: bool,
}

pub struct Invocation {
    pub id: String,
    pub name: String,
    pub input: Input,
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
        if message(row, is_tip)?.is_some_and(|message| visitor(message).is_break()) {
            break;
        }
    }
    Ok(())
}

fn message(row: &rusqlite::Row<'_>, is_tip: bool) -> Result<Option<Message>> {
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
        _ => return Ok(None),
    };
    let state = match (row.get(3)?, row.get(4)?) {
        (true, _) if is_tip => State::Sent,
        (false, false) => State::Rewound,
        _ => State::Compacted,
    };
    let (parts, calls) = (parts(&text(5)?), calls(&text(6)?));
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

fn parts(content: &str) -> Option<Vec<Part>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Block {
        text: Option<String>,
        image_url: Shape<Address>,
        /// A tool's result may be an object around the list.
        content: Shape<Box<Block>, Shape<Block>>,
    }
    #[derive(Deserialize)]
    struct Address {
        url: String,
    }
    fn collect(content: Shape<Box<Block>, Shape<Block>>, parts: &mut Vec<Part>) {
        let blocks = match content {
            Shape::Text(text) => vec![Shape::Text(text)],
            Shape::Object(block) => vec![Shape::Object(*block)],
            Shape::List(blocks) => blocks,
            Shape::Other => Vec::new(),
        };
        for block in blocks {
            match block {
                Shape::Object(Block {
                    image_url: Shape::Text(url) | Shape::Object(Address { url }), ..
                }) => {
                    parts.push(Part::from_url(&url));
                }
                Shape::Text(text) | Shape::Object(Block { text: Some(text), .. }) => {
                    parts.push(Part::Text(text))
                }
                Shape::Object(block) => collect(block.content, parts),
                _ => {}
            }
        }
    }
    let Some(json) = content.strip_prefix(PARTS) else { return Some(vec![Part::text(content)]) };
    let mut parts = Vec::new();
    collect(serde_json::from_str(&without_lone_surrogates(json)).ok()?, &mut parts);
    Some(parts)
}

fn calls(json: &str) -> Option<Vec<Invocation>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Stored<'a> {
        #[serde(borrow)]
        id: Word<'a>,
        function: Option<Box<Stored<'a>>>,
        name: Word<'a>,
        arguments: Option<&'a RawValue>,
    }
    if json.is_empty() {
        return Some(Vec::new());
    }
    let json = without_lone_surrogates(json);
    let invocation = |call: &Stored| {
        let function = call.function.as_deref().unwrap_or(call);
        Invocation {
            id: call.id.to_string(),
            name: function.name.to_string(),
            input: Input::from_raw(function.arguments),
        }
    };
    Some(serde_json::from_str::<Option<Vec<Stored>>>(&json).ok()?.iter().flatten().map(invocation).collect())
}

impl Message {
    /// The first text, by which Hermes' own messages are known.
    pub fn opening(&self) -> &str {
        self.parts.iter().find_map(Part::as_text).unwrap_or_default().trim_start()
    }
}
