//! jcode: a JSON snapshot of each session, and a journal of what came since.

mod config;
mod current;
mod edit;
mod read;
mod store;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("jcode");

/// The jcode coding agent.
pub static JCODE: Agent = Agent {
    root_vars: &["JCODE_HOME"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Jcode),
    editor: Some(&Jcode),
    launcher: Some(Launcher::new(Resume::ById("--resume"), &[])),
    current: Some(current::CURRENT),
    config: Some(config::config),
    ..Agent::new(ID, "jcode", "jcode", &Jcode)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: read::recognise,
    decode: |source| Ok(read::Stored::read(source)?.into_transcript(Sidecar::default())),
    encoder: Some(write::ENCODER),
};

/// Implements the store, the writer and the editor.
struct Jcode;
