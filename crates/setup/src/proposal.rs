use std::fmt;

use camino::Utf8PathBuf;
use segue::Env;
use segue::core::config::Scope;
use segue::core::{AgentId, Error, Result};
use serde::{Serialize, Serializer};

use crate::edit::Edits;

/// Changes to agents' files that are worked out, and not yet made.
#[derive(Debug, Default, Serialize)]
pub struct Proposal {
    /// What would happen to each entry.
    pub changes: Vec<Change>,
    /// Why some files were left alone. The changes stand without them.
    #[serde(serialize_with = "as_text")]
    pub problems: Vec<Error>,
    #[serde(skip)]
    pub(crate) edits: Edits,
}

impl Proposal {
    /// Whether applying it would write anything.
    pub fn writes(&self) -> bool {
        self.changes.iter().any(|change| change.status.writes())
    }

    /// Makes the changes. Each file is replaced whole, and none if any has changed since it was read.
    ///
    /// If it is cut short, proposing and applying again does the rest.
    pub fn apply(&self, env: &Env) -> Result<()> {
        self.edits.commit(env)
    }
}

pub(crate) fn as_text<S: Serializer>(errors: &[Error], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(errors.iter().map(Error::to_string))
}

/// What happens to one entry in one agent.
#[derive(Debug, Clone, Serialize)]
pub struct Change {
    /// The agent that gets or loses it.
    pub agent: AgentId,
    /// The agent that it is carried from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<AgentId>,
    /// What it is.
    pub kind: Kind,
    /// Whether it is the user's or the project's.
    pub scope: Scope,
    /// Its name.
    pub name: String,
    /// What happens to the entry.
    pub status: Status,
    /// The file or folder that has the entry, or will get it.
    pub path: Utf8PathBuf,
    /// What is added to a file of settings. It holds no secret.
    pub preview: String,
    /// What is lost or changed on the way, or why nothing happens.
    pub notes: Vec<String>,
    /// Whether it has a literal secret that is held back, and that consent would let through.
    pub withholds_secret: bool,
}

impl Change {
    pub(crate) fn new(agent: AgentId, kind: Kind, name: &str, path: impl Into<Utf8PathBuf>) -> Self {
        Self {
            agent,
            from: None,
            kind,
            scope: Scope::User,
            name: name.into(),
            status: Status::Unchanged,
            path: path.into(),
            preview: String::new(),
            notes: Vec::new(),
            withholds_secret: false,
        }
    }

    pub(crate) fn because(mut self, status: Status, reason: impl Into<String>) -> Self {
        self.notes = vec![reason.into()];
        Self { status, ..self }
    }
}

/// A kind of set-up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each displays as its explanation")]
pub enum Kind {
    Mcp,
    Skill,
    Command,
    Subagent,
    Instructions,
    Rule,
    Memory,
    Setting,
    Hook,
    Plugin,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Mcp => "MCP server",
            Self::Skill => "skill",
            Self::Command => "command",
            Self::Subagent => "sub-agent",
            Self::Instructions => "instructions",
            Self::Rule => "rule",
            Self::Memory => "memory",
            Self::Setting => "setting",
            Self::Hook => "hook",
            Self::Plugin => "plugin",
        })
    }
}

/// What happens to an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It is new.
    Add,
    /// It takes the place of one with its name.
    Replace,
    /// It is taken out.
    Remove,
    /// The agent has the same already.
    Unchanged,
    /// The agent reads the very file that it is in.
    Shared,
    /// The agent already has a different one with that name, which is left as it is.
    Keep,
    /// It cannot be carried.
    Skip,
}

impl Status {
    /// Whether anything is written.
    pub fn writes(self) -> bool {
        matches!(self, Self::Add | Self::Replace | Self::Remove)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
