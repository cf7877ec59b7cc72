//! Where Kimi Code keeps its set-up.

use std::collections::HashMap;

use serde::Deserialize;
use session_core::kit::config::*;
use session_core::kit::{Env, Profile, files};

use crate::paths::home;

const MCP: McpDialect = McpDialect {
    type_key: "transport",
    cwd: Some("cwd"),
    remotes: &[
        Remote { transport: Transport::Http, kind: Some("http"), url: "url" },
        Remote { transport: Transport::Sse, kind: Some("sse"), url: "url" },
    ],
    startup_timeout: &[Timeout::Milliseconds("startupTimeoutMs")],
    call_timeout: &[Timeout::Milliseconds("toolTimeoutMs")],
    enabled: Some("enabled"),
    tool_filter: Some(ToolFilter::Lists { only: "enabledTools", except: "disabledTools" }),
    ..McpDialect::LOCAL
};

const SUBAGENTS: SubagentDialect = SubagentDialect {
    format: Format::Markdown,
    is_named: true,
    fixed: &[],
    tool_limit: ToolLimit::Names { as_list: true, except: Some("disallowedTools") },
    has_placeholders: false,
    needs: None,
};

pub fn config(env: &Env) -> Config {
    let (root, project) = (home(env), env.cwd());
    let both = |name: &str| {
        vec![Place::user(root.join(name)), Place::project(project.join(".kimi-code").join(name))]
    };
    let servers = [both("mcp.json"), vec![Place::project(project.join(".mcp.json")).only_read()]].concat();
    Config {
        mcp: Mcp {
            servers: Place::keys_in(&servers, &["mcpServers"]),
            dialect: &MCP,
            switches: Vec::new(),
            tool_rules: None,
        },
        skills: [both("skills"), Place::shared_skills(env)].concat(),
        commands: None,
        subagents: Subagents { folders: both("agents"), dialect: SUBAGENTS },
        instructions: vec![Place::user(root.join("AGENTS.md")), Place::project(project.join("AGENTS.md"))],
        instructions_import: false,
        has_powershell_hooks: false,
        rules: vec![Place::project(project.join(".kimi-code/AGENTS.md"))],
        memory: Vec::new(),
        not_carried: Place::keys_in(&[Place::user(root.join("config.toml"))], &["hooks", "permission"]),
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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    default_model: String,
    models: HashMap<String, Model>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Model {
    model: Option<String>,
    max_context_size: Option<usize>,
}

fn settings(env: &Env) -> Option<Settings> {
    toml::from_str(&files::read_document(&home(env).join("config.toml")).ok()?).ok()
}

/// The window of the model that the person has chosen. Variables define one that overrides the file's.
pub fn window(env: &Env) -> usize {
    let in_variables = env.var("KIMI_MODEL_NAME").map(|name| Model {
        model: Some(name.into()),
        max_context_size: env.var("KIMI_MODEL_MAX_CONTEXT_SIZE").and_then(|tokens| tokens.parse().ok()),
    });
    let in_file = || settings(env).and_then(|mut settings| settings.models.remove(&settings.default_model));
    let Model { model, max_context_size } = in_variables.or_else(in_file).unwrap_or_default();
    max_context_size.unwrap_or_else(|| Profile::for_model(model.as_deref()).window)
}
