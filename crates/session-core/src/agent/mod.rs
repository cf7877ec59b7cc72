//! What an adapter implements. The traits are small, and what an agent lacks is `None`.

mod current;
mod editor;
mod retention;
mod store;
mod writer;

pub use current::Current;
pub use editor::{Editor, Fork, Hold};
pub use retention::Retention;
pub use store::{IdQuery, Locator, Row, RunKind, Stamp, Store};
pub use writer::{Batch, Images, Profile, Writer};

use crate::config::Config;
use crate::tools::Toolbox;
use crate::{AgentId, Env};

/// A coding agent whose sessions segue understands.
pub trait Agent: Send + Sync {
    /// Its names.
    fn info(&self) -> &Info;

    /// Finds and reads its sessions.
    fn store(&self) -> &dyn Store;

    /// Its own tools.
    fn tools(&self, env: &Env) -> &Toolbox;

    /// Writes sessions that it resumes.
    fn writer(&self) -> Option<&dyn Writer> {
        None
    }

    /// Appends to, forks and deletes its sessions.
    fn editor(&self) -> Option<&dyn Editor> {
        None
    }

    /// Why it has neither a writer nor an editor, and what to do instead.
    fn why_read_only(&self) -> Option<&'static str> {
        None
    }

    /// Starts it.
    fn launcher(&self) -> Option<&dyn Launcher> {
        None
    }

    /// Tells which of its sessions is running this process.
    fn current(&self) -> Option<&dyn Current> {
        None
    }

    /// Where it keeps its set-up, with the current folder as the project.
    fn config(&self, _env: &Env) -> Option<Config> {
        None
    }

    /// When it deletes old sessions by itself.
    fn retention(&self, _env: &Env) -> Option<Retention> {
        None
    }

    /// Set if it is no agent, but keeps the sessions of others.
    fn keeper(&self) -> Option<&dyn Keeper> {
        None
    }
}

/// A store of other agents' sessions. Each keeps its `AGENT:ID`, and stands in for its original once that is lost.
pub trait Keeper: Sync {
    /// The agent that the session belongs to.
    fn owner(&self, session: &Locator) -> Option<AgentId>;
}

/// An agent's names.
#[derive(Debug, Clone, Copy)]
pub struct Info {
    /// As typed on the command line.
    pub id: AgentId,
    /// As people write it.
    pub name: &'static str,
    /// Its command.
    pub program: &'static str,
    /// The variables that move its store, the agent's own first.
    pub root_vars: &'static [&'static str],
}

/// Starts an agent on a session.
pub trait Launcher: Sync {
    /// The command that resumes the session when run in its workspace.
    fn resume(&self, env: &Env, session: &Locator) -> Vec<String>;

    /// The arguments that turn its approval prompts off.
    fn bypass_approvals(&self) -> &'static [&'static str];

    /// The arguments that make a resume start with `prompt`; `None` if it cannot.
    fn first_prompt(&self, _env: &Env, prompt: &str) -> Option<Vec<String>> {
        Some(vec!["--".into(), prompt.into()])
    }
}
