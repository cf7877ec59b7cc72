//! agentty: a header and a log for each thread. Older releases kept one JSON document, which all releases load.

mod config;
mod edit;
mod read;
mod store;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("agentty");

/// The agentty coding agent.
pub static AGENTTY: Agent = Agent {
    root_vars: &["AGENTTY_HOME", "AGENTTY_THREADS_DIR"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Agentty),
    editor: Some(&Agentty),
    // No option opens a thread. One that was just written is at the top of the list that Ctrl+J shows.
    launcher: Some(Launcher::new(Resume::With(|_, _| Vec::new()), &[])),
    config: Some(config::config),
    ..Agent::new(ID, "agentty", "agentty", &Agentty)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: read::recognise,
    decode: |source| read::decode(source, Sidecar::default()),
    encoder: Some(write::ENCODER),
};

/// Implements the store, the writer and the editor.
struct Agentty;
