//! Where Claude Code keeps its set-up.

use jiff::SignedDuration;
use serde::Deserialize;
use session_core::kit::config::*;
use session_core::kit::{Env, Retention, files};

use crate::store;

const MCP: McpDialect = McpDialect {
    local_type: Some("stdio"),
    remotes: &[
        Remote { transport: Transport::Http, kind: Some("http"), url: "url" },
        Remote { transport: Transport::Http, kind: Some("streamable-http"), url: "url" },
        Remote { transport: Transport::Sse, kind: Some("sse"), url: "url" },
    ],
    variables: Variables::Braced,
    call_timeout: &[Timeout::Milliseconds("timeout")],
    ..McpDialect::LOCAL
};

const COMMANDS: CommandDialect = CommandDialect {
    format: Format::Markdown,
    is_nested: true,
    settings: &["description", "argument-hint"],
    arguments: &["$ARGUMENTS"],
    first_position: Some(0),
    shell: Some(["!`", "`"]),
    shell_needs_grant: true,
    file: None,
};

const SUBAGENTS: SubagentDialect = SubagentDialect {
    format: Format::Markdown,
    is_named: true,
    fixed: &[],
    tool_limit: ToolLimit::Names { as_list: false, except: Some("disallowedTools") },
    has_placeholders: false,
    needs: None,
};

/// The hook answers before this is expanded. The model gets it only where hooks are turned off.
const COMMAND: &str = "\
---
# @NOTICE@
description: Continue this session in another agent
argument-hint: \"[agent]\"
disable-model-invocation: true
---

Run the program @PROGRAM@ with the arguments `$ARGUMENTS`, and reply with only what it prints.
";

const COMPOUND: Plugins = Plugins {
    list: &["plugin", "list", "--json"],
    list_key: None,
    plugins: &[Plugin {
        name: "compound-engineering",
        install: &[
            &["plugin", "marketplace", "add", "EveryInc/compound-engineering-plugin"],
            &["plugin", "install", "compound-engineering@compound-engineering-plugin"],
        ],
        remove: &["plugin", "uninstall", "compound-engineering@compound-engineering-plugin"],
    }],
};

const NOT_CARRIED: [&str; 8] = [
    "permissions.deny",
    "permissions.ask",
    "permissions.allow",
    "sandbox",
    "hooks",
    "enabledPlugins",
    "env",
    "statusLine",
];

pub fn config(env: &Env) -> Config {
    let (root, project) = (store::root(env), env.cwd());
    let both =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".claude").join(name))];
    let state = env.path_var("CLAUDE_CONFIG_DIR").unwrap_or_else(|| env.home().into()).join(".claude.json");
    // Claude Code names a project with forward slashes on every system.
    let key = project.as_str().replace(std::path::MAIN_SEPARATOR, "/");
    let private = Place::project(&state).at(&["projects", &key]).only_read();
    let settings = [
        Place::project(project.join(".claude/settings.local.json")).only_read(),
        Place::project(project.join(".claude/settings.json")),
        Place::user(root.join("settings.json")),
    ];
    let switches = settings.iter().flat_map(|file| {
        let off = Place {
            is_written: file.is_written && file.scope == Scope::Project,
            ..file.at(&["disabledMcpjsonServers"])
        };
        [(Switch::Off, off), (Switch::OffObjects("serverName"), file.at(&["deniedMcpServers"]))]
    });
    let private_switches =
        ["disabledMcpServers", "disabledMcpjsonServers"].map(|key| (Switch::Off, private.at(&[key])));
    let servers = [private.clone(), Place::project(project.join(".mcp.json")), Place::user(&state)];
    // Where a project has both files, Claude Code reads both.
    let second_instructions =
        project.join("CLAUDE.md").is_file().then(|| Place::project(project.join(".claude/CLAUDE.md")));
    Config {
        mcp: Mcp {
            servers: servers.map(|place| place.at(&["mcpServers"])).into(),
            dialect: &MCP,
            switches: switches.chain(private_switches).collect(),
            tool_rules: Some((
                ToolRules::Denied,
                settings.iter().map(|file| file.at(&["permissions", "deny"])).collect(),
            )),
        },
        skills: both("skills"),
        commands: Some(Commands { folders: both("commands"), dialect: COMMANDS }),
        subagents: Subagents { folders: both("agents"), dialect: SUBAGENTS },
        instructions: vec![
            Place::user(root.join("CLAUDE.md")),
            Place::project(project.join("CLAUDE.md")),
            Place::project(project.join(".claude/CLAUDE.md")),
            Place::project(project.join("AGENTS.md")).only_read(),
        ],
        instructions_import: true,
        has_powershell_hooks: false,
        rules: both("rules").into_iter().chain(second_instructions).collect(),
        memory: vec![
            Place::project(project.join("CLAUDE.local.md")),
            Place::project(store::project_folder(env, project).join("memory/MEMORY.md")),
        ],
        not_carried: [Place::keys_in(&settings, &NOT_CARRIED), both("output-styles")].concat(),
        integration: Integration {
            files: vec![(root.join("commands/segue.md"), COMMAND)],
            hooks: [
                ("UserPromptExpansion", Some("segue")),
                ("UserPromptSubmit", None),
                ("StopFailure", None),
            ]
            .map(|(event, matcher)| Hook {
                place: Place::user(root.join("settings.json")).at(&["hooks", event]),
                matcher,
                is_named: false,
            })
            .into(),
            command: "/segue",
            usage: "/segue AGENT",
        },
        compound: Some(COMPOUND),
        // With `--add-dir` it would open on a question whose default is to exit. Without, it asks at the write.
        extra_folder_option: None,
    }
}

pub fn retention(env: &Env) -> Retention {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Settings {
        cleanup_period_days: u32,
    }
    let settings = files::read_settings::<Settings>(&store::root(env).join("settings.json"));
    let days = settings.map_or(30, |settings| settings.cleanup_period_days);
    Retention {
        period: SignedDuration::from_hours(24 * i64::from(days)),
        counts_from_write: true,
        setting: "cleanupPeriodDays",
    }
}
