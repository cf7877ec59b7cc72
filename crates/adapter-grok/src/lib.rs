//! Grok Build: a folder to a session, with one log for the model and one for the screen.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_grok::Grok.store().find(&env, IdQuery::All)?.is_empty());
//! # Ok::<(), session_core::Error>(())
//! ```

mod cards;
mod chat;
mod edit;
mod peek;
mod read;
mod records;
mod screen;
mod store;
mod summary;
mod tools;
mod updates;
mod write;

use session_core::agent::{Agent, Editor, Info, Launcher, Locator, Store, Writer};
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

const ID: AgentId = AgentId::new("grok");

/// xAI's Grok Build.
#[derive(Debug, Clone, Copy)]
pub struct Grok;

impl Agent for Grok {
    fn info(&self) -> &Info {
        &Info { id: ID, name: "Grok Build", program: "grok", root_vars: &["GROK_HOME"] }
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

impl Launcher for Grok {
    fn resume(&self, _: &Env, session: &Locator) -> Vec<String> {
        vec!["grok".into(), "--resume".into(), session.id.to_string()]
    }

    fn bypass_approvals(&self) -> &'static [&'static str] {
        &["--always-approve"]
    }
}
