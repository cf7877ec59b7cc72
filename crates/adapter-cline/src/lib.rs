//! Cline: a folder for each session, whose list of messages is rewritten at every save.

mod compaction;
mod config;
mod edit;
mod extension;
mod manifest;
mod message;
mod paths;
mod read;
mod store;
mod switching;
mod tags;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("cline");

/// Cline's command line. The older tasks of its editor extension are read too.
pub static CLINE: Agent = Agent {
    root_vars: &["CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR", "CLINE_DB_DATA_DIR"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Cline),
    editor: Some(&Cline),
    launcher: Some(Launcher::new(Resume::ById("--id"), &["--auto-approve", "true"])),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    ..Agent::new(ID, "Cline", "cline", &Cline)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: read::recognise,
    decode: |source| read::decode(source, None, Meta::default()),
    encoder: None,
};

/// Implements the store, the writer and the editor.
struct Cline;
