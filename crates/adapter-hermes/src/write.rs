//! Entries as Hermes' own rows, in one transaction.

use std::borrow::Cow;

use camino::Utf8Path;
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, TransactionBehavior, params};
use serde_json::Value;
use session_core::kit::*;

use crate::ledger::{self, Page};
use crate::rows::{self, PARTS};
use crate::sessions::{self, Chain};
use crate::{Hermes, home, read, tools};

/// Hermes adds the other tables, columns and indexes when it starts.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, source TEXT NOT NULL, parent_session_id TEXT,
        started_at REAL NOT NULL, message_count INTEGER DEFAULT 0, tool_call_count INTEGER DEFAULT 0,
        cwd TEXT, git_branch TEXT, title TEXT);
    CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY AUTOINCREMENT,
        session_id TEXT NOT NULL REFERENCES sessions(id), role TEXT NOT NULL, content TEXT, tool_call_id TEXT,
        tool_calls TEXT, tool_name TEXT, timestamp REAL NOT NULL, finish_reason TEXT, reasoning TEXT,
        active INTEGER NOT NULL DEFAULT 1, compacted INTEGER NOT NULL DEFAULT 0);
    CREATE INDEX IF NOT EXISTS idx_messages_session ON messages(session_id, timestamp);
    CREATE TABLE IF NOT EXISTS state_meta (key TEXT PRIMARY KEY, value TEXT);";

impl Writer for Hermes {
    /// Hermes may compact from half the window on, its own prompt and tools included.
    fn profile(&self, env: &Env, _: &Utf8Path) -> Profile {
        let model = home::Model::chosen(env);
        let profile = Profile::for_model(model.name.as_deref());
        Profile {
            window: model.context_length.unwrap_or(profile.window) / 5 * 4,
            images: Images::MayBeDescribed,
            ..profile
        }
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        let random = Tag::put_on(tag, env.uuid_v4());
        let (start, end) = (&random.as_str()[..6], &random.as_str()[24..]);
        let id = format!("{}_{start}{}", env.now().strftime("%Y%m%d_%H%M%S"), tag.map_or("", |_| end));
        id.parse().unwrap_or(random)
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let new = || Locator::new(batch.id.clone(), home::active(env).join(home::DATABASE));
        let session = batch.after.map_or_else(new, |(session, _)| session.clone());
        // SQLite would create the file for everyone to read.
        let file = (!session.path.exists())
            .then(|| Step::Create { path: session.path.clone(), content: Content::bytes("") });
        let mut plan = transaction(session, move |db| write(db, &batch));
        plan.steps.splice(..0, file);
        Ok(plan)
    }
}

/// The plan that makes `change`. That gives `false` if the session is no longer as it was read.
pub fn transaction<'a>(
    session: Locator,
    change: impl FnOnce(&Connection) -> rusqlite::Result<bool> + 'a,
) -> Plan<'a> {
    let path = session.path.clone();
    let run = |path: &Utf8Path| {
        let mut db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute_batch(SCHEMA)?;
        if change(&transaction)? { transaction.commit().map(|()| true) } else { Ok(false) }
    };
    let step = move || match run(&path) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Error::Changed { path }),
        Err(error) => {
            use rusqlite::ErrorCode::*;
            let advice = match error.sqlite_error_code() {
                Some(DiskFull | SystemIoFailure) => "free some space",
                Some(ReadOnly | CannotOpen | PermissionDenied) => "check its permissions",
                // That frees its lock, and brings its tables up to date.
                _ => "start and quit Hermes",
            };
            Err(Error::Refused(format!("cannot write {path}: {error}; {advice}, then try again")))
        }
    };
    Plan { session, steps: vec![Step::Transact(Box::new(step))] }
}

/// The cursor of a fork that the same plan creates, and that nothing else can have changed.
#[derive(Debug)]
pub struct NewFork;

/// A new session. With no model and no system prompt, it gets those of the user.
pub struct NewSession<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub workspace: Option<&'a str>,
    pub git_branch: Option<&'a str>,
    pub origin: &'a Origin,
    pub now: Timestamp,
}

