//! Carrying a decision out: what is written, and what goes with it.

use camino::Utf8PathBuf;
use session_core::Entry;
use session_core::agent::Hold;
use session_core::marks::{Origin, Receipt, Tag};
use session_core::secrets::Cleaner;
use session_core::steps::Cost;

use super::Transfer;
use super::candidates::Own;
use crate::delivery::{Attempt, Delivery, Destination, News, Onto};
use crate::follow::{Conversation, Outline};
use crate::{Action, Installation, Reason, Result};

impl Transfer<'_> {
    pub(super) fn delivery<'b>(
        &mut self,
        target: &'b Installation,
        workspace: Utf8PathBuf,
        mut cleaner: Cleaner,
        own: &[Own],
    ) -> Result<Delivery<'b>> {
        let Conversation { outlines, root, unreadable, .. } = &self.conversation;
        let source = self.conversation.transcript(0);
        let allow_secrets = cleaner.allows_secrets();
        for entries in self.conversation.slices(&self.whole) {
            cleaner.learn(entries);
        }
        // Coming back to its own agent, the conversation comes from wherever it was meanwhile.
        let sessions = self.whole.iter().rev().map(|pick| &outlines[pick.session].session);
        let from =
            std::iter::once(&source.session).chain(sessions).find(|session| session.agent != target.id());
        let latest = own.iter().map(|own| outlines[own.session].generation(root)).max().unwrap_or(0);
        let unread = unreadable
            .iter()
            .filter(|each| each.installation.is_same_store(target) && each.reference() != *root);
        let mut origin = Origin {
            from: from.unwrap_or(&source.session).clone(),
            loans: self.conversation.loans(),
            generation: latest.saturating_add(1 + unread.count() as u32),
            ..self.segue.origin_from(source, self.options.copy.with_allow_secrets(allow_secrets))
        };
        if !self.options.new {
            origin.root.clone_from(root);
        }
        let tag = (!self.options.new).then(|| Tag::of(root));
        let id = target.writer()?.new_id(&target.env, tag.as_ref());
        let destination = Destination { target, workspace, id };
        Delivery::new(self.segue, source, destination, origin, cleaner, self.lock.take())
    }

    pub(super) fn append(
        &mut self,
        delivery: &mut Delivery<'_>,
        own: &[Own],
        candidate: usize,
        from: usize,
    ) -> Result<Attempt> {
        let session = own[candidate].session;
        self.conversation.load(session)?;
        let (transcript, outline) =
            (self.conversation.transcript(session), &self.conversation.outlines[session]);
        let stored = &own[candidate].stored;
        // The cursor is the one from when the session was outlined, so turns typed since make the append fail.
        let (Some(editor), Some(cursor)) = (stored.installation.agent.editor, &outline.meta.cursor) else {
            return Ok(Attempt::Blocked(Reason::NoSafeAppend));
        };
        let _lock = match editor.hold(&stored.installation.env, &stored.locator, Some(&delivery.workspace)) {
            Hold::Lingering if self.options.dry_run => None,
            Hold::Lingering => match editor.release(&stored.installation.env, &stored.locator) {
                Hold::Free(lock) => lock,
                _ => return Ok(Attempt::Blocked(Reason::Open)),
            },
            Hold::Free(lock) => lock,
            Hold::Busy => return Ok(Attempt::Blocked(Reason::Open)),
        };
        let Some(entries) = self.entries_from(from) else { return Ok(Attempt::Blocked(Reason::NoRoom)) };
        let news = News { entries, ..self.news(own, from, Some(outline)) };
        delivery.append(Onto { session: stored, transcript, kept: transcript.entries.len() }, cursor, news)
    }

    pub(super) fn fork(
        &mut self,
        delivery: &mut Delivery<'_>,
        own: &[Own],
        (candidate, kept): (usize, usize),
        from: usize,
        action: Action,
    ) -> Result<Attempt> {
        let session = own[candidate].session;
        self.conversation.load(session)?;
        let transcript = self.conversation.transcript(session);
        let first_dropped = self.conversation.outlines[session].items.get(kept);
        let kept = first_dropped
            .map_or(transcript.entries.len(), |item| self.conversation.index_of(session, item.id));
        let Some(entries) = self.entries_from(from) else { return Ok(Attempt::Blocked(Reason::NoRoom)) };
        let mut news = News { entries, ..self.news(own, from, None) };
        news.workspaces.extend(transcript.meta.workspace.clone());
        delivery.fork(Onto { session: &own[candidate].stored, transcript, kept }, news, action)
    }

    /// Copies of the entries from pick `from` on, unless they are far more than any session can take.
    fn entries_from(&self, from: usize) -> Option<Vec<Entry>> {
        let picks = &self.union.picks[from..];
        let bytes: usize = self.conversation.slices(picks).map(|entries| Cost::of_view(entries).bytes).sum();
        // Scaling their images may yet shrink them severalfold.
        let mut entries = (bytes <= Cost::MOST.bytes * 4).then(|| self.conversation.clone_entries(picks))?;
        self.segue.interpret_foreign_calls(&mut entries);
        Some(entries)
    }

    /// All that goes with the picks from `from` on, but for their entries. `onto` is the session appended to.
    pub(super) fn news(&self, own: &[Own], from: usize, onto: Option<&Outline>) -> News {
        let (outlines, picks) = (&self.conversation.outlines, &self.union.picks[from..]);
        let received = if onto.is_some() { picks } else { &self.union.picks };
        let receipt = Receipt::from_iter(received.iter().map(|pick| pick.item.id))
            .with_left_out(
                self.union
                    .left_out
                    .iter()
                    .copied()
                    .filter(|id| onto.is_none_or(|onto| !onto.meta.left_out.contains(id))),
            )
            .with_rewinds(&self.union.rewinds);
        let sessions =
            picks.chunk_by(|a, b| a.session == b.session).rev().map(|run| &outlines[run[0].session]);
        News {
            entries: Vec::new(),
            receipt,
            interleaved: picks.iter().filter(|pick| pick.is_interleaved).map(|pick| pick.item.id).collect(),
            workspaces: sessions.filter_map(|outline| outline.meta.workspace.clone()).collect(),
            report: self.losses(own.first().map(|own| &outlines[own.session]), picks),
        }
    }
}
