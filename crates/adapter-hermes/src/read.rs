//! From a session's rows to what Hermes sends on resume.

use std::collections::HashSet;
use std::ops::ControlFlow;

use jiff::Timestamp;
use rusqlite::Connection;
use session_core::kit::chat::ToolCall;
use session_core::kit::*;

use crate::ledger::{self, Ledger};
use crate::rows::{self, Message, Role, State, Walk};
use crate::sessions::Chain;
use crate::{ID, compaction, tools};

/// How the reports of sub-agents and background commands start.
const REPORTS: [&str; 2] = ["[ASYNC DELEGATION", "[IMPORTANT: Background process"];
/// Requests of Hermes' own background review. It sends neither them nor their replies.
const REVIEWS: [&str; 2] = [
    "Review the conversation above and update the skill library",
    "Review the conversation above and consider saving to memory",
];

/// Runs `query` on the session's chain, as the database stood at one moment.
pub fn with_chain<T>(
    session: &Locator,
    query: impl Fn(&Connection, Chain) -> rusqlite::Result<T>,
) -> Result<T> {
    let found = sqlite::read(&session.path, |db: &Connection| {
        let _snapshot = db.unchecked_transaction()?;
        Chain::through(db, session.id.as_str())?.map(|chain| query(db, chain)).transpose()
    })?;
    found.ok_or_else(|| {
        Error::unreadable(&session.path, format!("session {} is gone; list again", session.id))
    })
}

/// A session's cursor. It differs whenever a row has been added.
#[derive(Debug, PartialEq, Eq)]
pub struct End {
    /// The id of the chain's last link.
    tip: String,
    rows: i64,
    /// The latest time of those rows, in microseconds.
    pub latest: Option<i64>,
}

pub fn end_of(db: &Connection, tip: &str) -> rusqlite::Result<End> {
    let mut end = db.prepare_cached("SELECT count(*), max(timestamp) FROM messages WHERE session_id = ?")?;
    end.query_row([tip], |row| {
        Ok(End { tip: tip.into(), rows: row.get(0)?, latest: row.get(1).ok().map(rows::micros) })
    })
}

fn meta_of(db: &Connection, chain: &Chain) -> rusqlite::Result<Meta> {
    Ok(Meta {
        workspace: chain.latest(|link| &link.cwd).map(Into::into),
        title: chain.latest(|link| &link.title),
        git_branch: chain.latest(|link| &link.git_branch),
        origin: ledger::origin(db, &chain.root().id)?,
        cursor: Some(Cursor::new(end_of(db, &chain.tip().id)?)),
        ..Meta::default()
    })
}

pub fn load(session: &Locator) -> Result<Transcript> {
    let (mut meta, model, mut ledger, messages, report) = with_chain(session, |db, chain| {
        let (mut messages, mut report) = (Vec::new(), Report::default());
        for link in chain.links() {
            rows::visit(db, &link.id, link.id == chain.tip().id, Walk::All, &mut report, |message| {
                messages.push(message);
                ControlFlow::Continue(())
            })?;
        }
        Ok((
            meta_of(db, &chain)?,
            chain.latest(|link| &link.model),
            Ledger::load(db, &chain.root().id)?,
            messages,
            report,
        ))
    })?;
    // A compaction keeps the first prompt in the model's view, which puts it after the compacted ones.
    let first = || messages.iter().find_map(|message| prompt_text(message, &ledger));
    meta.title = meta.title.or_else(first);

    let mut history = History::new(SessionRef { agent: ID, id: session.id.clone() });
    history.report = report;
    history.report.written_by("Hermes");
    ledger.receipts.iter().for_each(|receipt| history.receive(receipt));
    let mut reader = Reader { history, model, copied_calls: HashSet::new(), skips_reply: false };
    for message in compaction::without_copies(messages, &ledger) {
        let (mark, state) = (ledger.marks.remove(&message.micros), message.state);
        reader.add(message, mark, session);
        if state != State::Sent {
            reader.history.hide_all();
        }
    }
    Ok(reader.history.into_transcript(meta))
}

