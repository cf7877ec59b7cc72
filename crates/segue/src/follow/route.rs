//! How the target's current session relates to what it should hold.

use std::collections::HashMap;

use session_core::{Entry, Loss, Transcript};

use super::Merge;
use crate::Reason;

/// The way from a session to the merged conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    /// It has everything.
    Stay,
    /// It lacks only the merged entries from `start` on.
    Extend { start: usize },
    /// It went another way. Its first `kept` entries, if any, are the merged entries before `start`.
    Diverge { reason: Reason, shared: Option<Shared> },
}

/// Whole turns that a fork can keep.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shared {
    pub kept: usize,
    pub start: usize,
}

impl Route {
    pub fn of(current: &Transcript, merge: &Merge) -> Self {
        let held: Vec<_> = current.conversation().collect();
        let sizes: HashMap<_, _> = held.iter().map(|(_, entry, _)| (entry.id, entry.trace.size)).collect();
        let is_stale = held.iter().any(|(_, entry, _)| merge.abandoned.contains(&entry.id));
        if !is_stale && merge.picks.iter().all(|pick| sizes.get(&pick.id) == Some(&pick.size)) {
            return Self::Stay;
        }
        let pairs = held.iter().zip(&merge.picks);
        let common = pairs
            .take_while(|((_, entry, is_sent), pick)| {
                (entry.id, entry.trace.size, *is_sent) == (pick.id, pick.size, pick.is_sent)
            })
            .count();
        let lacks_received = merge
            .picks
            .iter()
            .any(|pick| !sizes.contains_key(&pick.id) && current.received.contains(&pick.id));
        let takes_no_summary = merge.picks[common..].iter().all(|pick| pick.is_sent);
        let reason = match (held.get(common), merge.picks.get(common)) {
            _ if is_stale || lacks_received => Reason::Rewound,
            _ if !takes_no_summary => Reason::Compacted,
            (None, _) => return Self::Extend { start: common },
            (Some((_, entry, is_sent)), _) if !is_sent || entry.is_summary() => Reason::Compacted,
            (Some((_, entry, _)), Some(pick)) if entry.id == pick.id => Reason::ReplyGrew,
            _ => Reason::BothGrew,
        };
        let shared = match held.get(common) {
            None => Some(Shared { kept: current.entries.len(), start: common }),
            Some(_) => {
                held[..=common].iter().rposition(|(_, entry, _)| entry.is_prompt()).and_then(|start| {
                    let kept = held[start].0;
                    let is_before = |entry: &Entry| entry.position < current.entries[kept].position;
                    // A fork cannot keep a summary that was written after the cut.
                    (fork_point(current, kept)
                        && current.entries[..kept].iter().all(is_before)
                        && held[start].2)
                        .then_some(Shared { kept, start })
                })
            }
        };
        Self::Diverge { reason, shared: shared.filter(|_| takes_no_summary) }
    }
}

/// Whether the records before entry `index` make a session that its agent can send.
///
/// A copy's compacted turns were never a history of their own, and may not fit the window.
pub(crate) fn fork_point(transcript: &Transcript, index: usize) -> bool {
    transcript
        .entries
        .get(index)
        .is_none_or(|entry| entry.is_prompt() && (entry.is_sent() || !entry.trace.copied))
}

/// Whether the agent reads the session's records as segue does. It does not repair what segue repairs.
pub(crate) fn is_forkable(transcript: &Transcript) -> bool {
    let damage = [
        Loss::DamagedRecord,
        Loss::RepairedRecord,
        Loss::RelinkedRecord,
        Loss::MissingHistory,
        Loss::OrphanResult,
    ];
    damage.iter().all(|loss| transcript.report.count(*loss) == 0)
}
