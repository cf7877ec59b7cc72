//! Renaming and deleting the CLI's sessions.

use camino::Utf8Path;
use session_core::kit::*;

use crate::{CURSOR, CursorAgent, cli};

impl Editor for CursorAgent {
    /// A running CLI leaves no known trace of which session it has open.
    fn hold(&self, env: &Env, _: &Locator, workspace: Option<&Utf8Path>) -> Hold {
        if env.is_running_in(CURSOR.program, workspace) { Hold::Busy } else { Hold::Free(None) }
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let summary = folder_of(session)?.join(cli::SUMMARY);
        if !summary.is_file() {
            return Err(Error::Refused(
                "this session is older than Cursor's list; rename it in Cursor".into(),
            ));
        }
        let step = edit_document(&summary, |summary| summary.set("title", title))?;
        Ok(Plan { session: session.clone(), steps: vec![step] })
    }

    fn delete(&self, _: &Env, session: &Locator) -> Result<Plan<'static>> {
        Ok(Plan::trash(session.clone(), [folder_of(session)?.to_owned()]))
    }
}

/// The folder that holds the session and nothing else. The editor's database holds far more, and is never changed.
fn folder_of(session: &Locator) -> Result<&Utf8Path> {
    let is_own = |folder: &&Utf8Path| cli::holds(session) && folder.file_name() == Some(session.id.as_str());
    let folder = session.path.parent().filter(is_own);
    folder.ok_or_else(|| {
        Error::Refused("segue does not change the editor's sessions; do that in Cursor".into())
    })
}
