//! Which compaction shapes the model's view of a conversation.

use foldhash::{HashMap, HashSet};
use session_core::{EntryId, Rewinds};

use super::outline::{Item, Kind, Outline, Pick};

/// The ids of the entries that stand for others.
pub(super) fn summaries(outlines: &[Outline]) -> HashSet<EntryId> {
    let items = outlines.iter().flat_map(|outline| &outline.items);
    items.filter(|item| item.kind == Kind::Summary).map(|item| item.id).collect()
}

/// Applies the latest compaction that is still true of `picks`. With none, the model gets every entry itself.
pub(super) fn apply_latest(picks: Vec<Pick>, outlines: &[Outline], rewinds: &Rewinds) -> Vec<Pick> {
    let summarised_at = |outline: &Outline| {
        let summaries = outline.items.iter().filter(|item| item.kind == Kind::Summary);
        // A copy's summary may be masked or cut.
        summaries.map(|item| (item.time.map(|time| time.as_second()), !item.trace.copied)).max()
    };
    let hidden = |outline: &Outline| outline.items.iter().take_while(|item| !item.is_sent).count();
    let compacted = outlines.iter().enumerate().rev().filter(|(_, outline)| hidden(outline) > 0);
    let latest = compacted
        .filter(|(_, outline)| is_still_true(outline, &picks, rewinds))
        .max_by_key(|(_, outline)| (hidden(outline), summarised_at(outline)));
    match latest {
        Some((session, outline)) => apply(picks, session, outline),
        None => picks,
    }
}

/// A summary cannot stand for turns that it never saw, nor bring back turns that were rewound.
fn is_still_true(outline: &Outline, picks: &[Pick], rewinds: &Rewinds) -> bool {
    let mut summarised = outline.items.iter().filter(|item| !item.is_sent || item.kind == Kind::Summary);
    let hidden: HashSet<_> = outline.items.iter().filter(|item| !item.is_sent).map(|item| item.id).collect();
    let end = picks.iter().rposition(|pick| hidden.contains(&pick.item.id)).unwrap_or(0);
    let has = outline.ids();
    !summarised.any(|item| rewinds.is_rewound(item.id))
        && picks[..end].iter().all(|pick| has.contains(&pick.item.id))
}

/// Hides what `outline` hides, and puts its summaries where it has them.
fn apply(picks: Vec<Pick>, session: usize, outline: &Outline) -> Vec<Pick> {
    let own = |item: &Item| Pick { item: *item, session, is_interleaved: false };
    let known: HashMap<_, _> = picks.iter().map(|pick| (pick.item.id, pick)).collect();
    let (hidden, sent) = outline.items.split_at(outline.items.partition_point(|item| !item.is_sent));
    let hide = |item: &Item| match known.get(&item.id) {
        Some(pick) => {
            Some(Pick { item: Item { is_sent: false, ..pick.item }, is_interleaved: false, ..**pick })
        }
        None => (item.kind == Kind::Summary).then(|| own(item)),
    };
    let mut arranged: Vec<_> = hidden.iter().filter_map(hide).collect();

    // By the entry that they follow.
    let (mut summaries, mut previous) = (HashMap::<Option<EntryId>, Vec<Pick>>::default(), None);
    for item in sent {
        if item.kind == Kind::Summary {
            summaries.entry(previous).or_default().push(own(item));
        } else if known.contains_key(&item.id) {
            previous = Some(item.id);
        }
    }
    let hidden: HashSet<_> = hidden.iter().map(|item| item.id).collect();
    arranged.extend(summaries.remove(&None).into_iter().flatten());
    for pick in picks.iter().filter(|pick| !hidden.contains(&pick.item.id)) {
        arranged.push(*pick);
        arranged.extend(summaries.remove(&Some(pick.item.id)).into_iter().flatten());
    }
    arranged
}
