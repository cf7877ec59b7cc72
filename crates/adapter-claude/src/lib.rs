//! Claude Code: one JSON Lines file to a session, whose records form a tree.

mod config;
mod cowork;
mod edit;
mod peek;
mod read;
mod store;
mod switching;
mod tools;
mod window;
mod write;

pub use cowork::COWORK;
use session_core::kit::*;

const ID: AgentId = AgentId::new("claude");

/// Anthropic's Claude Code.
pub static CLAUDE: Agent = Agent {
    root_vars: &["CLAUDE_CONFIG_DIR", "CLAUDE_HOME"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Claude),
    editor: Some(&Claude),
    launcher: Some(
        Launcher::new(Resume::ById("--resume"), &["--dangerously-skip-permissions"])
            .with_first_prompt(FirstPrompt::AfterDashes),
    ),
    current: Some(Current::in_variable("CLAUDE_CODE_SESSION_ID")),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    retention: Some(|env| Some(config::retention(env))),
    ..Agent::new(ID, "Claude Code", "claude", &Claude)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: read::recognise,
    decode: |source| Ok(read::decode(source, None)?.0),
    encoder: Some(write::ENCODER),
};

/// Implements the store, the writer and the editor.
struct Claude;
