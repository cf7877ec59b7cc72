//! From a session's two lists to one transcript.
//!
//! The model's list says what is sent, but has no ids and no times. Each of its messages gets those of its entry on
//! the screen, which outlives a compaction, so that an entry's id never changes.

use std::collections::{BTreeMap, HashMap};

use session_core::kit::*;

use crate::generation::{Generation, List};
use crate::marks::Saved;
use crate::messages::{self, Message};
use crate::screen::{Item, Screen, Shown};
use crate::{ID, tools};

/// Where a session ends, and where it can be cut.
#[derive(Debug, Clone)]
pub struct End {
    pub generation: Generation,
    /// For each prompt and note that the model gets, by its index on the screen: its index in the model's list.
    pub cuts: BTreeMap<u64, usize>,
}

pub fn session(session: &Locator) -> Result<Transcript> {
    let (generation, mut history) =
        (Generation::read(&session.path)?, History::new(SessionRef { agent: ID, id: session.id.clone() }));
    let Saved { mut origin, receipts, marks } = Saved::read(&generation.folder, &mut history.report);
    receipts.iter().for_each(|receipt| history.receive(receipt));
    let (mut view, report) = (Vec::new(), &mut history.report);
    generation.for_each(List::Messages, |item, path| {
        let message = messages::parse(item.get(), &mut origin, report);
        view.push(message.inspect_err(|_| report.note(Loss::DamagedRecord, path.as_str())).ok().flatten());
    })?;
    let Screen { entries: mut screen, saved } = Screen::read(&generation, report)?;
    if screen
        .iter()
        .rfind(|last| !matches!(last.item, Item::Other))
        .is_some_and(|last| matches!(last.item, Item::Rewind))
    {
        history.ends_in_undo();
    }

    let summary = view.iter().rposition(|message| matches!(message, Some(Message::Summary(_))));
    let places = places_on_screen(&view, summary.map_or(0, |index| index + 1), &screen);
    let first_sent = places.iter().flatten().next().copied().unwrap_or(saved).min(screen.len());
    let first_unsaved = places.iter().flatten().next_back().map_or(saved, |last| saved.max(last + 1));

    let mut builder = Builder { history, marks, position: first_sent as u64 };
    // Only a summary hides turns, be it Vibe's own or the note that a copy starts with.
    let starts_with_note =
        matches!(view.first(), Some(Some(Message::User(_, Some(id)))) if builder.marks.contains_key(id));
    if summary.is_some() || starts_with_note {
        builder.add_from_screen(&mut screen, 0..first_sent);
        builder.history.hide_all();
    }
    let mut cuts = BTreeMap::new();
    for (index, (message, place)) in view.into_iter().zip(places).enumerate() {
        if let (Some(Message::User(..)), Some(place)) = (&message, place) {
            cuts.insert(place as u64, index);
        }
        if let Some(message) = message {
            builder.add_message(
                message,
                place.map(|place| (place, &screen[place])),
                summary.is_some_and(|at| index < at),
            );
        }
    }
    builder.add_late_results(&mut screen[first_sent..]);
    let end = screen.len();
    builder.add_from_screen(&mut screen, first_unsaved.min(end)..end);

    let (listing, runtime) = (generation.listing(), generation.runtime());
    let meta = Meta {
        workspace: runtime["session_metadata"]["cwd"].as_str().map(Into::into),
        title: listing["title"].as_str().map(Into::into),
        kind: if runtime["identity"]["kind"] == "subagent" {
            RunKind::Subagent
        } else {
            RunKind::Interactive
        },
        origin,
        cursor: generation.is_settled().then(|| Cursor::new(End { generation, cuts })),
        ..Meta::default()
    };
    Ok(builder.history.into_transcript(meta))
}

