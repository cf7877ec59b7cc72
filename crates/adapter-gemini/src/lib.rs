//! Gemini CLI: one JSON Lines file to a session, a log of messages and of later changes to them.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_gemini::Gemini.store().find(&env, IdQuery::All)?.is_empty());
//! # Ok::<(), session_core::Error>(())
//! ```

mod cards;
mod config;
mod current;
mod edit;
mod log;
mod message;
mod peek;
mod project;
mod prompts;
mod read;
mod records;
mod rewrites;
mod store;
mod tools;
mod write;

use session_core::agent::{Agent, Current, Editor, Info, Launcher, Locator, Retention, Store, Writer};
use session_core::config::Config;
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

const ID: AgentId = AgentId::new("gemini");

/// Google's Gemini CLI.
#[derive(Debug, Clone, Copy)]
pub struct Gemini;

impl Agent for Gemini {
    fn info(&self) -> &Info {
        &Info { id: ID, name: "Gemini CLI", program: "gemini", root_vars: &["GEMINI_CLI_HOME"] }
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
        config::retention(env)
    }
}

impl Launcher for Gemini {
    fn resume(&self, _: &Env, session: &Locator) -> Vec<String> {
        vec!["gemini".into(), "--resume".into(), session.id.to_string()]
    }

    fn bypass_approvals(&self) -> &'static [&'static str] {
        &["--yolo"]
    }

    /// Gemini would send the prompt before it has loaded the history, and store the turn in another file.
    fn first_prompt(&self, _: &Env, _: &str) -> Option<Vec<String>> {
        None
    }
}
