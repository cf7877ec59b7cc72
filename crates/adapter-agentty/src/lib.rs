//! agentty: one JSON document to a thread, replaced whole at each save.

mod edit;
mod read;
mod store;
mod tools;
mod write;

use session_core::AgentId;
use session_core::agent::{Agent, Launcher, Resume};

const ID: AgentId = AgentId::new("agentty");

/// The agentty coding agent.
pub static AGENTTY: Agent = Agent {
    tools: &tools::TOOLS,
    writer: Some(&Agentty),
    editor: Some(&Agentty),
    // No option opens a thread. One that was just written is at the top of the list that Ctrl+J shows.
    launcher: Some(Launcher::new(Resume::With(|_, _| Vec::new()), &[])),
    ..Agent::new(ID, "agentty", "agentty", &Agentty)
};

/// Implements the store, the writer and the editor.
struct Agentty;
