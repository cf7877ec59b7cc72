//! Factory Droid: a log of Anthropic's messages for each session.

mod read;

use camino::Utf8PathBuf;
use session_core::kit::*;

const ID: AgentId = AgentId::new("droid");

/// The Factory Droid coding agent.
pub static DROID: Agent = Agent {
    root_vars: &["FACTORY_HOME_OVERRIDE"],
    tools: &read::TOOLS,
    format: Some(&FORMAT),
    why_read_only: Some(
        "it asks Factory's server for a session before it resumes one: convert to another agent",
    ),
    launcher: Some(Launcher::new(Resume::ById("--resume"), &["--auto", "high"])),
    ..Agent::new(ID, "Factory Droid", "droid", &Droid)
};

static FORMAT: Format = Format { agent: ID, recognise: read::recognise, decode: read::decode, encoder: None };

/// Implements the store.
struct Droid;

fn sessions(env: &Env) -> Utf8PathBuf {
    env.path_var("FACTORY_HOME_OVERRIDE").unwrap_or_else(|| env.home().into()).join(".factory/sessions")
}

impl Store for Droid {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![sessions(env)]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let found = files::sessions_in(&sessions(env), 1, ".jsonl", |id| query.matches(id))?;
        Ok(files::one_per_id(found, |session| Stamp::of_file(session).map(|stamp| stamp.modified)))
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        FORMAT.load(session)
    }
}
