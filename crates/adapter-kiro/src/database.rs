//! The sessions in Kiro's database. Its `auth_kv` table holds the sign-in, and is never read.

use camino::Utf8PathBuf;
use rusqlite::Connection;
use serde_json::Value;
use session_core::kit::*;

use crate::tools::{self, items, text};

pub fn path(env: &Env) -> Utf8PathBuf {
    let on_mac = cfg!(target_os = "macos").then(|| env.home().join("Library/Application Support"));
    let on_windows = env.path_var("LOCALAPPDATA").filter(|_| cfg!(windows));
    on_mac.or(on_windows).unwrap_or_else(|| env.data_home()).join("kiro-cli/data.sqlite3")
}

pub fn sessions(env: &Env) -> Vec<(Locator, Stamp)> {
    const LIST: &str = "SELECT conversation_id, updated_at, updated_at FROM conversations_v2";
    sqlite::sessions(&path(env), |db| Ok(sqlite::has_table(db, "conversations_v2")?.then_some(LIST)))
}

pub fn read(session: &Locator) -> Result<Transcript> {
    const ONE: &str = "SELECT key, CAST(value AS BLOB) FROM conversations_v2 WHERE conversation_id = ?
        ORDER BY updated_at DESC";
    let (folder, json): (String, Vec<u8>) = sqlite::read(&session.path, |db: &Connection| {
        db.query_row(ONE, [session.id.as_str()], |row| Ok((row.get(0)?, row.get(1)?)))
    })?;
    let conversation: Value = serde_json::from_str(&repair::clean(&json)).map_err(|error| {
        Error::unreadable(&session.path, format!("{error}; check that Kiro still opens the session"))
    })?;
    let mut history = History::new(SessionRef { agent: crate::ID, id: session.id.clone() });
    for (index, pair) in items(&conversation["history"]).iter().enumerate() {
        let (user, assistant) = (&pair["user"], &pair["assistant"]);
        let time = user["timestamp"].as_str().and_then(|time| time.parse().ok());
        // A compaction renumbers the pairs, so the key also has the message itself.
        let at = At::key(format!("{}#{index}{user}", session.id)).with(time, index as u64, None);
        let reply_at = at.sibling(0);
        match variant(&user["content"]) {
            Some(("Prompt" | "ToolUseResults" | "CancelledToolUses", content)) => {
                for result in items(&content["tool_use_results"]) {
                    let contents =
                        items(&result["content"]).iter().filter_map(variant).map(|(_, content)| content);
                    tools::answer(&mut history, &result["tool_use_id"], &result["status"], contents);
                }
                history.report.add(Loss::MediaDropped, items(&user["images"]).len());
                history.prompt(at, vec![Part::Text(text(&content["prompt"]))]);
            }
            other => {
                history.report.note(Loss::UnknownRecord, other.map_or("no type", |(kind, _)| kind).to_owned())
            }
        }
        if let Some((_, reply)) = variant(assistant) {
            let calls =
                items(&reply["tool_uses"]).iter().map(|it| tools::call(&it["id"], &it["name"], &it["args"]));
            history
                .reply(reply_at, Reply { calls: calls.collect(), ..Reply::saying(text(&reply["content"])) });
        }
    }
    Ok(history.into_transcript(Meta { workspace: Some(folder.into()), ..Meta::default() }))
}

/// The only key of an object, which names its kind, and the value.
fn variant(value: &Value) -> Option<(&str, &Value)> {
    value.as_object()?.iter().next().map(|(kind, value)| (kind.as_str(), value))
}
