//! Where Copilot CLI keeps its set-up.

use serde_json::Value;
use session_core::kit::config::*;
use session_core::kit::{Env, files, known_window};

use crate::store::home;

/// GitHub serves no current model with a smaller window than this.
const SMALLEST_WINDOW: usize = 128_000;

const MCP: McpDialect = McpDialect {
    local_type: Some("local"),
    cwd: Some("cwd"),
    remotes: &[
        Remote { transport: Transport::Http, kind: Some("http"), url: "url" },
        Remote { transport: Transport::Sse, kind: Some("sse"), url: "url" },
    ],
    variables: Variables::Shell,
    call_timeout: &[Timeout::Milliseconds("timeout")],
    tool_filter: Some(ToolFilter::Only("tools")),
    ..McpDialect::LOCAL
};

const SUBAGENTS: SubagentDialect = SubagentDialect {
    format: Format::Markdown,
    is_named: true,
    fixed: &[],
    tool_limit: ToolLimit::Names { as_list: true, except: None },
    has_placeholders: false,
    needs: None,
};

pub fn config(env: &Env) -> Config {
    let (root, project) = (home(env), env.cwd());
    let both =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".github").join(name))];
    let servers = [
        Place::user(root.join("mcp-config.json")),
        Place::project(project.join(".mcp.json")).only_read(),
        Place::project(project.join(".github/mcp.json")),
    ];
    let off = (Switch::Off, Place::user(root.join("settings.json")).at(&["disabledMcpServers"]));
    let claude_skills = vec![Place::project(project.join(".claude/skills")).only_read()];
    Config {
        mcp: Mcp {
            servers: Place::keys_in(&servers, &["mcpServers"]),
            dialect: &MCP,
            switches: vec![off],
            tool_rules: None,
        },
        skills: [both("skills"), Place::shared_skills(env), claude_skills].concat(),
        commands: None,
        subagents: Subagents { folders: both("agents"), dialect: SUBAGENTS },
        instructions: vec![
            Place::user(root.join("copilot-instructions.md")),
            Place::project(project.join("AGENTS.md")),
            Place::project(project.join("CLAUDE.md")).only_read(),
        ],
        instructions_import: false,
        has_powershell_hooks: false,
        rules: [vec![Place::project(project.join(".github/copilot-instructions.md"))], both("instructions")]
            .concat(),
        memory: Vec::new(),
        not_carried: both("hooks"),
        integration: Integration {
            files: Vec::new(),
            hooks: Vec::new(),
            command: "!segue",
            usage: "!segue AGENT",
        },
        compound: None,
        extra_folder_option: Some("--add-dir"),
    }
}

/// The most tokens of a request to the model that the person has chosen.
pub fn window(env: &Env) -> usize {
    let declared = env.var("COPILOT_PROVIDER_MAX_PROMPT_TOKENS").and_then(|tokens| tokens.parse().ok());
    let saved =
        |name| files::read_settings::<Value>(&home(env).join(name))?["model"].as_str().map(String::from);
    let model = env
        .var("COPILOT_MODEL")
        .map(String::from)
        .or_else(|| saved("settings.json"))
        .or_else(|| saved("config.json"));
    let provider = env.var("COPILOT_PROVIDER_BASE_URL").is_none().then_some("github-copilot");
    declared.or_else(|| known_window(provider, &model?)).unwrap_or(SMALLEST_WINDOW)
}
