//! Claude Code: one JSON Lines file to a session, whose records form a tree.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_claude::Claude.store().find(&env, IdQuery::All)?.is_empty());
//! # Ok::<(), session_core::Error>(())
//! ```

mod config;
mod current;
mod edit;
mod peek;
mod read;
mod store;
mod tools;
mod write;

use session_core::agent::{Agent, Current, Editor, Info, Launcher, Locator, Retention, Store, Writer};
use session_core::config::Config;
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

const ID: AgentId = AgentId::new("claude");

/// Claude Code.
#[derive(Debug, Clone, Copy)]
pub struct Claude;

impl Agent for Claude {
    fn info(&self) -> &Info {
        &Info {
            id: ID,
            name: "Claude Code",
            program: "claude",
            root_vars: &["CLAUDE_CONFIG_DIR", "CLAUDE_HOME"],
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

    fn retention(&self, env: &Env) -> Option<Retention> {
        Some(config::retention(env))
    }
}

impl Launcher for Claude {
    fn resume(&self, _: &Env, session: &Locator) -> Vec<String> {
        vec!["claude".into(), "--resume".into(), session.id.to_string()]
    }

    fn bypass_approvals(&self) -> &'static [&'static str] {
        &["--dangerously-skip-permissions"]
    }
}
