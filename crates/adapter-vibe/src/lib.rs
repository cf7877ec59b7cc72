//! Mistral Vibe: a folder to a session, with one list for the model and another for the screen.

mod canonical;
mod config;
mod edit;
mod generation;
mod legacy;
mod marks;
mod messages;
mod read;
mod screen;
mod store;
mod switching;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("vibe");

/// Mistral Vibe.
pub static VIBE: Agent = Agent {
    root_vars: &["VIBE_HOME"],
    tools: &tools::TOOLS,
    writer: Some(&Vibe),
    editor: Some(&Vibe),
    launcher: Some(
        Launcher::new(Resume::ById("--resume"), &["--auto-approve"])
            .with_first_prompt(FirstPrompt::AfterDashes),
    ),
    current: Some(Current { marker: "VIBE_SESSION", find: Some(store::current_session) }),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    ..Agent::new(ID, "Mistral Vibe", "vibe", &Vibe)
};

/// Implements the store, the writer and the editor.
struct Vibe;
