//! The CLI's sessions. Each is a tree of blobs; superseded blobs stay, so reading starts from the root.

use camino::Utf8PathBuf;
use rusqlite::{Connection, OptionalExtension};
use serde::Deserialize;
use serde_json::Value;
use session_core::kit::*;

use crate::protobuf::{at, fields};
use crate::tools::TOOLS;

pub const DATABASE: &str = "store.db";
/// The root's field that lists the messages sent to the model.
const MESSAGES: u64 = 1;
/// The root's field that lists the turns drawn on the screen.
const TURNS: u64 = 8;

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
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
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
        files::read_settings(&session.path.with_file_name("meta.json")).unwrap_or_default();
    let mut reader = Reader { db, session, history: crate::history_of(session), workspace: cwd };
    let stored: Option<String> = db
        .query_row("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'", [], |row| row.get(0))
        .optional()?;
    let mut name = None;
    if let Some(stored) = stored {
        match serde_json::from_slice::<Header>(&from_hex(&stored).unwrap_or_else(|| stored.into_bytes())) {
            Ok(header) => {
                reader.read_root(&header.latest_root_blob_id)?;
                name = header.name;
            }
            Err(_) => reader.note_damage("header"),
        }
    }
    let title = title.or(name).filter(|title| title != "New Agent");
    Ok(reader.history.into_transcript(Meta { title, workspace: reader.workspace, ..Meta::default() }))
}

struct Reader<'a> {
    db: &'a Connection,
    session: &'a Locator,
    history: History,
    workspace: Option<Utf8PathBuf>,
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
            return fields(&root, TURNS).try_for_each(|turn| self.read_turn(&to_hex(turn)));
        }
        for id in fields(&root, MESSAGES).map(to_hex) {
            let Some(blob) = self.blob(&id)? else { continue };
            if self.add_message(&id, &blob).is_err() {
                self.note_damage(&format!("blob {id}"));
            }
        }
        Ok(())
    }

    fn add_message(&mut self, id: &str, blob: &[u8]) -> serde_json::Result<()> {
        let Message { role, mut content } = serde_json::from_str(&repair::clean(blob))?;
        let place = self.place(id);
        if let Some(preamble) =
            content.as_str().filter(|text| role == "user" && text.trim_start().starts_with("<user_info>"))
        {
            let folder = preamble.lines().find_map(|line| line.strip_prefix("Workspace Path:"));
            self.workspace = self.workspace.take().or(folder.map(|folder| folder.trim().into()));
            return Ok(());
        }
        let (is_typed, mut model) = (content.is_array(), None);
        for block in content.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
            // The dialect knows a result's output as `content`.
            if let Some(result) = block.shift_remove("result") {
                block.insert("content".into(), result);
            }
            let named =
                block.get("providerOptions").and_then(|options| options["cursor"]["modelName"].as_str());
            model = model.or(named.map(String::from));
        }
        let (pieces, history): (Pieces, _) = (serde_json::from_str(&content.to_string())?, &mut self.history);
        match role.as_str() {
            "system" => {}
            "assistant" => {
                let reply =
                    pieces.into_reply(|id, name, input| TOOLS.call(id, name, input), &mut history.report);
                history.reply(place, Reply { model, ..reply });
            }
            "user" | "tool" => {
                let mut message = pieces.into_user_message(&mut history.report);
                if !keep_query(&mut message.parts) && !is_typed {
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
        for id in fields(turn, 1).map(to_hex) {
            let prompt = self.blob(&id)?.and_then(|prompt| words(&prompt, &[1]));
            self.history.prompt(self.place(&id), prompt.into_iter().map(Part::Text).collect());
        }
        for id in fields(turn, 2).map(to_hex) {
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

/// A result has no error flag: only its first words tell.
fn judge_result(call: &mut Call) {
    let output = call.output();
    let failed = output.starts_with("Error:") || output.starts_with("Rejected:");
    let code = output.lines().next().and_then(|line| line.strip_prefix("Exit code:")?.trim().parse().ok());
    if let Some(outcome) = &mut call.outcome {
        outcome.failed |= failed;
    }
    if let Some(code) = code.filter(|_| call.is_shell()) {
        call.set_exit_code(code);
    }
}

fn to_hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    (0..text.len()).step_by(2).map(|start| u8::from_str_radix(text.get(start..start + 2)?, 16).ok()).collect()
}
