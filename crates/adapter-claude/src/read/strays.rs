//! Turns that are off the active branch although nobody rewound them.
//!
//! Claude Code sometimes goes on from a stale record, and hangs a prompt typed in mid-turn beside the branch.
//! What the file holds next tells that from a rewind: after a rewind the person acts first, and otherwise the model
//! or Claude Code does.

use std::collections::BTreeMap;

use session_core::kit::*;

use super::chain::Chain;
use super::item::Item;
use super::records::Arrival;

/// The records that belong to the conversation, each list in order.
pub struct Recovered {
    /// Turns that the person cleared from the model's context by accepting a plan.
    pub cleared: Vec<usize>,
    /// The active branch, with the turns that fell off it.
    pub branch: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Active,
    Cleared,
    Abandoned,
}

/// Who acts in a record.
#[derive(Clone, Copy, PartialEq)]
enum Actor {
    Person,
    /// The person, with the prompt that follows a clearing of the context.
    PersonAfterClearing,
    Model,
    /// The model or its tools, in a step that an earlier record began.
    SameStep,
    /// Claude Code, with a stock reply.
    Agent,
}

impl Chain {
    /// Adds to the active `branch` the turns that are off it with no sign of a rewind, and reports them.
    pub fn recover(&self, branch: &[usize], report: &mut Report) -> Recovered {
        let mut fates = vec![None; self.records.len()];
        // The records whose content is already in the conversation, as a reply is by any of its lines.
        let mut is_carried = vec![false; self.records.len()];
        for &record in branch {
            (fates[record], is_carried[self.records[record].leader]) = (Some(Fate::Active), true);
        }
        let (mut acts, mut strays, mut cleared) = (None, Vec::new(), Vec::new());
        for leaf in (0..self.records.len()).rev() {
            let (path, inherited) = self.side_path(leaf, &mut fates);
            let is_new = |record: &usize| {
                let linked = &self.records[*record];
                matches!(linked.node.item, Item::Prompt(..) | Item::Reply { .. } | Item::ShellInput(_))
                    && linked.node.results.is_empty()
                    && !is_carried[linked.leader]
            };
            let mut fate = inherited.unwrap_or(Fate::Active);
            if let Some(first) = path.iter().copied().find(is_new).filter(|_| fate != Fate::Abandoned) {
                let acts: &mut BTreeMap<_, _> = acts.get_or_insert_with(|| self.acts(branch).collect());
                fate = match acts.range(first..).next().map(|(_, actor)| *actor) {
                    Some(Actor::PersonAfterClearing) if inherited.is_none() => Fate::Cleared,
                    next if self.fell_off(&path, next, branch) => fate,
                    _ => Fate::Abandoned,
                };
                if fate == Fate::Active {
                    let is_prompt =
                        |record: &&usize| matches!(self.records[**record].node.item, Item::Prompt(..));
                    report.add(Loss::RecoveredTurn, path.iter().filter(is_prompt).count().max(1));
                }
                if fate != Fate::Abandoned {
                    acts.extend(self.acts(&path));
                    path.iter().for_each(|record| is_carried[self.records[*record].leader] = true);
                    if fate == Fate::Active { &mut strays } else { &mut cleared }.extend_from_slice(&path);
                }
            }
            path.iter().for_each(|record| fates[*record] = Some(fate));
        }
        cleared.sort_unstable();
        Recovered { cleared, branch: merged(branch, strays) }
    }

    /// The records from `leaf` up to one whose fate is known, in order, and that fate; `None` if they reach a root.
    fn side_path(&self, leaf: usize, fates: &mut [Option<Fate>]) -> (Vec<usize>, Option<Fate>) {
        let (mut path, mut next) = (Vec::new(), Some(leaf));
        while let Some(record) = next.filter(|record| fates[*record].is_none()) {
            // Marking it now ends the walk if the links form a cycle.
            fates[record] = Some(Fate::Abandoned);
            path.push(record);
            next = self.tree.parent(record);
        }
        path.reverse();
        (path, next.and_then(|record| fates[record]))
    }

    /// Whether a side path left the branch by accident, given who acts `next` in the conversation.
    fn fell_off(&self, path: &[usize], next: Option<Actor>, branch: &[usize]) -> bool {
        let nodes = || path.iter().map(|record| &self.records[*record].node);
        // What segue added while the session was open is added again by the next hand-off.
        if nodes().any(|node| node.mark.is_some()) {
            return false;
        }
        let has_prompt = nodes().any(|node| matches!(node.item, Item::Prompt(..) | Item::ShellInput(_)));
        let has_reply = nodes().any(|node| matches!(node.item, Item::Reply { .. }));
        match next {
            Some(Actor::Person | Actor::PersonAfterClearing) => false,
            Some(Actor::Agent) => true,
            // Otherwise it is a reply that was tried again, or a prompt that was cancelled.
            Some(Actor::Model) => has_reply && (has_prompt || nodes().any(|node| !node.results.is_empty())),
            Some(Actor::SameStep) => has_prompt,
            // A `last-prompt` record that picks an earlier leaf is how a rewind is saved.
            None => branch.last().is_some_and(|leaf| leaf + 1 == self.records.len()) && !self.insists(),
        }
    }

    fn acts(&self, records: &[usize]) -> impl Iterator<Item = (usize, Actor)> {
        records.iter().filter_map(|&number| {
            let record = &self.records[number];
            let actor = match record.node.item {
                _ if !record.node.results.is_empty() => Actor::SameStep,
                Item::Reply { .. } if record.leader != number => Actor::SameStep,
                Item::Reply { .. } => Actor::Model,
                Item::StockReply => Actor::Agent,
                Item::Prompt(..) if record.node.arrival == Arrival::AfterClearing => {
                    Actor::PersonAfterClearing
                }
                Item::Prompt(..) | Item::Command(_) | Item::ShellInput(_) => Actor::Person,
                // The person may have summarised from an earlier point, or had segue add turns there.
                Item::Boundary(_) | Item::Receipt(_) => Actor::Person,
                _ => return None,
            };
            Some((number, actor))
        })
    }
}

/// The branch, with each stray record where it stands in the file.
fn merged(branch: &[usize], mut strays: Vec<usize>) -> Vec<usize> {
    strays.sort_unstable();
    let mut all = Vec::with_capacity(branch.len() + strays.len());
    let mut strays = strays.into_iter().peekable();
    for &record in branch {
        all.extend(std::iter::from_fn(|| strays.next_if(|stray| *stray < record)));
        all.push(record);
    }
    all.extend(strays);
    all
}
