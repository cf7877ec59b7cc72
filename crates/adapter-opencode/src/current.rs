//! The session that is running this process.

use session_core::kit::*;

use crate::source::Database;
use crate::{Flavor, MimoCode};

impl Flavor {
    /// Version 2 tells its commands the id, as segue's plugin does. Otherwise the command is found in the store.
    pub(crate) fn current_session(self, env: &Env) -> Result<Option<SessionId>> {
        let path = self.database(env);
        let id = match env.var("OPENCODE_SESSION_ID").filter(|_| self != MimoCode) {
            Some(id) => Some(id.to_owned()),
            None if path.exists() => Database::with(&path, Database::running_segue)?,
            None => None,
        };
        Ok(id.and_then(|id| id.parse().ok()))
    }
}
