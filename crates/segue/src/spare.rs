//! Copies that a conversation can do without.

use std::collections::HashSet;

use session_core::write::Step;

use crate::follow::{Conversation, Outline, Union};
use crate::{Filter, Listed, Result, Segue, Session};

impl Segue {
    /// The copies that segue wrote, that a later one has superseded, and whose every turn is in another session.
    ///
    /// All of them can be [deleted](Self::delete) together, and no conversation changes.
    pub fn spare_copies(&self) -> Vec<Listed> {
        let all = self.list(&Filter { all: true, ..Filter::default() }).sessions;
        let (mut in_agent, mut examined) = (HashSet::new(), HashSet::new());
        let copies = all.iter().filter(|each| *each.row.root() != each.row.session);
        let has_twin = copies.filter(|each| !in_agent.insert((each.row.root(), each.row.session.agent)));
        has_twin
            .filter(|each| examined.insert(each.row.root()))
            .flat_map(|each| self.spare_among(each))
            .collect()
    }

    fn spare_among(&self, one: &Listed) -> Vec<Listed> {
        let Ok(transcript) = one.session.read_stored() else { return Vec::new() };
        let conversation = Conversation::gather(self, transcript, Some(&one.session));
        let loans = conversation.loans();
        let mut staying: Vec<_> = conversation.sessions.into_iter().zip(conversation.outlines).collect();
        let whole = essence(staying.iter().map(|(_, outline)| outline));
        let mut spare = Vec::new();
        // The oldest goes first, so that of two alike the newer stays.
        for copy in self.copies(&one.row).into_iter().rev() {
            let is_it = |(stored, _): &(Option<Session>, Outline)| {
                stored.as_ref().is_some_and(|own| own.locator == copy.session.locator)
            };
            let is_candidate = copy.is_superseded && !copy.is_original() && !copy.session.is_kept();
            let Some(index) = staying.iter().position(is_it).filter(|_| is_candidate) else { continue };
            let (removed, others) = (staying.remove(index), staying.iter().map(|(_, outline)| outline));
            // A turn that was rewound elsewhere is in no union, and may be in this copy alone.
            let held: HashSet<_> = others.clone().flat_map(Outline::ids).collect();
            let origins = || others.clone().flat_map(|outline| &outline.meta.origin);
            if !removed.1.is_damaged()
                && removed.1.items.iter().all(|item| held.contains(&item.id))
                && loans.iter().all(|loan| origins().any(|origin| origin.loans.contains(loan)))
                && essence(others) == whole
            {
                spare.push(Listed { session: copy.session, row: copy.row });
            } else {
                staying.insert(index, removed);
            }
        }
        spare
    }
}

/// Which entries the sessions give together, in what order, and how complete.
fn essence<'a>(outlines: impl Iterator<Item = &'a Outline>) -> Vec<(session_core::EntryId, u32, [bool; 3])> {
    let picks = Union::of(&outlines.cloned().collect::<Vec<_>>()).picks.into_iter().map(|pick| pick.item);
    picks
        .map(|item| (item.id, item.trace.size, [item.is_sent, item.trace.shortened, item.trace.masked]))
        .collect()
}

impl Session {
    /// The bytes of the files that deleting it would move to the trash; 0 for the rows of a database.
    ///
    /// It fails if the session cannot be deleted, as when a fork depends on it.
    pub fn bytes_to_delete(&self) -> Result<u64> {
        let installation = &self.installation;
        let editor = installation.agent.editor.ok_or_else(|| installation.cannot("delete sessions of"))?;
        let mut bytes = 0;
        for step in editor.delete(&installation.env, &self.locator)?.steps {
            let Step::Trash(path) = step else { continue };
            let files = if path.is_dir() {
                session_core::read::files::walk(&path, 8, &|_| true)?
            } else {
                vec![path]
            };
            bytes += files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>();
        }
        Ok(bytes)
    }
}
