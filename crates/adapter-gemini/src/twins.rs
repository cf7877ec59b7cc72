//! Turns that Gemini logged in a second file with the same session id.
//!
//! That happens when a prompt is sent before a resume has loaded the history. Gemini then loads only the file that
//! changed last, and the turns of the other seem gone.

use std::collections::HashSet;

use camino::Utf8Path;
use session_core::kit::*;

use crate::log::Log;
use crate::message::{Message, Role, SESSION_CONTEXT_ID};
use crate::names;
use crate::records::{self, Record};

/// Adds to `loaded` the turns that only the session's other files hold, by time. Returns whether there were any.
pub fn recover(session: &Locator, loaded: &mut Vec<Message>, report: &mut Report) -> Result<bool> {
    let twins = names::twins_of(session);
    if twins.is_empty() {
        return Ok(false);
    }
    // A message that the session's own file has ever held was rewound or compacted there, not lost.
    let (_, mut known) = replay(&session.path)?;
    let mut missing = Vec::new();
    for twin in twins {
        let Ok((messages, ids)) = replay(&twin) else {
            report.note(Loss::MissingHistory, twin);
            continue;
        };
        missing.extend(
            turns(messages).into_iter().filter(|turn| starts_turn(&turn[0]) && !known.contains(&turn[0].id)),
        );
        known.extend(ids);
    }
    if missing.is_empty() {
        return Ok(false);
    }
    report.add(Loss::RecoveredTurn, missing.len());
    missing.sort_by_key(|turn| turn[0].time);
    let mut missing = missing.into_iter().peekable();
    for turn in turns(std::mem::take(loaded)) {
        let is_earlier = |other: &Vec<Message>| starts_turn(&turn[0]) && other[0].time < turn[0].time;
        loaded.extend(std::iter::from_fn(|| missing.next_if(is_earlier)).flatten());
        loaded.extend(turn);
    }
    loaded.extend(missing.flatten());
    Ok(true)
}

/// The messages that Gemini would load from a file, and the id of every message that the file has held.
fn replay(path: &Utf8Path) -> Result<(Vec<Message>, HashSet<String>)> {
    let (mut log, mut ids, mut report) = (Log::default(), HashSet::new(), Report::default());
    let mut consume = |_, record| match record {
        Record::Settings(settings) => {
            if let Some(messages) = settings.messages {
                ids.extend(messages.iter().map(|message| message.id.clone()));
                log.replace_all(messages);
            }
        }
        Record::Message(message) => {
            ids.insert(message.id.clone());
            log.put(*message);
        }
        Record::Patch(patch) => log.patch(*patch),
        Record::RewindTo(id) => log.rewind_to(&id),
        Record::Receipt(_) => {}
    };
    match records::read_document(path, &mut report)? {
        Some(document) => consume(0, Record::Settings(document)),
        None => drop(jsonl::read_each(files::open(path)?, path, &mut report, records::parse, consume)?),
    }
    Ok((log.finish().1, ids))
}

fn starts_turn(message: &Message) -> bool {
    let is_response = message.content.iter().any(|piece| matches!(piece, Piece::Result(..)));
    message.role == Role::User && !is_response && message.id != SESSION_CONTEXT_ID
}

/// Splits messages before each prompt. No piece is empty.
fn turns(messages: Vec<Message>) -> Vec<Vec<Message>> {
    let mut turns: Vec<Vec<Message>> = Vec::new();
    for message in messages {
        match turns.last_mut().filter(|_| !starts_turn(&message)) {
            Some(turn) => turn.push(message),
            None => turns.push(vec![message]),
        }
    }
    turns
}
