//! What makes Cline list a session: its manifest, and a row in Cline's index.

use camino::Utf8Path;
use jiff::Timestamp;
use serde_json::json;
use session_core::kit::*;

use crate::paths;
use crate::paths::{COMPACTION, MANIFEST, data};

/// Cline lists a session from its manifest alone only while the index is nearly empty.
const ADD_TO_INDEX: &str = "INSERT INTO sessions (session_id, source, pid, started_at, status, interactive, provider,
    model, cwd, workspace_root, enable_tools, enable_spawn, enable_teams, prompt, metadata_json, hook_path,
    messages_path, updated_at) SELECT ?1->>'session_id', 'cli', 0, ?1->>'started_at', 'completed', 1, ?1->>'provider',
    ?1->>'model', ?1->>'cwd', ?1->>'cwd', 1, 1, 0, ?1->>'prompt', ?1->'metadata', '', ?1->>'messages_path',
    ?1->>'started_at'";

/// A session that is about to be created.
pub struct New<'a> {
    pub session: Locator,
    pub workspace: &'a Utf8Path,
    pub title: &'a str,
    pub origin: &'a Origin,
    pub now: Timestamp,
}

impl<'a> New<'a> {
    /// The plan that creates the session's files, and then its row.
    pub fn plan(self, env: &Env, messages: Content<'a>, compaction: Option<Content<'a>>) -> Plan<'a> {
        let Self { session, workspace, title, origin, now } = self;
        // Cline resumes on the user's own model, and only lists the one named here.
        let manifest = json!({
            "version": 1, "session_id": session.id, "source": "cli", "pid": 0, "started_at": Iso(now),
            "status": "completed", "interactive": true, "provider": AgentId::SEGUE, "model": origin.from.agent,
            "cwd": workspace, "workspace_root": workspace, "enable_tools": true, "enable_spawn": true,
            "enable_teams": false, "prompt": title, "metadata": {"title": title, "segue": origin},
            "messages_path": session.path,
        })
        .to_string();
        let compaction =
            compaction.map(|content| Step::Create { path: paths::file(&session, COMPACTION), content });
        let rest = [
            Step::Create { path: paths::file(&session, MANIFEST), content: Content::bytes(manifest.clone()) },
            Step::Create { path: session.path.clone(), content: messages },
            change_index(env, move |index| index.execute(ADD_TO_INDEX, [manifest])),
        ];
        Plan { session, steps: compaction.into_iter().chain(rest).collect() }
    }
}

/// The step that marks a session's row as updated.
pub fn touch(env: &Env, id: &SessionId, now: Timestamp) -> Step<'static> {
    let values = [Iso(now).to_string(), id.to_string()];
    change_index(env, |index| {
        index.execute("UPDATE sessions SET updated_at = ? WHERE session_id = ?", values)
    })
}

/// The step that removes the rows of a session and of its sub-agents.
pub fn forget(env: &Env, id: &SessionId) -> Step<'static> {
    let id = [id.to_string()];
    change_index(env, |index| {
        index.execute("DELETE FROM sessions WHERE session_id = ?1 OR parent_session_id = ?1", id)
    })
}

/// Runs `change` on the database from which Cline lists sessions. Until Cline has made one, it lists the folders.
fn change_index<'a>(
    env: &Env,
    change: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<usize> + 'a,
) -> Step<'a> {
    let path = env.path_var("CLINE_DB_DATA_DIR").unwrap_or_else(|| data(env).join("db")).join("sessions.db");
    Step::Register(Box::new(move || {
        if !path.is_file() {
            return Ok(());
        }
        rusqlite::Connection::open(&path).and_then(|index| change(&index)).map(drop).map_err(|error| {
            Error::Refused(format!("cannot update {path}: {error}; `cline history` may be out of date"))
        })
    }))
}
