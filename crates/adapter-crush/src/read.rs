//! From a session's rows to its conversation.

use jiff::Timestamp;
use rusqlite::Connection;
use serde::Deserialize;
use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("bash", Kind::Shell, &[(Command, "command"), (Cwd, "working_dir")])
        .with_local_options(&["timeout"]),
    Tool::new("view", Kind::Read, &[(Path, "file_path"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("write", Kind::Write, &[(Path, "file_path"), (Content, "content")]),
    Tool::new(
        "edit",
        Kind::Edit,
        &[(Path, "file_path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    ),
    Tool::new(
        "multiedit",
        Kind::Edit,
        &[(Path, "file_path"), (Replacements, "edits"), (Old, "old_string"), (New, "new_string")],
    ),
]);

#[derive(Deserialize)]
struct Block {
    r#type: String,
    #[serde(default)]
    data: Data,
}

/// The keys of every kind of block.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    text: String,
    thinking: String,
    id: String,
    name: String,
    input: String,
    tool_call_id: String,
    content: String,
    is_error: bool,
    url: String,
    #[serde(rename = "MIMEType", alias = "mime_type")]
    mime: String,
    #[serde(rename = "Data", alias = "data")]
    base64: Option<String>,
    command: String,
    output: String,
    exit_code: Option<i32>,
}

pub fn read(db: &Connection, session: &Locator) -> rusqlite::Result<Transcript> {
    let mut history = History::new(SessionRef { agent: crate::ID, id: session.id.clone() });
    let (title, has_parent, summary): (Option<String>, bool, Option<String>) = db.query_row(
        "SELECT title, coalesce(parent_session_id, '') != '', summary_message_id FROM sessions WHERE id = ?",
        [session.id.as_str()],
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )?;
    // SQLite would copy every message's text into the sort, so only the rows' numbers are sorted.
    let mut in_order =
        db.prepare_cached("SELECT rowid FROM messages WHERE session_id = ? ORDER BY created_at, rowid")?;
    let mut message = db.prepare_cached(
        "SELECT id, role, CAST(parts AS BLOB), model, created_at FROM messages WHERE rowid = ?",
    )?;
    for number in in_order.query_map([session.id.as_str()], |row| row.get::<_, i64>(0))? {
        let mut found = message.query([number?])?;
        let Some(row) = found.next()? else { continue };
        let (id, role): (String, String) = (row.get(0)?, row.get(1)?);
        let json = row.get::<_, Vec<u8>>(2).unwrap_or_default();
        let Ok(blocks) = serde_json::from_str::<Vec<Block>>(&repair::clean(&json)) else {
            history.report.note(Loss::DamagedRecord, format!("{}: message {id}", session.path));
            continue;
        };
        let time = row.get(4).ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
        let at = At::key(&id).with(time, history.entries().len() as u64, None);
        let (mut reply, parts) = sort_out(blocks, &mut history, &at);
        match role.as_str() {
            _ if summary.as_ref() == Some(&id) => {
                history.hide_all();
                history.note(at, Note { kind: NoteKind::Summary, parts });
            }
            "assistant" => {
                reply.say(Part::join(&parts).into_owned());
                reply.model = row.get(3).ok().filter(|model: &String| !model.is_empty());
                history.reply(at, reply);
            }
            "user" => history.prompt(at, parts),
            "tool" | "system" => {}
            unknown => history.report.note(Loss::UnknownRecord, format!("message from {unknown}")),
        }
    }
    let title = title.filter(|title| title != "New Session");
    let kind = if has_parent { RunKind::Subagent } else { RunKind::Interactive };
    Ok(history.into_transcript(Meta { title, kind, ..Meta::default() }))
}

/// Adds a message's results and typed commands to `history`. Gives back its reasoning and calls, and its other parts.
fn sort_out(blocks: Vec<Block>, history: &mut History, at: &At) -> (Reply, Vec<Part>) {
    let (mut reply, mut parts) = (Reply::default(), Vec::new());
    for (index, Block { r#type, data }) in blocks.into_iter().enumerate() {
        let media = data.base64.filter(|data| !data.is_empty()).map(|base64| Part::media(data.mime, base64));
        match r#type.as_str() {
            "text" => parts.push(Part::Text(data.text)),
            "image_url" => parts.push(Part::from_url(&data.url)),
            "binary" => parts.extend(media),
            "reasoning" => reply.think(data.thinking),
            "tool_call" => reply.calls.push(TOOLS.call(data.id, data.name, Input::parse(&data.input))),
            "tool_result" => {
                let parts = [Part::Text(data.content)].into_iter().chain(media).collect();
                history.answer(&data.tool_call_id, Outcome { parts, failed: data.is_error });
            }
            "shell_command" => {
                history.note(at.sibling(index), Note::command(&data.command, &data.output, data.exit_code))
            }
            "finish" => {}
            _ => history.report.note(Loss::UnknownBlock, r#type),
        }
    }
    (reply, parts)
}
