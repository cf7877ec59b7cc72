//! Where Vibe keeps its set-up.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::config::*;
use session_core::kit::{Env, Profile, files};

const MCP: McpDialect = McpDialect {
    type_key: "transport",
    local_type: Some("stdio"),
    cwd: Some("cwd"),
    remotes: &[
        Remote { transport: Transport::Http, kind: Some("streamable-http"), url: "url" },
        Remote { transport: Transport::Http, kind: Some("http"), url: "url" },
    ],
    startup_timeout: &[Timeout::Seconds("startup_timeout_sec")],
    call_timeout: &[Timeout::Seconds("tool_timeout_sec")],
    tool_filter: Some(ToolFilter::Except("disabled_tools")),
    ..McpDialect::LOCAL
};

pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("VIBE_HOME").unwrap_or_else(|| env.home().join(".vibe"))
}

pub fn config(env: &Env) -> Config {
    let (root, project) = (home(env), env.cwd());
    let both =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".vibe").join(name))];
    let servers: Vec<_> =
        both("config.toml").iter().map(|file| file.at(&["mcp_servers", Place::BY_NAME])).collect();
    let switches = servers.iter().map(|place| (Switch::Flags("disabled"), place.clone())).collect();
    Config {
        mcp: Mcp { servers, dialect: &MCP, switches, tool_rules: None },
        skills: [both("skills"), Place::shared_skills(env)].concat(),
        instructions: vec![Place::user(root.join("AGENTS.md")), Place::project(project.join("AGENTS.md"))],
        not_carried: [both("hooks.toml"), both("agents")].concat(),
        integration: Integration {
            files: Vec::new(),
            hooks: Vec::new(),
            command: "!segue",
            usage: "!segue AGENT",
        },
        ..Config::default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub session_logging: Logging,
    active_model: Option<String>,
    models: Vec<Model>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Logging {
    pub save_dir: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Model {
    name: String,
    alias: String,
    max_context_length: Option<usize>,
    auto_compact_threshold: Option<usize>,
}

impl Settings {
    /// The person's settings, with the models of the project in `workspace` before theirs.
    pub fn load(env: &Env, workspace: &Utf8Path) -> Self {
        let read = |folder: Utf8PathBuf| {
            toml::from_str(&files::read_document(&folder.join("config.toml")).ok()?).ok()
        };
        let mut user: Self = read(home(env)).unwrap_or_default();
        if let Some(project) = (workspace != env.home()).then(|| read(workspace.join(".vibe"))).flatten() {
            user.models.splice(..0, project.models);
            user.active_model = project.active_model.or(user.active_model);
        }
        user.active_model = env.var("VIBE_ACTIVE_MODEL").map(Into::into).or(user.active_model);
        user
    }

    /// The window of the chosen model, or the size at which Vibe compacts if that is less.
    pub fn window(&self) -> usize {
        let alias = self.active_model.as_deref();
        let Some(model) =
            self.models.iter().find(|model| alias.is_some_and(|it| it == model.alias || it == model.name))
        else {
            return Profile::for_model(alias).window;
        };
        let window = model.max_context_length.unwrap_or_else(|| Profile::for_model(Some(&model.name)).window);
        window.min(model.auto_compact_threshold.unwrap_or(window))
    }
}
