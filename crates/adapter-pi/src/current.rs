//! The session that is running this process.

use session_core::agent::Current;
use session_core::{Env, Result, SessionId};

use crate::Pi;

impl Current for Pi {
    fn marker(&self) -> &'static str {
        "PI_CODING_AGENT"
    }

    /// Pi tells only the model's commands. segue's extension tells all, and so hides what an outer Pi told.
    fn session(&self, env: &Env) -> Result<Option<SessionId>> {
        Ok(env.var("SEGUE_PI_SESSION").or(env.var("PI_SESSION_ID")).and_then(|id| id.parse().ok()))
    }
}
