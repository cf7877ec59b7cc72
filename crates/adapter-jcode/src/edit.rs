//! Renaming and deleting sessions.

use camino::Utf8Path;
use session_core::kit::*;

use crate::store::End;
use crate::{Jcode, current, store};

impl Editor for Jcode {
    fn hold(&self, env: &Env, session: &Locator, _: Option<&Utf8Path>) -> Hold {
        let pid = current::holder(env, &session.id);
        let is_alive = |pid: u32| env.system().processes().iter().any(|process| process.pid == pid);
        if pid.is_some_and(is_alive) { Hold::Busy } else { Hold::Free(None) }
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        // The last line of the journal overrides the snapshot.
        let step = match End::of(session).zip(store::journal_meta(session)?) {
            Some((end, mut meta)) => {
                meta.set("custom_title", title);
                let line = std::collections::BTreeMap::from([("meta", meta)]);
                end.extend(session, Content::new(move |out| Lines::write_one(out, &line)))
            }
            None => edit_document(&session.path, |snapshot| snapshot.set("custom_title", title))?,
        };
        Ok(Plan { session: session.clone(), steps: vec![step] })
    }

    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        let (home, id) = (store::home(env), session.id.as_str());
        let is_its = |name: &str| name.strip_prefix(id).is_some_and(|rest| rest.starts_with(['.', '-']));
        let mut paths = vec![session.path.clone()];
        if session.path.starts_with(&home) {
            paths = files::walk(&home.join("sessions"), 0, &is_its)?;
            paths.extend(files::walk(&home.join("todos"), 0, &is_its)?);
            paths.push(home.join("side_panel").join(id));
        }
        Ok(Plan::trash(session.clone(), paths))
    }
}
