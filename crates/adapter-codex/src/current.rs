//! The session that is running this process.

use session_core::agent::Current;

use crate::Codex;

impl Current for Codex {
    fn marker(&self) -> &'static str {
        "CODEX_THREAD_ID"
    }
}
