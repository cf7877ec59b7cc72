//! The session that is running this process.

use std::collections::HashMap;

use session_core::agent::{IdQuery, Stamp};

use crate::{Error, Installation, Result, Segue, Session};

impl Segue {
    /// Whether an agent has left its mark in the environment, as each does for the commands that it runs.
    pub fn has_agent_marker(&self) -> bool {
        self.installations().iter().any(Installation::is_marked)
    }

    /// The agent that is nearest among the processes that started this one.
    pub fn parent_agent(&self) -> Option<&Installation> {
        let system = self.env().system();
        let mut processes: HashMap<_, _> =
            system.processes().into_iter().map(|each| (each.pid, each)).collect();
        let own = processes.remove(&system.pid());
        let mut ancestors = std::iter::successors(own, |child| processes.remove(&child.parent?)).skip(1);
        ancestors.find_map(|process| self.installations().iter().find(|each| process.is(each.agent.program)))
    }

    /// The session that is running this process.
    ///
    /// An agent that another started inherits its variables, so the nearest parent decides. Where a sandbox
    /// hides the parents, the session written last does: the outer one is waiting for the inner.
    pub fn current(&self) -> Result<Session> {
        let mut agents: Vec<_> = self.installations().iter().filter(|each| each.is_marked()).collect();
        let mut name = agents.first().ok_or(Error::NoCurrentSession)?.name();
        if let Some(parent) = self.parent_agent() {
            agents.retain(|each| each.id() == parent.id());
            name = parent.name();
        }
        let mut sessions = Vec::new();
        for installation in agents {
            let Some(current) = installation.agent.current else { continue };
            let id = current.session(&installation.env)?;
            let id = id.ok_or(Error::CurrentUnknown { agent: installation.name() })?;
            let found = installation.find(IdQuery::Prefix(id.as_str()))?;
            sessions.extend(found.into_iter().filter(|session| session.locator.id == id));
        }
        let written = |session: &Session| Stamp::of_file(&session.locator).map(|stamp| stamp.modified);
        sessions.into_iter().max_by_key(written).ok_or(Error::CurrentUnknown { agent: name })
    }
}

impl Installation {
    fn is_marked(&self) -> bool {
        self.agent.current.is_some_and(|current| self.env.var(current.marker).is_some())
    }
}
