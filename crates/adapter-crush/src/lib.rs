//! Crush: one database for each project, and an index of the projects.

mod read;

use camino::Utf8PathBuf;
use serde::Deserialize;
use session_core::kit::*;

const ID: AgentId = AgentId::new("crush");

/// The Crush coding agent.
pub static CRUSH: Agent = Agent {
    root_vars: &["CRUSH_GLOBAL_DATA"],
    tools: &read::TOOLS,
    why_read_only: Some("segue only reads its databases: convert to another agent"),
    ..Agent::new(ID, "Crush", "crush", &Crush)
};

/// Implements the store.
struct Crush;

/// Requests for a title are stored as sessions too. Times are in seconds.
const SESSIONS: &str = "SELECT s.id, max(s.updated_at, coalesce(max(m.created_at), 0)) * 1000,
        coalesce(sum(octet_length(m.parts)), 0) + coalesce(length(s.title), 0)
    FROM sessions s LEFT JOIN messages m ON m.session_id = s.id WHERE s.id NOT LIKE 'title-%' GROUP BY s.id";

#[derive(Deserialize)]
struct Project {
    path: Utf8PathBuf,
    data_dir: Option<String>,
}

impl Project {
    fn database(&self, env: &Env) -> Utf8PathBuf {
        env.expand(self.data_dir.as_deref().unwrap_or(".crush"), &self.path).join("crush.db")
    }
}

fn index(env: &Env) -> Utf8PathBuf {
    let data = || env.path_var("LOCALAPPDATA").filter(|_| cfg!(windows)).unwrap_or_else(|| env.data_home());
    env.path_var("CRUSH_GLOBAL_DATA").unwrap_or_else(|| data().join("crush")).join("projects.json")
}

/// The projects in the index, then the current folder, as older releases kept no index.
fn projects(env: &Env) -> Vec<Project> {
    #[derive(Deserialize)]
    struct Index {
        projects: Vec<Project>,
    }
    let mut all = files::read_settings(&index(env)).map(|index: Index| index.projects).unwrap_or_default();
    all.push(Project { path: env.cwd().into(), data_dir: None });
    all.retain(|project| project.database(env).is_file());
    all
}

impl Store for Crush {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        let mut databases: Vec<_> = projects(env).iter().map(|project| project.database(env)).collect();
        databases.sort();
        databases.dedup();
        [index(env)].into_iter().chain(databases).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let all = self.scan(env)?.into_iter().map(|(session, _)| session);
        Ok(all.filter(|session| query.matches(session.id.as_str())).collect())
    }

    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let list = |database: &Utf8PathBuf| sqlite::sessions(database, |_| Ok(Some(SESSIONS)));
        let mut all: Vec<_> = self.roots(env).iter().skip(1).flat_map(list).collect();
        // A project that was copied has its sessions twice.
        all.sort_by_key(|(session, stamp)| (session.id.clone(), std::cmp::Reverse(stamp.modified)));
        all.dedup_by_key(|(session, _)| session.id.clone());
        Ok(all)
    }

    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        let mut transcript = sqlite::read(&session.path, |db| read::read(db, session))?;
        let project = projects(env).into_iter().find(|project| project.database(env) == session.path);
        transcript.meta.workspace = project.map(|project| project.path);
        Ok(transcript)
    }
}
