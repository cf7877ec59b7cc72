//! Kiro CLI: a log for each session, and a database that holds the sessions of its older interface.

mod database;
mod log;
mod tools;

use camino::Utf8PathBuf;
use serde::Deserialize;
use session_core::kit::*;

const ID: AgentId = AgentId::new("kiro");

/// The Kiro coding agent's CLI.
pub static KIRO: Agent = Agent {
    root_vars: &["KIRO_HOME"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    why_read_only: Some("segue only reads its sessions: convert to another agent"),
    ..Agent::new(ID, "Kiro CLI", "kiro-cli", &Kiro)
};

static FORMAT: Format = Format { agent: ID, recognise: log::recognise, decode: log::decode, encoder: None };

/// Implements the store.
struct Kiro;

/// The file `<id>.json` beside a log.
#[derive(Default, Deserialize)]
struct Header {
    cwd: Option<Utf8PathBuf>,
    title: Option<String>,
    parent_session_id: Option<String>,
    session_created_reason: Option<String>,
}

fn logs(env: &Env) -> Utf8PathBuf {
    env.path_var("KIRO_HOME").unwrap_or_else(|| env.home().join(".kiro")).join("sessions/cli")
}

impl Store for Kiro {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![logs(env), database::path(env)]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let all = self.scan(env)?.into_iter().map(|(session, _)| session);
        Ok(all.filter(|session| query.matches(session.id.as_str())).collect())
    }

    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let stamped =
            |log: Locator| Stamp::of_files(&log, [log.path.with_extension("json")]).map(|stamp| (log, stamp));
        let mut all: Vec<_> =
            files::sessions_in(&logs(env), 0, ".jsonl", |_| true)?.into_iter().filter_map(stamped).collect();
        all.extend(database::sessions(env));
        // A session that is in both stores is read from the one that was written last.
        all.sort_by_key(|(session, stamp)| (session.id.clone(), std::cmp::Reverse(stamp.modified)));
        all.dedup_by_key(|(session, _)| session.id.clone());
        Ok(all)
    }

    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        if session.path == database::path(env) {
            return database::read(session);
        }
        let mut transcript = FORMAT.load(session)?;
        let header: Header = files::read_settings(&session.path.with_extension("json")).unwrap_or_default();
        (transcript.meta.title, transcript.meta.workspace) = (header.title, header.cwd);
        if header.parent_session_id.is_some() && header.session_created_reason.as_deref() == Some("subagent")
        {
            transcript.meta.kind = RunKind::Subagent;
        }
        Ok(transcript)
    }
}
