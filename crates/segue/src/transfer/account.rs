//! What a hand-off tells the person: what is lost, and what is new.

use std::collections::HashSet;

use session_core::{AgentId, Loss, Report};

use super::Transfer;
use super::candidates::Own;
use crate::Turns;
use crate::follow::{Outline, Pick};

impl Transfer<'_> {
    /// What is lost before anything is written. `current` is the target's session until now.
    pub(super) fn losses(&self, current: Option<&Outline>, written: &[Pick]) -> Report {
        // Nothing of a session is lost by going on in that very session.
        let is_in_place = written.is_empty()
            && current.is_some_and(|current| std::ptr::eq(current, &self.conversation.outlines[0]));
        let mut report = self.conversation.losses(!is_in_place, written);
        report.merge(self.omissions.clone());
        // A rewind is news until the target has taken it in, and for as long as the named session lacks it.
        let is_known = |id| current.is_some_and(|current| current.meta.rewinds.is_rewound(id));
        let mut rewound = HashSet::new();
        for (session, outline) in self.conversation.outlines.iter().enumerate() {
            let prompts = outline.items.iter().filter(|item| item.is_prompt()).map(|item| item.id);
            rewound.extend(
                prompts.filter(|id| self.union.rewinds.is_rewound(*id) && (session == 0 || !is_known(*id))),
            );
        }
        report.add(Loss::TurnRewound, rewound.len());
        let count =
            |test: fn(&Pick) -> bool| written.iter().filter(|pick| pick.item.is_sent && test(pick)).count();
        report.add(Loss::ShortenedEarlier, count(|pick| pick.item.trace.shortened));
        if self.options.copy.allow_secrets {
            report.add(Loss::MaskedEarlier, count(|pick| pick.item.trace.masked));
        }
        report
    }

    /// How many turns the target's session will have, and which of them none of its sessions had.
    pub(super) fn turns(&self, own: &[Own]) -> Turns {
        let earlier = own.iter().filter(|own| Some(own.session) != self.conversation.guest);
        let items = earlier.flat_map(|own| &self.conversation.outlines[own.session].items);
        let known: HashSet<_> = items.filter(|item| item.is_prompt()).map(|item| item.id).collect();
        let prompts = self.union.picks.iter().map(|pick| &pick.item).filter(|item| item.is_prompt());
        let authors: Vec<AgentId> =
            prompts.filter(|item| !known.contains(&item.id)).map(|item| item.trace.agent).collect();
        let mut seen = HashSet::new();
        let new_from =
            authors.iter().filter(|agent| seen.insert(**agent)).map(|agent| self.segue.name_of(*agent));
        Turns { total: self.union.turns(), new: authors.len(), new_from: new_from.collect() }
    }
}
