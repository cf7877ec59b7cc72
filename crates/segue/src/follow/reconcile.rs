//! Deciding which entries of the target's earlier sessions still stand.

use std::collections::HashSet;

use jiff::Timestamp;
use session_core::{Entry, EntryId, Transcript, steps};

use super::{Family, Merge};

/// Scopes the source and merges `earlier`, the latest first, into it. Also gives the ids for the receipt.
///
/// `reaches` is the time of a snapshot's last entry: it says nothing of what happened since.
pub(crate) fn reconcile(
    source: &mut Transcript,
    reaches: Option<Timestamp>,
    scope: Option<usize>,
    earlier: &[Transcript],
    family: &mut Family<'_>,
) -> (Merge, HashSet<EntryId>) {
    let standing: HashSet<EntryId> = source.entries.iter().map(|entry| entry.id).collect();
    scope.inspect(|turns| steps::scope(source, *turns));
    let (mut merge, own_home) = (Merge::new(&source.entries), source.session.home());
    for (number, session) in earlier.iter().enumerate() {
        // An entry stands unless a later session once had it, or the one in which it happened took it back.
        merge.add(number, session, |entry: &Entry| {
            standing.contains(&entry.id)
                || source.received.contains(&entry.id)
                || earlier[..number].iter().any(|later| later.received.contains(&entry.id))
                || entry.trace.home == own_home && reaches.is_none_or(|end| entry.time <= Some(end))
                || entry.trace.copied && family.was_rewound(entry)
        });
    }
    // What the scope leaves out must not pass for rewound when the conversation goes on from the copy.
    let told = earlier.iter().chain([&*source]).flat_map(|session| &session.received).chain(&merge.abandoned);
    let rewound = told.filter(|id| !standing.contains(id)).copied();
    let received = merge.picks.iter().map(|pick| pick.id).chain(rewound).collect();
    (merge, received)
}
