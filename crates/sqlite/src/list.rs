//! Listing the sessions that share one database.

use camino::Utf8Path;
use jiff::Timestamp;
use rusqlite::Connection;
use session_core::SessionId;
use session_core::agent::{Locator, Stamp};

/// The sessions in the database at `path`. A missing database has none.
///
/// `query` picks the SQL, or `None` if the database has no table of sessions. Each row is an id, the time of the last
/// change in Unix milliseconds, and a number that any change moves.
///
/// A database that cannot be read stands as one session, whose reading then fails. So it is named to the person, and
/// does not hide the agent's other sessions.
pub fn sessions(
    path: &Utf8Path,
    query: impl Fn(&Connection) -> rusqlite::Result<Option<&'static str>>,
) -> Vec<(Locator, Stamp)> {
    let unreadable = Locator::new(SessionId::derived_from(path.as_str()), path);
    let Some(of_file) = Stamp::of_file(&unreadable) else { return Vec::new() };
    let session = |row: &rusqlite::Row<'_>| {
        let id = row.get::<_, String>(0).ok()?.parse().ok()?;
        let modified = row.get(1).ok().and_then(|millis| Timestamp::from_millisecond(millis).ok());
        let revision = row.get::<_, i64>(2).unwrap_or_default().unsigned_abs();
        Some((Locator::new(id, path), Stamp { modified: modified.unwrap_or(of_file.modified), revision }))
    };
    let listed = crate::read(path, |db: &Connection| -> rusqlite::Result<Vec<_>> {
        let Some(sql) = query(db)? else { return Ok(Vec::new()) };
        db.prepare_cached(sql)?.query_map([], |row| Ok(session(row)))?.collect()
    });
    listed.map_or_else(|_| vec![(unreadable, of_file)], |all| all.into_iter().flatten().collect())
}
