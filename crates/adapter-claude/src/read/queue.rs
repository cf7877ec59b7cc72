//! Messages that arrived while the model was working.
//!
//! Claude Code logs each change to its queue. Older versions give a queued message to the model in mid-turn and
//! store nothing but that log, so the log is replayed to find such messages.

use std::collections::VecDeque;

use foldhash::HashMap;
use jiff::Timestamp;
use session_core::kit::*;

use super::item::Item;
use super::user;

/// Nobody queues more. The limit keeps a damaged log from making the replay slow.
const MOST_WAITING: usize = 200;

/// One `queue-operation` record.
pub enum Operation {
    Enqueue(Queued),
    /// A message starts the next turn, and so gets a record of its own.
    Dequeue,
    /// A message goes to the model in mid-turn. Newer versions say which.
    Remove(Option<Item>),
    /// The person took the queued prompts back to edit them.
    PopAll,
}

pub struct Queued {
    pub time: Option<Timestamp>,
    pub item: Item,
}

#[derive(Default)]
pub struct Queue {
    waiting: VecDeque<Queued>,
    /// Messages that the model was given since the last reply began. A record may yet repeat them.
    given: Vec<Queued>,
    /// Whether a message has left the queue to start a turn since the last reply began.
    has_dequeued: bool,
    /// The number of the last reply's first record.
    reply: Option<usize>,
    /// The messages that no record repeats, by the reply that they follow.
    unrecorded: HashMap<usize, Vec<Queued>>,
}

/// The text of a prompt or a note; empty for other items.
pub fn text_of(item: &Item) -> std::borrow::Cow<'_, str> {
    match item {
        Item::Prompt(parts, _) => Part::join(parts),
        Item::Note(note) => Part::join(&note.parts),
        _ => "".into(),
    }
}

/// Whether a queued item is for the model. Commands and the JSON of a task's state are for Claude Code.
pub fn is_message(item: &Item) -> bool {
    let text = text_of(item);
    let is_task_state = text.starts_with("{\"task_") || text.starts_with("{\"type\"");
    let is_for_agent = text.split_whitespace().next().is_some_and(user::is_command) || is_task_state;
    matches!(item, Item::Prompt(..) | Item::Note(_)) && !is_for_agent
}

impl Queue {
    pub fn apply(&mut self, operation: Operation) {
        match operation {
            Operation::Enqueue(message) => {
                if self.waiting.len() == MOST_WAITING {
                    self.waiting.pop_front();
                }
                self.waiting.push_back(message);
            }
            Operation::Dequeue => {
                self.take_next();
                self.has_dequeued = true;
            }
            Operation::Remove(named) => {
                let message = match named {
                    Some(item) => self.take_first(|waiting| text_of(waiting) == text_of(&item)),
                    None => self.take_next(),
                };
                self.given.extend(message.filter(|message| is_message(&message.item)));
            }
            Operation::PopAll => self.waiting.retain(|message| matches!(message.item, Item::Note(_))),
        }
    }

    /// Takes note of a prompt or note that has a record of its own. `was_queued` is whether the record says so.
    pub fn see_record(&mut self, item: &Item, was_queued: bool) {
        let is_prompt = matches!(item, Item::Prompt(..));
        if is_prompt && !was_queued && !self.has_dequeued {
            // The prompt went straight to the model, so what seems to wait was lost when Claude Code quit.
            self.waiting.retain(|message| !matches!(message.item, Item::Prompt(..)));
        }
        if self.given.is_empty() && self.waiting.is_empty() {
            return;
        }
        let text = text_of(item);
        let is_same = |message: &Item| text_of(message) == text;
        // A record has pastes in full, where the log may have only their labels.
        let is_same_kind =
            |message: &Queued| was_queued && matches!(message.item, Item::Prompt(..)) == is_prompt;
        let same = self.given.iter().position(|message| is_same(&message.item));
        if let Some(index) = same {
            self.given.remove(index);
        } else if let Some(early) =
            self.waiting.iter_mut().find(|message| was_queued && is_same(&message.item))
        {
            // The record came before the log's `remove`, which must then find nothing to recover.
            early.item = Item::Link;
        } else if let Some(index) = self.given.iter().position(is_same_kind) {
            self.given.remove(index);
        }
    }

    /// Takes note that the record with this number begins a reply.
    pub fn see_reply(&mut self, record: usize) {
        if let Some(previous) = self.reply.replace(record).filter(|_| !self.given.is_empty()) {
            self.unrecorded.insert(previous, std::mem::take(&mut self.given));
        }
        self.has_dequeued = false;
    }

    /// The messages that only the log holds, and that the model got after the reply beginning at `record`.
    pub fn take_after(&mut self, record: usize) -> Vec<Queued> {
        if self.reply == Some(record) {
            return std::mem::take(&mut self.given);
        }
        self.unrecorded.remove(&record).unwrap_or_default()
    }

    /// How many messages [`Queue::take_after`] would return.
    pub fn count_after(&self, record: usize) -> usize {
        if self.reply == Some(record) {
            self.given.len()
        } else {
            self.unrecorded.get(&record).map_or(0, Vec::len)
        }
    }

    /// Claude Code serves the person's prompts before its own notifications.
    fn take_next(&mut self) -> Option<Queued> {
        self.take_first(|item| !matches!(item, Item::Note(_))).or_else(|| self.waiting.pop_front())
    }

    fn take_first(&mut self, is_wanted: impl Fn(&Item) -> bool) -> Option<Queued> {
        let index = self.waiting.iter().position(|message| is_wanted(&message.item))?;
        self.waiting.remove(index)
    }
}