struct Reader {
    history: History,
    model: Option<String>,
    copied_calls: HashSet<String>,
    skips_reply: bool,
}

impl Reader {
    fn add(&mut self, message: Message, mark: Option<Mark>, session: &Locator) {
        let (history, is_copied) = (&mut self.history, mark.is_some());
        if message.is_damaged {
            history.report.note(Loss::DamagedRecord, format!("{}: message {}", session.path, message.id));
        }
        let is_review = message.starts_with_any(&REVIEWS);
        if std::mem::replace(&mut self.skips_reply, is_review) && message.role == Role::Assistant || is_review
        {
            return history.report.add(Loss::UnsentMessage, 1);
        }
        // Unlike a row's id, its time is the same in a fork.
        let at = At::key(format!("{}:{}", message.micros, message.role as u8));
        let at = at.with(Timestamp::from_microsecond(message.micros).ok(), message.id.unsigned_abs(), mark);
        let kind = note_kind(&message).filter(|_| !is_copied);
        match (message.role, kind) {
            (Role::User, Some(kind)) => history.note(at.sibling(0), Note { kind, parts: message.parts }),
            (Role::User, None) if message.is_boilerplate() && !is_copied => {}
            (Role::User, None) => history.prompt(at, message.parts),
            (Role::Assistant, _) => {
                let mut reply = Reply { model: self.model.clone(), ..Reply::default() };
                reply.think(message.reasoning);
                reply.say(Part::join(&message.parts).into());
                self.copied_calls =
                    message.calls.iter().filter(|_| is_copied).map(|call| call.0.id.clone()).collect();
                reply.calls.extend(
                    message
                        .calls
                        .into_iter()
                        .map(|ToolCall(call, input)| tools::call(call.id, call.name, input)),
                );
                history.reply(at, reply);
            }
            (Role::Tool, _) => {
                let outcome = Outcome { parts: message.parts, failed: false };
                if let Some(call) = history.answer(&message.answers, outcome) {
                    tools::unwrap_result(call, self.copied_calls.contains(&message.answers));
                }
            }
        }
    }
}

fn note_kind(message: &Message) -> Option<NoteKind> {
    let report = || message.starts_with_any(&REPORTS).then_some(NoteKind::Report);
    compaction::is_summary(message).then_some(NoteKind::Summary).or_else(report)
}

fn prompt_text(message: &Message, ledger: &Ledger) -> Option<String> {
    let is_typed = match ledger.marks.get(&message.micros) {
        Some(mark) => mark.is_prompt(),
        None => {
            note_kind(message).is_none() && !message.is_boilerplate() && !message.starts_with_any(&REVIEWS)
        }
    };
    let stands = message.role == Role::User && message.state != State::Rewound;
    peek::listed_prompt(&message.parts, None).filter(|_| is_typed && stands)
}

pub fn peek(session: &Locator) -> Result<Row> {
    with_chain(session, |db, chain| {
        let meta = meta_of(db, &chain)?;
        let ledger =
            if meta.origin.is_some() { Ledger::load(db, &chain.root().id)? } else { Ledger::default() };
        let prompt = |link: &str, walk| {
            let mut found = None;
            let visitor = |message| {
                found = prompt_text(&message, &ledger);
                if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            rows::visit(db, link, true, walk, &mut Report::default(), visitor).map(|()| found)
        };
        let first = prompt(&chain.root().id, Walk::UsersFromStart)?;
        let last = prompt(&chain.tip().id, Walk::UsersFromEnd)?;
        let row = Row::new(ID, session, meta.title.as_deref(), first.as_deref(), last.as_deref());
        let updated = meta.cursor.and_then(|end| Timestamp::from_microsecond(end.get::<End>()?.latest?).ok());
        Ok(Row {
            workspace: meta.workspace,
            updated: updated.unwrap_or(Timestamp::UNIX_EPOCH),
            kind: chain.root().kind,
            parent: chain.root().delegate_of.as_ref().and_then(|id| id.parse().ok()),
            origin: meta.origin,
            ..row
        })
    })
}
