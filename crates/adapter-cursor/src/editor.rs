//! The editor's sessions, which it calls composers. Its database also holds the sign-in, so only named keys are read.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;
use session_core::kit::*;

use crate::tools::TOOLS;

pub fn database(env: &Env) -> Utf8PathBuf {
    env.applications_home().join("Cursor/User/globalStorage/state.vscdb")
}

/// Reads only the index of keys.
pub fn find(env: &Env, query: IdQuery<'_>) -> impl Iterator<Item = Locator> {
    const IDS: &str = "SELECT substr(key, 14), NULL, 0 FROM cursorDiskKV
        WHERE key > 'composerData:' AND key < 'composerData;'";
    list(env, IDS)
        .into_iter()
        .map(|(session, _)| session)
        .filter(move |session| query.matches(session.id.as_str()))
}

pub fn scan(env: &Env) -> Vec<(Locator, Stamp)> {
    const STAMPS: &str = "SELECT substr(key, 14),
            CASE WHEN json_valid(json) THEN coalesce(json ->> 'lastUpdatedAt', json ->> 'createdAt') END, length(json)
        FROM (SELECT key, CAST(value AS TEXT) AS json FROM cursorDiskKV
            WHERE key > 'composerData:' AND key < 'composerData;' AND value IS NOT NULL)";
    list(env, STAMPS)
}

fn list(env: &Env, sql: &'static str) -> Vec<(Locator, Stamp)> {
    sqlite::sessions(&database(env), |db| Ok(sqlite::has_table(db, "cursorDiskKV")?.then_some(sql)))
}

/// The JSON that `sql` selects for `key`; `None` if it is missing or damaged.
fn select(db: &Connection, sql: &str, key: &str) -> rusqlite::Result<Option<Value>> {
    let json: Option<Vec<u8>> =
        db.prepare_cached(sql)?.query_row([key], |row| row.get(0)).optional()?.flatten();
    Ok(json.and_then(|json| serde_json::from_str(&repair::clean(&json)).ok()))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn read(db: &Connection, session: &Locator) -> rusqlite::Result<Transcript> {
    const VALUE: &str = "SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?";
    let (mut history, id) = (crate::history_of(session), session.id.as_str());
    let composer = select(db, VALUE, &format!("composerData:{id}"))?.unwrap_or_else(|| {
        history.report.note(Loss::DamagedRecord, format!("{}: composer {id}", session.path));
        Value::Null
    });
    let model = composer["modelConfig"]["modelName"].as_str().filter(|name| *name != "default");
    let listed = composer["fullConversationHeadersOnly"].as_array().filter(|listed| !listed.is_empty());
    // Old sessions hold their bubbles themselves.
    for (index, item) in listed.or(composer["conversation"].as_array()).into_iter().flatten().enumerate() {
        let key = format!("bubbleId:{id}:{}", text(&item["bubbleId"]));
        let stored = if listed.is_some() { select(db, VALUE, &key)? } else { Some(item.clone()) };
        let Some(bubble) = stored else {
            history.report.add(Loss::MissingHistory, 1);
            continue;
        };
        let started = || Timestamp::from_millisecond(composer["createdAt"].as_i64()?).ok();
        let at =
            At::key(key).with(text(&bubble["createdAt"]).parse().ok().or_else(started), index as u64, None);
        match bubble["type"].as_u64() {
            Some(1) => {
                history.report.add(Loss::MediaDropped, bubble["images"].as_array().map_or(0, Vec::len));
                history.prompt(at, vec![Part::text(text(&bubble["text"]))]);
            }
            Some(2) => {
                let mut reply =
                    Reply { model: model.map(Into::into), ..Reply::saying(text(&bubble["text"])) };
                reply.think(text(&bubble["thinking"]["text"]).into());
                reply.calls.extend(call(&bubble["toolFormerData"]));
                history.reply(at, reply);
            }
            _ => history.report.note(Loss::UnknownRecord, format!("bubble of type {}", bubble["type"])),
        }
    }
    let header = header(db, id)?;
    let either =
        |pointer: &str| [&header, &composer].into_iter().find_map(|it| it.pointer(pointer)?.as_str());
    Ok(history.into_transcript(Meta {
        title: either("/name").map(Into::into),
        workspace: either("/workspaceIdentifier/uri/fsPath").map(Into::into),
        // `cursor-agent` cannot open the editor's sessions.
        is_stranded: true,
        ..Meta::default()
    }))
}

/// The session's item in the editor's list: a row of a table, or in older releases part of one value.
fn header(db: &Connection, id: &str) -> rusqlite::Result<Value> {
    const ROW: &str = "SELECT CAST(value AS BLOB) FROM composerHeaders WHERE composerId = ?";
    const ITEM: &str = "SELECT CAST(value AS BLOB) FROM ItemTable WHERE key = ?";
    let mut header = if sqlite::has_table(db, "composerHeaders")? { select(db, ROW, id)? } else { None };
    if header.is_none() && sqlite::has_table(db, "ItemTable")? {
        let all = select(db, ITEM, "composer.composerHeaders")?.unwrap_or_default();
        header =
            all["allComposers"].as_array().into_iter().flatten().find(|it| it["composerId"] == id).cloned();
    }
    Ok(header.unwrap_or_default())
}

/// A call holds its own result. Both that and its arguments are JSON, usually inside a string.
fn call(stored: &Value) -> Option<Call> {
    let json = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let mut call = TOOLS.call(
        text(&stored["toolCallId"]),
        stored["name"].as_str()?,
        Input::parse(&json(&stored["params"])),
    );
    let whole = json(&stored["result"]);
    let result: Value = serde_json::from_str(&whole).unwrap_or_default();
    let output = result["output"].as_str().or(result["contents"].as_str()).unwrap_or(&whole);
    call.outcome = match text(&stored["status"]) {
        "completed" => Some(Outcome::ok(output)),
        "error" => {
            Some(Outcome::error(if output.is_empty() { json(&stored["error"]) } else { output.into() }))
        }
        _ => None,
    };
    if let Some(code) = result["exitCode"].as_i64().and_then(|code| code.try_into().ok()) {
        call.set_exit_code(code);
    }
    Some(call)
}
