//! Kimi Code: a folder to a session, with its state in one file and the main agent's conversation in a log.

mod config;
mod edit;
mod paths;
mod read;
mod records;
mod store;
mod switching;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("kimi");

/// Kimi Code.
pub static KIMI: Agent = Agent {
    root_vars: &["KIMI_CODE_HOME"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Kimi),
    editor: Some(&Kimi),
    launcher: Some(Launcher::new(Resume::ById("--session"), &["--auto"])),
    current: Some(Current::in_variable("KIMI_CODE_SESSION_ID")),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    ..Agent::new(ID, "Kimi Code", "kimi", &Kimi)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: read::recognise,
    decode: |source| read::session(source, None),
    encoder: Some(Encoder { profile: write::default_profile, new_id: write::new_id, write: write::write }),
};

/// Implements the store, the writer and the editor.
struct Kimi;
