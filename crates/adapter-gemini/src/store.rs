//! Finding and reading sessions.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::kit::*;

use crate::{Gemini, names, peek, project, read, records};

impl Store for Gemini {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        [project::projects_folder(env)].into_iter().chain(project::unseen_projects_folder(env)).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        // As Gemini picks: the latest that has content. It leaves the old files behind when it migrates.
        Ok(files::one_per_id(names::files_of(env, query)?, |session| {
            let folder = project::folder_of(&session.path).and_then(Utf8Path::file_name);
            let is_migrated = !folder.is_some_and(project::is_hash);
            (peek::last_updated(session), is_migrated, !records::is_document(&session.path))
        }))
    }

    fn subagents(&self, session: &Locator) -> Vec<Locator> {
        files::sessions_in(&session.path.with_file_name(session.id.as_str()), 0, ".jsonl", |_| true)
            .unwrap_or_default()
    }

    fn peek(&self, env: &Env, session: &Locator) -> Result<Row> {
        peek::peek(env, session)
    }

    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        read::load(env, session)
    }
}
