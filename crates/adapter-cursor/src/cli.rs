//! The CLI's sessions. Each is a tree of blobs; superseded blobs stay, so reading starts from the root.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use rusqlite::{Connection, OptionalExtension};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::protobuf::{at, fields};
use crate::tools::TOOLS;

pub const DATABASE: &str = "store.db";
/// The root's field that lists the messages sent to the model.
pub const MESSAGES: u64 = 1;
/// The root's field that lists the turns drawn on the screen.
pub const TURNS: u64 = 8;
/// The file beside the database that the CLI's list reads.
pub const SUMMARY: &str = "meta.json";
/// A copy's row in `meta`: the ids of the messages that a summary stands for, which the root leaves out.
pub const COMPACTED: &str = "segue-compacted";
/// What stands around a prompt.
pub const QUERY: [&str; 2] = ["<user_query>\n", "\n</user_query>"];
/// How the result of a command starts.
pub const EXIT_CODE: &str = "Exit code: ";

/// Row `0` of the table `meta`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    #[serde(default)]
    latest_root_blob_id: String,
    name: Option<String>,
}

/// The file `meta.json`, which older sessions lack.
#[derive(Default, Deserialize)]
struct Summary {
    title: Option<String>,
    cwd: Option<Utf8PathBuf>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(default)]
    id: Shape,
    role: String,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

/// One block of a message, unparsed.
type Block<'a> = BTreeMap<String, &'a RawValue>;

/// Whether the session is the CLI's, and not the editor's.
pub fn holds(session: &Locator) -> bool {
    session.path.ends_with(DATABASE)
}

pub fn chats(env: &Env) -> Utf8PathBuf {
    let by_xdg = || {
        env.path_var("XDG_CONFIG_HOME")
            .map(|config| config.join("cursor"))
            .filter(|root| root.join("chats").is_dir())
    };
    env.path_var("CURSOR_CONFIG_DIR")
        .or_else(by_xdg)
        .unwrap_or_else(|| env.home().join(".cursor"))
        .join("chats")
}

pub fn find(env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
    let mut found = Vec::new();
    for project in files::children(&chats(env))? {
        found.extend(files::session_folders(&project, query, |folder| {
            Some(folder.join(DATABASE)).filter(|path| path.is_file())
        })?);
    }
    Ok(files::one_per_id(found, |session| Stamp::of_file(session).map(|stamp| stamp.modified)))
}

pub fn read(db: &Connection, session: &Locator) -> rusqlite::Result<Transcript> {
    let Summary { title, cwd } =
        files::read_settings(&session.path.with_file_name(SUMMARY)).unwrap_or_default();
    let (sidecar, mut history) = (Sidecar::read(session), crate::history_of(session));
    sidecar.give_receipts(&mut history);
    let mut reader = Reader { db, session, history, workspace: cwd, sidecar };
    let row = |key: &str| {
        let select = "SELECT CAST(value AS TEXT) FROM meta WHERE key = ?";
        db.query_row(select, [key], |row| row.get::<_, String>(0)).optional()
    };
    reader.read_messages(row(COMPACTED)?.unwrap_or_default().split_whitespace().map(Into::into))?;
    reader.history.hide_all();
    let mut name = None;
    if let Some(stored) = row("0")? {
        match serde_json::from_slice::<Header>(&hex::decode(&stored).unwrap_or_else(|_| stored.into_bytes()))
        {
            Ok(header) => {
                reader.read_root(&header.latest_root_blob_id)?;
                name = header.name;
            }
            Err(_) => reader.note_damage("header"),
        }
    }
    let title = title.or(name).filter(|title| title != "New Agent");
    let Reader { history, workspace, sidecar, .. } = reader;
    let workspace = workspace.or(sidecar.workspace);
    Ok(history.into_transcript(Meta { title, workspace, origin: sidecar.origin, ..Meta::default() }))
}

struct Reader<'a> {
    db: &'a Connection,
    session: &'a Locator,
    history: History,
    workspace: Option<Utf8PathBuf>,
    sidecar: Sidecar<'static>,
}

