//! What the parts in OpenCode 1's database claim.

use anyhow::Result;
use camino::Utf8Path;
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use serde_json::Value;

use super::record::{Claim, Fact, known_or_not, text};

const PARTS: &str = "agent compaction patch retry snapshot step-finish step-start";
const ALL_PARTS: &str = "SELECT m.id, CAST(m.data AS TEXT), p.id, CAST(p.data AS TEXT) FROM message m
    JOIN part p ON p.message_id = m.id WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id";

/// `None` for a session in version 2's tables.
pub fn facts(path: &Utf8Path, session: &str) -> Result<Option<Vec<Fact>>> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    if database.table_exists(None, "session_v2")? {
        return Ok(None);
    }
    let undo = database.query_row("SELECT revert FROM session WHERE id = ?", [session], |row| row.get(0));
    let undo: Option<String> = undo.optional()?.flatten();
    let undo: Value = serde_json::from_str(&undo.unwrap_or_default()).unwrap_or_default();
    let first_undone = undo["partID"].as_str().unwrap_or(text(&undo["messageID"]));

    let mut query = database.prepare(ALL_PARTS)?;
    let rows = query.query_map([session], |row| <(String, String, String, String)>::try_from(row))?;
    let (mut facts, mut is_undone) = (Vec::new(), false);
    for (index, row) in rows.enumerate() {
        let (message_id, message, part_id, part) = row?;
        is_undone |= first_undone == message_id || first_undone == part_id;
        let fact = match (serde_json::from_str(&message), serde_json::from_str(&part)) {
            (Ok(message), Ok(part)) => fact_of(&message, &part),
            _ => Fact::new(&["torn-row"], Claim::Torn),
        };
        facts.push(fact.at(index, is_undone));
    }
    Ok(Some(facts))
}

fn fact_of(message: &Value, part: &Value) -> Fact {
    let (role, kind, words) = (text(&message["role"]), text(&part["type"]), text(&part["text"]).to_owned());
    let has_failed = message["error"].is_object() && message["error"]["name"] != "MessageAbortedError";
    let is_note = message["summary"] == true || part["metadata"]["segue"]["entry"]["note"].is_string();
    let claim = match (kind, role) {
        _ if has_failed || part["ignored"] == true => {
            return Fact::new(&[role, "never-sent"], Claim::Bookkeeping);
        }
        ("text", _) if part["synthetic"] == true => {
            return Fact::new(&[role, "added-text"], Claim::Bookkeeping);
        }
        ("text", _) if is_note => Claim::Context(words),
        ("text", "user") => Claim::Typed(words),
        ("text", _) => Claim::Said(words),
        ("reasoning", _) if is_note => Claim::Bookkeeping,
        ("reasoning", _) => Claim::Thought(words),
        ("subtask", _) => Claim::Typed(text(&part["prompt"]).into()),
        // A message that never finished and holds a command is one that the person ran.
        ("tool", _)
            if part["tool"] == "bash" && message["finish"].is_null() && message["error"].is_null() =>
        {
            Claim::Context(text(&part["state"]["input"]["command"]).into())
        }
        ("tool", _) => Claim::Call(text(&part["callID"]).into()),
        ("file", _) if matches!(text(&part["mime"]), "text/plain" | "application/x-directory") => {
            Claim::Bookkeeping
        }
        ("file", _) => Claim::Media(text(&part["url"]).into()),
        _ => known_or_not(kind, PARTS),
    };
    Fact::new(&[role, kind], claim)
}
