//! Read-only connections that leave no file behind, and are kept for the next caller.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use rusqlite::{Connection, OpenFlags};
use session_core::{Error, IoContext, Result};

/// Opening costs more than a row of a list does, as SQLite parses the whole schema.
static IDLE: Mutex<Vec<Database>> = Mutex::new(Vec::new());
const MOST_IDLE: usize = 16;
/// A file that is younger than this could change again without its time moving.
const CLOCK_STEP: Duration = Duration::from_millis(100);

/// The agent's database. It also holds login tokens, so only the tables of sessions are ever read.
pub struct Database {
    pub(super) connection: Connection,
    state: State,
}

#[derive(PartialEq, Eq)]
struct State {
    path: Utf8PathBuf,
    length: u64,
    modified: SystemTime,
    /// Whether it has a log or a journal, as it does while the agent has it open.
    is_live: bool,
}

impl State {
    fn of(path: &Utf8Path) -> Result<Self> {
        let file = path.metadata().at("read", path)?;
        if !file.is_file() {
            return Err(Error::unreadable(path, "it is not a regular file; name the agent's database"));
        }
        // The log lies beside the file that a link points at.
        let real = if path.is_symlink() { path.canonicalize_utf8().at("read", path)? } else { path.into() };
        let is_live = ["wal", "journal"].iter().any(|log| Utf8Path::new(&format!("{real}-{log}")).exists());
        Ok(Self {
            path: path.into(),
            length: file.len(),
            modified: file.modified().at("read", path)?,
            is_live,
        })
    }
}

impl Database {
    /// Runs `query`, again if the agent changed the file under it.
    pub fn with<T>(path: &Utf8Path, query: impl Fn(&Self) -> rusqlite::Result<T>) -> Result<T> {
        let unreadable =
            |error| Error::unreadable(path, format!("{error}; check that the agent still opens it"));
        let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        for _ in 0..4 {
            let state = State::of(path)?;
            let kept = idle().extract_if(.., |each| each.state == state).next();
            let database = kept.map_or_else(|| Self::open(state), Ok).map_err(unreadable)?;
            let result = query(&database);
            if !database.state.is_live && State::of(path)? != database.state {
                continue;
            }
            if database.state.modified.elapsed().is_ok_and(|age| age > CLOCK_STEP) {
                let mut idle = idle();
                idle.insert(0, database);
                idle.truncate(MOST_IDLE);
            }
            return result.map_err(unreadable);
        }
        Err(Error::Refused(format!("{path} keeps changing; try again in a moment")))
    }

    fn open(state: State) -> rusqlite::Result<Self> {
        let escaped = state.path.as_str().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
        // Without `immutable`, reading a database that nobody has open would leave a log and its index.
        let uri = format!("file:{escaped}?immutable={}", !state.is_live);
        let flags =
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Ok(Self { connection: Connection::open_with_flags(uri, flags)?, state })
    }

    pub fn has_table(&self, name: &str) -> rusqlite::Result<bool> {
        self.connection.prepare_cached("SELECT 1 FROM pragma_table_info(?)")?.exists([name])
    }
}
