//! What `segue --help` prints: examples first, then the commands by the job that they do.

use std::fmt::Write;

use crate::output::BOLD;

const EXAMPLES: [(&str, &str); 6] = [
    ("segue codex", "Go on with the latest session here, in Codex"),
    ("segue", "Pick any past session, and search as you type"),
    ("segue search how did we fix the login test", "Ask all your history a question"),
    ("segue start claude --then codex", "Move on to Codex when Claude Code hits its limit"),
    ("segue resume latest@box --in codex", "Go on here with what began on another machine"),
    ("segue setup", "Add /segue and the MCP server to each agent"),
];

/// A command that is in no group is listed under the last.
const GROUPS: [(&str, &[&str]); 5] = [
    ("Go on with a conversation", &["resume", "convert", "start", "run", "status", "branch", "compound"]),
    ("Find and read", &["search", "list", "show", "info", "transcript"]),
    ("Bring in, take out and tidy", &["import", "export", "keep", "move", "repair", "rename", "prune"]),
    ("Set agents up", &["setup", "init", "carry", "mcp", "doctor"]),
    ("segue itself", &[]),
];

/// `command` with its help laid out so.
pub fn grouped(command: clap::Command) -> clap::Command {
    let mut text = format!("{{about}}\n\n{BOLD}Examples:{BOLD:#}\n");
    for (example, meaning) in EXAMPLES {
        writeln!(text, "  {example:<44}{meaning}").ok();
    }
    text += "\n{usage-heading} {usage}\n";
    let place = |name: &str| {
        let mut groups = GROUPS.iter().enumerate();
        groups.find_map(|(group, (_, names))| Some((group, names.iter().position(|each| *each == name)?)))
    };
    let shown = command.get_subcommands().filter(|each| !each.is_hide_set());
    let mut commands: Vec<_> =
        shown.map(|each| (place(each.get_name()).unwrap_or((GROUPS.len() - 1, 0)), each)).collect();
    commands.sort_by_key(|(place, _)| *place);
    for group in commands.chunk_by(|a, b| a.0.0 == b.0.0) {
        writeln!(text, "\n{BOLD}{}:{BOLD:#}", GROUPS[group[0].0.0].0).ok();
        for (_, each) in group {
            writeln!(text, "  {BOLD}{:<13}{BOLD:#}{}", each.get_name(), each.get_about().unwrap_or_default())
                .ok();
        }
    }
    command.help_template(format!("{text}\n{BOLD}Options:{BOLD:#}\n{{options}}{{after-help}}"))
}
