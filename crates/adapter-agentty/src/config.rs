//! Where agentty keeps its set-up.

use session_core::kit::Env;
use session_core::kit::config::*;

use crate::store::root;

const MCP: McpDialect = McpDialect {
    remotes: &[
        Remote { transport: Transport::Http, kind: Some("http"), url: "url" },
        Remote { transport: Transport::Sse, kind: Some("sse"), url: "url" },
    ],
    startup_timeout: &[Timeout::Milliseconds("connectTimeoutMs")],
    call_timeout: &[Timeout::Milliseconds("timeoutMs")],
    tool_filter: Some(ToolFilter::Lists { only: "tools.include", except: "tools.exclude" }),
    ..McpDialect::LOCAL
};

const COMMANDS: CommandDialect = CommandDialect {
    format: Format::Markdown,
    is_nested: true,
    settings: &["description", "argument-hint"],
    arguments: &["$ARGUMENTS"],
    first_position: Some(1),
    shell: None,
    shell_needs_grant: false,
    file: None,
};

pub fn config(env: &Env) -> Config {
    let (root, project) = (root(env), env.cwd());
    let own =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".agentty").join(name))];
    // It also reads the folders that agents share, and Claude Code's.
    let with_shared = |name: &str| {
        let shared = [".agents", ".claude"].into_iter().flat_map(|folder| {
            [Place::user(env.home().join(folder).join(name)), Place::project(project.join(folder).join(name))]
        });
        own(name).into_iter().chain(shared.map(Place::only_read)).collect()
    };
    let files =
        env.path_var("AGENTTY_MCP_CONFIG").map_or_else(|| own("mcp.json"), |file| vec![Place::user(file)]);
    let servers: Vec<_> = files.iter().map(Place::mcp_table).collect();
    let switches = servers.iter().map(|table| (Switch::Flags("disabled"), table.clone())).collect();
    Config {
        mcp: Mcp { servers, dialect: &MCP, switches, tool_rules: None },
        skills: with_shared("skills"),
        commands: Some(Commands { folders: with_shared("commands"), dialect: COMMANDS }),
        instructions: vec![
            Place::user(root.join("AGENTS.md")),
            Place::user(env.home().join(".agents/AGENTS.md")).only_read(),
            Place::project(project.join("AGENTS.md")),
        ],
        not_carried: [own("agents"), own("hooks.json"), own("memory.jsonl")].concat(),
        ..Config::default()
    }
}
