//! Where Gemini CLI keeps its set-up.

use jiff::SignedDuration;
use serde_json::Value;
use session_core::kit::config::*;
use session_core::kit::{Env, Retention, files, known_window};

use crate::project::{folder_for, gemini_folder};

const MCP: McpDialect = McpDialect {
    cwd: Some("cwd"),
    remotes: &[
        Remote { transport: Transport::Http, kind: None, url: "httpUrl" },
        Remote { transport: Transport::Http, kind: Some("http"), url: "url" },
        Remote { transport: Transport::Sse, kind: Some("sse"), url: "url" },
    ],
    variables: Variables::Shell,
    call_timeout: &[Timeout::Milliseconds("timeout")],
    tool_filter: Some(ToolFilter::Lists { only: "includeTools", except: "excludeTools" }),
    ..McpDialect::LOCAL
};

const COMMANDS: CommandDialect = CommandDialect {
    format: Format::Toml("prompt"),
    is_nested: true,
    settings: &["description"],
    arguments: &["{{args}}"],
    first_position: None,
    shell: Some(["!{", "}"]),
    shell_needs_grant: false,
    file: Some(["@{", "}"]),
};

const SUBAGENTS: SubagentDialect = SubagentDialect {
    format: Format::Markdown,
    is_named: true,
    fixed: &[("kind", "local")],
    tool_limit: ToolLimit::Names { as_list: true, except: None },
    has_placeholders: true,
    needs: None,
};

/// It only puts the command in the menu: it expands to itself, which the hook then answers.
const COMMAND: &str = r#"# @NOTICE@
description = "Continue this session in another agent"
prompt = "/segue {{args}}"
"#;

const NOT_CARRIED: [&str; 5] = ["tools.exclude", "tools.core", "tools.allowed", "tools.sandbox", "hooks"];

pub fn config(env: &Env) -> Config {
    let (root, project) = (gemini_folder(env), env.cwd());
    let both =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".gemini").join(name))];
    let settings = both("settings.json");
    let lists = settings.iter().flat_map(|file| {
        [
            (Switch::Off, file.at(&["mcp", "excluded"])),
            (Switch::OnlyOn, file.at(&["mcp", "allowed"]).only_read()),
        ]
    });
    let states = (Switch::States, Place::user(root.join("mcp-server-enablement.json")));
    let instructions = instruction_names(env).into_iter();
    let instructions =
        instructions.flat_map(|name| [Place::user(root.join(&name)), Place::project(project.join(name))]);
    Config {
        mcp: Mcp {
            servers: settings.iter().map(|file| file.at(&["mcpServers"])).collect(),
            dialect: &MCP,
            switches: [states].into_iter().chain(lists).collect(),
            tool_rules: None,
        },
        skills: [Place::shared_skills(env), both("skills")].concat(),
        commands: Some(Commands { folders: both("commands"), dialect: COMMANDS }),
        subagents: Subagents { folders: both("agents"), dialect: SUBAGENTS },
        instructions: instructions.collect(),
        instructions_import: true,
        has_powershell_hooks: true,
        rules: Vec::new(),
        memory: vec![Place::project(folder_for(env, project).join("memory/MEMORY.md"))],
        not_carried: [Place::keys_in(&settings, &NOT_CARRIED), both("policies"), both("extensions")].concat(),
        integration: Integration {
            files: vec![(root.join("commands/segue.toml"), COMMAND)],
            hooks: ["BeforeAgent", "AfterAgent"]
                .map(|event| Hook {
                    place: Place::user(root.join("settings.json")).at(&["hooks", event]),
                    matcher: None,
                    is_named: true,
                })
                .into(),
            command: "/segue",
            usage: "/segue AGENT",
        },
        compound: None,
        extra_folder_option: Some("--include-directories"),
    }
}

fn setting(folder: &camino::Utf8Path, pointer: &str) -> Option<Value> {
    files::read_settings::<Value>(&folder.join("settings.json"))?.pointer_mut(pointer).map(Value::take)
}

/// A name that is a path is passed over: a project's settings must not choose which files are copied.
fn instruction_names(env: &Env) -> Vec<String> {
    let set = [env.cwd().join(".gemini"), gemini_folder(env)]
        .iter()
        .find_map(|folder| setting(folder, "/context/fileName"));
    let set = set.map(|names| names.as_array().cloned().unwrap_or_else(|| vec![names])).unwrap_or_default();
    let is_plain = |name: &&str| name.ends_with(".md") && !name.contains(['/', '\\']);
    let names: Vec<_> = set.iter().filter_map(Value::as_str).filter(is_plain).map(String::from).collect();
    if names.is_empty() { vec!["GEMINI.md".into()] } else { names }
}

/// The context window of the chosen model. Gemini CLI has no setting for it.
pub fn window(env: &Env, workspace: &camino::Utf8Path) -> usize {
    const OF_GEMINI_MODELS: usize = 1_048_576;
    let set = [workspace.join(".gemini"), gemini_folder(env)]
        .iter()
        .find_map(|folder| setting(folder, "/model/name"));
    let model = env.var("GEMINI_MODEL").or(set.as_ref().and_then(Value::as_str));
    let gemma = model.filter(|model| model.starts_with("gemma"));
    gemma.and_then(|model| known_window(Some("google"), model)).unwrap_or(OF_GEMINI_MODELS)
}

pub fn retention(env: &Env) -> Option<Retention> {
    let set = setting(&gemini_folder(env), "/general/sessionRetention").unwrap_or_default();
    let age = set["maxAge"].as_str().unwrap_or("30d");
    let units = [('h', 1), ('d', 24), ('w', 7 * 24), ('m', 30 * 24)];
    let hours = units
        .into_iter()
        .find_map(|(unit, hours)| Some(i64::from(age.strip_suffix(unit)?.parse::<u32>().ok()?) * hours))?;
    let period = SignedDuration::from_hours(hours);
    (set["enabled"] != false).then_some(Retention {
        period,
        counts_from_write: false,
        setting: "general.sessionRetention",
    })
}
