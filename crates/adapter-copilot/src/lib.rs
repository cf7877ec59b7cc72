//! GitHub Copilot CLI: a folder to a session, with a log of events that feeds both the model and the screen.

mod config;
mod edit;
mod events;
mod read;
mod store;
mod switching;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("copilot");

/// GitHub Copilot CLI.
pub static COPILOT: Agent = Agent {
    root_vars: &["COPILOT_HOME"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Copilot),
    editor: Some(&Copilot),
    launcher: Some(
        Launcher::new(Resume::With(|_, session| vec![format!("--resume={}", session.id)]), &["--allow-all"])
            .with_first_prompt(FirstPrompt::With(|_, prompt| Some(vec![format!("--interactive={prompt}")]))),
    ),
    current: Some(Current::in_variable("COPILOT_AGENT_SESSION_ID")),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    ..Agent::new(ID, "Copilot CLI", "copilot", &Copilot)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: |_, head| events::start_in(head)?.data.session_id,
    decode: |source| read::session(source, Vec::new()),
    encoder: Some(Encoder::new(write::write)),
};

/// Implements the store, the writer and the editor.
struct Copilot;