impl Reader<'_> {
    fn note_damage(&mut self, place: &str) {
        self.history.report.note(Loss::DamagedRecord, format!("{}: {place}", self.session.path));
    }

    /// A blob that is missing is reported.
    fn blob(&mut self, id: &str) -> rusqlite::Result<Option<Vec<u8>>> {
        let db = self.db;
        let mut select = db.prepare_cached("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?")?;
        let blob: Option<Vec<u8>> = select.query_row([id], |row| row.get(0)).optional()?.flatten();
        if blob.is_none() {
            self.note_damage(&format!("blob {id}"));
        }
        Ok(blob)
    }

    /// A blob's id is a hash of its bytes, so the same words in another session have the same one.
    fn place(&self, blob: &str) -> At {
        At::key(format!("{}#{blob}", self.session.id)).with(None, self.history.entries().len() as u64, None)
    }

    fn read_root(&mut self, id: &str) -> rusqlite::Result<()> {
        let root = if id.is_empty() { Vec::new() } else { self.blob(id)?.unwrap_or_default() };
        if at(&root, &[MESSAGES]).is_none() {
            return fields(&root, TURNS).try_for_each(|turn| self.read_turn(&hex::encode(turn)));
        }
        self.read_messages(fields(&root, MESSAGES).map(hex::encode))
    }

    fn read_messages(&mut self, ids: impl Iterator<Item = String>) -> rusqlite::Result<()> {
        for id in ids {
            let Some(blob) = self.blob(&id)? else { continue };
            if self.add_message(&id, &blob).is_err() {
                self.note_damage(&format!("blob {id}"));
            }
        }
        Ok(())
    }

    fn add_message(&mut self, id: &str, blob: &[u8]) -> serde_json::Result<()> {
        let json = repair::clean(blob);
        let Message { id: own_id, role, content } = serde_json::from_str(&json)?;
        let mut place = self.place(id);
        if let Some(id) = own_id.text() {
            At { time: place.time, mark: place.mark, .. } = self.sidecar.at(&id, None, 0);
        }
        if let Some(preamble) = parse_raw::<String>(content)
            .filter(|text| role == "user" && text.trim_start().starts_with("<user_info>"))
        {
            let folder = preamble.lines().find_map(|line| line.strip_prefix("Workspace Path:"));
            self.workspace = self.workspace.take().or(folder.map(|folder| folder.trim().into()));
            return Ok(());
        }
        let mut blocks: Option<Vec<Block<'_>>> = parse_raw(content);
        let (is_typed, mut model) = (blocks.is_some(), None);
        for block in blocks.iter_mut().flatten() {
            // The dialect knows a result's output as `content`.
            if let Some(result) = block.remove("experimental_content").or(block.remove("result")) {
                block.insert("content".into(), result);
            }
            let options: Value = parse_raw(block.get("providerOptions").copied()).unwrap_or_default();
            model = model.or(options["cursor"]["modelName"].as_str().map(String::from));
        }
        let content =
            if is_typed { serde_json::to_string(&blocks) } else { serde_json::to_string(&content) }?;
        let (pieces, history): (Pieces, _) = (serde_json::from_str(&content)?, &mut self.history);
        match role.as_str() {
            "system" => {}
            "assistant" => {
                let reply =
                    pieces.into_reply(|id, name, input| TOOLS.call(id, name, input), &mut history.report);
                history.reply(place, Reply { model, ..reply });
            }
            "user" | "tool" => {
                let mut message = pieces.into_user_message(&mut history.report);
                if place.mark.is_some() {
                    message.parts.iter_mut().for_each(unwrap_query);
                } else if !keep_query(&mut message.parts) && !is_typed {
                    message.note = Some(NoteKind::Context);
                }
                message.add_to(history, place, judge_result);
            }
            unknown => history.report.note(Loss::UnknownRecord, format!("message from {unknown}")),
        }
        Ok(())
    }

    /// Reads the words of a drawn turn, for a session that has no other record. Its calls are reported as lost.
    fn read_turn(&mut self, id: &str) -> rusqlite::Result<()> {
        let Some(turn) = self.blob(id)? else { return Ok(()) };
        let Some(turn) = at(&turn, &[1]) else {
            self.history.report.note(Loss::UnknownRecord, "typed shell command");
            return Ok(());
        };
        let words =
            |blob: &[u8], path: &[u64]| at(blob, path).map(|text| String::from_utf8_lossy(text).into_owned());
        for id in fields(turn, 1).map(hex::encode) {
            let prompt = self.blob(&id)?.and_then(|prompt| words(&prompt, &[1]));
            self.history.prompt(self.place(&id), prompt.into_iter().map(Part::Text).collect());
        }
        for id in fields(turn, 2).map(hex::encode) {
            let Some(step) = self.blob(&id)? else { continue };
            let (text, reasoning) = (words(&step, &[1, 1]), words(&step, &[3, 1]));
            if at(&step, &[2]).is_some() {
                self.history.report.note(Loss::UnknownBlock, "drawn tool call");
            }
            let reply =
                Reply { reasoning: reasoning.unwrap_or_default(), ..Reply::saying(text.unwrap_or_default()) };
            self.history.reply(self.place(&id), reply);
        }
        Ok(())
    }
}

/// If the message has a `<user_query>`, drops the text that Cursor put around that, and returns true.
fn keep_query(parts: &mut Vec<Part>) -> bool {
    let whole = Part::join(parts).into_owned();
    let Some(query) = text::between(&whole, "<user_query>", "</user_query>") else { return false };
    parts.retain(|part| part.as_media().is_some());
    parts.insert(0, Part::text(query.trim()));
    true
}

/// A copy has each text of a prompt in tags of its own, and nothing around them.
fn unwrap_query(part: &mut Part) {
    if let Some(text) = part.as_text().and_then(|text| text.strip_prefix(QUERY[0])?.strip_suffix(QUERY[1])) {
        *part = Part::text(text);
    }
}

/// Cursor's own results have no error flag: only their first words tell.
fn judge_result(call: &mut Call) {
    let is_shell = call.is_shell();
    let Some(outcome) = &mut call.outcome else { return };
    let Some(text) = outcome.first_text_mut() else { return };
    let failed = text.starts_with("Error:") || text.starts_with("Rejected:");
    let stated = text.strip_prefix(EXIT_CODE).filter(|_| is_shell);
    let (code, output) = stated.map(|rest| rest.split_once('\n').unwrap_or((rest, ""))).unwrap_or_default();
    let code = code.trim().parse().ok();
    if code.is_some() {
        *text = output.strip_prefix('\n').unwrap_or(output).into();
    }
    outcome.failed |= failed;
    if let Some(code) = code {
        call.set_exit_code(code);
    }
}
