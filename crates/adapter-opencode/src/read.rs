//! From a session's messages to what the agent sends on resume, and to a list's row.

use camino::Utf8Path;
use jiff::Timestamp;
use session_core::kit::*;

use crate::message::{End, Message, Role};
use crate::source::{self, Database, Header, Stored};
use crate::{Flavor, MimoCode, Version, ids, v1, v2};

/// What the agent sends for a call that never ended.
const INTERRUPTED: &str = "[Tool execution was interrupted]";

pub fn parse(flavor: Flavor, header: &Header, stored: Stored) -> Message {
    let mut message = Message { id: stored.id.clone(), time: stored.time, ..Message::default() };
    match header.version {
        Version::One => v1::parse(&stored, flavor.toolbox(Version::One), &mut message),
        Version::Two => v2::parse(&stored, &mut message),
    }
    message
}

pub fn load(flavor: Flavor, env: &Env, session: &Locator) -> Result<Transcript> {
    let (header, mut messages) = source::load(session, |header, stored| parse(flavor, header, stored))?;
    if header.version == Version::Two && header.origin.is_some() && source::is_database(&session.path) {
        let parse = |header: &Header, stored| parse(flavor, header, stored);
        let old =
            Database::with(&session.path, |database| database.before_version_2(session.id.as_str(), parse))?;
        v2::restore_marks(&mut messages, old);
    }
    let takes_append =
        header.version == Version::One && header.undo.is_none() && source::is_database(&session.path);
    let cursor = messages.first().zip(messages.last()).filter(|_| takes_append).map(|(first, last)| {
        Cursor::new(End { messages: messages.len(), head: first.id.clone(), last_time: last.time })
    });
    let history = History::new(SessionRef { agent: flavor.agent().id, id: session.id.clone() });
    let is_running = |workspace: Option<&Utf8Path>| env.is_running_in(flavor.agent().program, workspace);
    let mut transcript = translate(flavor, history, header, messages, is_running);
    transcript.meta.cursor = cursor;
    // The agent resumes only what is in its own database.
    transcript.meta.is_stranded =
        session.path.canonicalize().ok() != flavor.database(env).canonicalize().ok();
    Ok(transcript)
}

/// `is_running` tells whether the agent is running in a workspace.
pub fn translate(
    flavor: Flavor,
    mut history: History,
    header: Header,
    mut messages: Vec<Message>,
    is_running: impl Fn(Option<&Utf8Path>) -> bool,
) -> Transcript {
    if header.undo.is_some() {
        history.ends_in_undo();
    }
    let meta = Meta {
        origin: header.origin.or_else(|| messages.first_mut()?.origin.take()),
        workspace: header.directory,
        title: header.title,
        sealed_before: v2::sealed_before(&messages),
        ..Meta::default()
    };
    history.report.add(Loss::SealedSummary, (meta.sealed_before > 0).into());

    join_commands(&mut messages);
    close_dead_calls(&mut messages, || is_running(meta.workspace.as_deref()));
    let view = match (header.version, flavor) {
        (Version::Two, _) => v2::view(&messages),
        (Version::One, MimoCode) => v1::mimo_view(&mut messages),
        (Version::One, _) => v1::view(&messages),
    };
    let mut is_sent = vec![false; messages.len()];
    view.iter().for_each(|index| is_sent[*index] = true);
    for index in (0..messages.len()).filter(|index| !is_sent[*index]) {
        add(&mut history, index, &mut messages[index]);
    }
    history.hide_all();
    view.into_iter().for_each(|index| add(&mut history, index, &mut messages[index]));
    history.report.written_by(&format!("{} {}", flavor.agent().name, header.release.unwrap_or_default()));
    history.into_transcript(meta)
}

