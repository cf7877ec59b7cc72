//! Finding sessions.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use session_core::kit::*;

use crate::source::{self, Database};
use crate::{Flavor, Kilo, MimoCode, OpenCode, read};

impl Flavor {
    /// What `query` finds in each database that exists, starting with the one that the agent writes to.
    fn in_databases<T>(
        self,
        env: &Env,
        query: impl Fn(&Database) -> rusqlite::Result<T>,
    ) -> Result<Vec<(Utf8PathBuf, T)>> {
        let existing = self.databases(env).into_iter().filter(|path| path.exists());
        existing.map(|path| Database::with(&path, &query).map(|found| (path, found))).collect()
    }
}

impl Store for Flavor {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        let legacy = self
            .data_folders(env)
            .into_iter()
            .map(|folder| folder.join("storage/session"))
            .filter(|folder| folder.exists());
        self.databases(env).into_iter().chain(legacy).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let mut found = Vec::new();
        for (path, ids) in self.in_databases(env, |database| database.ids(false))? {
            let ids = ids.into_iter().filter(|id| query.matches(id)).filter_map(|id| id.parse().ok());
            found.extend(ids.map(|id| Locator::new(id, &path)));
        }
        // The move to SQLite left the old files where they were.
        found.extend(source::legacy_sessions(&self.data_folders(env), query)?);
        let mut seen = HashSet::new();
        found.retain(|session| seen.insert(session.id.clone()));
        Ok(found)
    }

    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let mut found = Vec::new();
        for (path, stamps) in self.in_databases(env, Database::stamps)? {
            found.extend(stamps.into_iter().filter_map(|(id, (time, revision))| {
                let modified = Timestamp::from_millisecond(time).unwrap_or_default();
                Some((Locator::new(id.parse().ok()?, &path), Stamp { modified, revision }))
            }));
        }
        let legacy = source::legacy_sessions(&self.data_folders(env), IdQuery::All)?.into_iter();
        found.extend(legacy.filter_map(|session| Stamp::of_file(&session).map(|stamp| (session, stamp))));
        let mut seen = HashSet::new();
        found.retain(|(session, _)| seen.insert(session.id.clone()));
        Ok(found)
    }

    fn sniff(&self, _: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        let query = |database: &Database| {
            let owner = match (database.has_table("external_import")?, database.has_table("kilo_board")?) {
                (true, _) => MimoCode,
                (_, true) => Kilo,
                _ => OpenCode,
            };
            Ok((database.ids(true)?, owner))
        };
        let (mut ids, owner) = head.starts_with(source::SQLITE).then(|| Database::with(path, query))?.ok()?;
        ids.dedup();
        let [id] = ids.try_into().ok()?;
        (owner == *self).then_some(Locator::new(id.parse().ok()?, path))
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        read::peek(*self, session)
    }

    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        read::load(*self, env, session)
    }
}
