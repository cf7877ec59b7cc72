//! The catalog on disk. Whatever goes wrong here, the caller only has more sessions to look at.

use std::fs::{self, OpenOptions};
use std::time::Duration;

use camino::Utf8PathBuf;
use rusqlite::{Connection, ErrorCode};
use segue::Env;
use segue::core::agent::{Row, Stamp};
use segue::core::read::peek::Searches;
use serde::{Deserialize, Serialize};

use super::Key;

/// Another segue holds the lock for a few milliseconds. Past that, doing without is quicker.
const PATIENCE: Duration = Duration::from_millis(100);

/// What is kept of a session.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record<R = Row> {
    pub stamp: Stamp,
    /// The title in its locator.
    pub title: Option<String>,
    pub row: R,
    #[serde(default, skip_serializing_if = "Searches::is_empty")]
    pub searches: Searches,
}

pub fn load(env: &Env, mut visit: impl FnMut(Record)) {
    with_connection(env, |connection| {
        // Each page is read once, so keeping them would only cost fresh memory.
        connection.execute_batch("PRAGMA cache_size = 8")?;
        let mut select = connection.prepare("SELECT record FROM sessions")?;
        let mut records = select.query([])?;
        while let Some(found) = records.next()? {
            serde_json::from_str(found.get_ref(0)?.as_str()?).into_iter().for_each(&mut visit);
        }
        Ok(())
    });
}

pub fn save(env: &Env, changed: &[(Key, Record<&Row>)], removed: &[Key]) {
    with_connection(env, |connection| {
        // A lost write is made again by the next run. A deleted session's prompts must not linger.
        connection.execute_batch(
            "PRAGMA page_size = 32768; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; BEGIN IMMEDIATE;
             CREATE TABLE IF NOT EXISTS sessions (key INTEGER PRIMARY KEY, record TEXT NOT NULL)",
        )?;
        let mut insert = connection.prepare("INSERT OR REPLACE INTO sessions (key, record) VALUES (?, ?)")?;
        for (key, record) in changed {
            insert.execute((key.0.cast_signed(), serde_json::to_string(record).unwrap_or_default()))?;
        }
        let mut delete = connection.prepare("DELETE FROM sessions WHERE key = ?")?;
        for key in removed {
            delete.execute([key.0.cast_signed()])?;
        }
        connection.execute_batch("COMMIT")
    });
}

/// A file that fails for any reason but a lock is removed, so that the next write starts afresh.
fn with_connection<T>(env: &Env, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Option<T> {
    let path = private_file(env).ok()?;
    let result = Connection::open(&path).and_then(|connection| {
        connection.busy_timeout(PATIENCE)?;
        work(&connection)
    });
    let is_new = || path.metadata().is_ok_and(|file| file.len() == 0);
    if result.as_ref().is_err_and(|error| error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy))
        && !is_new()
    {
        fs::remove_file(&path).ok();
    }
    result.ok()
}

fn private_file(env: &Env) -> std::io::Result<Utf8PathBuf> {
    let path = crate::folder::prepare(env)?.join("catalog.sqlite");
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // SQLite would create it for all to read.
    options.write(true).create_new(true).open(&path).ok();
    Ok(path)
}
