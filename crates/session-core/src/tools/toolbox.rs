use crate::AgentId;

/// One agent's tools.
#[derive(Debug)]
pub struct Toolbox {
    pub(super) tools: &'static [Tool],
    pub(super) absolute_paths: bool,
    pub(super) prefixes_foreign_tools: bool,
    pub(super) image_viewer: Option<&'static str>,
    other_tools: &'static [&'static str],
}

impl Toolbox {
    /// Of several tools of one kind, the first is the one that calls are lowered to.
    pub const fn new(tools: &'static [Tool]) -> Self {
        Self {
            tools,
            absolute_paths: false,
            prefixes_foreign_tools: false,
            image_viewer: None,
            other_tools: &[],
        }
    }

    /// For an agent whose file tools take only absolute paths.
    pub const fn with_absolute_paths(self) -> Self {
        Self { absolute_paths: true, ..self }
    }

    /// For an agent that draws a tool it does not know only if it is named `mcp__<agent>__<tool>`.
    pub const fn prefixing_foreign_tools(self) -> Self {
        Self { prefixes_foreign_tools: true, ..self }
    }

    /// For an agent that reads text with its shell, and images with the tool of this name.
    pub const fn viewing_images_with(self, name: &'static str) -> Self {
        Self { image_viewer: Some(name), ..self }
    }

    /// Names the agent's tools that no [`Tool`] describes, so that its own calls to them stay as they are.
    pub const fn with_other_tools(self, other_tools: &'static [&'static str]) -> Self {
        Self { other_tools, ..self }
    }

    /// A tool's name without the prefix that lowering put on it.
    pub fn unprefixed(name: &str, author: AgentId) -> &str {
        let bare = || name.strip_prefix("mcp__")?.strip_prefix(author.as_str())?.strip_prefix("__");
        bare().unwrap_or(name)
    }

    /// Whether the agent has, or once had, a tool of this name.
    pub fn knows(&self, name: &str) -> bool {
        self.named(name).is_some() || self.other_tools.contains(&name)
    }

    /// The name and kind of each tool that the agent has, or once had.
    pub fn kinds(&self) -> impl Iterator<Item = (&'static str, Kind)> {
        self.tools.iter().map(|tool| (tool.name, tool.kind))
    }

    pub(super) fn named(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    pub(super) fn offered(&self, kind: Kind) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.kind == kind && tool.offered)
    }
}

/// One tool: what it does, and what it calls each argument.
#[derive(Debug)]
pub struct Tool {
    pub(super) name: &'static str,
    pub(super) kind: Kind,
    pub(super) keys: &'static [(Field, &'static str)],
    pub(super) defaults: &'static [(&'static str, &'static str)],
    pub(super) local_options: &'static [&'static str],
    pub(super) list: Option<&'static str>,
    offered: bool,
}

impl Tool {
    /// A field may have several keys; the first is written.
    pub const fn new(name: &'static str, kind: Kind, keys: &'static [(Field, &'static str)]) -> Self {
        Self { name, kind, keys, defaults: &[], local_options: &[], list: None, offered: true }
    }

    /// Keys that the agent needs for its card, with the text to use when a lowered call has none.
    pub const fn with_defaults(self, defaults: &'static [(&'static str, &'static str)]) -> Self {
        Self { defaults, ..self }
    }

    /// Keys that mean nothing to another agent, or something else, such as a timeout in this agent's unit.
    pub const fn with_local_options(self, local_options: &'static [&'static str]) -> Self {
        Self { local_options, ..self }
    }

    /// For a tool that takes a list of things to do under `key`. Only a list of one item is understood, and written.
    ///
    /// The item is the value of the field that has this key. If no field has it, the item is an object of all the fields.
    pub const fn taking_a_list(self, key: &'static str) -> Self {
        Self { list: Some(key), ..self }
    }

    /// For a tool that is understood in sessions, but that calls are not lowered to.
    pub const fn read_only(self) -> Self {
        Self { offered: false, ..self }
    }

    pub(super) fn key(&self, field: Field) -> Option<&'static str> {
        self.keys.iter().find(|(each, _)| *each == field).map(|(_, key)| *key)
    }
}

/// What a tool does. Each is the [`Effect`](crate::Effect) of the same name, except `Patch` and `List`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "see `Effect`")]
pub enum Kind {
    Shell,
    Read,
    Write,
    Edit,
    /// Takes a [`patch`](super::patch), as free text or in [`Field::Content`].
    Patch,
    Search,
    Glob,
    /// Lists the folder in [`Field::Path`]. Its effect is the command `ls`.
    List,
    WebSearch,
    WebFetch,
    Plan,
    Delegate,
}

/// What an argument means. Most are the field of the same name in an [`Effect`](crate::Effect).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "see `Effect`")]
pub enum Field {
    Command,
    Cwd,
    Path,
    Offset,
    Limit,
    /// The last line to read, for a tool that has this in place of `Limit`.
    LastLine,
    Content,
    Old,
    New,
    /// True, or how many times the old text occurs.
    All,
    /// A list of objects, each with the keys of `Old` and `New`.
    Replacements,
    Pattern,
    Glob,
    Query,
    Url,
    /// A list of objects, each with `status` and the key of `StepText`.
    Steps,
    StepText,
    Prompt,
    Description,
    Role,
}
