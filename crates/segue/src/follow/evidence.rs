//! Which entries a person rewound. Absence alone is never evidence: a file may be torn, old, scoped or filtered.

use jiff::Timestamp;
use session_core::{Fate, Rewinds};

use super::outline::{Item, Kind, Outline};

/// Every rewind that any of the sessions shows.
pub(super) fn rewinds(outlines: &[Outline]) -> Rewinds {
    let mut all = Rewinds::default();
    for outline in outlines {
        all.merge(&outline.meta.rewinds);
        add_erased(outline, outlines, &mut all);
    }
    all
}

/// Adds the rewinds of a session that keeps no record of them. Such a session once had an entry, lacks it now,
/// is undamaged, and has gone on with a later prompt or reply, or ends in an undo.
fn add_erased(witness: &Outline, outlines: &[Outline], rewinds: &mut Rewinds) {
    let erases = !witness.meta.rewinds.is_complete;
    // A receipt of version 1 lists what was rewound elsewhere among what was received.
    let was_told = witness.meta.origin.as_ref().is_some_and(|origin| origin.v == 1);
    if !erases && !was_told || witness.is_damaged() {
        return;
    }
    let said = witness.items.iter().filter(|item| matches!(item.kind, Kind::Prompt | Kind::Reply { .. }));
    let last_said = said.filter_map(|item| item.time).max();
    let (home, has) = (witness.session.home(), witness.ids());
    let once_had = |item: &Item| witness.received.contains(&item.id) || erases && item.trace.home == home;
    // Some agents erase the turns that they compact.
    let may_lack_its_start = witness.items.first().is_some_and(|first| first.kind == Kind::Note);
    let start = witness.items.iter().filter_map(|item| item.time).min().filter(|_| may_lack_its_start);
    let items = outlines.iter().flat_map(|outline| &outline.items);
    let absent = items.filter(|item| !has.contains(&item.id) && !witness.meta.left_out.contains(&item.id));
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
