//! OpenCode, and its forks MiMoCode and Kilo: every session in one SQLite file, which only the agent itself adds to.

mod config;
mod current;
mod edit;
mod format;
mod ids;
mod import;
mod kilo;
mod message;
mod read;
mod settings;
mod source;
mod store;
mod switching;
mod tools;
mod v1;
mod v2;
mod window;

use session_core::kit::*;

use self::Flavor::{Kilo, MimoCode, OpenCode};
pub use self::kilo::KILO;

/// OpenCode, version 1 or 2.
pub static OPENCODE: Agent = Agent {
    root_vars: &["OPENCODE_DB", "OPENCODE_DATA_HOME"],
    tools: &tools::ONE,
    installed_tools: Some(|env| OpenCode.toolbox(OpenCode.installed_version(env))),
    format: Some(&format::OPENCODE),
    writer: Some(&OpenCode),
    editor: Some(&OpenCode),
    launcher: Some(
        Launcher::new(Resume::ById("--session"), &["--auto"])
            .with_first_prompt(FirstPrompt::With(first_prompt)),
    ),
    current: Some(Current { marker: "OPENCODE", find: Some(|env| OpenCode.current_session(env)) }),
    switching: Some(switching::SWITCHING),
    config: Some(|env| OpenCode.config(env)),
    ..Agent::new(format::OPENCODE.agent, "OpenCode", "opencode", &OpenCode)
};

/// MiMoCode, Xiaomi's fork of OpenCode 1.
pub static MIMOCODE: Agent = Agent {
    root_vars: &["MIMOCODE_DB", "MIMOCODE_HOME"],
    tools: &tools::MIMO,
    format: Some(&format::MIMOCODE),
    writer: Some(&MimoCode),
    editor: Some(&MimoCode),
    launcher: Some(Launcher::new(Resume::ById("--session"), &["--yolo"])),
    current: Some(Current { marker: "MIMOCODE", find: Some(|env| MimoCode.current_session(env)) }),
    ..Agent::new(format::MIMOCODE.agent, "MiMoCode", "mimo", &MimoCode)
};

/// An agent of this family. It implements the store, the writer and the editor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Flavor {
    OpenCode,
    MimoCode,
    Kilo,
}

/// The format of a session. One database can hold both.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Version {
    #[default]
    One,
    Two,
}

impl Flavor {
    fn agent(self) -> &'static Agent {
        match self {
            OpenCode => &OPENCODE,
            MimoCode => &MIMOCODE,
            Kilo => &KILO,
        }
    }

    /// The mode that every installation has, and that a new session starts in.
    fn default_mode(self) -> &'static str {
        if self == Kilo { "code" } else { "build" }
    }
}

fn first_prompt(env: &Env, prompt: &str) -> Option<Vec<String>> {
    let prompt = format!("--prompt={prompt}");
    Some(match OpenCode.installed_version(env) {
        // The full interface ignores a prompt when it resumes.
        Version::One => vec!["--mini".into(), prompt],
        Version::Two => vec![prompt],
    })
}
