//! Grok Build: a folder to a session, with one log for the model and one for the screen.

mod cards;
mod chat;
mod edit;
mod model;
mod peek;
mod read;
mod records;
mod screen;
mod store;
mod summary;
mod tools;
mod updates;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("grok");

/// xAI's Grok Build.
pub static GROK: Agent = Agent {
    root_vars: &["GROK_HOME"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Grok),
    editor: Some(&Grok),
    launcher: Some(
        Launcher::new(Resume::ById("--resume"), &["--always-approve"])
            .with_first_prompt(FirstPrompt::AfterDashes),
    ),
    ..Agent::new(ID, "Grok Build", "grok", &Grok)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: chat::recognise,
    decode: |source| read::decode(source, None, None),
    encoder: None,
};

/// Implements the store, the writer and the editor.
struct Grok;
