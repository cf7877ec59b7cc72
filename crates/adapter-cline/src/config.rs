//! Where Cline keeps its set-up, and which model it is set to use.

use serde_json::Value;
use session_core::kit::config::*;
use session_core::kit::{Env, Profile, files, known_window};

use crate::paths::{data, home};

/// The tokens of its system prompt and tools.
const OWN_PROMPT: usize = 6_000;

pub fn profile(env: &Env) -> Profile {
    let all: Value = files::read_settings(&data(env).join("settings/providers.json")).unwrap_or_default();
    let provider = all["lastUsedProvider"].as_str();
    let settings = &all["providers"][provider.unwrap_or_default()]["settings"];
    let model = settings["model"].as_str();
    let usual = Profile::for_model(model);
    let declared =
        settings["contextWindow"].as_u64().filter(|tokens| *tokens > 0).map(|tokens| tokens as usize);
    let window = declared.or_else(|| known_window(provider, model?)).unwrap_or(usual.window);
    // Cline compacts at nine tenths of the window. It sends stored reasoning to some providers.
    Profile { window, reserved: OWN_PROMPT + window / 10, shows_reasoning: false, ..usual }
}

const MCP: McpDialect = McpDialect {
    cwd: Some("cwd"),
    remotes: &[
        Remote { transport: Transport::Http, kind: Some("streamableHttp"), url: "url" },
        Remote { transport: Transport::Sse, kind: Some("sse"), url: "url" },
        Remote { transport: Transport::Sse, kind: None, url: "url" },
    ],
    call_timeout: &[Timeout::Seconds("timeout")],
    ..McpDialect::LOCAL
};

const WORKFLOWS: CommandDialect = CommandDialect {
    format: Format::Markdown,
    is_nested: false,
    settings: &["description"],
    arguments: &["$ARGUMENTS"],
    first_position: None,
    shell: None,
    shell_needs_grant: false,
    file: None,
};

pub fn config(env: &Env) -> Config {
    let (root, project, plain) = (home(env), env.cwd(), Config::default());
    let both =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".cline").join(name))];
    let settings = env.path_var("CLINE_MCP_SETTINGS_PATH");
    let settings = settings.unwrap_or_else(|| data(env).join("settings/cline_mcp_settings.json"));
    let servers = Place::user(settings).at(&["mcpServers"]);
    Config {
        mcp: Mcp {
            switches: vec![(Switch::Flags("disabled"), servers.clone())],
            servers: vec![servers],
            dialect: &MCP,
            tool_rules: None,
        },
        skills: [both("skills"), Place::shared_skills(env)].concat(),
        commands: Some(Commands { folders: both("workflows"), dialect: WORKFLOWS }),
        subagents: Subagents { folders: both("agents"), ..plain.subagents },
        instructions: vec![
            Place::user(env.home().join(".agents/AGENTS.md")),
            Place::project(project.join("AGENTS.md")),
        ],
        rules: [both("rules"), vec![Place::project(project.join(".clinerules"))]].concat(),
        not_carried: [both("hooks"), both("plugins")].concat(),
        integration: Integration {
            files: vec![(root.join("plugins/segue.js"), include_str!("plugin.js"))],
            hooks: Vec::new(),
            command: "/segue",
            usage: "/segue AGENT",
        },
        ..plain
    }
}
