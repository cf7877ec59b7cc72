//! Replaying a file's records into the messages that Gemini loads from it.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::message::{Message, Role, SESSION_CONTEXT_ID};
use crate::records::{Patch, Update};
use crate::rewrites;

/// A session's cursor.
#[derive(Debug)]
pub struct End {
    /// The file's length.
    pub length: u64,
}

/// What Gemini holds under one id: a message, or several that it has since copied or merged into one.
pub struct Slot {
    id: String,
    pub messages: Vec<Message>,
}

#[derive(Default)]
pub struct Log {
    slots: BTreeMap<u64, Slot>,
    places: HashMap<String, u64>,
    next_place: u64,
    compacted: Vec<Message>,
    /// The messages that a rewind record took back.
    pub rewound: Vec<Message>,
    /// The messages that were removed with no summary. So are those of a compaction whose summary is torn.
    pub removed: Vec<Message>,
}

impl Log {
    /// The messages that summaries stand for, and those that are loaded.
    pub fn finish(self) -> (Vec<Message>, Vec<Message>) {
        (self.compacted, self.slots.into_values().flat_map(|slot| slot.messages).collect())
    }

    /// A repeated id replaces its message, which keeps its place.
    pub fn put(&mut self, mut message: Message) {
        let Some(slot) = self.slot(&message.id) else {
            return self.push(Slot { id: message.id.clone(), messages: vec![message] });
        };
        if let Some(earlier) = slot.messages.drain(..).next() {
            (message.id, message.position) = (earlier.id, earlier.position);
            message.mark = message.mark.or(earlier.mark);
        }
        slot.messages.push(message);
    }

    pub fn replace_all(&mut self, messages: Vec<Message>) {
        let order: Vec<_> = messages.iter().map(|message| message.id.clone()).collect();
        let kept: HashSet<_> = order.iter().collect();
        let remove =
            self.slots.values().map(|slot| slot.id.clone()).filter(|id| !kept.contains(id)).collect();
        messages.into_iter().for_each(|message| self.put(message));
        self.patch(Patch { remove, order, ..Patch::default() });
    }

    /// Drops a message and all after it. For Gemini, an unknown id drops everything.
    pub fn rewind_to(&mut self, id: &str) {
        let place = self.places.get(id).copied();
        for slot in self.slots.split_off(&place.unwrap_or(0)).into_values() {
            self.places.remove(&slot.id);
            if place.is_some() {
                self.rewound.extend(slot.messages);
            }
        }
    }

    pub fn patch(&mut self, patch: Patch) {
        let places = patch.remove.iter().filter_map(|id| self.places.remove(id));
        let mut removed: BTreeMap<_, _> =
            places.filter_map(|place| self.slots.remove_entry(&place)).collect();
        let last_removed = removed.keys().next_back().copied();
        patch.updates.into_iter().for_each(|update| self.update(update, &mut removed));

        let mut removed: Vec<_> = removed.into_values().flat_map(|slot| slot.messages).collect();
        if patch.hides || last_removed.is_some_and(|place| self.adopt_copies(place, &mut removed)) {
            self.compacted.append(&mut removed);
        }
        self.removed.append(&mut removed);
        for id in patch.order {
            if let Some(slot) = self.places.get(&id).and_then(|place| self.slots.remove(place)) {
                self.push(slot);
            }
        }
    }

    fn slot(&mut self, id: &str) -> Option<&mut Slot> {
        self.slots.get_mut(self.places.get(id)?)
    }

    fn push(&mut self, slot: Slot) {
        self.places.insert(slot.id.clone(), self.next_place);
        self.slots.insert(self.next_place, slot);
        self.next_place += 1;
    }

    fn update(&mut self, update: Update, removed: &mut BTreeMap<u64, Slot>) {
        let Some(&place) = self.places.get(&update.id) else { return };
        let next_kept = self.slots.range(place + 1..).next().map_or(u64::MAX, |(place, _)| *place);
        let Some(Slot { messages, .. }) = self.slots.get_mut(&place) else { return };
        if !update.calls.is_empty() {
            let mut results: HashMap<_, _> =
                update.calls.into_iter().map(|call| (call.id, call.result)).collect();
            for call in messages.iter_mut().flat_map(|message| &mut message.calls) {
                call.result = results.remove(&call.id).flatten().or(call.result.take());
            }
        }
        match update.content {
            None => {}
            // Each resume refreshes the context. What was merged into it was not taken back by anyone.
            Some(content) if update.id == SESSION_CONTEXT_ID && content.len() == 1 => {}
            Some(content) => {
                let followers = removed.range_mut(place..next_kept).map(|(_, slot)| &mut slot.messages);
                rewrites::share_out(content, messages, followers);
            }
        }
    }

    /// Gives the copies that follow `place` the identity of the removed messages that they repeat.
    /// Tells whether a summary stands for the rest.
    fn adopt_copies(&mut self, place: u64, removed: &mut Vec<Message>) -> bool {
        let later = self.slots.range_mut(place..).rev().map(|(_, slot)| &mut slot.messages);
        let mut fresh: Vec<_> =
            later.take_while(|slot| matches!(slot.as_slice(), [only] if only.is_synthetic())).collect();
        fresh.reverse();
        let summary = fresh
            .windows(2)
            .position(|pair| pair[0][0].role == Role::User && pair[1][0].acknowledges_summary());
        if summary.is_some() || removed.iter().any(|message| message.role == Role::Model) {
            let copies = fresh.into_iter().skip(summary.map_or(0, |at| at + 2));
            copies.rev().for_each(|copy| rewrites::restore(copy, removed));
        }
        summary.is_some()
    }
}
