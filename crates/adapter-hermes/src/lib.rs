//! Hermes Agent: every session of a profile is rows of one SQLite database.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_hermes::Hermes.store().find(&env, IdQuery::All)?.is_empty());
//! # Ok::<(), session_core::Error>(())
//! ```

mod compaction;
mod edit;
mod home;
mod ledger;
mod read;
mod rows;
mod sessions;
mod store;
mod tools;
mod write;

use session_core::agent::{Agent, Editor, Info, Launcher, Locator, Store, Writer};
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

const ID: AgentId = AgentId::new("hermes");

/// Nous Research's Hermes Agent.
#[derive(Debug, Clone, Copy)]
pub struct Hermes;

impl Agent for Hermes {
    fn info(&self) -> &Info {
        &Info { id: ID, name: "Hermes", program: "hermes", root_vars: &["HERMES_HOME"] }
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

impl Launcher for Hermes {
    fn resume(&self, env: &Env, session: &Locator) -> Vec<String> {
        let profile =
            home::other_profile(env, &session.path).into_iter().flat_map(|name| ["--profile", name]);
        let words = ["hermes"].into_iter().chain(profile).chain(["--resume", session.id.as_str()]);
        words.map(Into::into).collect()
    }

    fn bypass_approvals(&self) -> &'static [&'static str] {
        &["--yolo"]
    }

    /// Hermes takes a prompt only for a single turn, and then exits.
    fn first_prompt(&self, _: &Env, _: &str) -> Option<Vec<String>> {
        None
    }
}
