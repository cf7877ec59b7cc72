//! Where agentty keeps its threads: one folder for all projects.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::kit::*;

use crate::{Agentty, ID, read};

/// Names the folder of each thread that was made through an editor.
pub const EDITOR_SESSIONS: &str = "acp_sessions.json";

pub fn root(env: &Env) -> Utf8PathBuf {
    env.path_var("AGENTTY_HOME").unwrap_or_else(|| env.home().join(".agentty"))
}

pub fn threads(env: &Env) -> Utf8PathBuf {
    root(env).join(env.var("AGENTTY_THREADS_DIR").unwrap_or("threads"))
}

fn is_log(session: &Locator) -> bool {
    session.path.extension() == Some("jsonl")
}

/// The file that has the thread's title.
pub fn header(session: &Locator) -> Utf8PathBuf {
    if is_log(session) { session.path.with_extension("meta.json") } else { session.path.clone() }
}

impl Store for Agentty {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![threads(env)]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let is_thread =
            |id: &str| !matches!(id, "index" | "acp_sessions") && !id.ends_with(".meta") && query.matches(id);
        let mut found = files::sessions_in(&threads(env), 0, ".json", is_thread)?;
        found.extend(files::sessions_in(&threads(env), 0, ".jsonl", is_thread)?);
        // Where a thread is in both forms, agentty loads the log if that has its header.
        Ok(files::one_per_id(found, |thread| (header(thread).exists(), is_log(thread))))
    }

    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let stamped =
            |thread: Locator| Stamp::of_files(&thread, [header(&thread)]).map(|stamp| (thread, stamp));
        Ok(self.find(env, IdQuery::All)?.into_iter().filter_map(stamped).collect())
    }

    fn sniff(&self, _: &Env, path: &Utf8Path, _: &str) -> Option<Locator> {
        let thread = Locator::new(path.file_stem()?.parse().ok()?, path);
        let is_header =
            |header: serde_json::Value| header["id"] == thread.id.as_str() && header["created_at"].is_i64();
        (is_log(&thread) && files::read_settings(&header(&thread)).is_some_and(is_header)).then_some(thread)
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let decode = if is_log(session) { read::decode_log } else { read::decode };
        let mut transcript = decode(Source::open(ID, session)?, Sidecar::read(session))?;
        transcript.meta.workspace = transcript.meta.workspace.or_else(|| editor_folder(session));
        Ok(transcript)
    }
}

fn editor_folder(session: &Locator) -> Option<Utf8PathBuf> {
    let all: serde_json::Value = files::read_settings(&session.path.with_file_name(EDITOR_SESSIONS))?;
    all[session.id.as_str()]["cwd"].as_str().filter(|cwd| !cwd.is_empty()).map(Into::into)
}
