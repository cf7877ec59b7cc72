//! Codex: a thread is one or more JSON Lines rollouts, each a log for the model and a log for the person.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_codex::Codex.store().find(&env, IdQuery::All)?.is_empty());
//! # Ok::<(), session_core::Error>(())
//! ```

mod config;
mod current;
mod edit;
mod peek;
mod read;
mod rollouts;
mod script;
mod store;
mod tools;
mod write;

use session_core::agent::{Agent, Current, Editor, Info, Launcher, Locator, Store, Writer};
use session_core::config::Config;
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

const ID: AgentId = AgentId::new("codex");

/// OpenAI's Codex CLI.
#[derive(Debug, Clone, Copy)]
pub struct Codex;

impl Agent for Codex {
    fn info(&self) -> &Info {
        &Info { id: ID, name: "Codex", program: "codex", root_vars: &["CODEX_HOME"] }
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

impl Launcher for Codex {
    fn resume(&self, _: &Env, session: &Locator) -> Vec<String> {
        vec!["codex".into(), "resume".into(), session.id.to_string()]
    }

    fn bypass_approvals(&self) -> &'static [&'static str] {
        &["--dangerously-bypass-approvals-and-sandbox"]
    }
}
