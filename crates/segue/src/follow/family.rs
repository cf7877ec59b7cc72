//! Finding the sessions of one conversation.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use session_core::agent::{IdQuery, Row};
use session_core::marks::{Origin, Tag};
use session_core::{SessionRef, Transcript};

use crate::{Error, Installation, Result, Segue, Session};

/// One session of a conversation.
#[derive(Debug, Clone)]
pub struct Member {
    /// The session.
    pub session: Session,
    /// What a list shows of it.
    pub row: Row,
    /// Whether a later copy in the same agent has taken its place.
    pub is_superseded: bool,
}

impl Member {
    /// Whether the conversation began in it.
    pub fn is_original(&self) -> bool {
        *self.row.root() == self.row.session
    }

    /// 0 for the original.
    fn generation(&self) -> u32 {
        self.row.origin.as_ref().filter(|_| !self.is_original()).map_or(0, |origin| origin.generation)
    }
}

/// The sessions of one conversation: the one in which it began, and every one whose id has its tag.
pub(crate) struct Family<'a> {
    segue: &'a Segue,
    pub root: SessionRef,
    workspace: Option<Utf8PathBuf>,
}

impl<'a> Family<'a> {
    pub fn new(segue: &'a Segue, root: SessionRef, workspace: Option<&Utf8Path>) -> Self {
        Self { segue, root, workspace: workspace.map(Utf8Path::to_owned) }
    }

    pub fn of(segue: &'a Segue, transcript: &Transcript) -> Self {
        let Transcript { session, meta, entries, .. } = transcript;
        // A copy that has lost its head still has the tag.
        let by_tag = || {
            let mut names = segue.scan_stores(&segue.settings.stores).sessions.into_iter();
            names
                .find(|(each, _)| Tag::of(&each.reference()).is_on(&session.id))
                .map(|(each, _)| each.reference())
        };
        let is_headless_copy =
            meta.origin.is_none() && entries.first().is_some_and(|entry| entry.trace.copied);
        let root = is_headless_copy.then(by_tag).flatten();
        let root = root.unwrap_or_else(|| Origin::root_of(session, meta.origin.as_ref()).clone());
        Self::new(segue, root, meta.workspace.as_deref())
    }

    /// Its sessions in one store, by their ids alone: one that cannot be read is among them.
    pub fn sessions_in(&self, installation: &Installation) -> Result<Vec<Session>> {
        let store = installation.in_folder(self.workspace.as_deref());
        let mut sessions = store.find(IdQuery::Tagged(&Tag::of(&self.root)))?;
        if store.may_hold(Some(self.root.agent)) {
            let originals = store.find(IdQuery::Prefix(self.root.id.as_str()))?;
            sessions.extend(originals.into_iter().filter(|session| session.reference() == self.root));
        }
        Ok(sessions.into_iter().map(|session| installation.session(session.locator)).collect())
    }

    /// Its sessions in every store, and why some stores could not be listed.
    pub fn sessions(&self) -> (Vec<Session>, Vec<Error>) {
        let (mut sessions, mut errors, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for store in &self.segue.settings.stores {
            match self.sessions_in(store) {
                Ok(found) => sessions.extend(found),
                Err(error) => errors.push(error),
            }
        }
        // Two roots of an agent can share a folder that a project names.
        sessions.retain(|each| seen.insert((each.locator.id.clone(), each.locator.path.clone())));
        (sessions, errors)
    }

    /// Those of its sessions that a list can show.
    pub fn members(&self) -> Vec<Member> {
        let member =
            |session: Session| Some(Member { row: session.peek().ok()?, session, is_superseded: false });
        let mut members: Vec<_> = self.sessions().0.into_iter().filter_map(member).collect();
        crate::kept::settle(&mut members, |member| &member.session, |_, _| true);
        members.sort_by_key(|member| std::cmp::Reverse((member.generation(), member.row.updated)));
        let mut seen = HashSet::new();
        for member in &mut members {
            let store = (member.row.session.agent, member.session.installation.roots());
            member.is_superseded = !seen.insert(store);
        }
        members
    }
}

/// The session in which it all began. For a branch, which stands alone, that is in the conversation it left.
pub(crate) fn first_ancestor(transcript: &Transcript) -> &SessionRef {
    transcript.meta.origin.as_ref().map_or(&transcript.session, |origin| &origin.root)
}

impl Segue {
    /// Every session of the conversation that `row` is part of, the latest first.
    pub fn copies(&self, row: &Row) -> Vec<Member> {
        let mut members = Family::new(self, row.root().clone(), row.workspace.as_deref()).members();
        members.sort_by_key(|member| std::cmp::Reverse((member.row.updated, member.generation())));
        members
    }
}
