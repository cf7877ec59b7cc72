//! Where agentty keeps its threads: one folder for all projects.

use camino::Utf8PathBuf;
use session_core::kit::*;

use crate::{Agentty, ID, read};

/// Names the folder of each thread that was made through an editor.
pub const EDITOR_SESSIONS: &str = "acp_sessions.json";

pub fn threads(env: &Env) -> Utf8PathBuf {
    env.home().join(".agentty/threads")
}

impl Store for Agentty {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![threads(env)]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let is_thread = |id: &str| !matches!(id, "index" | "acp_sessions") && query.matches(id);
        files::sessions_in(&threads(env), 0, ".json", is_thread)
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let mut transcript = read::decode(Source::open(ID, session)?, Sidecar::read(session))?;
        transcript.meta.workspace = editor_folder(session).or(transcript.meta.workspace);
        Ok(transcript)
    }
}

fn editor_folder(session: &Locator) -> Option<Utf8PathBuf> {
    let all: serde_json::Value = files::read_settings(&session.path.with_file_name(EDITOR_SESSIONS))?;
    all[session.id.as_str()]["cwd"].as_str().filter(|cwd| !cwd.is_empty()).map(Into::into)
}
