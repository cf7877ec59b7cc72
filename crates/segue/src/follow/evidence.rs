//! Which entries a person rewound. Absence alone is never evidence: a file may be torn, old, scoped or filtered.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use session_core::{Entry, EntryId, Fate, Home, Rewinds};

use super::outline::{Item, Kind, Outline};

/// As much of an entry as it takes to tell whether a session has erased it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct EntryStub {
    /// The entry's id.
    pub id: EntryId,
    time: Option<Timestamp>,
    home: Home,
}

impl From<&Entry> for EntryStub {
    fn from(entry: &Entry) -> Self {
        Self { id: entry.id, time: entry.time, home: entry.trace.home }
    }
}

/// Every rewind that any of the sessions shows, of their own entries and of those `elsewhere`.
pub(crate) fn rewinds(outlines: &[Outline], elsewhere: &[EntryStub]) -> Rewinds {
    let stub = |item: &Item| EntryStub { id: item.id, time: item.time, home: item.trace.home };
    let mut all = Rewinds::default();
    for outline in outlines {
        all.merge(&outline.meta.rewinds);
        let known = outlines.iter().flat_map(|each| &each.items).map(stub).chain(elsewhere.iter().copied());
        add_erased(outline, known, &mut all);
    }
    all
}

/// Adds the rewinds of a session that keeps no record of them. Such a session once had an entry, lacks it now,
/// is undamaged, and has gone on with a later prompt or reply, or ends in an undo.
fn add_erased(witness: &Outline, known: impl Iterator<Item = EntryStub>, rewinds: &mut Rewinds) {
    let erases = !witness.meta.rewinds.is_complete;
    // A receipt of version 1 lists what was rewound elsewhere among what was received.
    let was_told = witness.meta.origin.as_ref().is_some_and(|origin| origin.v == 1);
    if !erases && !was_told || witness.is_damaged() {
        return;
    }
    let said = witness.items.iter().filter(|item| matches!(item.kind, Kind::Prompt | Kind::Reply { .. }));
    let last_said = said.filter_map(|item| item.time).max();
    let (home, has) = (witness.session.home(), witness.ids());
    let once_had = |item: &EntryStub| witness.received.contains(&item.id) || erases && item.home == home;
    // Some agents erase the turns that they compact.
    let may_lack_its_start = witness.items.first().is_some_and(|first| first.kind == Kind::Note);
    let start = witness.items.iter().filter_map(|item| item.time).min().filter(|_| may_lack_its_start);
    let absent = known.filter(|item| !has.contains(&item.id) && !witness.meta.left_out.contains(&item.id));
    for item in absent.filter(|item| once_had(item) && start <= item.time) {
        match (item.time, last_said) {
            (Some(time), Some(last_said)) if time < last_said => {
                rewinds.record(item.id, Fate::Rewound, last_said)
            }
            _ if witness.meta.rewinds.ends_in_undo => rewinds.record(item.id, Fate::Undone, Timestamp::MAX),
            _ => {}
        }
    }
}
