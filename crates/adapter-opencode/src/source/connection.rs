//! The connection to the agent's database.

use camino::Utf8Path;
use rusqlite::Connection;
use session_core::kit::*;

/// The agent's database. It also holds login tokens, so only the tables of sessions are ever read.
pub(crate) struct Database {
    pub(super) connection: Connection,
}

impl Database {
    pub fn with<T>(path: &Utf8Path, query: impl Fn(&Self) -> rusqlite::Result<T>) -> Result<T> {
        sqlite::read(path, query)
    }

    pub fn has_table(&self, name: &str) -> rusqlite::Result<bool> {
        sqlite::has_table(&self.connection, name)
    }
}

impl From<Connection> for Database {
    fn from(connection: Connection) -> Self {
        Self { connection }
    }
}

impl From<Database> for Connection {
    fn from(database: Database) -> Self {
        database.connection
    }
}
