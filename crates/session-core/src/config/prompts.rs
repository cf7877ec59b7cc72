use super::Place;

/// How a prompt and its settings share a file.
#[derive(Debug, Clone, Copy)]
pub enum Format {
    /// `NAME.md`, with the settings as YAML front matter.
    Markdown,
    /// `NAME.toml`, with the prompt under this key.
    Toml(&'static str),
}

/// An agent's slash commands.
#[derive(Debug, Clone)]
pub struct Commands {
    /// Their folders.
    pub folders: Vec<Place>,
    /// Their syntax.
    pub dialect: CommandDialect,
}

/// The syntax of a slash command.
#[derive(Debug, Clone, Copy)]
pub struct CommandDialect {
    /// The form of its file.
    pub format: Format,
    /// Whether subfolders are read.
    pub is_nested: bool,
    /// The settings that mean the same in every agent that has them.
    pub settings: &'static [&'static str],
    /// What stands for all the arguments. The first is written.
    pub arguments: &'static [&'static str],
    /// The N of the `$N` that stands for the first argument.
    pub first_position: Option<usize>,
    /// What surrounds a shell command whose output is put in its place.
    pub shell: Option<[&'static str; 2]>,
    /// Whether such a command fails unless the file itself grants it, which carrying never does.
    pub shell_needs_grant: bool,
    /// What surrounds the path of a file to include, where a plain `@path` does not do.
    pub file: Option<[&'static str; 2]>,
}

/// An agent's sub-agent definitions.
#[derive(Debug, Clone)]
pub struct Subagents {
    /// Their folders.
    pub folders: Vec<Place>,
    /// Their syntax.
    pub dialect: SubagentDialect,
}

/// The syntax of a sub-agent definition.
#[derive(Debug, Clone, Copy)]
pub struct SubagentDialect {
    /// The form of its file.
    pub format: Format,
    /// Whether it holds its own `name`.
    pub is_named: bool,
    /// Settings that every one has.
    pub fixed: &'static [(&'static str, &'static str)],
    /// How it is kept from using tools.
    pub tool_limit: ToolLimit,
    /// Whether `${word}` in its prompt is a placeholder, which must have a value.
    pub has_placeholders: bool,
    /// The extension without which the agent has no sub-agents.
    pub needs: Option<&'static str>,
}

/// How a sub-agent is kept from using tools.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum ToolLimit {
    /// `tools` names the only ones, as a list or else with commas; `except` names some to leave out.
    Names { as_list: bool, except: Option<&'static str> },
    /// `permission`, or the older `tools`, is a table of [`Verdicts`](super::ToolRules::Verdicts).
    Verdicts,
    /// Only `key = value`, which forbids changing files.
    ReadOnly { key: &'static str, value: &'static str },
}
