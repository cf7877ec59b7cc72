//! Antigravity, both `agy` and the IDE: read from the plain-text mirror that it keeps of each conversation.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_antigravity::Antigravity.store().find(&env, IdQuery::All)?.is_empty());
//! # Ok::<(), session_core::Error>(())
//! ```

mod indexes;
mod read;
mod store;
mod tools;

use session_core::agent::{Agent, Info, Launcher, Locator, Store};
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

const ID: AgentId = AgentId::new("antigravity");

/// The Antigravity coding agent.
#[derive(Debug, Clone, Copy)]
pub struct Antigravity;

impl Agent for Antigravity {
    fn info(&self) -> &Info {
        &Info { id: ID, name: "Antigravity", program: "agy", root_vars: &["ANTIGRAVITY_HOME"] }
    }

    fn store(&self) -> &dyn Store {
        self
    }

    fn tools(&self, _: &Env) -> &Toolbox {
        &tools::TOOLS
    }

    fn why_read_only(&self) -> Option<&'static str> {
        Some(
            "it keeps conversations in undocumented protobuf and several indexes, which only it can change: \
             convert to another agent, or delete with its /resume picker",
        )
    }

    fn launcher(&self) -> Option<&dyn Launcher> {
        Some(self)
    }
}

impl Launcher for Antigravity {
    fn resume(&self, _: &Env, session: &Locator) -> Vec<String> {
        vec!["agy".into(), "--conversation".into(), session.id.to_string()]
    }

    fn bypass_approvals(&self) -> &'static [&'static str] {
        &["--dangerously-skip-permissions"]
    }

    fn first_prompt(&self, _: &Env, _: &str) -> Option<Vec<String>> {
        None
    }
}
