//! Cursor: its CLI has a database for each session, and its editor has one for all. They share no sessions.

mod cli;
mod edit;
mod editor;
mod protobuf;
mod tools;
mod write;

use camino::Utf8PathBuf;
use session_core::kit::*;

const ID: AgentId = AgentId::new("cursor");

/// The Cursor coding agent, both `cursor-agent` and the editor.
pub static CURSOR: Agent = Agent {
    root_vars: &["CURSOR_CONFIG_DIR"],
    tools: &tools::TOOLS,
    writer: Some(&CursorAgent),
    editor: Some(&CursorAgent),
    launcher: Some(Launcher::new(Resume::With(|_, session| vec![format!("--resume={}", session.id)]), &[])),
    ..Agent::new(ID, "Cursor", "cursor-agent", &CursorAgent)
};

/// Implements the store, the writer and the editor.
struct CursorAgent;

impl Store for CursorAgent {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![cli::chats(env), editor::database(env)]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let mut found = cli::find(env, query)?;
        found.extend(editor::find(env, query));
        Ok(found)
    }

    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let stamped = |session: Locator| {
            let others = ["store.db-wal", cli::SUMMARY].map(|name| session.path.with_file_name(name));
            Stamp::of_files(&session, others).map(|stamp| (session, stamp))
        };
        Ok(cli::find(env, IdQuery::All)?.into_iter().filter_map(stamped).chain(editor::scan(env)).collect())
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let read = if cli::holds(session) { cli::read } else { editor::read };
        sqlite::read(&session.path, |db| read(db, session))
    }
}

fn history_of(session: &Locator) -> History {
    History::new(SessionRef { agent: ID, id: session.id.clone() })
}
