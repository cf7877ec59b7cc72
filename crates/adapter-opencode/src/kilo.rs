//! Kilo, a fork of OpenCode 1 with its own folders and variables.

use session_core::kit::*;

use crate::{Kilo, format, switching, tools};

/// Kilo's command line.
pub static KILO: Agent = Agent {
    root_vars: &["KILO_DB"],
    tools: &tools::ONE,
    format: Some(&format::KILO),
    writer: Some(&Kilo),
    editor: Some(&Kilo),
    launcher: Some(Launcher::new(Resume::ById("--session"), &["--auto"])),
    current: Some(Current { marker: "KILO", find: Some(|env| Kilo.current_session(env)) }),
    switching: Some(Switching {
        headless: Headless {
            arguments: |env, session| switching::arguments(Kilo, env, session),
            ..switching::SWITCHING.headless
        },
        ..switching::SWITCHING
    }),
    config: Some(|env| Kilo.config(env)),
    ..Agent::new(format::KILO.agent, "Kilo", "kilo", &Kilo)
};

/// Adds what Kilo, unlike OpenCode, leaves out of a history.
pub fn profile(opencode: Profile) -> Profile {
    Profile { trims_above: Some(1_250_000), images: Images::DroppedAfterSummary, ..opencode }
}
