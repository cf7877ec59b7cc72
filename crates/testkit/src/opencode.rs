//! Stand-ins for the programs through which OpenCode's and MiMoCode's sessions are written.

use std::error::Error;

use camino::Utf8Path;
use rusqlite::{Connection, params};
use serde_json::Value;
use session_core::Env;
use session_core::env::{Command, Output};

use crate::FakeSystem;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SESSION_COLUMNS: &str =
    "id TEXT PRIMARY KEY, project_id, parent_id, slug, directory, title, version, revert,
    permission, time_created, time_updated";

#[derive(Clone, Copy, PartialEq)]
enum Program {
    One,
    Two,
    Mimo,
}

impl FakeSystem {
    /// The same, with an `opencode` of version 1 that imports and deletes sessions in SQLite.
    pub fn with_opencode(self) -> Self {
        self.with_program("opencode", |env, command| Program::One.answer(env, command))
    }

    /// The same, with an `opencode` of version 2.
    pub fn with_opencode_2(self) -> Self {
        self.with_program("opencode", |env, command| Program::Two.answer(env, command))
    }

    /// The same, with a fork of OpenCode 1 that imports as it does, such as `kilo`.
    pub fn with_opencode_fork(self, program: &'static str) -> Self {
        self.with_program(program, |env, command| Program::One.answer(env, command))
    }

    /// The same, with MiMoCode's `mimo`.
    pub fn with_mimocode(self) -> Self {
        self.with_program("mimo", |env, command| Program::Mimo.answer(env, command))
    }
}

impl Program {
    fn answer(self, env: &Env, command: &Command) -> Output {
        match self.run(env, command) {
            Ok(stdout) => Output { success: true, stdout, stderr: String::new() },
            Err(error) => Output { success: false, stdout: String::new(), stderr: error.to_string() },
        }
    }

    fn run(self, env: &Env, command: &Command) -> Result<String> {
        let arguments: Vec<_> = command.argv[1..].iter().map(String::as_str).collect();
        match (self, arguments.as_slice()) {
            (Self::Two, ["--version"]) => Ok("opencode v2.2.5\n".into()),
            (_, ["--version"]) => Ok("1.19.5\n".into()),
            (_, ["models"]) => {
                Ok("opencode/big-pickle\nanthropic/claude-haiku-4-5\nanthropic/claude-sonnet-4-5\n".into())
            }
            (Self::One | Self::Mimo, ["import", file])
            | (Self::Two, ["session", "import", "--standalone", file]) => {
                let document = serde_json::from_slice(&std::fs::read(file)?)?;
                self.import(&self.open(command)?, document, command.cwd.as_deref().unwrap_or(env.cwd()))
            }
            (_, ["session", "delete", id, ..]) => {
                let delete = format!("DELETE FROM {} WHERE id = ?1 OR parent_id = ?1", self.sessions());
                Ok(self.open(command)?.execute(&delete, [id])?.to_string())
            }
            _ => Err(format!("unknown arguments: {arguments:?}").into()),
        }
    }

    fn sessions(self) -> &'static str {
        if self == Self::Two { "session_v2" } else { "session" }
    }

    fn open(self, command: &Command) -> Result<Connection> {
        let (_, path) =
            command.vars.iter().find(|(name, _)| name.ends_with("_DB")).ok_or("no database is named")?;
        std::fs::create_dir_all(Utf8Path::new(path).parent().unwrap())?;
        let sessions = self.sessions();
        let more = if self == Self::Mimo { "title_source, title_revision DEFAULT 0" } else { "metadata" };
        let messages = if self == Self::Two { "session_message" } else { "message" };
        let row = format!(
            "id TEXT PRIMARY KEY, session_id REFERENCES {sessions} ON DELETE CASCADE, time_created, time_updated, data"
        );
        let database = Connection::open(path)?;
        database.execute_batch(&format!(
            "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;
             CREATE TABLE IF NOT EXISTS {sessions} ({SESSION_COLUMNS}, {more});
             CREATE TABLE IF NOT EXISTS {messages} ({row}, type, seq);
             CREATE TABLE IF NOT EXISTS part ({row}, message_id);"
        ))?;
        Ok(database)
    }

    /// Version 1 passes over each id that it knows, and so adds to a session. Version 2 adds to none.
    fn import(self, database: &Connection, mut document: Value, cwd: &Utf8Path) -> Result<String> {
        let (info, sessions) = (document["info"].take(), self.sessions());
        let (id, time) = (info["id"].as_str().ok_or("no id")?, |name: &str| info["time"][name].as_i64());
        let is_new = database.execute(
            &format!(
                "INSERT OR IGNORE INTO {sessions} (id, project_id, slug, version, directory, title, time_created, time_updated)
                 VALUES (?, (SELECT coalesce(max(project_id), 'global') FROM {sessions}), '', '', ?, ?, ?, ?)"
            ),
            params![id, cwd.as_str(), info["title"].as_str(), time("created"), time("updated")],
        )? == 1;
        if is_new && self != Self::Mimo {
            database.execute(
                &format!("UPDATE {sessions} SET metadata = ? WHERE id = ?"),
                [&info["metadata"].to_string(), id],
            )?;
        } else if self == Self::Two {
            return Ok("Session already exists\n".into());
        }
        for (index, message) in
            document["messages"].as_array_mut().ok_or("no messages")?.iter_mut().enumerate()
        {
            if self == Self::Two {
                let (time, [own, kind]) =
                    (message["time"]["created"].as_i64(), take(message, ["id", "type"])?);
                let insert = "INSERT INTO session_message (id, session_id, type, seq, time_created, time_updated, data)
                    VALUES (?, ?, ?, ?, ?5, ?5, ?6)";
                database.execute(insert, params![own, id, kind, index as i64, time, message.to_string()])?;
                continue;
            }
            let (time, [own, _]) = (
                message["info"]["time"]["created"].as_i64(),
                take(&mut message["info"], ["id", "sessionID"])?,
            );
            let insert = "INSERT OR IGNORE INTO message (id, session_id, time_created, time_updated, data) VALUES (?, ?, ?3, ?3, ?4)";
            database.execute(insert, params![own, id, time, message["info"].to_string()])?;
            for part in message["parts"].as_array_mut().ok_or("no parts")? {
                let [own, message, _] = take(part, ["id", "messageID", "sessionID"])?;
                let insert = "INSERT OR IGNORE INTO part (id, message_id, session_id, time_created, time_updated, data)
                    VALUES (?, ?, ?, ?4, ?4, ?5)";
                database.execute(insert, params![own, message, id, time, part.to_string()])?;
            }
        }
        Ok(format!("Imported session: {id}\n"))
    }
}

/// Removes the fields that are stored as columns.
fn take<const N: usize>(record: &mut Value, keys: [&str; N]) -> Result<[String; N]> {
    let values = keys.map(|key| Some(record.as_object_mut()?.shift_remove(key)?.as_str()?.to_owned()));
    if values.contains(&None) {
        Err(format!("expected {keys:?}").into())
    } else {
        Ok(values.map(Option::unwrap))
    }
}
