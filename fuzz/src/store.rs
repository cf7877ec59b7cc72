//! A fixture's home in which one file, or some rows, are the fuzzer's bytes.

use camino::Utf8PathBuf;
use rusqlite::Connection;
use segue::core::agent::IdQuery;
use segue::{CopyOptions, Segue};
use testkit::{Fixture, Scratch};

/// How many rows of each column the input fills.
const ROWS: usize = 16;

/// Where the input goes.
#[derive(Clone, Copy)]
pub enum Place {
    /// In place of the file whose path ends so.
    File(&'static str),
    /// The same, compressed with zstd.
    Compressed(&'static str),
    /// A line to a row, in each table and column in turn. A blob that is not JSON stays as it is.
    Columns(&'static [(&'static str, &'static str)]),
}

impl Place {
    /// What each of the agent's fixtures has in this place.
    pub fn seeds(self, agent: &str) -> Vec<Vec<u8>> {
        let mut seeds = Vec::new();
        for fixture in testkit::fixtures(agent.parse().unwrap()) {
            let scratch = fixture.scratch();
            seeds.extend(self.files(&scratch).map(|path| self.get(&path)));
        }
        seeds
    }

    fn files(self, scratch: &Scratch) -> impl Iterator<Item = Utf8PathBuf> {
        let has_table = |file: &Utf8PathBuf, table: &str| {
            let is_database = std::fs::read(file).unwrap().starts_with(b"SQLite format 3");
            is_database && Connection::open(file).unwrap().table_exists(None::<&str>, table).unwrap()
        };
        scratch.files().into_iter().filter(move |file| match self {
            Self::File(suffix) | Self::Compressed(suffix) => file.as_str().ends_with(suffix),
            Self::Columns(columns) => has_table(file, columns[0].0),
        })
    }

    fn get(self, path: &Utf8PathBuf) -> Vec<u8> {
        let columns = match self {
            Self::File(_) => return std::fs::read(path).unwrap(),
            Self::Compressed(_) => return zstd::decode_all(std::fs::File::open(path).unwrap()).unwrap(),
            Self::Columns(columns) => columns,
        };
        let database = Connection::open(path).unwrap();
        let line = |(table, column, row)| {
            let sql = format!("SELECT CAST({column} AS TEXT) FROM {table} WHERE rowid = ?");
            database
                .query_row(&sql, [row], |row| row.get::<_, String>(0))
                .unwrap_or_default()
                .replace('\n', " ")
        };
        cells(columns).map(line).collect::<Vec<_>>().join("\n").into_bytes()
    }

    fn put(self, path: &Utf8PathBuf, data: &[u8]) {
        let columns = match self {
            Self::File(_) => return std::fs::write(path, data).unwrap(),
            Self::Compressed(_) => return std::fs::write(path, zstd::encode_all(data, 1).unwrap()).unwrap(),
            Self::Columns(columns) => columns,
        };
        let database = Connection::open(path).unwrap();
        database.execute_batch("PRAGMA synchronous = OFF; BEGIN").unwrap();
        let mut lines = data.split(|byte| *byte == b'\n').cycle();
        for (table, column, row) in cells(columns) {
            let is_binary = format!("typeof({column}) = 'blob' AND hex(substr({column}, 1, 1)) != '7B'");
            let sql = format!(
                "UPDATE {table} SET {column} = CAST(? AS TEXT) WHERE rowid = ? AND NOT ({is_binary})"
            );
            // Kilo's tables refuse what is not JSON, and the row then stays as it was.
            database.prepare_cached(&sql).unwrap().execute((lines.next(), row)).ok();
        }
        database.execute_batch("COMMIT").unwrap();
    }
}

fn cells<'a>(columns: &'a [(&str, &str)]) -> impl Iterator<Item = (&'a str, &'a str, u32)> {
    columns.iter().flat_map(|&(table, column)| (1..).take(ROWS).map(move |row| (table, column, row)))
}

/// A copy of a fixture that lasts for the whole run.
pub struct Store {
    scratch: Scratch,
    agent: &'static str,
    place: Place,
    path: Utf8PathBuf,
}

impl Store {
    pub fn new(agent: &'static str, fixture: &str, place: Place) -> Self {
        let scratch = Fixture::named(agent.parse().unwrap(), fixture).scratch();
        let path = place.files(&scratch).next().unwrap();
        Self { scratch, agent, place, path }
    }

    /// Whatever can be read must be listed without a panic, and be made into a history that the APIs accept.
    pub fn read(&self, data: &[u8]) {
        self.place.put(&self.path, data);
        let segue = Segue::new(self.scratch.env.clone());
        let target = segue.agent(if data.len().is_multiple_of(2) { "claude" } else { "codex" }).unwrap();
        let options = CopyOptions::default().with_budget(Some(2000));
        for session in segue.agent(self.agent).unwrap().find(IdQuery::All).unwrap_or_default() {
            session.peek().ok();
            if let Ok(prepared) = segue.preview(&session, target, options) {
                assert_eq!(testkit::profile::faults(&prepared.entries), [""; 0]);
            }
        }
        // The same bytes as a stream, which has no other files to lean on.
        segue::transcode(data, target.id().as_str(), std::io::sink(), &Default::default()).ok();
    }
}
