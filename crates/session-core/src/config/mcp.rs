use super::Place;

/// Where an agent's MCP servers are, and what else restricts them.
#[derive(Debug, Clone)]
pub struct Mcp {
    /// Tables of servers by name.
    pub servers: Vec<Place>,
    /// The keys of one server.
    pub dialect: &'static McpDialect,
    /// What switches a server off from outside its entry.
    pub switches: Vec<(Switch, Place)>,
    /// What withholds tools from outside a server's entry.
    pub tool_rules: Option<(ToolRules, Vec<Place>)>,
}

/// The keys of a server's entry. What an agent cannot express is `None` or empty.
#[derive(Debug, Clone, Copy)]
pub struct McpDialect {
    /// The key that tells a server's kind, most often `type`.
    pub type_key: &'static str,
    /// The type of a local server.
    pub local_type: Option<&'static str>,
    /// Whether `command` is a list that holds the arguments too.
    pub command_is_list: bool,
    /// A local server's variables.
    pub env: &'static str,
    /// A local server's folder.
    pub cwd: Option<&'static str>,
    /// The forms of a remote server. The first of a transport is written.
    pub remotes: &'static [Remote],
    /// A remote server's headers.
    pub headers: &'static str,
    /// How values refer to environment variables.
    pub variables: Variables,
    /// How long it may take to start. The first is written.
    pub startup_timeout: &'static [Timeout],
    /// How long a call may take. The first is written.
    pub call_timeout: &'static [Timeout],
    /// The key that is `false` in a server that is off.
    pub enabled: Option<&'static str>,
    /// Which of its tools are offered.
    pub tool_filter: Option<ToolFilter>,
}

impl McpDialect {
    /// The keys that nearly every agent has: a local server's `command`, `args` and `env`, with literal values.
    pub const LOCAL: Self = Self {
        type_key: "type",
        local_type: None,
        command_is_list: false,
        env: "env",
        cwd: None,
        remotes: &[],
        headers: "headers",
        variables: Variables::Literal,
        startup_timeout: &[],
        call_timeout: &[],
        enabled: None,
        tool_filter: None,
    };
}

/// How a remote server is reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    /// Streamable HTTP.
    Http,
    /// The older server-sent events.
    Sse,
}

/// One form of a remote server's entry.
#[derive(Debug, Clone, Copy)]
pub struct Remote {
    /// The transport that this form stands for.
    pub transport: Transport,
    /// Its `type`.
    pub kind: Option<&'static str>,
    /// The key of its address.
    pub url: &'static str,
}

/// The key of a time limit, and its unit.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "each variant is a unit")]
pub enum Timeout {
    Seconds(&'static str),
    Milliseconds(&'static str),
}

/// How a value refers to an environment variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variables {
    /// `${NAME}` and `${NAME:-default}`, in any value.
    Braced,
    /// `$NAME`, `${NAME}` and `${NAME:-default}`, in any value.
    Shell,
    /// `$NAME` and `${NAME}`, in variables and headers alone. There `$$` is a dollar sign, and a leading `!`
    /// runs a command. In other values a leading `~/` is the home folder.
    ShellOrCommand,
    /// `{env:NAME}`, and `{file:PATH}` for a file's content, in any value.
    Tagged,
    /// Values are literal, and nothing refers to a variable.
    Literal,
    /// Values are literal, and other keys name variables.
    ByName(Environment),
}

/// The keys that name variables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Environment {
    /// A list of those that a local server inherits. It inherits hardly any other.
    pub inherited: &'static str,
    /// The one that holds a bearer token.
    pub bearer_token: &'static str,
    /// A table from header to variable.
    pub headers: &'static str,
}

/// How a server's entry selects tools.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum ToolFilter {
    /// A list of the `only` tools, and a list of those to leave out. A dot in a key goes down one table.
    Lists { only: &'static str, except: &'static str },
    /// Just a list of the only tools, under this key. `*` in it is every tool.
    Only(&'static str),
    /// Just a list of the tools to leave out, under this key.
    Except(&'static str),
    /// A mode for `all` tools, and a table of modes for `each` name or pattern: `shown`, `hidden` or another.
    /// The model gets a tool in the mode `on_demand` only once it has searched for it.
    Modes {
        all: &'static str,
        each: &'static str,
        shown: &'static str,
        hidden: &'static str,
        on_demand: &'static str,
    },
}

/// A setting that switches servers off by name.
#[derive(Debug, Clone, Copy)]
pub enum Switch {
    /// A list of those that are off.
    Off,
    /// A list of those that are off, each an object with the name under this key.
    OffObjects(&'static str),
    /// A list of the only ones that are on.
    OnlyOn,
    /// A table from lower-cased name to `{"enabled": false}`.
    States,
    /// A table from name to an object in which this key is `true`.
    Flags(&'static str),
}

/// Permission rules that name a server's tools.
#[derive(Debug, Clone, Copy)]
pub enum ToolRules {
    /// A list of denied `mcp__SERVER__TOOL`; `mcp__SERVER` is all of them.
    Denied,
    /// A table from a pattern of `SERVER_TOOL` to `"allow"`, `"ask"`, `"deny"` or a boolean. The last match wins.
    Verdicts,
}
