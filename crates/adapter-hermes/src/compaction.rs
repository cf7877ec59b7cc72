//! Giving each message once, although a compaction stores those that it keeps a second time.
//!
//! A compaction archives every row, then adds copies of the first few, a summary, and copies of the last few.

use std::hash::{DefaultHasher, Hash, Hasher};

use session_core::kit::*;

use crate::ledger::Ledger;
use crate::rows::{Message, Role, State};

const SUMMARY_STARTS: [&str; 2] = ["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:"];
const SUMMARY_END: &str = "respond to the message below, not the summary above ---";
const MERGED_START: &str = "[PRIOR CONTEXT";
const MERGED_END: &str = "[END OF PRIOR CONTEXT";
const LOST_IMAGE: &str = "[screenshot]";
const MOST_HEAD: usize = 64;
const MOST_TAIL: usize = 4096;

pub fn is_summary(message: &Message) -> bool {
    message.role != Role::Tool && SUMMARY_STARTS.iter().any(|start| message.opening().starts_with(start))
}

/// One message, or neighbouring user messages, which Hermes merges when it loads them.
struct Unit {
    messages: Vec<Message>,
    /// Of what a copy keeps: outputs and arguments may be cut, so ids stand for them.
    likeness: DefaultHasher,
    starts_over: bool,
}

impl Unit {
    fn first(&self) -> &Message {
        &self.messages[0]
    }

    fn repeats(&self, other: &Self) -> bool {
        self.likeness.finish() == other.likeness.finish()
    }

    /// Takes the identity of the messages that it copies. A reply or a result keeps what is sent of it.
    fn adopt(&mut self, original: Self) {
        let state = self.first().state;
        match self.first().role {
            Role::User => self.messages = original.messages,
            _ => {
                (self.messages[0].id, self.messages[0].micros) =
                    (original.first().id, original.first().micros)
            }
        }
        self.messages.iter_mut().for_each(|message| message.state = state);
    }
}

/// The messages that were not rewound, each once: the compacted ones, then those that are sent.
pub fn without_copies(messages: Vec<Message>, ledger: &Ledger) -> Vec<Message> {
    let is_hidden_by_segue =
        |message: &Message| message.state != State::Sent && Some(message.micros) <= ledger.hidden_until;
    let mut messages = messages.into_iter().peekable();
    let mut kept: Vec<_> = std::iter::from_fn(|| messages.next_if(is_hidden_by_segue)).collect();

    let mut generations = vec![Vec::new()];
    for unit in units(messages, ledger) {
        match generations.last_mut() {
            Some(generation) if !unit.starts_over => generation.push(unit),
            _ => generations.push(vec![unit]),
        }
    }
    let mut view = Vec::new();
    for mut next in generations {
        if !view.is_empty() {
            let head = take_head(&mut view, &next[0]);
            adopt_tail(&mut view, &mut next[1..]);
            next.splice(..0, head);
        }
        kept.extend(std::mem::replace(&mut view, next).into_iter().flat_map(|unit: Unit| unit.messages));
    }
    kept.extend(view.into_iter().flat_map(|unit| unit.messages));
    kept.retain(|message| message.state != State::Rewound);
    kept.sort_by_key(|message| message.state == State::Sent);
    kept
}

fn units(messages: impl Iterator<Item = Message>, ledger: &Ledger) -> Vec<Unit> {
    let mut units: Vec<Unit> = Vec::new();
    let is_marked = |message: &Message| ledger.marks.contains_key(&message.micros);
    for message in messages {
        let is_own = !is_marked(&message);
        let (summary, message) = if is_own { split_summary(message) } else { (None, Some(message)) };
        units.extend(summary.map(|it| Unit {
            messages: vec![it],
            likeness: DefaultHasher::new(),
            starts_over: true,
        }));
        let Some(message) = message else { continue };
        let joins = |unit: &Unit| {
            !unit.starts_over
                && unit.first().state == message.state
                && [unit.first().role, message.role] == [Role::User; 2]
        };
        if !units.last().is_some_and(joins) {
            let mut likeness = DefaultHasher::new();
            message.role.hash(&mut likeness);
            units.push(Unit { messages: Vec::new(), likeness, starts_over: false });
        }
        if let Some(unit) = units.last_mut() {
            add_likeness(&message, &mut unit.likeness);
            unit.messages.push(message);
        }
    }
    units
}

