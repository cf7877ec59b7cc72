//! Where agentty keeps its threads: one folder for all projects.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::agent::{IdQuery, Locator, Row, Store};
use session_core::read::files;
use session_core::{Env, Result, SessionId, Transcript};

use crate::{Agentty, read};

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
        let is_thread = |name: &str| {
            !matches!(name, "index.json" | EDITOR_SESSIONS)
                && name.strip_suffix(".json").is_some_and(|id| query.matches(id))
        };
        Ok(files::named_by_id(files::walk(&threads(env), 0, &is_thread)?))
    }

    /// Keys are in alphabetical order, so a long summary can push the id out of the head.
    fn sniff(&self, _: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        let head = files::compact(head);
        let after = |key: &str| Some(head.split_once(key)?.1);
        let has_seconds = after(r#""created_at":"#)?.starts_with(|c: char| c.is_ascii_digit());
        let id = after(r#""id":""#).and_then(|rest| rest.split('"').next());
        let id = match id.filter(|id| id.len() == 16 && head.contains(r#""messages":["#)) {
            Some(id) => id.parse().ok()?,
            None => {
                head.starts_with(r#"{"compactions":["#).then(|| SessionId::derived_from(path.as_str()))?
            }
        };
        has_seconds.then(|| Locator::new(id, path))
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        let (history, meta) = read::translate(session)?;
        Row::of_history(history, meta, session)
    }

    fn read(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let (history, meta) = read::translate(session)?;
        history.finish(meta, &session.path)
    }
}
