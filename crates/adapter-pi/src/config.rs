//! Where Pi keeps its set-up.

use session_core::kit::Env;
use session_core::kit::config::*;

use crate::settings::agent_folder;

const MCP: McpDialect = McpDialect {
    cwd: Some("cwd"),
    remotes: &[Remote { transport: Transport::Http, kind: None, url: "url" }],
    variables: Variables::ShellOrCommand,
    call_timeout: &[Timeout::Seconds("timeout")],
    enabled: Some("enabled"),
    tool_filter: Some(ToolFilter::Modes {
        all: "exposure",
        each: "toolExposure",
        shown: "direct",
        hidden: "hidden",
        on_demand: "deferred",
    }),
    ..McpDialect::LOCAL
};

pub const COMMANDS: CommandDialect = CommandDialect {
    format: Format::Markdown,
    is_nested: false,
    settings: &["description", "argument-hint"],
    arguments: &["$ARGUMENTS", "$@"],
    first_position: Some(1),
    shell: None,
    shell_needs_grant: false,
    file: None,
};

pub const SUBAGENTS: SubagentDialect = SubagentDialect {
    format: Format::Markdown,
    is_named: true,
    fixed: &[],
    tool_limit: ToolLimit::Names { as_list: false, except: None },
    has_placeholders: false,
    needs: Some("pi-subagents"),
};

const COMPOUND: Plugins = Plugins {
    list: &["list"],
    list_key: None,
    plugins: &[
        Plugin {
            name: "compound-engineering-plugin",
            install: &[&["install", "git:github.com/EveryInc/compound-engineering-plugin"]],
            remove: &["remove", "git:github.com/EveryInc/compound-engineering-plugin"],
        },
        Plugin {
            name: "pi-subagents",
            install: &[&["install", "npm:pi-subagents"]],
            remove: &["remove", "npm:pi-subagents"],
        },
        Plugin {
            name: "pi-ask-user",
            install: &[&["install", "npm:pi-ask-user"]],
            remove: &["remove", "npm:pi-ask-user"],
        },
    ],
};

pub fn config(env: &Env) -> Config {
    let (root, project) = (agent_folder(env), env.cwd());
    let both =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".pi").join(name))];
    let servers = both("mcp.json").iter().map(|file| file.at(&["mcpServers"])).collect();
    let instructions = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"].into_iter().flat_map(|name| {
        let places = [Place::user(root.join(name)), Place::project(project.join(name))];
        places.map(|place| Place { is_written: name == "AGENTS.md", ..place })
    });
    Config {
        mcp: Mcp { servers, dialect: &MCP, switches: Vec::new(), tool_rules: None },
        skills: [both("skills"), Place::shared_skills(env)].concat(),
        commands: Some(Commands { folders: both("prompts"), dialect: COMMANDS }),
        subagents: Subagents { folders: both("agents"), dialect: SUBAGENTS },
        instructions: instructions.collect(),
        instructions_import: false,
        has_powershell_hooks: false,
        rules: both("APPEND_SYSTEM.md"),
        memory: Vec::new(),
        not_carried: [
            Place::keys_in(&both("settings.json"), &["packages", "extensions", "skills", "prompts"]),
            both("SYSTEM.md"),
            both("extensions"),
        ]
        .concat(),
        integration: Integration {
            files: vec![(root.join("extensions/segue.js"), include_str!("extension.js"))],
            hooks: Vec::new(),
            command: "/segue",
            usage: "/segue AGENT",
        },
        compound: Some(COMPOUND),
        extra_folder_option: None,
    }
}
