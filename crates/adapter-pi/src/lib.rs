//! Pi: one JSON Lines file to a session, whose entries form a tree.

mod config;
mod edit;
mod read;
mod records;
mod store;
mod switching;
mod tools;
mod window;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("pi");

/// The Pi coding agent.
pub static PI: Agent = Agent {
    root_vars: &["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Pi),
    editor: Some(&Pi),
    launcher: Some(Launcher::new(Resume::ById("--session"), &[]).with_first_prompt(FirstPrompt::AfterDashes)),
    current: Some(Current { marker: "PI_CODING_AGENT", find: Some(current_session) }),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    ..Agent::new(ID, "Pi", "pi", &Pi)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: read::recognise,
    decode: read::decode,
    encoder: Some(Encoder::new(write::write)),
};

/// Implements the store, the writer and the editor.
struct Pi;

/// Pi sets `PI_SESSION_ID` only for the model's commands, so in a typed command it may be that of an outer Pi.
/// segue's extension sets its own variable for every command.
fn current_session(env: &Env) -> Result<Option<SessionId>> {
    Ok(env.var("SEGUE_PI_SESSION").or(env.var("PI_SESSION_ID")).and_then(|id| id.parse().ok()))
}