impl NewSession<'_> {
    pub fn insert(&self, db: &Connection) -> rusqlite::Result<()> {
        let (title, now) =
            (sessions::free_title(db, self.title, self.id)?, rows::seconds(self.now.as_microsecond()));
        db.execute(
            "INSERT INTO sessions (id, source, started_at, cwd, git_branch, title) VALUES (?, 'cli', ?, ?, ?, ?)",
            params![self.id, now, self.workspace, self.git_branch, title],
        )?;
        ledger::store_origin(db, self.id, self.origin)
    }
}

fn write(db: &Connection, batch: &Batch<'_>) -> rusqlite::Result<bool> {
    let &Batch { title, git_branch, origin, now, .. } = batch;
    if batch.after.is_none() {
        let (id, workspace) = (batch.id.as_str(), Some(batch.workspace.as_str()));
        NewSession { id, title, workspace, git_branch, origin, now }.insert(db)?;
    }
    let Some(chain) = Chain::through(db, batch.id.as_str())? else { return Ok(false) };
    let tip = &chain.tip().id;
    let end = read::end_of(db, tip)?;
    let as_read = batch.after.and_then(|(_, cursor)| cursor.get::<read::End>());
    if as_read.is_some_and(|as_read| *as_read != end) {
        return Ok(false);
    }

    let mut insert = db.prepare(
        "INSERT INTO messages (session_id, timestamp, active, compacted, role, content, tool_calls, tool_call_id,
            tool_name, reasoning, finish_reason) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let mut latest = end.latest.unwrap_or(0);
    let mut add = |time: Timestamp, [active, compacted]: [bool; 2], row: NewRow<'_>| {
        latest = time.as_microsecond().max(latest.saturating_add(1));
        let NewRow { role, content, calls, answers, reasoning } = row;
        let (call, tool) = answers.map(|call| (&call.id, &call.name)).unzip();
        let finish = (role == "assistant").then_some(if calls.is_some() { "tool_calls" } else { "stop" });
        let time = rows::seconds(latest);
        insert
            .execute(params![
                tip, time, active, compacted, role, content, calls, call, tool, reasoning, finish
            ])
            .map(|_| latest)
    };
    let mut page = Page { receipt: batch.receipt.clone(), marks: Vec::new(), hidden_until: None };
    for entry in batch.entries {
        let (time, state) = (batch.time_of(entry), [entry.is_sent(), !entry.is_sent()]);
        let row = match entry.reply() {
            None => NewRow::new("user", content(entry.text(), entry.parts())),
            Some(reply) => NewRow {
                calls: (!reply.calls.is_empty())
                    .then(|| Value::from_iter(reply.calls.iter().map(chat::tool_call)).to_string()),
                reasoning: Some(reply.reasoning.as_str()).filter(|text| !text.is_empty()),
                ..NewRow::new("assistant", content(entry.text(), &[]))
            },
        };
        let mut written = add(time, state, row)?;
        page.marks.push((written, EntryMark::of(entry)));
        for call in entry.calls() {
            let result = NewRow::new("tool", content(tools::result_text(call), call.parts()));
            written = add(time, state, NewRow { answers: Some(call), ..result })?;
        }
        page.hidden_until = page.hidden_until.max((!entry.is_sent()).then_some(written));
    }
    // Hermes orders sessions by their latest row. It has no line that is drawn and never sent.
    add(now, [false; 2], NewRow::new("session_meta", batch.notice.into()))?;
    ledger::store_page(db, &chain.root().id, &page)?;
    db.execute(
        "UPDATE sessions SET (message_count, tool_call_count) =
            (SELECT count(*), count(tool_call_id) FROM messages WHERE session_id = ?1 AND active) WHERE id = ?1",
        [tip],
    )?;
    Ok(true)
}

struct NewRow<'a> {
    role: &'a str,
    content: Cow<'a, str>,
    calls: Option<String>,
    answers: Option<&'a Call>,
    reasoning: Option<&'a str>,
}

impl<'a> NewRow<'a> {
    fn new(role: &'a str, content: Cow<'a, str>) -> Self {
        Self { role, content, calls: None, answers: None, reasoning: None }
    }
}

/// `text`, with the images among `parts` if there are any.
fn content<'a>(text: Cow<'a, str>, parts: &[Part]) -> Cow<'a, str> {
    if parts.iter().all(|part| part.as_media().is_none()) && !text.starts_with(PARTS) {
        return text;
    }
    format!("{PARTS}{}", chat::content(&text, parts)).into()
}
