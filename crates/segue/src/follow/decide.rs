//! The one rule for bringing an agent up to a conversation: reuse, append, fork or write afresh.

use super::outline::{Item, Kind, Outline};
use super::union::Union;
use crate::Reason;

/// A session that the target agent already has of the conversation.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub outline: &'a Outline,
    /// Whether the conversation began in it. Such a session is never written to.
    pub is_original: bool,
    /// Why it cannot serve at all.
    pub unfit: Option<Reason>,
    /// If it is unfit for being damaged, how many of its first items a fork may keep.
    pub sound_items: usize,
    /// Whether it is in another folder or on another machine, so that only a fork of it can serve.
    pub is_elsewhere: bool,
    /// Why nothing can be added to it.
    pub no_append: Option<Reason>,
    /// Whether its agent can fork it, and the rest of the conversation fits in the fork.
    pub can_fork: bool,
}

/// What to do. `candidate` is an index into the candidates, and `from` one into the union's picks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decision {
    /// Open the candidate as it is.
    Reuse { candidate: usize },
    /// Add the picks from `from` on to the candidate.
    Append { candidate: usize, from: usize },
    /// Fork the candidate's first `kept` items natively, and add the picks from `from` on.
    Fork { candidate: usize, kept: usize, from: usize, why: Reason },
    /// Write every pick to a new session. There is no reason if the agent has no session yet.
    Fresh { why: Option<Reason> },
}

/// How a candidate differs from the union.
enum Gap {
    None,
    /// It lacks only the picks from `from` on.
    AtEnd {
        from: usize,
    },
    /// It went another way. A fork could keep its first `kept` items, which are the picks before `from`.
    Diverged {
        why: Reason,
        shared: Option<Shared>,
    },
}

#[derive(Clone, Copy)]
struct Shared {
    kept: usize,
    from: usize,
}

/// The least that gives the agent a session with exactly the union. The first candidate is its current session.
pub(crate) fn decide(union: &Union, candidates: &[Candidate<'_>]) -> Decision {
    let gap_of = |candidate: &Candidate<'_>| {
        let from = match gap(union, candidate) {
            Gap::None if candidate.is_elsewhere => union.picks.len(),
            Gap::AtEnd { from } if candidate.is_elsewhere => from,
            gap => return gap,
        };
        Gap::Diverged {
            why: Reason::OtherOptions,
            shared: Some(Shared { kept: candidate.outline.items.len(), from }),
        }
    };
    let gaps: Vec<_> = candidates.iter().map(gap_of).collect();
    if let Some(candidate) = gaps.iter().position(|gap| matches!(gap, Gap::None)) {
        return Decision::Reuse { candidate };
    }
    let why = match gaps.first() {
        None | Some(Gap::None) => return Decision::Fresh { why: None },
        Some(Gap::Diverged { why, .. }) => *why,
        Some(Gap::AtEnd { from }) => match candidates[0].no_append {
            Some(why) => why,
            None if candidates[0].is_original => Reason::NoSafeAppend,
            None => return Decision::Append { candidate: 0, from: *from },
        },
    };
    // A fork is worth making for the agent's own records, such as signed reasoning, which no copy can carry.
    let forks = candidates.iter().zip(&gaps).enumerate().filter_map(|(index, (candidate, gap))| {
        let items = &candidate.outline.items;
        let Shared { kept, from } = match gap {
            Gap::AtEnd { from } => Shared { kept: items.len(), from: *from },
            Gap::Diverged { shared, .. } => (*shared)?,
            Gap::None => return None,
        };
        let own_records = items[..kept].iter().filter(|item| !item.trace.copied).count();
        let fork = Decision::Fork { candidate: index, kept, from, why };
        (candidate.can_fork && own_records > 0).then_some((own_records, fork))
    });
    forks
        .rev()
        .max_by_key(|(own_records, _)| *own_records)
        .map_or(Decision::Fresh { why: Some(why) }, |(_, fork)| fork)
}

fn gap(union: &Union, candidate: &Candidate<'_>) -> Gap {
    if let Some(why) = candidate.unfit.filter(|_| candidate.sound_items == 0) {
        return Gap::Diverged { why, shared: None };
    }
    let held = compared(candidate.outline.items.iter());
    let wanted = compared(union.picks.iter().map(|pick| &pick.item));
    let is_same = |((_, a), (_, b)): &(&(usize, &Item), &(usize, &Item))| {
        (a.id, a.trace.size, a.is_sent) == (b.id, b.trace.size, b.is_sent)
    };
    let common = held.iter().zip(&wanted).take_while(is_same).count();
    // An append or a fork cannot put entries behind a summary.
    let from = |place: usize| wanted.get(place).map_or(union.picks.len(), |(index, _)| *index);
    let can_add =
        |place: usize| wanted[place..].iter().all(|(_, item)| item.is_sent && item.kind != Kind::Summary);
    let shared = |common: usize| {
        let cut = held.iter().take(common + 1).rposition(|(_, item)| item.can_fork_before);
        cut.filter(|cut| can_add(*cut)).map(|cut| Shared { kept: held[cut].0, from: from(cut) })
    };
    if let Some(why) = candidate.unfit {
        let sound = held.partition_point(|(index, _)| *index < candidate.sound_items);
        return Gap::Diverged { why, shared: shared(common.min(sound)) };
    }

    let is_stale = held.iter().any(|(_, item)| union.rewinds.is_rewound(item.id));
    // A scoped copy in which the person went on has more than its scope, and loses nothing by that.
    let is_scoped =
        candidate.outline.meta.origin.as_ref().is_some_and(|origin| origin.options.scope.is_some());
    let ends_alike =
        || held.iter().rev().zip(wanted.iter().rev()).take_while(is_same).count() == wanted.len();
    if common == wanted.len() && common == held.len() || is_scoped && !is_stale && ends_alike() {
        return Gap::None;
    }

    let why = match (held.get(common), wanted.get(common)) {
        _ if is_stale => Reason::Rewound,
        _ if !can_add(common) => Reason::Compacted,
        (None, _) => return Gap::AtEnd { from: from(common) },
        (Some((_, own)), _) if !own.is_sent || own.kind == Kind::Summary => Reason::Compacted,
        (Some((_, own)), Some((_, pick))) if own.id == pick.id => Reason::ReplyGrew,
        _ if is_scoped => Reason::ScopeMoved,
        (Some((_, own)), _) if union.left_out.contains(&own.id) => Reason::OtherOptions,
        (_, Some((_, pick))) if candidate.outline.meta.left_out.contains(&pick.id) => Reason::OtherOptions,
        _ => Reason::BothGrew,
    };
    Gap::Diverged { why, shared: shared(common) }
}

/// The items that sessions must agree on, with their indices. Summaries that a later one replaced do not count.
fn compared<'a>(items: impl Iterator<Item = &'a Item>) -> Vec<(usize, &'a Item)> {
    items.enumerate().filter(|(_, item)| item.is_sent || item.kind != Kind::Summary).collect()
}
