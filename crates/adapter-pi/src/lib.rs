//! Pi: one JSON Lines file to a session, whose entries form a tree.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_pi::Pi.store().find(&env, IdQuery::All)?.is_empty());
//! # Ok::<(), session_core::Error>(())
//! ```

mod config;
mod current;
mod edit;
mod peek;
mod read;
mod records;
mod store;
mod tools;
mod write;

use session_core::agent::{Agent, Current, Editor, Info, Launcher, Locator, Store, Writer};
use session_core::config::Config;
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

const ID: AgentId = AgentId::new("pi");

/// The Pi coding agent.
#[derive(Debug, Clone, Copy)]
pub struct Pi;

impl Agent for Pi {
    fn info(&self) -> &Info {
        &Info {
            id: ID,
            name: "Pi",
            program: "pi",
            root_vars: &["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"],
        }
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

    fn current(&self) -> Option<&dyn Current> {
        Some(self)
    }

    fn config(&self, env: &Env) -> Option<Config> {
        Some(config::config(env))
    }
}

impl Launcher for Pi {
    fn resume(&self, _: &Env, session: &Locator) -> Vec<String> {
        vec!["pi".into(), "--session".into(), session.id.to_string()]
    }

    /// Pi never asks.
    fn bypass_approvals(&self) -> &'static [&'static str] {
        &[]
    }
}
