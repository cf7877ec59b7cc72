//! What to keep of a session that no longer has all that was kept of it.

use std::collections::{HashMap, HashSet};

use session_core::{Entry, EntryId};

/// The entries to keep from now on.
#[derive(Debug)]
pub struct Merged {
    pub entries: Vec<Entry>,
    /// How many of them only the archive has.
    pub rescued: usize,
    /// Whether some were rewound, and so are not among them.
    pub was_rewound: bool,
}

/// Puts back what `now` has lost of `kept`. `is_damaged` says that the original has new damage.
///
/// A rewind takes entries from the end and goes on with others. Any other loss is damage.
pub fn merge(kept: Vec<Entry>, now: Vec<Entry>, is_damaged: bool) -> Merged {
    let places: HashMap<EntryId, usize> =
        now.iter().enumerate().map(|(place, entry)| (entry.id, place)).collect();
    let known: HashSet<_> = kept.iter().map(|entry| entry.id).collect();
    let news = || now.iter().filter(|entry| !known.contains(&entry.id));
    let (has_news, was_compacted) = (news().next().is_some(), news().any(Entry::is_summary));
    let shared_end = kept.iter().rposition(|entry| places.contains_key(&entry.id)).map_or(0, |last| last + 1);
    let is_rewind = has_news && !is_damaged;
    let was_rewound = is_rewind && (1..kept.len()).contains(&shared_end);
    // Where a session has started afresh, its old entries stay in the archive, out of the model's view.
    let hides_lost = was_compacted || is_rewind && shared_end == 0;

    // Each lost entry goes after the last one before it that is still there.
    let (mut lost, mut after, mut now, mut rescued) = (Vec::new(), 0, now, 0);
    for mut entry in kept.into_iter().take(if was_rewound { shared_end } else { usize::MAX }) {
        let Some(&place) = places.get(&entry.id) else {
            entry.set_sent(entry.is_sent() && !hides_lost);
            lost.push((after, entry));
            rescued += 1;
            continue;
        };
        after = place + 1;
        if entry.trace.size > now[place].trace.size {
            (now[place].body, now[place].trace) = (entry.body, entry.trace);
            rescued += 1;
        }
    }
    lost.extend(now.into_iter().enumerate());
    lost.sort_by_key(|(place, entry)| (entry.is_sent(), *place));
    Merged { entries: lost.into_iter().map(|(_, entry)| entry).collect(), rescued, was_rewound }
}
