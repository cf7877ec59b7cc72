//! segue's marks, in Hermes' own table of keys and values.
//!
//! No column of a message is both kept and never sent, and some commands write a session's rows anew.
//! They keep a row's time, so each row that segue writes has a time of its own, which names it here.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, Result};
use serde::{Deserialize, Serialize};
use session_core::kit::*;

/// What one write recorded.
#[derive(Serialize, Deserialize)]
pub struct Page<'a> {
    pub receipt: Receipt,
    /// Each with its row's time in microseconds.
    pub marks: Vec<(i64, EntryMark<'a>)>,
    /// The time of the last row that was written as compacted.
    pub hidden_until: Option<i64>,
}

#[derive(Default)]
pub struct Ledger {
    pub receipts: Vec<Receipt>,
    pub marks: HashMap<i64, Mark>,
    pub hidden_until: Option<i64>,
}

/// Selects the keys of the session that is bound to `?1`.
pub const OF_SESSION: &str = "key > 'segue:' || ?1 || ':' AND key < 'segue:' || ?1 || ';'";

impl Ledger {
    pub fn load(db: &Connection, session: &str) -> Result<Self> {
        let mut ledger = Self::default();
        for page in pages(db, session)? {
            ledger.receipts.push(page.receipt);
            ledger.marks.extend(page.marks.into_iter().map(|(time, mark)| (time, Box::new(mark))));
            ledger.hidden_until = ledger.hidden_until.max(page.hidden_until);
        }
        Ok(ledger)
    }
}

pub fn pages(db: &Connection, session: &str) -> Result<Vec<Page<'static>>> {
    if !sqlite::has_table(db, "state_meta")? {
        return Ok(Vec::new());
    }
    let mut values = db.prepare_cached(&format!("SELECT value FROM state_meta WHERE {OF_SESSION}"))?;
    let values: Vec<String> = values.query_map([session], |row| row.get(0))?.collect::<Result<_>>()?;
    Ok(values.iter().filter_map(|value| serde_json::from_str(value).ok()).collect())
}

pub fn origin(db: &Connection, session: &str) -> Result<Option<Origin>> {
    if !sqlite::has_table(db, "state_meta")? {
        return Ok(None);
    }
    let mut value = db.prepare_cached("SELECT value FROM state_meta WHERE key = ?")?;
    let value: Option<String> =
        value.query_row([format!("segue:{session}:origin")], |row| row.get(0)).optional()?;
    Ok(value.and_then(|value| serde_json::from_str(&value).ok()))
}

pub fn store_origin(db: &Connection, session: &str, origin: &Origin) -> Result<()> {
    store(db, session, "origin", origin)
}

pub fn store_page(db: &Connection, session: &str, page: &Page<'_>) -> Result<()> {
    let count = format!("SELECT count(*) FROM state_meta WHERE {OF_SESSION}");
    let number: i64 = db.query_row(&count, [session], |row| row.get(0))?;
    store(db, session, &number.to_string(), page)
}

fn store(db: &Connection, session: &str, name: &str, value: &impl Serialize) -> Result<()> {
    let value = serde_json::to_string(value)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
    db.execute(
        "INSERT INTO state_meta (key, value) VALUES (?, ?)",
        [format!("segue:{session}:{name}"), value],
    )
    .map(drop)
}
