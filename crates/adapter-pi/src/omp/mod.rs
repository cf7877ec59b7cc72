//! oh-my-pi, a fork of Pi. This module holds what it has and Pi has not.

pub(crate) mod read;
pub(crate) mod settings;
pub(crate) mod title;
pub(crate) mod tools;

use session_core::kit::*;

use crate::switching::{self, SWITCHING};
use crate::{Omp, current_session, write};

/// The oh-my-pi coding agent.
pub static OMP: Agent = Agent {
    root_vars: &["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "PI_CONFIG_DIR", "OMP_PROFILE"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Omp),
    editor: Some(&Omp),
    launcher: Some(
        Launcher::new(Resume::ById("--resume"), &["--auto-approve"])
            .with_first_prompt(FirstPrompt::AfterDashes),
    ),
    current: Some(Current { marker: "OMPCODE", find: Some(current_session) }),
    switching: Some(Switching {
        headless: Headless {
            arguments: |_, session| switching::arguments("--resume", session),
            ..SWITCHING.headless
        },
        ..SWITCHING
    }),
    config: Some(settings::config),
    ..Agent::new(FORMAT.agent, "oh-my-pi", "omp", &Omp)
};

const FORMAT: Format = Format {
    agent: AgentId::new("omp"),
    recognise: |_, head| crate::read::recognise(Omp, head),
    decode: |source| read::decode(source, None),
    encoder: Some(Encoder {
        profile: || Profile { shows_reasoning: false, ..Profile::for_model(None) },
        ..Encoder::new(|batch, out| write::write(Omp, None, batch, out))
    }),
};
