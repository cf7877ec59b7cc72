use camino::Utf8PathBuf;

use super::Place;

/// What gives an agent `/segue` without a turn of its model.
///
/// Every route ends in `segue hook AGENT`. It reads a JSON object in the form of Claude Code's hooks, and prints
/// nothing, `{"decision": "block", "reason": TEXT}` or `{"systemMessage": TEXT}`.
#[derive(Debug, Clone)]
pub struct Integration {
    /// Files that are wholly segue's. In each, [`Self::NOTICE`] and [`Self::PROGRAM`] are filled in.
    pub files: Vec<(Utf8PathBuf, &'static str)>,
    /// The entries in the agent's own hooks: for `/segue`, for each prompt, and for a turn that may have failed.
    /// They are all in one file.
    pub hooks: Vec<Hook>,
    /// What the person types before an agent's name to switch to it.
    pub command: &'static str,
    /// How to use it, for people.
    pub usage: &'static str,
}

impl Integration {
    /// Stands for the comment by which segue knows the file as its own. Every file has it.
    pub const NOTICE: &str = "@NOTICE@";
    /// Stands for segue's path, as a JSON string.
    pub const PROGRAM: &str = "@PROGRAM@";
    /// Stands for the agent's name on segue's command line, in a file that serves several agents.
    pub const AGENT: &str = "@AGENT@";
}

/// An entry in a list of `{"matcher": …, "hooks": [{"type": "command", "command": …}]}`.
#[derive(Debug, Clone)]
pub struct Hook {
    /// Where the list is.
    pub place: Place,
    /// What the entry matches; without it, the hook runs at every such event.
    pub matcher: Option<&'static str>,
    /// Whether the entry takes a `name`, which the agent then shows in place of the whole command.
    pub is_named: bool,
}

/// Plugins that are installed through the agent's own command. Each list is that command's arguments.
#[derive(Debug, Clone, Copy)]
pub struct Plugins {
    /// The arguments that list the installed plugins.
    pub list: &'static [&'static str],
    /// The key of that output that holds them, if it is JSON that names others too.
    pub list_key: Option<&'static str>,
    /// The plugins to install.
    pub plugins: &'static [Plugin],
}

/// One plugin.
#[derive(Debug, Clone, Copy)]
pub struct Plugin {
    /// The word by which the list names it.
    pub name: &'static str,
    /// The steps that install it.
    pub install: &'static [&'static [&'static str]],
    /// The step that removes it.
    pub remove: &'static [&'static str],
}
