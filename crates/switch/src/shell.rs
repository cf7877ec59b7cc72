//! The scripts of `segue init`.

use std::collections::HashSet;

use camino::Utf8Path;
use segue::Segue;
use segue::core::text::shell_word;

/// A shell that `segue init` has a script for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the shell of that name")]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Shell {
    /// A script that starts each installed agent through `program`, which is segue, and may bind Ctrl-G to the picker.
    pub fn script(self, segue: &Segue, program: &Utf8Path, binds_key: bool) -> String {
        let (function, key) = match self {
            Self::Bash => (include_str!("shell/agent.sh"), include_str!("shell/key.bash")),
            Self::Zsh => (include_str!("shell/agent.sh"), include_str!("shell/key.zsh")),
            Self::Fish => (include_str!("shell/agent.fish"), include_str!("shell/key.fish")),
        };
        let program = match self {
            Self::Fish => format!("'{}'", program.as_str().replace('\\', r"\\").replace('\'', r"\'")),
            Self::Bash | Self::Zsh => shell_word(program.as_str()).into(),
        };
        let mut seen = HashSet::new();
        let agents = segue.installations().iter().filter(|each| seen.insert(each.id()));
        let functions =
            agents.filter(|each| each.agent.switching.is_some() && each.is_installed()).map(|each| {
                let function =
                    function.replace("@COMMAND@", each.agent.program).replace("@AGENT@", each.id().as_str());
                function.replace("@PROGRAM@", &program)
            });
        functions.chain(binds_key.then(|| key.into())).collect()
    }
}
