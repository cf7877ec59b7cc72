//! What the target should hold: the source's turns, then those of its earlier sessions that still stand.

use std::collections::{HashMap, HashSet};

use session_core::steps::Cost;
use session_core::{Entry, EntryId, Transcript};

/// One entry of the result, and where it is taken from.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pick {
    pub id: EntryId,
    pub size: u32,
    pub is_sent: bool,
    pub is_prompt: bool,
    is_summary: bool,
    place: Place,
}

#[derive(Debug, Clone, Copy)]
enum Place {
    Source(usize),
    Earlier { session: usize, index: usize },
}

impl Pick {
    fn new(entry: &Entry, is_sent: bool, place: Place) -> Self {
        Self {
            id: entry.id,
            size: entry.trace.size,
            is_sent,
            is_prompt: entry.is_prompt(),
            is_summary: entry.is_summary(),
            place,
        }
    }

    fn applied_to(&self, mut entry: Entry) -> Entry {
        entry.set_sent(self.is_sent);
        entry
    }
}

/// The merged conversation, as references, so that deciding what to do copies no text.
#[derive(Debug)]
pub(crate) struct Merge {
    pub(super) picks: Vec<Pick>,
    /// Entries of the earlier sessions that were rewound elsewhere.
    pub(super) abandoned: HashSet<EntryId>,
}

impl Merge {
    /// The source's entries alone.
    pub fn new(source: &[Entry]) -> Self {
        let picks = source
            .iter()
            .enumerate()
            .map(|(index, entry)| Pick::new(entry, entry.is_sent(), Place::Source(index)));
        Self { picks: picks.collect(), abandoned: HashSet::new() }
    }

    /// Adds what `earlier`, the target's session number `session`, has of its own.
    pub fn add(
        &mut self,
        session: usize,
        earlier: &Transcript,
        mut was_abandoned: impl FnMut(&Entry) -> bool,
    ) {
        let positions: HashMap<_, _> =
            self.picks.iter().enumerate().map(|(position, pick)| (pick.id, position)).collect();
        // By the position that they go before.
        let mut extras: Vec<(usize, Pick)> = Vec::new();
        let (mut run, mut after_shared, mut has_hidden) = (Vec::new(), None, false);
        for (index, entry, is_sent) in earlier.conversation() {
            let pick = Pick::new(entry, true, Place::Earlier { session, index });
            has_hidden |= !is_sent;
            if let Some(&position) = positions.get(&entry.id) {
                let theirs = &mut self.picks[position];
                // The agent's own record was never lowered or masked.
                if pick.size > theirs.size || pick.size == theirs.size && !entry.trace.copied {
                    *theirs = Pick { is_sent: theirs.is_sent, ..pick };
                }
                extras.extend(run.drain(..).map(|extra| (position, extra)));
                after_shared = Some(position + 1);
            } else if entry.is_summary() && has_hidden {
                // The turns that it stands for come along themselves.
            } else if self.abandoned.contains(&entry.id) || was_abandoned(entry) {
                self.abandoned.insert(entry.id);
            } else {
                run.push(pick);
            }
        }
        // The end of a turn that both sides have stays with that turn.
        let turn_ends = after_shared
            .map(|start| start + self.picks[start..].iter().take_while(|pick| !pick.is_prompt).count());
        let same_turn = run.iter().take_while(|pick| !pick.is_prompt).count();
        let place =
            |(index, pick)| (turn_ends.filter(|_| index < same_turn).unwrap_or(self.picks.len()), pick);
        extras.extend(run.into_iter().enumerate().map(place));

        let own = self.picks.iter().enumerate().map(|(position, pick)| (position, *pick));
        let mut all: Vec<_> = extras.into_iter().chain(own).collect();
        all.sort_by_key(|(position, _)| *position);
        self.picks = all.into_iter().map(|(_, pick)| pick).collect();
        // A summary cannot stand for turns that it never saw, so all of them are given instead.
        if !self.picks.is_sorted_by_key(|pick| pick.is_sent) {
            self.picks.retain(|pick| !pick.is_summary);
            self.picks.iter_mut().for_each(|pick| pick.is_sent = true);
        }
    }

    /// Copies of the entries from position `start` on, unless they are far more than any session can take.
    pub fn clone_entries(
        &self,
        start: usize,
        source: &[Entry],
        earlier: &[Transcript],
    ) -> Option<Vec<Entry>> {
        let entry = |pick: &Pick| match pick.place {
            Place::Source(index) => &source[index],
            Place::Earlier { session, index } => &earlier[session].entries[index],
        };
        let picks = self.picks[start..].iter();
        let bytes: usize =
            picks.clone().map(|pick| Cost::of_view(std::slice::from_ref(entry(pick))).bytes).sum();
        // Scaling their images may yet shrink them severalfold.
        (bytes <= Cost::MOST.bytes * 4)
            .then(|| picks.map(|pick| pick.applied_to(entry(pick).clone())).collect())
    }

    /// All the entries, moved out of their sessions.
    pub fn into_entries(self, source: Vec<Entry>, earlier: Vec<Transcript>) -> Vec<Entry> {
        let slots = |entries: Vec<Entry>| entries.into_iter().map(Some).collect::<Vec<_>>();
        let mut earlier: Vec<_> = earlier.into_iter().map(|session| slots(session.entries)).collect();
        let mut source = slots(source);
        let take = |pick: &Pick| {
            let slot = match pick.place {
                Place::Source(index) => &mut source[index],
                Place::Earlier { session, index } => &mut earlier[session][index],
            };
            Some(pick.applied_to(slot.take()?))
        };
        self.picks.iter().filter_map(take).collect()
    }
}
