//! Command Code: one JSON Lines file to a session, whose entries form a tree.

mod edit;
mod read;
mod slug;
mod store;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("commandcode");

/// The Command Code coding agent.
pub static COMMAND_CODE: Agent = Agent {
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&CommandCode),
    editor: Some(&CommandCode),
    // A path works from any folder, whereas an id is looked for only among the workspace's sessions.
    launcher: Some(Launcher::new(Resume::ByPath("--session"), &["--yolo"])),
    ..Agent::new(ID, "Command Code", "command-code", &CommandCode)
};

static FORMAT: Format =
    Format { agent: ID, recognise: read::recognise, decode: read::decode, encoder: Some(write::ENCODER) };

/// Implements the store, the writer and the editor.
struct CommandCode;
