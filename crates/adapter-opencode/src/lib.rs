//! OpenCode, and its fork MiMoCode: every session in one SQLite file, which only the agent itself adds to.
//!
//! ```
//! use session_core::agent::{Agent, IdQuery};
//!
//! let env = session_core::Env::new("/nowhere");
//! assert!(adapter_opencode::OpenCode.store().find(&env, IdQuery::All)?.is_empty());
//! # Ok::<(), session_core::Error>(())
//! ```

mod config;
mod current;
mod edit;
mod ids;
mod import;
mod message;
mod read;
mod settings;
mod source;
mod store;
mod tools;
mod v1;
mod v2;

use session_core::agent::{Agent, Current, Editor, Info, Launcher, Locator, Store, Writer};
use session_core::config::Config;
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

pub use self::Flavor::{MimoCode, OpenCode};

/// An agent of this family.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    /// OpenCode, version 1 or 2.
    OpenCode,
    /// Xiaomi's fork of version 1.
    MimoCode,
}

/// The format of a session. One database can hold both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Version {
    #[default]
    One,
    Two,
}

impl Agent for Flavor {
    fn info(&self) -> &Info {
        const OPENCODE: Info = Info {
            id: AgentId::new("opencode"),
            name: "OpenCode",
            program: "opencode",
            root_vars: &["OPENCODE_DB", "OPENCODE_DATA_HOME"],
        };
        const MIMOCODE: Info = Info {
            id: AgentId::new("mimocode"),
            name: "MiMoCode",
            program: "mimo",
            root_vars: &["MIMOCODE_DB", "MIMOCODE_HOME"],
        };
        match self {
            OpenCode => &OPENCODE,
            MimoCode => &MIMOCODE,
        }
    }

    fn store(&self) -> &dyn Store {
        self
    }

    fn tools(&self, env: &Env) -> &Toolbox {
        self.toolbox(self.installed_version(env))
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
        (*self == OpenCode).then(|| config::config(env))
    }
}

impl Launcher for Flavor {
    fn resume(&self, _: &Env, session: &Locator) -> Vec<String> {
        vec![self.info().program.into(), "--session".into(), session.id.to_string()]
    }

    fn bypass_approvals(&self) -> &'static [&'static str] {
        match self {
            OpenCode => &["--auto"],
            MimoCode => &["--yolo"],
        }
    }

    fn first_prompt(&self, env: &Env, prompt: &str) -> Option<Vec<String>> {
        let prompt = format!("--prompt={prompt}");
        match (self, self.installed_version(env)) {
            (MimoCode, _) => None,
            // The full interface ignores a prompt when it resumes.
            (OpenCode, Version::One) => Some(vec!["--mini".into(), prompt]),
            (OpenCode, Version::Two) => Some(vec![prompt]),
        }
    }
}
