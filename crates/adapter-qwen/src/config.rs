//! Where Qwen Code keeps its set-up.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use session_core::kit::config::*;
use session_core::kit::{Env, Profile, files};

/// The folder of Qwen Code's settings.
pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("QWEN_HOME").unwrap_or_else(|| env.home().join(".qwen"))
}

const MCP: McpDialect = McpDialect {
    cwd: Some("cwd"),
    remotes: &[
        Remote { transport: Transport::Http, kind: None, url: "httpUrl" },
        Remote { transport: Transport::Sse, kind: None, url: "url" },
    ],
    variables: Variables::Shell,
    call_timeout: &[Timeout::Milliseconds("timeout")],
    tool_filter: Some(ToolFilter::Lists { only: "includeTools", except: "excludeTools" }),
    ..McpDialect::LOCAL
};

const COMMANDS: CommandDialect = CommandDialect {
    format: Format::Markdown,
    is_nested: true,
    settings: &["description", "argument-hint"],
    arguments: &["{{args}}"],
    first_position: None,
    shell: Some(["!{", "}"]),
    shell_needs_grant: false,
    file: Some(["@{", "}"]),
};

const SUBAGENTS: SubagentDialect = SubagentDialect {
    format: Format::Markdown,
    is_named: true,
    fixed: &[],
    tool_limit: ToolLimit::Names { as_list: true, except: Some("disallowedTools") },
    has_placeholders: true,
    needs: None,
};

/// This file only puts `/segue` in the menu. The command expands to itself, which the hook then answers.
const COMMAND: &str =
    "---\n# @NOTICE@\ndescription: Continue this session in another agent\n---\n/segue {{args}}\n";

pub fn config(env: &Env) -> Config {
    let (root, project) = (home(env), env.cwd());
    let both =
        |name: &str| vec![Place::user(root.join(name)), Place::project(project.join(".qwen").join(name))];
    let settings = both("settings.json");
    let lists = settings.iter().flat_map(|file| {
        [
            (Switch::Off, file.at(&["mcp", "excluded"])),
            (Switch::OnlyOn, file.at(&["mcp", "allowed"]).only_read()),
        ]
    });
    Config {
        mcp: Mcp {
            servers: Place::keys_in(&settings, &["mcpServers"]),
            dialect: &MCP,
            switches: lists.collect(),
            tool_rules: Some((ToolRules::Denied, Place::keys_in(&settings, &["permissions.deny"]))),
        },
        skills: [both("skills"), Place::shared_skills(env)].concat(),
        commands: Some(Commands { folders: both("commands"), dialect: COMMANDS }),
        subagents: Subagents { folders: both("agents"), dialect: SUBAGENTS },
        instructions: vec![
            Place::user(root.join("QWEN.md")),
            Place::project(project.join("QWEN.md")),
            Place::project(project.join("AGENTS.md")).only_read(),
        ],
        instructions_import: true,
        has_powershell_hooks: false,
        rules: both("rules"),
        memory: Vec::new(),
        not_carried: Place::keys_in(&settings, &["hooks", "permissions.ask", "permissions.deny"]),
        integration: Integration {
            files: vec![(root.join("commands/segue.md"), COMMAND)],
            hooks: ["UserPromptSubmit", "StopFailure"]
                .map(|event| Hook {
                    place: settings[0].at(&["hooks", event]),
                    matcher: None,
                    is_named: false,
                })
                .into(),
            command: "/segue",
            usage: "/segue AGENT",
        },
        compound: None,
        extra_folder_option: Some("--include-directories"),
    }
}

/// The value at a JSON pointer in the project's settings, or else in the person's.
pub fn setting(env: &Env, workspace: &Utf8Path, pointer: &str) -> Option<Value> {
    [workspace.join(".qwen"), home(env)].iter().find_map(|folder| {
        files::read_settings::<Value>(&folder.join("settings.json"))?.pointer_mut(pointer).map(Value::take)
    })
}

/// The window of the model that the person has chosen. Its provider's entry overrides the general setting.
pub fn window(env: &Env, workspace: &Utf8Path) -> usize {
    let get = |pointer| setting(env, workspace, pointer).unwrap_or_default();
    let (name, providers) = (get("/model/name"), get("/modelProviders"));
    let name = name.as_str().or(env.var("OPENAI_MODEL")).or(env.var("QWEN_MODEL"));
    let lists = providers.as_object().into_iter().flat_map(|providers| providers.values());
    let mut models = lists.filter_map(|list| list.as_array().or(list["models"].as_array())).flatten();
    let own = models.find(|model| name.is_some() && model["id"].as_str() == name);
    let own = own.and_then(|model| model["generationConfig"]["contextWindowSize"].as_u64());
    let declared = own.or_else(|| get("/model/generationConfig/contextWindowSize").as_u64());
    declared.map_or_else(|| Profile::for_model(name).window, |tokens| tokens as usize)
}
