//! Where oh-my-pi keeps its sessions and its set-up, and which model it is set to use.

use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;
use serde_json::Value;
use session_core::kit::config::*;
use session_core::kit::{Env, Profile, files};

use crate::config::{COMMANDS, SUBAGENTS};
use crate::settings::flattened;
use crate::{Flavor, Omp, Pi, window};

/// The tokens of its system prompt and tools.
const OWN_PROMPT: usize = 18_000;

/// The part of a path that names the profile in use; empty for the default profile.
fn profile_path(env: &Env) -> Utf8PathBuf {
    let name = env.var("OMP_PROFILE").filter(|name| *name != "default");
    name.map(|name| Utf8Path::new("profiles").join(name)).unwrap_or_default()
}

fn moved_folder(env: &Env) -> Option<Utf8PathBuf> {
    env.path_var("PI_CODING_AGENT_DIR").filter(|_| profile_path(env) == "")
}

fn agent_folder(env: &Env) -> Utf8PathBuf {
    let usual =
        || env.home().join(env.var("PI_CONFIG_DIR").unwrap_or(".omp")).join(profile_path(env)).join("agent");
    moved_folder(env).unwrap_or_else(usual)
}

/// The folder that holds `sessions` and `blobs`. `omp config migrate` moves them to the XDG folder.
pub fn data_folder(env: &Env) -> Utf8PathBuf {
    let migrated = env.path_var("XDG_DATA_HOME").map(|data| data.join("omp").join(profile_path(env)));
    migrated
        .filter(|folder| moved_folder(env).is_none() && folder.is_dir())
        .unwrap_or_else(|| agent_folder(env))
}

/// The name of the folder for a project below the home or the temporary folder. Other projects get Pi's name.
pub fn project_folder(env: &Env, workspace: &Utf8Path) -> Option<String> {
    let temporary = ["TMPDIR", "TMP", "TEMP"].into_iter().find_map(|name| env.path_var(name));
    let below = |base: &Utf8Path| workspace.strip_prefix(files::resolved(base)).ok().map(flattened);
    let in_temporary = || {
        below(&temporary.unwrap_or("/tmp".into()))
            .map(|rest| if rest.is_empty() { "-tmp".into() } else { format!("-tmp-{rest}") })
    };
    below(env.home()).map(|rest| format!("-{rest}")).or_else(in_temporary)
}

/// Returns a function that tells which agent wrote a file, in a folder that both use.
pub fn owners(env: &Env) -> impl Fn(&Utf8Path) -> Flavor {
    // oh-my-pi never gives a project in the home folder Pi's name, so most of Pi's files need not be opened.
    let only_pi = format!("--{}-", flattened(env.home()));
    move |path| {
        let is_pis =
            path.parent().and_then(Utf8Path::file_name).is_some_and(|folder| folder.starts_with(&only_pi));
        let has_title =
            || files::read_text(path, 8 << 10).is_ok_and(|head| super::title::title_in(&head).is_some());
        if !is_pis && has_title() { Omp } else { Pi }
    }
}

fn read_yaml<T: DeserializeOwned + Default>(env: &Env, name: &str) -> T {
    let text = files::read_text(&agent_folder(env).join(name), 1 << 20).unwrap_or_default();
    serde_saphyr::from_str(&text).unwrap_or_default()
}

/// The user's model, as `provider/name`.
pub fn default_model(env: &Env) -> Option<String> {
    const EFFORTS: [&str; 8] = ["off", "minimal", "low", "medium", "high", "xhigh", "max", "auto"];
    let settings: Value = read_yaml(env, "config.yml");
    let model = settings["modelRoles"]["default"].as_str().filter(|model| model.contains('/'))?;
    Some(
        model
            .rsplit_once(':')
            .filter(|(_, end)| EFFORTS.contains(end))
            .map_or(model, |(name, _)| name)
            .into(),
    )
}

pub fn profile(env: &Env) -> Profile {
    let chosen = default_model(env);
    let (provider, model) = chosen.as_deref().and_then(|model| model.split_once('/')).unzip();
    let usual = Profile::for_model(model);
    let window = window::window(&agent_folder(env), read_yaml(env, "models.yml"), provider, model)
        .unwrap_or(usual.window);
    // It compacts when 15% of the window is left, and can send stored reasoning without a signature.
    Profile { window, reserved: OWN_PROMPT + window / 100 * 15, shows_reasoning: false, ..usual }
}

const MCP: McpDialect = McpDialect {
    cwd: Some("cwd"),
    remotes: &[
        Remote { transport: Transport::Http, kind: Some("http"), url: "url" },
        Remote { transport: Transport::Sse, kind: Some("sse"), url: "url" },
    ],
    variables: Variables::Braced,
    call_timeout: &[Timeout::Milliseconds("timeout")],
    enabled: Some("enabled"),
    ..McpDialect::LOCAL
};

pub fn config(env: &Env) -> Config {
    let (root, project) = (agent_folder(env), env.cwd());
    let both =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".omp").join(name))];
    let off = (Switch::Off, Place::user(root.join("mcp.json")).at(&["disabledServers"]));
    Config {
        mcp: Mcp {
            servers: Place::keys_in(&both("mcp.json"), &["mcpServers"]),
            dialect: &MCP,
            switches: vec![off],
            tool_rules: None,
        },
        skills: [both("skills"), Place::shared_skills(env)].concat(),
        commands: Some(Commands { folders: [both("commands"), both("prompts")].concat(), dialect: COMMANDS }),
        subagents: Subagents {
            folders: both("agents"),
            dialect: SubagentDialect { needs: None, ..SUBAGENTS },
        },
        instructions: vec![
            Place::user(root.join("AGENTS.md")),
            Place::project(project.join(".omp/AGENTS.md")).only_read(),
            Place::project(project.join("AGENTS.md")),
        ],
        rules: both("rules"),
        not_carried: [both("extensions"), both("hooks")].concat(),
        integration: Integration {
            files: vec![(root.join("extensions/segue.js"), include_str!("../extension.js"))],
            hooks: Vec::new(),
            command: "/segue",
            usage: "/segue AGENT",
        },
        ..Config::default()
    }
}
