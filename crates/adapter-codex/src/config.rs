//! Where Codex keeps its set-up.

use session_core::kit::Env;
use session_core::kit::config::*;

use crate::paths;

const MCP: McpDialect = McpDialect {
    cwd: Some("cwd"),
    remotes: &[Remote { transport: Transport::Http, kind: None, url: "url" }],
    headers: "http_headers",
    variables: Variables::ByName(Environment {
        inherited: "env_vars",
        bearer_token: "bearer_token_env_var",
        headers: "env_http_headers",
    }),
    startup_timeout: &[Timeout::Seconds("startup_timeout_sec"), Timeout::Milliseconds("startup_timeout_ms")],
    call_timeout: &[Timeout::Seconds("tool_timeout_sec")],
    enabled: Some("enabled"),
    tool_filter: Some(ToolFilter::Lists { only: "enabled_tools", except: "disabled_tools" }),
    ..McpDialect::LOCAL
};

const SUBAGENTS: SubagentDialect = SubagentDialect {
    format: Format::Toml("developer_instructions"),
    is_named: true,
    fixed: &[],
    tool_limit: ToolLimit::ReadOnly { key: "sandbox_mode", value: "read-only" },
    has_placeholders: false,
    needs: None,
};

/// The hook answers first. The model gets this only while the hook is not trusted.
const SKILL: &str = "\
---
# @NOTICE@
name: segue
description: Continue this session in another agent. Use it only when the user types $segue.
---

Run the program @PROGRAM@ with the name of the agent that follows `$segue`, if any, as its argument. It writes to that
agent's session store, so it needs to run outside the sandbox. Reply with only what it prints.
";

const COMPOUND: Plugins = Plugins {
    list: &["plugin", "list", "--json"],
    list_key: Some("installed"),
    plugins: &[Plugin {
        name: "compound-engineering",
        install: &[
            &["plugin", "marketplace", "add", "EveryInc/compound-engineering-plugin"],
            &["plugin", "add", "compound-engineering@compound-engineering-plugin"],
        ],
        remove: &["plugin", "remove", "compound-engineering@compound-engineering-plugin"],
    }],
};

const NOT_CARRIED: [&str; 8] = [
    "approval_policy",
    "sandbox_mode",
    "permissions",
    "developer_instructions",
    "model_instructions_file",
    "hooks",
    "notify",
    "plugins",
];

pub fn config(env: &Env) -> Config {
    let (root, project) = (paths::root(env), env.cwd());
    let both =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".codex").join(name))];
    let servers = both("config.toml").iter().map(|file| file.at(&["mcp_servers"])).collect();
    Config {
        mcp: Mcp { servers, dialect: &MCP, switches: Vec::new(), tool_rules: None },
        skills: [both("skills"), Place::shared_skills(env)].concat(),
        commands: None,
        subagents: Subagents { folders: both("agents"), dialect: SUBAGENTS },
        instructions: vec![
            Place::user(root.join("AGENTS.override.md")).only_read(),
            Place::user(root.join("AGENTS.md")),
            Place::project(project.join("AGENTS.override.md")).only_read(),
            Place::project(project.join("AGENTS.md")),
        ],
        instructions_import: false,
        has_powershell_hooks: true,
        rules: Vec::new(),
        memory: vec![Place::user(root.join("memories/memory_summary.md"))],
        not_carried: [
            Place::keys_in(&both("config.toml"), &NOT_CARRIED),
            Place::keys_in(&both("hooks.json"), &["hooks"]),
            both("rules"),
            both("prompts"),
        ]
        .concat(),
        integration: Integration {
            files: vec![(root.join("skills/segue/SKILL.md"), SKILL)],
            hooks: vec![Hook {
                place: Place::user(root.join("hooks.json")).at(&["hooks", "UserPromptSubmit"]),
                matcher: None,
                is_named: false,
            }],
            command: "$segue",
            usage: "!segue AGENT, or $segue AGENT once you have trusted the hook at its next start",
        },
        compound: Some(COMPOUND),
        extra_folder_option: Some("--add-dir"),
    }
}
