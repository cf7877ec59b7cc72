//! Noting, after a hand-off, which sessions have the whole conversation.

use std::cmp::Reverse;

use session_core::Loss;
use session_core::marks::CopyOptions;
use session_core::read::files::resolved;

use super::Transfer;
use crate::settled::{FEWEST_ENTRIES, Seen, Settled, Whole};
use crate::{Action, HandOff, Segue};

/// The sessions as they were before a write.
pub(super) struct Before {
    root: session_core::SessionRef,
    sessions: Vec<Seen>,
    losses: Vec<(Loss, usize)>,
}

impl Transfer<'_> {
    /// `None` if the conversation is small, or if some of it is missing.
    pub(super) fn before(&self) -> Option<Before> {
        let (conversation, options) = (&self.conversation, self.options);
        let is_quiet = || conversation.warnings.is_empty() && self.omissions.summary().is_none();
        if self.whole.len() < FEWEST_ENTRIES
            || options.dry_run
            || options.new
            || options.copy != CopyOptions::default()
            || !is_quiet()
        {
            return None;
        }
        let mut order: Vec<_> = (0..conversation.outlines.len()).collect();
        order.sort_by_key(|session| Reverse(conversation.outlines[*session].generation(&conversation.root)));
        let seen = |session: usize| {
            let outline = &conversation.outlines[session];
            let mut seen = Seen::new(conversation.sessions[session].as_ref()?, conversation.stamps[session]);
            let is_sound = !outline.meta.is_stranded && !outline.needs_repair();
            if is_sound && self.suits(outline, false) && self.lacks_nothing(outline) {
                let workspace = outline.meta.workspace.as_deref().map(resolved);
                seen.whole = workspace.map(|workspace| Whole { workspace, carried: outline.carried });
            }
            Some(seen)
        };
        let losses = conversation.losses(true, &[]).losses().collect();
        Some(Before {
            root: conversation.root.clone(),
            losses,
            sessions: order.into_iter().map(seen).collect::<Option<_>>()?,
        })
    }
}

impl Before {
    /// Stores the note, with the session that `done` wrote, if any, as its agent's current one.
    pub(super) fn remember(mut self, segue: &Segue, done: &HandOff, carried: crate::Carried) {
        if done.action != Action::Reused {
            self.sessions.retain(|seen| !seen.is(&done.session));
            let mut written = Seen::new(&done.session, done.session.stamp());
            written.whole = done.row.workspace.clone().map(|workspace| Whole { workspace, carried });
            self.sessions.insert(0, written);
        }
        Settled::new(self.root, done.turns.total, self.losses, self.sessions).store(segue);
    }
}
