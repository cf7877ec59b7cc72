//! Finding sessions.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use session_core::agent::{IdQuery, Locator, Row, Stamp, Store};
use session_core::{Env, Result, SessionId, Transcript};

use crate::source::{self, Database};
use crate::{Flavor, MimoCode, read};

impl Flavor {
    /// What `query` finds in the database, if there is one.
    fn in_database<T: Default>(
        self,
        env: &Env,
        query: impl Fn(&Database) -> rusqlite::Result<T>,
    ) -> Result<(Utf8PathBuf, T)> {
        let path = self.database(env);
        let found = if path.exists() { Database::with(&path, query)? } else { T::default() };
        Ok((path, found))
    }
}

impl Store for Flavor {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        let legacy = Some(self.data_folder(env).join("storage/session")).filter(|folder| folder.exists());
        [self.database(env)].into_iter().chain(legacy).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let (path, ids) = self.in_database(env, |database| database.ids(false))?;
        let ids = ids.into_iter().filter(|id| query.matches(id)).filter_map(|id| id.parse().ok());
        let mut found: Vec<_> = ids.map(|id| Locator::new(id, &path)).collect();
        // The move to SQLite left the old files where they were.
        found.extend(source::legacy_sessions(&self.data_folder(env), query)?);
        let mut seen = HashSet::new();
        found.retain(|session| seen.insert(session.id.clone()));
        Ok(found)
    }

    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let (path, stamps) = self.in_database(env, Database::stamps)?;
        let mut legacy = source::legacy_sessions(&self.data_folder(env), IdQuery::All)?;
        legacy.retain(|session| !stamps.contains_key(session.id.as_str()));
        let stored = stamps.into_iter().filter_map(|(id, (time, revision))| {
            let modified = Timestamp::from_millisecond(time).unwrap_or_default();
            Some((Locator::new(id.parse().ok()?, &path), Stamp { modified, revision }))
        });
        let legacy =
            legacy.into_iter().filter_map(|session| Stamp::of_file(&session).map(|stamp| (session, stamp)));
        Ok(stored.chain(legacy).collect())
    }

    fn sniff(&self, _: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        let (id, is_mimo) = if head.starts_with(source::SQLITE) {
            let query =
                |database: &Database| Ok((database.ids(true)?, database.has_table("external_import")?));
            let (mut ids, is_mimo) = Database::with(path, query).ok()?;
            ids.dedup();
            let [id] = ids.try_into().ok()?;
            (id.parse().ok()?, is_mimo)
        } else {
            (id_in_json(head)?, head.contains("\"titleSource\""))
        };
        (is_mimo == (*self == MimoCode)).then(|| Locator::new(id, path))
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        read::peek(*self, session)
    }

    fn read(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        read::read(*self, env, session)
    }
}

/// The id at the start of an export, or of a session's file from before SQLite.
fn id_in_json(head: &str) -> Option<SessionId> {
    let compact = session_core::read::files::compact(head);
    let is_session = compact.starts_with(r#"{"info":{"#) || compact.starts_with(r#"{"id":"ses_"#);
    let (rest, _) = compact.split_once(r#""id":"ses_"#).filter(|_| is_session)?.1.split_once('"')?;
    format!("ses_{rest}").parse().ok()
}
