//! Where jcode keeps its set-up, and which model it is set to use.

use serde_json::Value;
use session_core::kit::config::*;
use session_core::kit::{Env, Profile, files};

use crate::store::home;

/// The tokens of its system prompt and tools.
const OWN_PROMPT: usize = 15_000;

/// The window that the user declared for the default model, else that in segue's table.
pub fn profile(env: &Env) -> Profile {
    let text = files::read_text(&home(env).join("config.toml"), 1 << 20).unwrap_or_default();
    let settings: Value = toml::from_str(&text).unwrap_or_default();
    let provider =
        &settings["providers"][settings["provider"]["default_provider"].as_str().unwrap_or_default()];
    let model = settings["provider"]["default_model"].as_str().or(provider["default_model"].as_str());
    let listed =
        provider["models"].as_array().into_iter().flatten().find(|each| each["id"].as_str() == model);
    let usual = Profile::for_model(model);
    let window = listed
        .and_then(|each| each["context_window"].as_u64())
        .map_or(usual.window, |tokens| tokens as usize);
    // jcode compacts at four fifths of the window.
    Profile { window, reserved: OWN_PROMPT + window / 5, ..usual }
}

pub fn config(env: &Env) -> Config {
    let (root, project) = (home(env), env.cwd());
    let both =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".jcode").join(name))];
    // jcode takes either key, and refuses a file that has both.
    let servers: Vec<_> = both("mcp.json").iter().map(Place::mcp_table).collect();
    let switches = servers.iter().map(|table| (Switch::Flags("disabled"), table.clone())).collect();
    const MCP: McpDialect = McpDialect { enabled: Some("enabled"), ..McpDialect::LOCAL };
    Config {
        mcp: Mcp { servers, dialect: &MCP, switches, tool_rules: None },
        skills: [both("skills"), Place::shared_skills(env)].concat(),
        instructions: vec![
            Place::user(env.home().join("AGENTS.md")),
            Place::project(project.join("AGENTS.md")),
        ],
        not_carried: vec![Place::user(root.join("config.toml")).at(&["hooks"])],
        integration: Integration {
            files: Vec::new(),
            hooks: Vec::new(),
            command: "!segue",
            usage: "!segue AGENT",
        },
        ..Config::default()
    }
}
