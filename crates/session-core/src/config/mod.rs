//! Where an agent keeps its set-up, and in which dialect. This is only data: `segue-setup` reads and edits.

mod integration;
mod mcp;
mod prompts;

use camino::Utf8PathBuf;
pub use integration::{Hook, Integration, Plugin, Plugins};
pub use mcp::{
    Environment, Mcp, McpDialect, Remote, Switch, Timeout, ToolFilter, ToolRules, Transport, Variables,
};
pub use prompts::{CommandDialect, Commands, Format, SubagentDialect, Subagents, ToolLimit};
use serde::Serialize;

/// One agent's set-up, for the user and for the project in the current folder.
#[derive(Debug, Clone)]
pub struct Config {
    /// Its MCP servers.
    pub mcp: Mcp,
    /// Folders of `NAME/SKILL.md`.
    pub skills: Vec<Place>,
    /// Its slash commands. An agent without any gets them as skills.
    pub commands: Option<Commands>,
    /// Its sub-agent definitions.
    pub subagents: Subagents,
    /// Instruction files. In each scope it reads the first that exists.
    pub instructions: Vec<Place>,
    /// Whether `@path` in an instruction file includes that file.
    pub instructions_import: bool,
    /// More instructions that it reads besides: Markdown files, or folders of them.
    pub rules: Vec<Place>,
    /// Files of notes that are the person's alone, also where they are about one project.
    pub memory: Vec<Place>,
    /// Settings, files and folders that `carry` cannot translate, and so only names.
    pub not_carried: Vec<Place>,
    /// What gives it `/segue`.
    pub integration: Integration,
    /// Whether it runs hooks in PowerShell on Windows, and not in a POSIX shell.
    pub has_powershell_hooks: bool,
    /// How it gets the compound-engineering plugin.
    pub compound: Option<Plugins>,
    /// The option that lets it write to a folder outside the workspace, if it needs one.
    pub extra_folder_option: Option<&'static str>,
}

/// Whether a piece of set-up applies to every project or to one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The person's own set-up, for every project.
    User,
    /// Set-up for one project.
    Project,
}

/// A file or folder that an agent reads, or a key in such a file. Lists of places are in order of precedence.
///
/// ```
/// use session_core::config::{Place, Scope};
/// let places = [Place::user("/me/.agents/skills").only_read(), Place::user("/me/.demo/skills")];
/// assert_eq!(Place::written(&places, Scope::User).unwrap().path, "/me/.demo/skills");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// Whether it applies to every project or to one.
    pub scope: Scope,
    /// The file or folder.
    pub path: Utf8PathBuf,
    /// The way to a value in a JSON or TOML file.
    pub key: Vec<String>,
    /// False for one that is shared with other agents, outdated, or an override.
    pub is_written: bool,
}

impl Place {
    /// A step in a key, after a list of TOML tables: it treats the list as one table, keyed by each one's `name`.
    pub const BY_NAME: &str = "[name]";

    /// A place that applies to all of the person's projects.
    pub fn user(path: impl Into<Utf8PathBuf>) -> Self {
        Self { scope: Scope::User, path: path.into(), key: Vec::new(), is_written: true }
    }

    /// A place that applies to the current project only.
    pub fn project(path: impl Into<Utf8PathBuf>) -> Self {
        Self { scope: Scope::Project, ..Self::user(path) }
    }

    /// The folders of skills that belong to no one agent.
    pub fn shared_skills(env: &crate::Env) -> Vec<Self> {
        let places =
            [Self::user(env.home().join(".agents/skills")), Self::project(env.cwd().join(".agents/skills"))];
        places.map(Self::only_read).into()
    }

    /// A value further down in the same file.
    pub fn at(&self, key: &[&str]) -> Self {
        let key = self.key.iter().cloned().chain(key.iter().map(|part| part.to_string())).collect();
        Self { key, ..self.clone() }
    }

    /// The table of MCP servers in this JSON file: `mcpServers`, unless the file has only `servers`.
    pub fn mcp_table(&self) -> Self {
        let file = crate::read::files::read_settings::<serde_json::Value>(&self.path).unwrap_or_default();
        let has_only_short_key = file.get("servers").is_some() && file.get("mcpServers").is_none();
        self.at(&[if has_only_short_key { "servers" } else { "mcpServers" }])
    }

    /// The values of `keys` in each of `files`. A dot in a key goes down one table.
    pub fn keys_in(files: &[Self], keys: &[&str]) -> Vec<Self> {
        let at = |file: &Self, key: &str| file.at(&key.split('.').collect::<Vec<_>>());
        files.iter().flat_map(|file| keys.iter().map(move |key| at(file, key))).collect()
    }

    /// The same place, marked so that segue reads it and never adds to it.
    pub fn only_read(self) -> Self {
        Self { is_written: false, ..self }
    }

    /// The one of `places` that new entries of this scope go to.
    pub fn written(places: &[Self], scope: Scope) -> Option<&Self> {
        places.iter().find(|place| place.scope == scope && place.is_written)
    }
}

/// An agent with no set-up at all, to fill in what an agent lacks.
impl Default for Config {
    fn default() -> Self {
        let dialect = SubagentDialect {
            format: Format::Markdown,
            is_named: true,
            fixed: &[],
            tool_limit: ToolLimit::Names { as_list: false, except: None },
            has_placeholders: false,
            needs: None,
        };
        Self {
            mcp: Mcp {
                servers: Vec::new(),
                dialect: &McpDialect::LOCAL,
                switches: Vec::new(),
                tool_rules: None,
            },
            skills: Vec::new(),
            commands: None,
            subagents: Subagents { folders: Vec::new(), dialect },
            instructions: Vec::new(),
            instructions_import: false,
            has_powershell_hooks: false,
            rules: Vec::new(),
            memory: Vec::new(),
            not_carried: Vec::new(),
            integration: Integration {
                files: Vec::new(),
                hooks: Vec::new(),
                command: "segue",
                usage: "quit, then run `segue AGENT`",
            },
            compound: None,
            extra_folder_option: None,
        }
    }
}
