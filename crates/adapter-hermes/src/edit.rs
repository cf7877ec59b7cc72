//! Forking, renaming and deleting sessions.

use std::collections::HashSet;
use std::fmt::Write;

use camino::Utf8Path;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params};
use session_core::kit::*;

use crate::ledger::{self, OF_SESSION};
use crate::sessions::{self, Chain, Columns};
use crate::write::{NewFork, NewSession, transaction};
use crate::{Hermes, PROGRAM, home, read};

/// The rows of the session that is bound to `?1`, each table after those that it refers to.
const ROWS: [(&str, &str); 4] = [
    ("sessions", "id = ?1"),
    ("messages", "session_id = ?1"),
    ("session_model_usage", "session_id = ?1"),
    ("state_meta", OF_SESSION),
];

impl Editor for Hermes {
    /// A running Hermes does not send what is added, and leaves no trace of which session it has open.
    fn hold(&self, env: &Env, _: &Locator, workspace: Option<&Utf8Path>) -> Hold {
        if env.is_running_in(PROGRAM, workspace) { Hold::Busy } else { Hold::Free(None) }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let meta = &fork.transcript.meta;
        let Some(cursor) = fork.cursor::<read::End>() else { return Ok(None) };
        let end = fork.before.map_or(i64::MAX, |prompt| prompt.position as i64);
        // The row of a prompt from before a compaction is not the one that is sent.
        let is_live = |db: &Connection, chain: Chain| {
            let query = "SELECT 1 FROM messages WHERE id = ? AND session_id = ? AND active";
            Ok(db
                .prepare(query)
                .and_then(|mut row| row.exists(params![end, chain.tip().id]))
                .unwrap_or(false))
        };
        if fork.before.is_some() && !read::with_chain(fork.source, is_live)? {
            return Ok(None);
        }
        let (id, workspace) = (fork.id.as_str(), meta.workspace.as_deref().map(Utf8Path::as_str));
        let git_branch = meta.git_branch.as_deref();
        let session =
            NewSession { id, title: fork.title, workspace, git_branch, origin: fork.origin, now: env.now() };
        let copy = move |db: &Connection| {
            let Some(chain) = Chain::through(db, fork.source.id.as_str())? else { return Ok(false) };
            session.insert(db)?;
            copy_rows(db, &chain, id, end)?;
            for mut page in ledger::pages(db, &chain.root().id)? {
                // What the fork lacks was never told to it.
                page.receipt = Default::default();
                ledger::store_page(db, id, &page)?;
            }
            Ok(read::end_of(db, &chain.tip().id)? == *cursor)
        };
        Ok(Some((transaction(Locator::new(fork.id.clone(), &fork.source.path), copy), Cursor::new(NewFork))))
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let (tip, title) =
            (read::with_chain(session, |_, chain| Ok(chain.tip().id.clone()))?, title.to_owned());
        Ok(transaction(session.clone(), move |db| {
            let title = sessions::free_title(db, &title, &tip)?;
            Ok(db.execute("UPDATE sessions SET title = ? WHERE id = ?", [&title, &tip])? == 1)
        }))
    }

    /// Rows cannot go to the trash, so the SQL that puts them back goes there.
    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        let (ids, script) = read::with_chain(session, |db, chain| {
            let ids = with_delegates(db, &chain)?;
            dump(db, &ids).map(|script| (ids, script))
        })?;
        let is_sidecar = |name: &str| {
            let of = |id: &String| {
                let is_transcript =
                    name.strip_prefix(id).is_some_and(|rest| matches!(rest, ".json" | ".jsonl"));
                is_transcript || name.starts_with(&format!("request_dump_{id}_"))
            };
            ids.iter().any(of)
        };
        let sidecars = files::walk(&session.path.with_file_name("sessions"), 0, &is_sidecar)?;
        let path = env.state_home().join(format!("segue/hermes-{}.sql", session.id));
        let saved = Step::Replace { path: path.clone(), content: Content::bytes(script.clone()) };
        let removal = if sqlite::read(&session.path, guards_deletes)? {
            removal_by_hermes(env, session, &ids)?
        } else {
            transaction(session.clone(), move |db| {
                let is_saved = dump(db, &ids)? == script;
                remove_rows(db, &ids).map(|()| is_saved)
            })
        };
        let plan = Plan { session: session.clone(), steps: vec![saved, Step::Trash(path)] };
        Ok(plan.followed_by(removal).followed_by(Plan::trash(session.clone(), sidecars)))
    }
}

