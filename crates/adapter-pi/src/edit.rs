//! Forking, renaming and deleting sessions.

use std::io::Read;

use camino::Utf8Path;
use session_core::kit::linked::{Chain, Parent, Record};
use session_core::kit::*;

use crate::write::title_record;
use crate::{Flavor, Omp, omp, store};

impl Editor for Flavor {
    /// A running Pi would go on from the old leaf, and leaves no trace of which session it has open.
    fn hold(&self, env: &Env, _: &Locator, workspace: Option<&Utf8Path>) -> Hold {
        if env.is_running_in(self.agent().program, workspace) { Hold::Busy } else { Hold::Free(None) }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let meta = &fork.transcript.meta;
        let (Some(LogEnd { mut length, leaf }), Some(workspace)) = (fork.cursor().cloned(), &meta.workspace)
        else {
            return Ok(None);
        };
        let (file, mut leaf) = (files::open(&fork.source.path)?, leaf);
        if let Some(prompt) = fork.before {
            length = prompt.position;
            let parse = |line: &str| self.parser()(line, &mut Default::default());
            if let Some(linked::Line::Record(Record { parent: Parent::Id(parent), .. })) =
                peek::line_at(&file, length, parse).at("read", &fork.source.path)?
            {
                leaf = parent;
            }
        }
        let (now, file) = (env.now(), files::open(&fork.source.path)?);
        // The last line ends the active branch, so the title must follow the line before it.
        let (title_id, mut title) = (random_id(env), Lines::default());
        let mut chain =
            Chain { lines: &mut title, ids: &mut [title_id.clone()].into_iter(), leaf, time: env.now() };
        chain.push(title_record(*self, fork.title)).at("write", &fork.source.path)?;
        let slot = (*self == Omp).then(|| omp::title::title_slot(fork.title, now));
        let content = Content::new(move |out| {
            out.write_all(slot.unwrap_or_default().as_bytes())?;
            let mut is_header = true;
            copy_lines(file.take(length), out, |line| {
                if is_header && omp::title::is_title_slot(line) {
                    return Some(Vec::new());
                }
                (!line.is_empty() && std::mem::take(&mut is_header)).then_some(())?;
                edit_object(line, |header| {
                    header.set("id", fork.id);
                    header.set("timestamp", Iso(now));
                    header.set("parentSession", &fork.source.path);
                    header.set("segue", fork.origin);
                })
            })?;
            out.write_all(title.as_ref())
        });
        let plan = Plan::file(store::new_session(*self, env, workspace, fork.id, now), None, content);
        Ok(Some((plan, Cursor::new(LogEnd { length, leaf: Some(title_id) }))))
    }

    /// oh-my-pi's large images are not in the session's file.
    fn can_fork_elsewhere(&self) -> bool {
        *self != Omp
    }

    fn retitle(&self, env: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        if *self == Omp {
            return omp::title::retitle(session, omp::title::title_slot(title, env.now()));
        }
        linked::append_one(
            session,
            &self.read(env, session)?,
            (random_id(env), env.now()),
            title_record(*self, title),
        )
    }

    fn delete(&self, _: &Env, session: &Locator) -> Result<Plan<'static>> {
        let subagents =
            Some(session.path.with_extension("")).filter(|folder| *self == Omp && folder.is_dir());
        Ok(Plan::trash(session.clone(), subagents.into_iter().chain([session.path.clone()])))
    }
}

fn random_id(env: &Env) -> String {
    format!("{:016x}", env.system().random() as u64)
}
