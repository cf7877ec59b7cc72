//! A conversation: the union of what all its sessions hold.

use foldhash::HashSet;
use session_core::marks::Origin;
use session_core::{EntryId, Rewinds};

use super::outline::{Item, Kind, Outline, Pick};
use super::{compaction, evidence, order};

#[derive(Debug)]
pub(crate) struct Union {
    /// In the model's order: the entries that a summary stands for, then its view.
    pub picks: Vec<Pick>,
    pub rewinds: Rewinds,
    /// The entries that belong to the conversation and are not among the picks.
    pub left_out: HashSet<EntryId>,
}

impl Union {
    /// Of equally full versions of an entry, that of the earlier outline is picked.
    pub fn of(outlines: &[Outline]) -> Self {
        let rewinds = evidence::rewinds(outlines, &[]);
        let picks = match outlines {
            [only] => only
                .items
                .iter()
                .map(|item| Pick { item: *item, session: 0, is_interleaved: false })
                .collect(),
            _ => {
                let picks = order::in_typed_order(outlines, &rewinds, &compaction::summaries(outlines));
                compaction::apply_latest(picks, outlines, &rewinds)
            }
        };
        // A branch has the receipts of the session that it left, and stands alone.
        let is_branch = |each: &&Outline| {
            each.meta.origin.is_some()
                && *Origin::root_of(&each.session, each.meta.origin.as_ref()) == each.session
        };
        let mut left_out: HashSet<_> = outlines
            .iter()
            .filter(|each| !is_branch(each))
            .flat_map(|each| &each.meta.left_out)
            .copied()
            .collect();
        if !left_out.is_empty() {
            for item in outlines.iter().flat_map(|outline| &outline.items) {
                left_out.remove(&item.id);
            }
            left_out.retain(|id| !rewinds.is_rewound(*id));
        }
        Self { picks, rewinds, left_out }
    }

    pub fn turns(&self) -> usize {
        self.picks.iter().filter(|pick| pick.item.is_prompt()).count()
    }

    /// Keeps only the last `turns` turns, each in full even if it was compacted. Gives how many are left out.
    pub fn scope(&mut self, turns: usize) -> usize {
        let earlier_turns = self.turns().saturating_sub(turns.max(1));
        if earlier_turns > 0 {
            let mut prompts = 0;
            // A summary would bring back what the scope leaves out.
            self.leave_out(|item| {
                prompts += usize::from(item.is_prompt());
                prompts <= earlier_turns || item.kind == Kind::Summary
            });
            for pick in &mut self.picks {
                pick.item.is_sent = true;
            }
        }
        earlier_turns
    }

    /// Leaves entries out of this hand-off. They stay in the conversation.
    pub fn leave_out(&mut self, mut is_unwanted: impl FnMut(&Item) -> bool) {
        let unwanted = self.picks.extract_if(.., |pick| is_unwanted(&pick.item));
        self.left_out
            .extend(unwanted.filter(|pick| pick.item.kind != Kind::Summary).map(|pick| pick.item.id));
    }
}