/// What a message and its entry on the screen have in common.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Id(&'a str),
    Typed(std::borrow::Cow<'a, str>),
    Said(&'a str),
    Call(&'a str),
}

/// The index on the screen of each message from `start` on. They are matched from the end, as both lists end alike.
fn places_on_screen(view: &[Option<Message>], start: usize, screen: &[Shown]) -> Vec<Option<usize>> {
    let mut candidates: HashMap<_, Vec<_>> = HashMap::new();
    for (index, Shown { id, item, .. }) in screen.iter().enumerate() {
        let likenesses = match item {
            Item::User(parts, _) => vec![Likeness::Id(id), Likeness::Typed(Part::join(parts))],
            Item::Text(text) => vec![Likeness::Said(text.trim())],
            Item::Call(call) => vec![Likeness::Call(&call.id)],
            _ => continue,
        };
        likenesses.into_iter().for_each(|likeness| candidates.entry(likeness).or_default().push(index));
    }
    let (mut places, mut end) = (vec![None; view.len()], screen.len());
    for (message, place) in view.iter().zip(&mut places).skip(start).rev() {
        let likenesses = match message {
            Some(Message::User(_, Some(id))) => [Some(Likeness::Id(id)), None],
            Some(Message::User(message, None)) => {
                [message.prompt().map(|parts| Likeness::Typed(Part::join(parts))), None]
            }
            // A step's calls follow its text on the screen, and their ids tell it from a step with the same text.
            Some(Message::Reply(reply)) => [
                reply.calls.first().map(|call| Likeness::Call(&call.id)),
                (!reply.text.is_empty()).then(|| Likeness::Said(reply.text.trim())),
            ],
            _ => continue,
        };
        for indexes in likenesses.iter().flatten().filter_map(|likeness| candidates.get(likeness)) {
            if let Some(index) = indexes[..indexes.partition_point(|index| *index < end)].last() {
                (*place, end) = (Some(*index), *index);
            }
        }
    }
    places
}

struct Builder {
    history: History,
    marks: BTreeMap<String, EntryMark<'static>>,
    /// The index on the screen of the latest message that has one.
    position: u64,
}

impl Builder {
    fn at(&mut self, id: &str, time: Option<jiff::Timestamp>, position: u64) -> At {
        At::key(id).with(time, position, self.marks.remove(id).map(Box::new))
    }

    fn add_message(&mut self, message: Message, shown: Option<(usize, &Shown)>, is_recalled: bool) {
        self.position = shown.map_or(self.position, |(place, _)| place as u64);
        let id = match (shown, &message) {
            (Some((_, shown)), _) => shown.id.clone(),
            (None, Message::User(_, Some(id))) if !is_recalled => id.clone(),
            (None, Message::User(message, _)) => format!("{is_recalled} {}", Part::join(&message.parts)),
            (None, Message::Reply(reply)) => {
                format!("{} {:?}", reply.text, reply.calls.first().map(|call| &call.id))
            }
            (None, Message::Summary(summary)) => summary.clone(),
        };
        let at = self.at(&id, shown.and_then(|(_, shown)| shown.time), self.position);
        match message {
            Message::User(mut message, _) => {
                if is_recalled {
                    message.note = Some(NoteKind::Recalled);
                } else if let Some((_, Shown { item: Item::User(typed, None), .. })) = shown
                    && message.parts.iter().any(|part| typed.contains(part))
                {
                    // The screen leaves out the texts that Vibe added to a prompt, such as an `@file`'s.
                    let is_added = |part: &mut Part| part.as_text().is_some() && !typed.contains(part);
                    message.attached = message.parts.extract_if(.., is_added).collect();
                }
                message.add_to(&mut self.history, at, tools::unwrap);
            }
            Message::Reply(reply) => self.history.reply(at, reply),
            Message::Summary(summary) => self.history.note(at, Note::new(NoteKind::Summary, summary)),
        }
    }

    /// Gives calls the results that came after the model's list was saved.
    fn add_late_results(&mut self, screen: &mut [Shown]) {
        for shown in screen {
            if let Item::Call(late) = &mut shown.item
                && let Some(call) = self.history.call(&late.id).filter(|call| call.outcome.is_none())
            {
                (call.outcome, call.effects) = (late.outcome.take(), std::mem::take(&mut late.effects));
            }
        }
    }

    /// Adds entries that the model's list lacks. The text and calls of one step have the same time.
    fn add_from_screen(&mut self, screen: &mut [Shown], range: std::ops::Range<usize>) {
        let (mut reasoning, mut step_time) = (String::new(), None);
        for (index, shown) in range.clone().zip(&mut screen[range]) {
            let at = self.at(&shown.id, shown.time, index as u64);
            let is_in_step = step_time.take() == Some(shown.time) && at.mark.is_none();
            let reply = match std::mem::replace(&mut shown.item, Item::Other) {
                Item::User(parts, note) => {
                    UserMessage { parts, note, ..UserMessage::default() }.add_to(
                        &mut self.history,
                        at,
                        |_| {},
                    );
                    continue;
                }
                Item::Reasoning(text) => {
                    reasoning = text;
                    continue;
                }
                Item::Text(text) => Reply::saying(text),
                // The model's list can be saved after a step, and before the screen has all of its calls.
                Item::Call(call) if index as u64 > self.position && self.history.call(&call.id).is_some() => {
                    continue;
                }
                Item::Call(call) => Reply { calls: vec![*call], ..Reply::default() },
                Item::Rewind | Item::Other => continue,
            };
            step_time = Some(shown.time);
            if is_in_step && reply.text.is_empty() {
                self.history.continue_reply(reply);
            } else {
                self.history.reply(at, Reply { reasoning: std::mem::take(&mut reasoning), ..reply });
            }
        }
    }
}
