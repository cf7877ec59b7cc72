//! Qwen Code: one JSON Lines file to a session, whose records form a tree and hold Gemini's parts.

mod config;
mod edit;
mod read;
mod records;
mod store;
mod switching;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("qwen");

/// Qwen Code.
pub static QWEN: Agent = Agent {
    root_vars: &["QWEN_HOME", "QWEN_RUNTIME_DIR"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Qwen),
    editor: Some(&Qwen),
    launcher: Some(Launcher::new(Resume::ById("--resume"), &["--yolo"]).with_first_prompt(
        FirstPrompt::With(|_, prompt| Some(vec![format!("--prompt-interactive={prompt}")])),
    )),
    current: Some(Current::in_variable("QWEN_CODE_SESSION_ID")),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    ..Agent::new(ID, "Qwen Code", "qwen", &Qwen)
};

static FORMAT: Format = Format {
    agent: ID,
    recognise: read::recognise,
    decode: read::decode,
    encoder: Some(Encoder { profile: write::default_profile, ..Encoder::new(write::write) }),
};

/// Implements the store, the writer and the editor.
struct Qwen;
