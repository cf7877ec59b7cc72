//! Noting, after a hand-off, which sessions have the whole conversation.

use std::cmp::Reverse;

use session_core::marks::CopyOptions;
use session_core::read::files::resolved;

use super::Transfer;
use crate::Carried;
use crate::settled::{FEWEST_ENTRIES, Seen, Settled};

impl Transfer<'_> {
    /// The conversation as it is before any write; `None` if it is small, or if some of it is missing.
    pub(super) fn settled(&self, carried: impl FnOnce() -> Carried) -> Option<Settled> {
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
            let is_sound = !outline.meta.is_stranded && !outline.needs_repair();
            let is_whole = is_sound && self.suits(outline, false) && self.lacks_nothing(outline);
            let workspace = outline.meta.workspace.as_deref().map(resolved);
            Some(Seen::new(
                conversation.sessions[session].as_ref()?,
                conversation.stamps[session],
                workspace,
                is_whole,
            ))
        };
        Some(Settled {
            root: conversation.root.clone(),
            carried: Carried { turns: self.union.turns(), ..carried() },
            last_prompt: self.whole.iter().rfind(|pick| pick.item.is_prompt())?.item.id,
            losses: conversation.losses(true, &[]).losses().collect(),
            sessions: order.into_iter().map(seen).collect::<Option<_>>()?,
            secrets: None,
        })
    }
}
