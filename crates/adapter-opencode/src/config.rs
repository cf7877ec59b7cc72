//! Where OpenCode and Kilo keep their set-up.

use camino::Utf8Path;
use session_core::kit::Env;
use session_core::kit::config::*;

use crate::Flavor;

const MCP: McpDialect = McpDialect {
    local_type: Some("local"),
    command_is_list: true,
    env: "environment",
    cwd: Some("cwd"),
    // It tries one transport, then the other.
    remotes: &[
        Remote { transport: Transport::Http, kind: Some("remote"), url: "url" },
        Remote { transport: Transport::Sse, kind: Some("remote"), url: "url" },
    ],
    variables: Variables::Tagged,
    call_timeout: &[Timeout::Milliseconds("timeout")],
    enabled: Some("enabled"),
    ..McpDialect::LOCAL
};

const COMMANDS: CommandDialect = CommandDialect {
    format: Format::Markdown,
    is_nested: true,
    settings: &["description"],
    arguments: &["$ARGUMENTS"],
    first_position: Some(1),
    shell: Some(["!`", "`"]),
    shell_needs_grant: false,
    file: None,
};

const SUBAGENTS: SubagentDialect = SubagentDialect {
    format: Format::Markdown,
    is_named: false,
    fixed: &[("mode", "subagent")],
    tool_limit: ToolLimit::Verdicts,
    has_placeholders: false,
    needs: None,
};

const NOT_CARRIED: [&str; 6] = ["permission", "tools", "instructions", "agent", "command", "plugin"];

impl Flavor {
    pub(crate) fn config(self, env: &Env) -> Config {
        let stem = self.stem();
        let (json, jsonc) = (format!("{stem}.json"), format!("{stem}.jsonc"));
        let (root, project, own) =
            (env.config_home().join(stem), env.cwd(), env.cwd().join(format!(".{stem}")));
        // This folder is read on top of the user's usual one, which new entries still go to.
        let extra = env.path_var(&self.variable("CONFIG_DIR")).filter(|folder| *folder != root);
        let in_extra = |name: &str| extra.as_ref().map(|folder| Place::user(folder.join(name)).only_read());
        let both = |name: &str| -> Vec<_> {
            in_extra(name)
                .into_iter()
                .chain([Place::user(root.join(name)), Place::project(own.join(name))])
                .collect()
        };
        // Each folder is read under its singular name too.
        let folders = |name: &str| [both(name), both(name.trim_end_matches('s'))].concat();
        let existing = |place: Place| Place { is_written: place.path.is_file(), ..place };
        let settings = [
            existing(Place::project(own.join(&jsonc))),
            existing(Place::project(own.join(&json))),
            existing(Place::project(project.join(&jsonc))),
            Place::project(project.join(&json)),
            existing(Place::user(root.join(&jsonc))),
            Place::user(root.join(&json)),
            Place::user(root.join("config.json")),
        ];
        let settings: Vec<_> = [&*jsonc, &*json].into_iter().filter_map(in_extra).chain(settings).collect();
        let at = |key: &'static str| settings.iter().map(move |file| file.at(&[key]));
        let claude = |folder: &Utf8Path| folder.join(".claude/skills");
        let borrowed =
            [Place::user(claude(env.home())), Place::project(claude(project))].map(Place::only_read);
        Config {
            mcp: Mcp {
                servers: at("mcp").collect(),
                dialect: &MCP,
                switches: Vec::new(),
                tool_rules: Some((ToolRules::Verdicts, at("permission").chain(at("tools")).collect())),
            },
            skills: [folders("skills"), Place::shared_skills(env), borrowed.into()].concat(),
            commands: Some(Commands { folders: folders("commands"), dialect: COMMANDS }),
            subagents: Subagents { folders: folders("agents"), dialect: SUBAGENTS },
            instructions: vec![
                // Its instructions alone take the place of those in the usual folder.
                Place::user(extra.as_ref().unwrap_or(&root).join("AGENTS.md")),
                Place::user(env.home().join(".claude/CLAUDE.md")).only_read(),
                Place::project(project.join("AGENTS.md")),
                Place::project(project.join("CLAUDE.md")).only_read(),
            ],
            instructions_import: false,
            has_powershell_hooks: false,
            rules: Vec::new(),
            memory: Vec::new(),
            not_carried: [Place::keys_in(&settings, &NOT_CARRIED), folders("plugins"), folders("tools")]
                .concat(),
            integration: Integration {
                files: vec![(root.join("plugins/segue.js"), include_str!("plugin.js"))],
                hooks: Vec::new(),
                command: "/segue",
                usage: "/segue AGENT",
            },
            compound: None,
            extra_folder_option: None,
        }
    }
}
