//! Command Code: one JSON Lines file to a session, whose entries form a tree.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_commandcode::CommandCode.store().find(&env, IdQuery::All)?.is_empty());
//! # Ok::<(), session_core::Error>(())
//! ```

mod edit;
mod read;
mod records;
mod slug;
mod store;
mod tools;
mod write;

use session_core::agent::{Agent, Editor, Info, Launcher, Locator, Store, Writer};
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

const ID: AgentId = AgentId::new("commandcode");

/// The Command Code coding agent.
#[derive(Debug, Clone, Copy)]
pub struct CommandCode;

impl Agent for CommandCode {
    fn info(&self) -> &Info {
        &Info { id: ID, name: "Command Code", program: "command-code", root_vars: &[] }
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

impl Launcher for CommandCode {
    /// A path works from any folder, whereas an id is looked for only under that of the workspace.
    fn resume(&self, _: &Env, session: &Locator) -> Vec<String> {
        vec!["command-code".into(), "--session".into(), session.path.to_string()]
    }

    fn bypass_approvals(&self) -> &'static [&'static str] {
        &["--yolo"]
    }

    fn first_prompt(&self, _: &Env, _: &str) -> Option<Vec<String>> {
        None
    }
}
