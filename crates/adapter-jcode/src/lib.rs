//! jcode: a JSON snapshot of each session, and a journal of what came since.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_jcode::Jcode.store().find(&env, IdQuery::All)?.is_empty());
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

const ID: AgentId = AgentId::new("jcode");

/// The jcode coding agent.
#[derive(Debug, Clone, Copy)]
pub struct Jcode;

impl Agent for Jcode {
    fn info(&self) -> &Info {
        &Info { id: ID, name: "jcode", program: "jcode", root_vars: &["JCODE_HOME"] }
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

impl Launcher for Jcode {
    fn resume(&self, _: &Env, session: &Locator) -> Vec<String> {
        vec!["jcode".into(), "--resume".into(), session.id.to_string()]
    }

    /// It has no such flag.
    fn bypass_approvals(&self) -> &'static [&'static str] {
        &[]
    }

    fn first_prompt(&self, _: &Env, _: &str) -> Option<Vec<String>> {
        None
    }
}
