//! Gemini CLI: one JSON Lines file to a session, a log of messages and of later changes to them.

mod cards;
mod config;
mod current;
mod edit;
mod log;
mod message;
mod names;
mod peek;
mod project;
mod prompts;
mod read;
mod records;
mod rewrites;
mod store;
mod switching;
mod tools;
mod twins;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("gemini");

/// Google's Gemini CLI.
pub static GEMINI: Agent = Agent {
    root_vars: &["GEMINI_CLI_HOME"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Gemini),
    editor: Some(&Gemini),
    // There is no first prompt: Gemini would send it before loading the history, and store the turn in another file.
    launcher: Some(Launcher::new(Resume::ById("--resume"), &["--yolo"])),
    current: Some(Current { marker: "GEMINI_CLI", find: Some(current::session) }),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    retention: Some(config::retention),
    ..Agent::new(ID, "Gemini CLI", "gemini", &Gemini)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: names::recognise,
    decode: |source| Ok(read::decode(source, None)?.0),
    encoder: Some(write::ENCODER),
};

/// Implements the store, the writer and the editor.
struct Gemini;
