//! Codex: a thread is one or more JSON Lines rollouts, each a log for the model and a log for the person.

mod config;
mod edit;
mod paths;
mod peek;
mod read;
mod rollouts;
mod script;
mod server;
mod settings;
mod store;
mod switching;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("codex");

/// OpenAI's Codex CLI.
pub static CODEX: Agent = Agent {
    root_vars: &["CODEX_HOME"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Codex),
    editor: Some(&Codex),
    launcher: Some(
        Launcher::new(Resume::ById("resume"), &["--dangerously-bypass-approvals-and-sandbox"])
            .with_first_prompt(FirstPrompt::AfterDashes),
    ),
    current: Some(Current::in_variable("CODEX_THREAD_ID")),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    ..Agent::new(ID, "Codex", "codex", &Codex)
};

static FORMAT: Format =
    Format { agent: ID, recognise: read::recognise, decode: read::decode, encoder: Some(write::ENCODER) };

/// Implements the store, the writer and the editor.
struct Codex;
