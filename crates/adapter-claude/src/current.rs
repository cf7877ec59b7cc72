//! The session that is running this process.

use session_core::agent::Current;

use crate::Claude;

impl Current for Claude {
    fn marker(&self) -> &'static str {
        "CLAUDE_CODE_SESSION_ID"
    }
}