fn add(history: &mut History, position: usize, message: &mut Message) {
    let Message { id, time, bodies, mark, receipts, report, .. } = std::mem::take(message);
    history.report.merge(report);
    receipts.iter().for_each(|receipt| history.receive(receipt));
    let first =
        At::key(ids::original(&id)).with(Timestamp::from_millisecond(time).ok(), position as u64, mark);
    let more: Vec<_> = (1..bodies.len()).map(|index| first.sibling(index)).collect();
    [first].into_iter().chain(more).zip(bodies).for_each(|(at, body)| history.add(at, body));
}

/// Version 1 stores a `!command` as a stock line, then a call that the model seems to have made.
fn join_commands(messages: &mut [Message]) {
    for index in 1..messages.len() {
        if let Role::CommandFollows = messages[index - 1].role
            && let [body] = messages[index].bodies.as_mut_slice()
            && let Body::Reply(reply) = body
            && let [call] = reply.calls.as_slice()
            && let Some(Effect::Shell { command, exit_code, .. }) = call.only_effect()
        {
            *body = Body::Note(Note::command(command, &call.output(), *exit_code));
        }
    }
}

/// A call of the last reply stays open while the agent runs, so that its result is seen to be new.
fn close_dead_calls(messages: &mut [Message], is_running: impl Fn() -> bool) {
    let bodies = messages.iter_mut().flat_map(|message| &mut message.bodies);
    let replies = bodies.filter_map(|body| if let Body::Reply(reply) = body { Some(reply) } else { None });
    for (age, reply) in replies.rev().enumerate() {
        let mut open = reply.calls.iter_mut().filter(|call| call.outcome.is_none()).peekable();
        if open.peek().is_some() && (age > 0 || !is_running()) {
            open.for_each(|call| call.outcome = Some(Outcome::error(INTERRUPTED)));
        }
    }
}

pub fn peek(flavor: Flavor, session: &Locator) -> Result<Row> {
    let (header, ends) = if source::is_database(&session.path) {
        Database::with_session(session, |database, header| {
            ends_in_database(flavor, database, session, header)
        })?
    } else {
        let (header, messages) = source::load(session, |header, stored| parse(flavor, header, stored))?;
        let ends = Ends {
            first: messages.iter().find_map(Message::prompt),
            last: messages.iter().rev().find_map(Message::prompt),
            time: messages.last().map(|last| last.time),
            origin: messages.into_iter().next().and_then(|first| first.origin),
            is_mirror: false,
        };
        (header, ends)
    };
    let row = Row::new(
        flavor.agent().id,
        session,
        header.title.as_deref(),
        ends.first.as_deref(),
        ends.last.as_deref(),
    );
    let kind = match (header.parent.is_some(), header.is_unattended || ends.is_mirror) {
        (true, _) => RunKind::Subagent,
        (_, true) => RunKind::Headless,
        _ => RunKind::Interactive,
    };
    let updated =
        Timestamp::from_millisecond(header.updated.max(ends.time.unwrap_or(0))).unwrap_or(row.updated);
    let parent = header.parent.and_then(|id| id.parse().ok());
    Ok(Row {
        parent,
        workspace: header.directory,
        origin: header.origin.or(ends.origin),
        updated,
        kind,
        ..row
    })
}

struct Ends {
    first: Option<String>,
    last: Option<String>,
    time: Option<i64>,
    origin: Option<Origin>,
    is_mirror: bool,
}

fn ends_in_database(
    flavor: Flavor,
    database: &Database,
    session: &Locator,
    header: &Header,
) -> rusqlite::Result<Ends> {
    let (id, mut origin) = (session.id.as_str(), None);
    let parse = |stored| parse(flavor, header, stored);
    let (first, _) = database.find_in_prompts(id, header, false, |stored| {
        let mut message = parse(stored);
        origin.get_or_insert(message.origin.take());
        message.prompt()
    })?;
    let (last, time) = database.find_in_prompts(id, header, true, |stored| parse(stored).prompt())?;
    Ok(Ends {
        first,
        last,
        time,
        origin: origin.flatten(),
        is_mirror: flavor == MimoCode && database.is_mirror(id)?,
    })
}
