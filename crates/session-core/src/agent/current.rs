use crate::{Env, Result, SessionId};

/// Tells which of an agent's sessions started this process.
pub trait Current: Sync {
    /// A variable that the agent sets for every command that it runs.
    fn marker(&self) -> &'static str;

    /// The session, given that this agent is the nearest to have started the process. It is never a guess.
    ///
    /// By default, the marker holds the id.
    fn session(&self, env: &Env) -> Result<Option<SessionId>> {
        Ok(env.var(self.marker()).and_then(|id| id.parse().ok()))
    }
}
