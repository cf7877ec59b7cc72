//! How much of a damaged session a native fork can keep.

use std::io::Read;

use session_core::agent::Format;
use session_core::read::files;

use super::Transfer;
use super::candidates::Own;
use crate::follow::Outline;
use crate::{Reason, Result};

impl Transfer<'_> {
    /// Finds the sound start of one damaged session that has not been looked at. Says whether there was one.
    pub(super) fn examine_damage(&mut self, own: &mut [Own]) -> Result<bool> {
        let is_due =
            |own: &&mut Own| own.unfit == Some(Reason::Damaged) && own.can_fork && own.sound_items.is_none();
        let Some(own) = own.iter_mut().find(is_due) else { return Ok(false) };
        self.conversation.load(own.session)?;
        let outline = &self.conversation.outlines[own.session];
        let items = outline
            .items
            .iter()
            .enumerate()
            .take(outline.first_refused.map_or(usize::MAX, |first| first + 1));
        let cuts: Vec<_> = items.filter(|(_, item)| item.can_fork_before).map(|(index, _)| index).collect();
        // No reader says where its damage is, so each start of the file is read as a session of its own.
        let reads_cleanly = |cut: &usize| {
            let entry = self.conversation.index_of(own.session, outline.items[*cut].id);
            let length = self.conversation.transcript(own.session).entries[entry].position;
            let (format, path) = (own.stored.installation.agent.format, &own.stored.locator.path);
            let start = files::open(path).and_then(|file| Format::read_any(format, file.take(length), path));
            start
                .map(|start| Outline::of(&start))
                .is_ok_and(|start| !start.needs_repair() && start.items.len() == *cut)
        };
        let is_sound =
            |cut: &usize| *cut == 0 || !outline.reads_otherwise_in_its_agent() || reads_cleanly(cut);
        own.sound_items = Some(cuts[..cuts.partition_point(is_sound)].last().copied().unwrap_or(0));
        Ok(true)
    }
}
