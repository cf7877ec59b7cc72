//! Where Command Code keeps its sessions: a folder to a project.

use camino::Utf8PathBuf;
use serde::Deserialize;
use session_core::kit::*;

use crate::{CommandCode, FORMAT};

pub fn home(env: &Env) -> Utf8PathBuf {
    env.home().join(".commandcode")
}

/// `<id>.meta.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct About {
    title: Option<String>,
    git_branch: Option<String>,
    entrypoint: Option<String>,
}

impl Store for CommandCode {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![home(env).join("projects")]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        // Some sidecars end in `.jsonl` too.
        let is_wanted = |id: &str| !id.contains('.') && query.matches(id);
        let found = files::sessions_in(&home(env).join("projects"), 1, ".jsonl", is_wanted)?;
        Ok(files::one_per_id(found, |session| session.path.metadata().map(|file| file.len()).ok()))
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let about: About =
            files::read_settings(&session.path.with_extension("meta.json")).unwrap_or_default();
        let mut transcript = FORMAT.load(session)?;
        let meta = &mut transcript.meta;
        (meta.title, meta.git_branch) = (meta.title.take().or(about.title), about.git_branch);
        if about.entrypoint.as_deref() == Some("print") {
            meta.kind = RunKind::Headless;
        }
        Ok(transcript)
    }
}
