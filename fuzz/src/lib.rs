//! What the fuzz targets share: a fixture's home in which one file, or some rows, are the fuzzer's bytes.

use camino::Utf8PathBuf;
use segue::core::agent::IdQuery;
use segue::{CopyOptions, Segue};
use testkit::{Fixture, Scratch};

/// A copy of a fixture that lasts for the whole run.
pub struct Store {
    scratch: Scratch,
    agent: &'static str,
    path: Utf8PathBuf,
}

impl Store {
    /// `suffix` picks the file to replace.
    pub fn new(agent: &'static str, fixture: &str, suffix: &str) -> Self {
        let scratch = Fixture::named(agent.parse().unwrap(), fixture).scratch();
        let path = scratch.files().into_iter().find(|file| file.as_str().ends_with(suffix)).unwrap();
        Self { scratch, agent, path }
    }

    /// Reads the store with `data` as the file.
    pub fn read_file(&self, data: &[u8]) {
        std::fs::write(&self.path, data).unwrap();
        self.read();
    }

    /// Reads the store with the lines of `data` in place of a column of its first rows.
    pub fn read_rows(&self, columns: &[(&str, &str)], data: &[u8]) {
        let database = rusqlite::Connection::open(&self.path).unwrap();
        database.execute_batch("PRAGMA synchronous = OFF").unwrap();
        let mut lines = data.split(|byte| *byte == b'\n').cycle();
        for ((table, column), row) in columns.iter().flat_map(|column| (1..16).map(move |row| (column, row)))
        {
            let sql = format!("UPDATE {table} SET {column} = CAST(? AS TEXT) WHERE rowid = ?");
            database.execute(&sql, (lines.next(), row)).unwrap();
        }
        self.read();
    }

    /// Whatever can be read must be listed without a panic, and be made into a history that the APIs accept.
    fn read(&self) {
        let segue = Segue::new(self.scratch.env.clone());
        let options = CopyOptions { budget: Some(2000), ..CopyOptions::default() };
        for session in segue.agent(self.agent).unwrap().find(IdQuery::All).unwrap_or_default() {
            session.peek().ok();
            if let Ok(prepared) = segue.preview(&session, segue.agent("claude").unwrap(), options) {
                assert_eq!(testkit::profile::faults(&prepared.entries), [""; 0]);
            }
        }
    }
}

/// A target that fuzzes one agent's reader.
#[macro_export]
macro_rules! reader {
    ($agent:literal, $fixture:literal, $suffix:literal $(, $columns:expr)?) => {
        thread_local!(static STORE: $crate::Store = $crate::Store::new($agent, $fixture, $suffix));
        libfuzzer_sys::fuzz_target!(|data: &[u8]| STORE.with(|store| $crate::reader!(@read store, data $(, $columns)?)));
    };
    (@read $store:ident, $data:ident) => { $store.read_file($data) };
    (@read $store:ident, $data:ident, $columns:expr) => { $store.read_rows($columns, $data) };
}
