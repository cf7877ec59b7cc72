//! Renaming and deleting threads. agentty mends its own index.

use camino::Utf8Path;
use session_core::kit::*;

use crate::{Agentty, store};

impl Editor for Agentty {
    /// Any running agentty may have any thread open, and would write it again.
    fn hold(&self, env: &Env, _: &Locator, _: Option<&Utf8Path>) -> Hold {
        if env.is_running_in("agentty", None) { Hold::Busy } else { Hold::Free(None) }
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let step = edit_document(&store::header(session), |thread| thread.set("title", title))?;
        Ok(Plan { session: session.clone(), steps: vec![step] })
    }

    fn delete(&self, _: &Env, session: &Locator) -> Result<Plan<'static>> {
        let (path, id) = (&session.path, session.id.as_str());
        let plan = Plan::trash(
            session.clone(),
            // Blobs are shared between threads, and agentty sweeps them itself.
            ["json", "jsonl", "meta.json", "ofs", "transcript.md"]
                .map(|it| path.with_extension(it))
                .into_iter()
                .chain([Sidecar::path(session)]),
        );
        let opened = path.with_file_name(store::EDITOR_SESSIONS);
        if files::read_document(&opened).is_ok_and(|text| text.contains(id)) {
            return Ok(plan.then(edit_document(&opened, |all| all.remove(id))?));
        }
        Ok(plan)
    }
}
