//! Which process has a session open, and which session is running this process.

use std::collections::HashMap;

use session_core::kit::*;

use crate::{Jcode, store};

/// jcode's server sets this for itself, and so for every command that it runs. It tells them no session.
pub const CURRENT: Current = Current { marker: "JCODE_NON_INTERACTIVE", find: Some(find) };

/// The id of the process that last opened the session. That process may have ended.
pub fn holder(env: &Env, session: &SessionId) -> Option<u32> {
    files::read_text(&store::home(env).join("active_pids").join(session.as_str()), 64)
        .ok()?
        .trim()
        .parse()
        .ok()
}

/// The one session with a prompt that a parent of this process has open in the current folder.
fn find(env: &Env) -> Result<Option<SessionId>> {
    let mut parents: HashMap<_, _> =
        env.system().processes().into_iter().map(|each| (each.pid, each.parent)).collect();
    let ancestors: Vec<_> =
        std::iter::successors(Some(env.system().pid()), |child| parents.remove(child)?).collect();
    let is_here = |row: Row| {
        !row.is_empty()
            && row.workspace.is_some_and(|own| files::resolved(&own) == files::resolved(env.cwd()))
    };
    let mut open = Jcode.find(env, IdQuery::All)?;
    open.retain(|session| {
        holder(env, &session.id).is_some_and(|pid| ancestors.contains(&pid))
            && Jcode.peek(env, session).is_ok_and(is_here)
    });
    Ok(open.pop().filter(|_| open.is_empty()).map(|only| only.id))
}
