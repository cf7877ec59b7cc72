//! Renaming and deleting sessions.

use camino::Utf8Path;
use serde_json::json;
use session_core::kit::*;

use crate::{CommandCode, store};

impl Editor for CommandCode {
    /// A running Command Code would go on from the old leaf. It has several names; on Windows, `cmd` is the shell.
    fn hold(&self, env: &Env, _: &Locator, workspace: Option<&Utf8Path>) -> Hold {
        let mut names =
            ["command-code", "commandcode", "cmdc"].into_iter().chain(cfg!(unix).then_some("cmd"));
        if names.any(|name| env.is_running_in(name, workspace)) { Hold::Busy } else { Hold::Free(None) }
    }

    fn retitle(&self, env: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let place = (format!("{:08x}", env.system().random() as u32), env.now());
        linked::append_one(
            session,
            &self.load(env, session)?,
            place,
            json!({"type": "session_info", "name": title}),
        )
    }

    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        let is_sidecar = |name: &str| name.split_once('.').is_some_and(|(id, _)| id == session.id.as_str());
        let mut paths = files::walk(session.path.parent().unwrap_or(env.cwd()), 0, &is_sidecar)?;
        paths.retain(|path| *path != session.path);
        paths.extend([session.path.clone(), store::home(env).join("file-history").join(session.id.as_str())]);
        Ok(Plan::trash(session.clone(), paths))
    }
}
