//! Hermes Agent: every session of a profile is rows of one SQLite database.

mod compaction;
mod edit;
mod home;
mod ledger;
mod read;
mod rows;
mod sessions;
mod store;
mod tools;
mod write;

use session_core::kit::*;

const ID: AgentId = AgentId::new("hermes");
const PROGRAM: &str = "hermes";

/// Nous Research's Hermes Agent.
pub static HERMES: Agent = Agent {
    root_vars: &["HERMES_HOME"],
    tools: &tools::TOOLS,
    writer: Some(&Hermes),
    editor: Some(&Hermes),
    // There is no first prompt: given one, Hermes runs a single turn and exits.
    launcher: Some(Launcher::new(Resume::With(resume_arguments), &["--yolo"])),
    retention: Some(home::retention),
    ..Agent::new(ID, "Hermes", PROGRAM, &Hermes)
};

/// Implements the store, the writer and the editor.
struct Hermes;

fn resume_arguments(env: &Env, session: &Locator) -> Vec<String> {
    let profile = home::profile_arguments(env, &session.path).into_iter();
    profile.chain(["--resume", session.id.as_str()]).map(Into::into).collect()
}
