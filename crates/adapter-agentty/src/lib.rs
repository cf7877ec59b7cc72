//! agentty: one JSON document to a thread, replaced whole at each save.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_agentty::Agentty.store().find(&env, IdQuery::All)?.is_empty());
//! # Ok::<(), session_core::Error>(())
//! ```

mod edit;
mod read;
mod store;
mod tools;
mod write;

use session_core::agent::{Agent, Editor, Info, Launcher, Locator, Store, Writer};
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

const ID: AgentId = AgentId::new("agentty");

/// The agentty coding agent.
#[derive(Debug, Clone, Copy)]
pub struct Agentty;

impl Agent for Agentty {
    fn info(&self) -> &Info {
        &Info { id: ID, name: "agentty", program: "agentty", root_vars: &[] }
    }

    fn store(&self) -> &dyn Store {
        self
    }

    fn tools(&self, _: &Env) -> &Toolbox {
        &tools::TOOLS
    }

    fn writer(&self) -> Option<&dyn Writer> {
        Some(self)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn launcher(&self) -> Option<&dyn Launcher> {
        Some(self)
    }
}

impl Launcher for Agentty {
    /// No flag opens a thread. One that was just written is at the top of the list that Ctrl+J shows.
    fn resume(&self, _: &Env, _: &Locator) -> Vec<String> {
        vec!["agentty".into()]
    }

    /// Its default profile does not ask.
    fn bypass_approvals(&self) -> &'static [&'static str] {
        &[]
    }

    fn first_prompt(&self, _: &Env, _: &str) -> Option<Vec<String>> {
        None
    }
}
