//! Forking, renaming and deleting sessions.

use std::io::Read;

use camino::Utf8Path;
use serde::Deserialize;
use session_core::kit::*;

use crate::read::End;
use crate::records::Head;
use crate::{Kimi, paths, write};

impl Editor for Kimi {
    /// An undo names lines by their numbers, which an append under a running Kimi Code would shift.
    ///
    /// Kimi Code takes its lock only at the first prompt, but has a file in `presence` from when it opens the session.
    fn hold(&self, env: &Env, session: &Locator, _: Option<&Utf8Path>) -> Hold {
        #[derive(Deserialize)]
        struct Trace {
            pid: u32,
        }
        let lock = paths::home(env).join(format!("locks/sessions/{}.lock", session.id));
        let present =
            paths::folder_of(&session.path).and_then(|folder| files::children(&folder.join("presence")).ok());
        let mut traces = present
            .into_iter()
            .flatten()
            .chain([lock])
            .filter_map(|path| files::read_settings::<Trace>(&path));
        if traces.any(|trace| env.is_running(trace.pid, "kimi")) { Hold::Busy } else { Hold::Free(None) }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let (Some(&End { length, turns }), Some(cwd)) = (fork.cursor(), &fork.transcript.meta.workspace)
        else {
            return Ok(None);
        };
        let (length, file) =
            (fork.before.map_or(length, |prompt| prompt.position), files::open(&fork.source.path)?);
        let head = Head {
            id: fork.id.clone(),
            origin: fork.origin.clone(),
            title: fork.title.into(),
            cwd: cwd.clone(),
        };
        let content = Content::new(move |out| {
            let mut head = Some(head);
            copy_lines(file.take(length), out, |line| {
                let head = head.take_if(|_| !line.is_empty())?;
                edit_object(line, |opening| opening.set("segue", head))
            })
        });
        let mut plan = Plan::file(paths::new_session(env, cwd, fork.id), None, content);
        if let (Some(from), Some(to)) =
            (paths::folder_of(&fork.source.path), paths::folder_of(&plan.session.path))
        {
            for folder in paths::MEDIA {
                for file in files::walk(&from.join(folder), 1, &|_| true)? {
                    let copy = to.join(file.strip_prefix(from).unwrap_or(&file));
                    plan.steps.push(Step::Create { path: copy, content: Content::of_file(file) });
                }
            }
        }
        Ok(Some((
            write::with_state_file(plan, cwd, fork.title, env.now()),
            Cursor::new(End { length, turns }),
        )))
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let step = edit_document(&paths::state_file(session), |state| {
            state.set("title", title);
            state.set("titleKind", "custom");
            state.set("isCustomTitle", true);
        })?;
        Ok(Plan { session: session.clone(), steps: vec![step] })
    }

    fn delete(&self, _: &Env, session: &Locator) -> Result<Plan<'static>> {
        Ok(Plan::trash(
            session.clone(),
            [paths::folder_of(&session.path).unwrap_or(&session.path).to_owned()],
        ))
    }
}
