//! A conversation as one transcript, and a session as the files that another machine can fork.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::marks::{CopyOptions, Origin};
use session_core::write::Content;
use session_core::{Meta, Rewinds, SessionRef, Transcript};

use crate::follow::{self, Conversation, EntryStub, Family, Union};
use crate::{Result, Segue, Session};

impl Segue {
    /// The whole conversation that `session` is part of: the union of its sessions in every agent, unmasked.
    pub fn read_conversation(&self, session: &Session) -> Result<Transcript> {
        let mut conversation = Conversation::gather(self, session.read_stored()?, Some(session));
        let Union { picks, mut rewinds, left_out } = Union::of(&conversation.outlines);
        conversation.load_for(&picks)?;
        (rewinds.is_complete, rewinds.ends_in_undo) = (true, false);
        let source = conversation.transcript(0);
        let (session, report, loans) =
            (source.session.clone(), conversation.losses(true, &picks), conversation.loans());
        let mut origin = source.meta.origin.clone();
        if !loans.is_empty() {
            let own = Origin { generation: 0, ..self.origin_from(source, CopyOptions::default()) };
            origin.get_or_insert(own).loans = loans;
        }
        let left_out = left_out.into_iter().collect();
        let meta = Meta { origin, rewinds, left_out, cursor: None, ..source.meta.clone() };
        let mut entries = conversation.into_entries(&picks);
        self.interpret_foreign_calls(&mut entries);
        Ok(Transcript { session, meta, entries, received: Default::default(), report })
    }

    /// The rewinds in the conversation of `session`, given that another machine has the entries `elsewhere`.
    ///
    /// Some agents erase what is rewound. If no session here has such an entry any more, only its stub can name it.
    pub fn rewinds_among(&self, session: &Session, elsewhere: &[EntryStub]) -> Result<Rewinds> {
        let conversation = Conversation::gather(self, session.read_stored()?, Some(session));
        Ok(follow::rewinds(&conversation.outlines, elsewhere))
    }

    /// The sessions of the conversation that began as `root`, in every store.
    pub fn sessions_of(&self, root: &SessionRef, workspace: Option<&Utf8Path>) -> Vec<Session> {
        Family::new(self, root.clone(), workspace).sessions().0
    }
}

impl Session {
    /// Its own records as files with relative names, the main one first. None if its agent cannot fork from those.
    pub fn pack(&self) -> Result<Vec<(Utf8PathBuf, Content<'static>)>> {
        let editor = self.installation.agent.editor.filter(|editor| editor.can_fork_elsewhere());
        Ok(editor
            .map(|editor| editor.pack(&self.installation.env, &self.locator))
            .transpose()?
            .unwrap_or_default())
    }
}
