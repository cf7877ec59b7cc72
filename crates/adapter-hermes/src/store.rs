//! Finding sessions in the database of each profile.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use rusqlite::Connection;
use session_core::kit::*;

use crate::sessions::{self, Chain, Columns, Header};
use crate::{Hermes, home, read, rows};

/// What `query` finds in each database that exists.
fn in_each<T>(
    env: &Env,
    query: impl Fn(&Connection, &Utf8Path) -> rusqlite::Result<Vec<T>>,
) -> Result<Vec<T>> {
    let mut found = Vec::new();
    for path in home::databases(env).iter().filter(|path| path.exists()) {
        found.extend(sqlite::read(path, |db| query(db, path))?);
    }
    Ok(found)
}

fn is_listed(header: &Header) -> bool {
    header.continues.is_none() && !header.is_archived
}

fn locate(header: &Header, path: &Utf8Path) -> Option<Locator> {
    Some(Locator::new(header.id.parse().ok()?, path))
}

impl Store for Hermes {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        home::databases(env)
    }

    /// An archived session, or a later link of a chain, answers only to its whole id.
    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let pattern = match query {
            IdQuery::All => "%".into(),
            IdQuery::Prefix(prefix) => format!("{prefix}%"),
            IdQuery::Tagged(tag) => format!("%{tag}"),
        };
        let is_named = |id: &str| matches!(query, IdQuery::Prefix(whole) if whole.eq_ignore_ascii_case(id));
        let is_wanted =
            |header: &&Header| is_named(&header.id) || is_listed(header) && query.matches(&header.id);
        let found = in_each(env, |db, path| {
            let headers =
                sessions::select(db, "id IN (SELECT id FROM sessions WHERE id LIKE ?)", [&pattern])?;
            Ok(headers.iter().filter(is_wanted).filter_map(|header| locate(header, path)).collect())
        })?;
        Ok(files::one_per_id(found, |session| home::other_profile(env, &session.path).is_none()))
    }

    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let mut found = in_each(env, stamps)?;
        found.sort_by_cached_key(|(it, _)| (it.id.clone(), home::other_profile(env, &it.path).is_some()));
        found.dedup_by(|(next, _), (kept, _)| next.id == kept.id);
        Ok(found)
    }

    /// A database stands for its latest session.
    fn sniff(&self, _: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        head.starts_with("SQLite format 3").then_some(())?;
        let headers = sqlite::read(path, |db| sessions::select(db, "1", [])).ok()?;
        locate(headers.iter().rfind(|header| is_listed(header) && header.kind != RunKind::Subagent)?, path)
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        read::peek(session)
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        read::load(session)
    }
}

/// From one pass over an index of the messages.
fn stamps(db: &Connection, path: &Utf8Path) -> rusqlite::Result<Vec<(Locator, Stamp)>> {
    let headers = sessions::select(db, "1", [])?;
    if headers.is_empty() {
        return Ok(Vec::new());
    }
    let active = Columns::of(db, "messages")?.or("active", "1");
    let query =
        format!("SELECT session_id, max(timestamp), max(id), total({active}) FROM messages GROUP BY 1");
    let activity = |row: &rusqlite::Row| {
        let numbers =
            (rows::micros(row.get(1).unwrap_or_default()), row.get(2)?, row.get::<_, f64>(3)? as i64);
        Ok((row.get(0)?, numbers))
    };
    let activity: HashMap<String, (i64, i64, i64)> =
        db.prepare(&query)?.query_map([], activity)?.collect::<rusqlite::Result<_>>()?;

    let mut tips = HashMap::new();
    for id in headers.iter().filter_map(|header| header.continues.as_ref()) {
        tips.extend(Chain::through(db, id)?.map(|chain| (id, chain.tip().clone())));
    }
    let stamp = |header: &Header| {
        let (tip, mut revision) = (tips.get(&header.id).unwrap_or(header), DefaultHasher::new());
        let activity = activity.get(&tip.id).copied().unwrap_or_default();
        (activity, &tip.title, &tip.cwd).hash(&mut revision);
        let modified = Timestamp::from_microsecond(activity.0).unwrap_or_default();
        Some((locate(header, path)?, Stamp { modified, revision: revision.finish() }))
    };
    Ok(headers.iter().filter(|header| is_listed(header)).filter_map(stamp).collect())
}
