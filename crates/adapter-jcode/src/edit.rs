//! Renaming and deleting sessions.

use camino::Utf8Path;
use session_core::agent::{Editor, Hold, Locator};
use session_core::read::{files, jsonl};
use session_core::write::json::{Members, edit_document};
use session_core::write::{Content, Lines, Plan, Step};
use session_core::{Env, Report, Result};

use crate::{Jcode, store};

impl Editor for Jcode {
    fn hold(&self, env: &Env, session: &Locator, _: Option<&Utf8Path>) -> Hold {
        let holder = files::read_text(&store::home(env).join("active_pids").join(session.id.as_str()), 64);
        let pid = holder.ok().and_then(|pid| pid.trim().parse().ok());
        let is_alive = |pid: u32| env.system().processes().iter().any(|process| process.pid == pid);
        if pid.is_some_and(is_alive) { Hold::Busy } else { Hold::Free(None) }
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        // The last line of the journal overrides the snapshot.
        let (path, mut report) = (store::journal(session), Report::default());
        let meta_of = |line: &str, _: &mut Report| {
            serde_json::from_str(line).map(|line: Members| line.get::<Members>("meta"))
        };
        let lines =
            files::open(&path).ok().map(|file| jsonl::read(file, &path, &mut report, meta_of)).transpose()?;
        let step = match lines.and_then(|lines| Some((lines.length, lines.into_iter().last()?.1))) {
            Some((length, mut meta)) => {
                meta.set("custom_title", title);
                let line = std::collections::BTreeMap::from([("meta", meta)]);
                Step::Append { path, length, content: Content::new(move |out| Lines::write_one(out, &line)) }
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
