//! DeepSeek Harness: a compressed log of events for each session.

mod config;
mod edit;
mod paths;
mod read;
mod store;
mod switching;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("deepseek");

/// DeepSeek Harness. Its interface is a web page, in which the person picks the session.
pub static DEEPSEEK: Agent = Agent {
    root_vars: &["DSH_HOME"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&DeepSeek),
    editor: Some(&DeepSeek),
    launcher: Some(Launcher::new(Resume::With(|_, _| vec!["web".into()]), &[])),
    current: Some(Current::in_variable("DSH_SESSION_ID")),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    ..Agent::new(ID, "DeepSeek Harness", "dsh", &DeepSeek)
};

/// The log once it is decompressed.
static FORMAT: Format = Format {
    agent: ID,
    recognise: |_, head| read::Header::parse(head)?.id.parse().ok(),
    decode: |source| read::decode(source, Sidecar::default(), None),
    encoder: None,
};

/// Implements the store, the writer and the editor.
struct DeepSeek;