/// Copies the rows before `end` into one session, those of earlier links as compacted.
fn copy_rows(db: &Connection, chain: &Chain, to: &str, end: i64) -> rusqlite::Result<()> {
    let mut columns = Columns::of(db, "messages")?.0;
    columns.retain(|name| !["id", "session_id", "active", "compacted"].contains(&name.as_str()));
    let columns = quoted(&columns);
    let mut copy = db.prepare(&format!(
        "INSERT INTO messages (session_id, active, compacted, {columns})
         SELECT ?1, active AND ?2, compacted OR active AND NOT ?2, {columns} FROM messages
         WHERE session_id = ?3 AND id < ?4 ORDER BY id"
    ))?;
    chain
        .links()
        .iter()
        .try_for_each(|link| copy.execute(params![to, link.id == chain.tip().id, link.id, end]).map(drop))
}

fn quoted(columns: &[String]) -> String {
    columns.iter().map(|name| format!("\"{}\"", name.replace('"', "\"\""))).collect::<Vec<_>>().join(", ")
}

/// The links of a chain and the sessions of its sub-agents, parents first.
fn with_delegates(db: &Connection, chain: &Chain) -> rusqlite::Result<Vec<String>> {
    let mut ids = vec![chain.root().id.clone()];
    let (mut seen, mut next): (HashSet<_>, _) = (ids.iter().cloned().collect(), 0);
    while let Some(id) = ids.get(next) {
        let children = sessions::children(db, id)?.into_iter();
        let own = children.filter(|child| child.continues.is_some() || child.delegate_of.is_some());
        ids.extend(own.map(|child| child.id).filter(|id| seen.insert(id.clone())));
        next += 1;
    }
    Ok(ids)
}

/// Whether a delete sets off more than the upkeep of the search index.
fn guards_deletes(db: &Connection) -> rusqlite::Result<bool> {
    db.prepare(
        "SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND tbl_name IN ('sessions', 'messages')
         AND sql LIKE '%DELETE ON%' AND name NOT LIKE 'messages_fts%'",
    )?
    .exists([])
}

/// Leaves it to Hermes, which knows what its guard asks for. `ids` has parents first.
fn removal_by_hermes(env: &Env, session: &Locator, ids: &[String]) -> Result<Plan<'static>> {
    if !env.has_program(PROGRAM) {
        return Err(Error::NotInstalled { program: PROGRAM.into() });
    }
    let profile = home::profile_arguments(env, &session.path);
    let delete = |id: &String| {
        Step::Run(Command::new([&[PROGRAM], &profile[..], &["sessions", "delete", "--yes", id]].concat()))
    };
    Ok(Plan { session: session.clone(), steps: ids.iter().rev().map(delete).collect() })
}

fn remove_rows(db: &Connection, ids: &[String]) -> rusqlite::Result<()> {
    for id in ids {
        db.execute("UPDATE sessions SET parent_session_id = NULL WHERE parent_session_id = ?", [id])?;
        for (table, filter) in ROWS.iter().rev() {
            if sqlite::has_table(db, table)? {
                db.execute(&format!("DELETE FROM {table} WHERE {filter}"), [id])?;
            }
        }
    }
    Ok(())
}

/// A script that inserts the rows of these sessions.
fn dump(db: &Connection, ids: &[String]) -> rusqlite::Result<String> {
    let mut script = String::from("-- To restore: sqlite3 ~/.hermes/state.db < this file\nBEGIN;\n");
    for (id, (table, filter)) in ids.iter().flat_map(|id| ROWS.map(|rows| (id, rows))) {
        let columns = Columns::of(db, table)?.0;
        if columns.is_empty() {
            continue;
        }
        let names = quoted(&columns);
        let mut select = db.prepare(&format!("SELECT {names} FROM {table} WHERE {filter} ORDER BY rowid"))?;
        let mut rows = select.query([id])?;
        while let Some(row) = rows.next()? {
            let values = (0..columns.len()).map(|index| row.get_ref(index).map(literal));
            let values = values.collect::<rusqlite::Result<Vec<_>>>()?.join(", ");
            writeln!(script, "INSERT INTO {table} ({names}) VALUES ({values});").ok();
        }
    }
    Ok(script + "COMMIT;\n")
}

/// Text that the `sqlite3` shell would not read back as it is, such as a NUL or a line end, goes as hex.
fn literal(value: ValueRef<'_>) -> String {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    match value {
        ValueRef::Null => "NULL".into(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => format!("{number:?}"),
        ValueRef::Blob(bytes) => format!("x'{}'", hex(bytes)),
        ValueRef::Text(bytes) => match str::from_utf8(bytes) {
            Ok(text) if !text.contains(char::is_control) => format!("'{}'", text.replace('\'', "''")),
            _ => format!("CAST(x'{}' AS TEXT)", hex(bytes)),
        },
    }
}
