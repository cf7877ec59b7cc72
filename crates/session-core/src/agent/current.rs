use crate::{Env, Result, SessionId};

/// Tells which of an agent's sessions started this process.
#[derive(Debug, Clone, Copy)]
pub struct Current {
    /// An environment variable that the agent sets for every command that it runs.
    pub marker: &'static str,
    /// Finds the session, for an agent whose marker does not hold the session's id. It must never guess.
    pub find: Option<FindSession>,
}

type FindSession = fn(&Env) -> Result<Option<SessionId>>;

impl Current {
    /// For an agent that gives its commands the session's id in this variable.
    pub const fn in_variable(marker: &'static str) -> Self {
        Self { marker, find: None }
    }

    /// The session's id, given that this agent is the nearest one among the process's parents.
    pub fn session(&self, env: &Env) -> Result<Option<SessionId>> {
        match self.find {
            Some(find) => find(env),
            None => Ok(env.var(self.marker).and_then(|id| id.parse().ok())),
        }
    }
}
