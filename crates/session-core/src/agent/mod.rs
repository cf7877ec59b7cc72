//! The contract between segue and an adapter: an [`Agent`], and the parts that it is made of.

mod current;
mod cursor;
mod editor;
mod format;
mod launcher;
mod quota;
mod retention;
mod store;
mod switching;
mod window;
mod writer;

pub use current::Current;
pub use cursor::{Cursor, LogEnd};
pub use editor::{Editor, Fork, Hold};
pub use format::{Encoder, Format, IdSeed, Source};
pub use launcher::{FirstPrompt, Launcher, Resume};
pub use quota::Quota;
pub use retention::Retention;
pub use store::{IdQuery, Locator, PartReader, Row, RunKind, Stamp, Store};
pub use switching::{Activity, EarlyPrompt, Headless, Phase, Progress, Standing, Switching};
pub use window::known_window;
pub use writer::{Batch, Images, Profile, Writer};

use camino::Utf8Path;

use crate::config::Config;
use crate::tools::Toolbox;
use crate::{AgentId, Env};

/// Describes a coding agent: its names, and what segue can do with its sessions.
///
/// An adapter declares one as a `static`. Write it as `Agent { writer: …, ..Agent::new(…) }`, so that it still
/// compiles when a release adds a field. An agent is not offered for a job whose field is `None`.
#[derive(Clone, Copy)]
pub struct Agent {
    /// The name that people type on the command line.
    pub id: AgentId,
    /// The name that people read, such as "Claude Code".
    pub name: &'static str,
    /// The command that starts the agent.
    pub program: &'static str,
    /// The environment variables that move the agent's store. segue sets the first to use another store.
    pub root_vars: &'static [&'static str],
    /// The agent's own tools.
    pub tools: &'static Toolbox,
    /// Picks the tools of the installed release, for an agent whose releases have different ones.
    pub installed_tools: Option<fn(&Env) -> &'static Toolbox>,
    /// Reads and writes a session's bytes; `None` if a session cannot be read from one file.
    pub format: Option<&'static Format>,
    /// Finds and reads sessions.
    pub store: &'static dyn Store,
    /// Adds sessions to the store.
    pub writer: Option<&'static dyn Writer>,
    /// Forks, renames and deletes sessions.
    pub editor: Option<&'static dyn Editor>,
    /// For an agent with no writer and no editor: why not, and what a person can do instead.
    pub why_read_only: Option<&'static str>,
    /// How to start the agent on a session.
    pub launcher: Option<Launcher>,
    /// How to tell which of the agent's sessions started this process.
    pub current: Option<Current>,
    /// How to wait behind the agent, notice its usage limit, and run it unattended.
    pub switching: Option<Switching>,
    /// Says where the agent keeps its configuration.
    pub config: Option<fn(&Env) -> Config>,
    /// Says when the agent deletes old sessions by itself.
    pub retention: Option<fn(&Env) -> Option<Retention>>,
    /// Set only for the archive, which stores other agents' sessions: tells which agent a session came from.
    pub original_agent: Option<fn(&Locator) -> Option<AgentId>>,
}

impl Agent {
    /// An agent whose sessions can only be read, and whose tools are unknown.
    pub const fn new(
        id: AgentId,
        name: &'static str,
        program: &'static str,
        store: &'static dyn Store,
    ) -> Self {
        const NO_TOOLS: &Toolbox = &Toolbox::new(&[]);
        Self {
            id,
            name,
            program,
            root_vars: &[],
            tools: NO_TOOLS,
            installed_tools: None,
            format: None,
            store,
            writer: None,
            editor: None,
            why_read_only: None,
            launcher: None,
            current: None,
            switching: None,
            config: None,
            retention: None,
            original_agent: None,
        }
    }

    /// The one of `agents` that is called `name`, in any letter case; else the first whose program is.
    pub fn named<'a>(agents: &[&'a Self], name: &str) -> Option<&'a Self> {
        let by_id = agents.iter().find(|agent| agent.id.as_str().eq_ignore_ascii_case(name));
        let has_program =
            |agent: &&&Self| agent.launcher.is_some() && agent.program.eq_ignore_ascii_case(name);
        by_id.or_else(|| agents.iter().find(has_program)).copied()
    }

    /// The session in the file at `path`, if `head`, the file's start, shows that it is this agent's.
    pub fn sniff(&self, env: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        let by_format = || Some(Locator::new((self.format?.recognise)(path, head)?, path));
        self.store.sniff(env, path, head).or_else(by_format)
    }

    /// The tools of the release that is installed.
    pub fn tools(&self, env: &Env) -> &'static Toolbox {
        self.installed_tools.map_or(self.tools, |pick| pick(env))
    }

    /// Where the agent keeps its configuration, with the current folder as the project.
    pub fn config(&self, env: &Env) -> Option<Config> {
        self.config.map(|describe| describe(env))
    }

    /// When the agent deletes old sessions by itself, under this user's settings.
    pub fn retention(&self, env: &Env) -> Option<Retention> {
        self.retention.and_then(|describe| describe(env))
    }
}

impl std::fmt::Debug for Agent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Agent").field("id", &self.id).finish_non_exhaustive()
    }
}
