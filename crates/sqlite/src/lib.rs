//! Read-only connections that leave no file behind, and are kept for the next caller.
//!
//! It is apart from `session-core` so that only the adapters of agents with a database link SQLite.

mod list;

pub use list::sessions;

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use rusqlite::{Connection, OpenFlags};
use session_core::{Error, IoContext, Result};

/// Opening costs more than a row of a list does, as SQLite parses the whole schema.
static IDLE: Mutex<Vec<(State, Connection)>> = Mutex::new(Vec::new());
const MOST_IDLE: usize = 16;
/// A file that is younger than this could change again without its time moving.
const CLOCK_STEP: Duration = Duration::from_millis(100);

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

/// Runs `query` on the database at `path`, again if the agent changed the file under it.
///
/// `D` is a [`Connection`], or the caller's own type around one.
///
/// ```
/// # let scratch = testkit::Scratch::new();
/// # let path = scratch.write("empty.db", "");
/// let sum: i64 = sqlite::read(&path, |db: &rusqlite::Connection| db.query_row("SELECT 1 + 1", [], |row| row.get(0)))?;
/// assert_eq!((sum, scratch.files().len()), (2, 1));
/// # Ok::<(), session_core::Error>(())
/// ```
pub fn read<D, T>(path: &Utf8Path, query: impl Fn(&D) -> rusqlite::Result<T>) -> Result<T>
where
    D: From<Connection> + Into<Connection>,
{
    let unreadable = |error| Error::unreadable(path, format!("{error}; check that the agent still opens it"));
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    for _ in 0..4 {
        let state = State::of(path)?;
        let kept = idle().extract_if(.., |(each, _)| *each == state).next();
        let database = D::from(kept.map_or_else(|| open(&state), |(_, kept)| Ok(kept)).map_err(unreadable)?);
        let result = query(&database);
        if result.as_ref().is_err_and(needs_rollback) {
            roll_back(path).map_err(unreadable)?;
            continue;
        }
        if !state.is_live && State::of(path)? != state {
            continue;
        }
        // On Windows an open file cannot be deleted, by segue or by its agent.
        if !cfg!(windows) && state.modified.elapsed().is_ok_and(|age| age > CLOCK_STEP) {
            let mut idle = idle();
            idle.insert(0, (state, database.into()));
            idle.truncate(MOST_IDLE);
        }
        return result.map_err(unreadable);
    }
    Err(Error::Refused(format!("{path} keeps changing; try again in a moment")))
}

/// Whether a writer was killed in mid-transaction, which a read-only connection cannot undo.
fn needs_rollback(error: &rusqlite::Error) -> bool {
    use rusqlite::ffi::{SQLITE_READONLY_RECOVERY, SQLITE_READONLY_ROLLBACK};
    matches!(
        error.sqlite_error().map(|error| error.extended_code.get()),
        Some(SQLITE_READONLY_ROLLBACK | SQLITE_READONLY_RECOVERY)
    )
}

/// SQLite undoes the transaction when a connection that may write first reads.
fn roll_back(path: &Utf8Path) -> rusqlite::Result<()> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?.query_row(
        "PRAGMA schema_version",
        [],
        |_| Ok(()),
    )
}

fn open(state: &State) -> rusqlite::Result<Connection> {
    let escaped = state.path.as_str().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    // Without `immutable`, reading a database that nobody has open would leave a log and its index.
    let uri = format!("file:{escaped}?immutable={}", !state.is_live);
    let flags =
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(uri, flags)
}

/// Whether the database has this table.
pub fn has_table(connection: &Connection, name: &str) -> rusqlite::Result<bool> {
    connection.prepare_cached("SELECT 1 FROM pragma_table_info(?)")?.exists([name])
}