fn add_likeness(message: &Message, likeness: &mut DefaultHasher) {
    match message.role {
        Role::Tool => message.answers.hash(likeness),
        _ if !message.calls.is_empty() => message.calls.iter().for_each(|call| call.0.id.hash(likeness)),
        _ if message.is_boilerplate() => {}
        _ => {
            let words = message.parts.iter().filter_map(Part::as_text).flat_map(str::split_whitespace);
            words.filter(|word| *word != LOST_IMAGE).for_each(|word| word.hash(likeness));
        }
    }
}

/// The summary in a message, and the kept message that it was merged into.
fn split_summary(mut message: Message) -> (Option<Message>, Option<Message>) {
    let is_merged = message.role != Role::Tool && message.opening().starts_with(MERGED_START);
    if !is_merged && !is_summary(&message) {
        return (None, Some(message));
    }
    let text = Part::join(&message.parts).into_owned();
    let next_line = |text: &str| text.split_once('\n').map_or("", |(_, rest)| rest).trim().to_owned();
    let (summary, kept) = match (text.split_once(MERGED_END), text.split_once(SUMMARY_END)) {
        (Some((kept, summary)), _) if is_merged => (next_line(summary), next_line(kept)),
        _ if is_merged => return (None, Some(message)),
        (_, Some((summary, kept))) => (format!("{summary}{SUMMARY_END}"), kept.trim().to_owned()),
        _ => (text, String::new()),
    };
    let summary = Message {
        role: Role::User,
        parts: vec![Part::Text(summary)],
        reasoning: String::new(),
        calls: Vec::new(),
        answers: String::new(),
        ..message
    };
    message.parts.retain(|part| part.as_text().is_none());
    message.parts.splice(..0, (!kept.is_empty()).then_some(Part::Text(kept)));
    (Some(summary), Some(message).filter(|kept| !kept.parts.is_empty() || !kept.calls.is_empty()))
}

/// Takes the copies of the first messages off the end of `view`, and their originals off its start.
fn take_head(view: &mut Vec<Unit>, summary: &Unit) -> Vec<Unit> {
    let standing = |unit: &&Unit| unit.first().state != State::Rewound;
    let is_head = |count: &usize| {
        let (originals, copies) = view.split_at(view.len() - count);
        originals
            .iter()
            .filter(standing)
            .zip(copies)
            .filter(|(original, copy)| copy.repeats(original))
            .count()
            == *count
    };
    let sent = view.iter().rev().take_while(|unit| unit.first().state == State::Sent).count();
    let count = match summary.first().state {
        State::Sent => sent,
        _ => (1..=MOST_HEAD.min(view.len() / 2)).rev().find(is_head).unwrap_or(0),
    };
    let mut head = view.split_off(view.len() - count);
    view.retain(|unit| standing(&unit));
    let same = head.iter().zip(&*view).take_while(|(copy, original)| copy.repeats(original)).count();
    head.iter_mut().zip(view.drain(..same)).for_each(|(copy, original)| copy.adopt(original));
    head
}

/// Takes the originals of the longest run at the start of `later` off the end of `view`.
fn adopt_tail(view: &mut Vec<Unit>, later: &mut [Unit]) {
    let run =
        |start: usize| later.iter().zip(&view[start..]).take_while(|(copy, old)| copy.repeats(old)).count();
    let starts = view.len().saturating_sub(MOST_TAIL)..view.len();
    // Hermes may drop or add a result, which ends a run early. A lone match far back is chance.
    let runs =
        starts.map(|start| (run(start), start)).filter(|(run, start)| *run > 1 || start + run == view.len());
    if let Some((length, start)) = runs.max() {
        later
            .iter_mut()
            .zip(view.drain(start..start + length))
            .for_each(|(copy, original)| copy.adopt(original));
    }
}
