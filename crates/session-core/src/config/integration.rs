use camino::Utf8PathBuf;

use super::Place;

/// What gives an agent `/segue` without a turn of its model.
///
/// Every route ends in `segue hook AGENT`, which reads `{session_id, prompt}` or `{session_id, command_args}`
/// and prints nothing or `{"decision": "block", "reason": TEXT}`.
#[derive(Debug, Clone)]
pub struct Integration {
    /// Files that are wholly segue's. In each, [`Self::NOTICE`] and [`Self::PROGRAM`] are filled in.
    pub files: Vec<(Utf8PathBuf, &'static str)>,
    /// The entry in the agent's own hooks.
    pub hook: Option<Hook>,
    /// How to use it, for people.
    pub usage: &'static str,
}

impl Integration {
    /// Stands for the comment by which segue knows the file as its own. Every file has it.
    pub const NOTICE: &str = "@NOTICE@";
    /// Stands for segue's path, as a JSON string.
    pub const PROGRAM: &str = "@PROGRAM@";
}

/// An entry in a list of `{"matcher": …, "hooks": [{"type": "command", "command": …}]}`.
#[derive(Debug, Clone)]
pub struct Hook {
    /// The list.
    pub place: Place,
    /// What the entry matches; without it, the hook sees every prompt.
    pub matcher: Option<&'static str>,
}

/// Plugins that are installed through the agent's own command. Each list is that command's arguments.
#[derive(Debug, Clone, Copy)]
pub struct Plugins {
    /// Prints those that are installed.
    pub list: &'static [&'static str],
    /// The key of that output that holds them, if it is JSON that names others too.
    pub list_key: Option<&'static str>,
    /// Those to install.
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
