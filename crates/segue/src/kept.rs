//! Kept sessions, which stand in for originals that are lost.

use std::collections::HashMap;

use session_core::marks::{CopyOptions, Origin};
use session_core::{AgentId, SessionRef, Transcript};

use crate::{Installation, Result, Segue, Session};

impl Segue {
    /// Whether the settings ask for sessions to be archived before their agent's clean-up.
    pub fn keeps_by_itself(&self) -> bool {
        self.settings.keep
    }

    /// The agent that a session belongs to, also if it is only kept.
    pub fn owner_of<'a>(&'a self, session: &'a Session) -> Result<&'a Installation> {
        if session.is_kept() {
            self.agent(session.reference().agent.as_str())
        } else {
            Ok(&session.installation)
        }
    }

    /// The name of a session that is in its agent's store and in no archive.
    pub(crate) fn unkept(&self, session: &Session) -> Option<SessionRef> {
        let name = session.reference();
        (session.is_in_store() && !self.holders(&name, None).any(|each| each.is_kept())).then_some(name)
    }

    /// The conversation in a session, as an archive should store it. If `share_with` restricts it, it is marked
    /// as a copy would be, so that the restriction outlasts the original.
    pub fn read_to_keep(&self, session: &Session) -> Result<Transcript> {
        let mut transcript = self.read(session)?;
        let workspace = transcript.meta.workspace.as_deref().unwrap_or("/".as_ref());
        let restricted_by =
            self.permit(&transcript, workspace, self.owner_of(session).unwrap_or(&session.installation))?;
        if !restricted_by.is_empty() {
            let own = Origin {
                created: transcript.last_time().unwrap_or(self.env().now()),
                generation: 0,
                ..self.origin_from(&transcript, CopyOptions::default())
            };
            transcript.meta.origin.get_or_insert(own).restricted_by = restricted_by;
        }
        Ok(transcript)
    }

    /// Whether the settings hide the agent that a session was kept from.
    pub(crate) fn hides_owner(&self, session: &Session) -> bool {
        let hidden = &self.settings.stores[self.settings.shown..];
        !hidden.is_empty() && session.is_kept() && {
            let is_owner = |each: &Installation| each.id() == session.reference().agent;
            hidden.iter().any(is_owner) && !self.installations().iter().any(is_owner)
        }
    }
}

impl Installation {
    /// Whether its store can have sessions of `agent`, or of any agent if that is `None`.
    pub fn may_hold(&self, agent: Option<AgentId>) -> bool {
        agent.is_none_or(|agent| agent == self.id()) || self.agent.original_agent.is_some()
    }
}

impl Session {
    /// Whether it is in the archive or an export, and so must be restored before an agent can open it.
    pub fn is_kept(&self) -> bool {
        self.installation.agent.original_agent.is_some()
    }

    /// Whether it is in the store of `agent`, or was kept from there.
    pub(crate) fn is_of(&self, agent: Option<AgentId>) -> bool {
        agent.is_none_or(|agent| agent == self.installation.id() || agent == self.reference().agent)
    }
}

/// Leaves one of each original and its kept copy: the original, unless it is empty or unreadable.
///
/// `is_suspect` is given the two, and says whether the original is worth a look.
pub(crate) fn settle<T>(
    items: &mut Vec<T>,
    session: impl Fn(&T) -> &Session,
    is_suspect: impl Fn(&T, &T) -> bool,
) {
    let all = || items.iter().enumerate().map(|(index, item)| (index, session(item)));
    let kept: HashMap<_, _> =
        all().filter(|(_, each)| each.is_kept()).map(|(index, each)| (each.reference(), index)).collect();
    if kept.is_empty() {
        return;
    }
    let mut stays = vec![true; items.len()];
    for (own, original) in all().filter(|(_, each)| !each.is_kept()) {
        let Some(&kept) = kept.get(&original.reference()) else { continue };
        let is_lost =
            is_suspect(&items[own], &items[kept]) && !original.peek().is_ok_and(|row| !row.is_empty());
        stays[if is_lost { own } else { kept }] = false;
    }
    let mut stays = stays.into_iter();
    items.retain(|_| stays.next() == Some(true));
}
