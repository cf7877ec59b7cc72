//! Antigravity, both `agy` and the IDE: read from the plain-text mirror that it keeps of each conversation.

mod indexes;
mod read;
mod store;
mod tools;

use session_core::kit::*;

const ID: AgentId = AgentId::new("antigravity");

/// The Antigravity coding agent.
pub static ANTIGRAVITY: Agent = Agent {
    root_vars: &["ANTIGRAVITY_HOME"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    why_read_only: Some(
        "it keeps conversations in undocumented protobuf and several indexes, which only it can change: \
         convert to another agent, or delete with its /resume picker",
    ),
    launcher: Some(Launcher::new(Resume::ById("--conversation"), &["--dangerously-skip-permissions"])),
    ..Agent::new(ID, "Antigravity", "agy", &Antigravity)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: read::recognise,
    decode: |source| read::decode(source, None),
    encoder: None,
};

/// Implements the store.
struct Antigravity;
