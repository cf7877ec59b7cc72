//! Forking, renaming and deleting threads.

use std::fs::File;
use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;
use session_core::kit::*;

use crate::read::lines::Head;
use crate::rollouts::{self, Chain, End};
use crate::write::register;
use crate::{Codex, paths, server};

/// Fields of a header that tie a thread to another.
const TIES: &[&str] = &[
    "history_base",
    "forked_from_id",
    "forked_from_ordinal_exclusive",
    "parent_thread_id",
    "subagent_history_start_ordinal",
    "thread_source",
    "agent_path",
    "agent_nickname",
    "agent_role",
];

impl Editor for Codex {
    fn hold(&self, env: &Env, session: &Locator, workspace: Option<&Utf8Path>) -> Hold {
        match lock(env, session) {
            Hold::Busy if server::is_lingering(env, &session.id, workspace) => Hold::Lingering,
            hold => hold,
        }
    }

    fn release(&self, env: &Env, session: &Locator) -> Hold {
        server::unload(env, &session.id).map_or(Hold::Busy, |()| lock(env, session))
    }

    /// The thread's rollouts become one, so that the fork outlives them.
    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let (Some(mut cursor), chain) = (fork.cursor::<End>().copied(), Chain::of(env, &fork.source.path)?)
        else {
            return Ok(None);
        };
        match (fork.before, &mut cursor.next_ordinal) {
            (Some(prompt), Some(next)) => *next = prompt.position,
            (Some(_), None) if chain.rollouts.len() > 1 => return Ok(None),
            (Some(prompt), None) => cursor.length = prompt.position,
            (None, _) => {}
        }
        let inputs = chain
            .rollouts
            .into_iter()
            .map(|rollout| Ok((rollouts::open(&rollout.path)?, rollout)))
            .collect::<Result<Vec<_>>>()?;
        let (now, End { length, next_ordinal }) = (env.now(), cursor);
        let rewrite_header = move |header: &mut Members| {
            TIES.iter().for_each(|key| header.remove(key));
            ["id", "session_id"].iter().for_each(|key| header.set(key, fork.id));
            header.set("timestamp", Iso(now));
            // The picker hides every other source.
            header.set("source", "cli");
            header.set("segue", fork.origin);
            header.set("segue_title", fork.title);
        };
        let content = Content::new(move |out| {
            let mut is_first = true;
            for (input, rollout) in inputs {
                copy_lines(input.take(if rollout.end.is_some() { u64::MAX } else { length }), out, |line| {
                    let head: Head = serde_json::from_slice(line).ok()?;
                    if &*head.r#type == "session_meta" && std::mem::take(&mut is_first) {
                        return edit_object(line, |line| line.edit("payload", rewrite_header));
                    }
                    let is_kept = rollout.has(head.ordinal)
                        && head.ordinal.zip(next_ordinal).is_none_or(|(ordinal, end)| ordinal < end);
                    (!is_kept || &*head.r#type == "session_meta").then(Vec::new)
                })?;
            }
            Ok(())
        });
        let plan = Plan::file(paths::new_session(env, fork.id), None, content)
            .then(register(env, fork.id, fork.title));
        Ok(Some((plan, Cursor::new(cursor))))
    }

    fn can_fork_elsewhere(&self) -> bool {
        true
    }

    fn pack(&self, env: &Env, session: &Locator) -> Result<Vec<(Utf8PathBuf, Content<'static>)>> {
        let paths = Chain::of(env, &session.path)?.rollouts.into_iter().rev().map(|rollout| rollout.path);
        Ok(paths.filter_map(|path| Some((path.file_name()?.into(), Content::of_file(path)))).collect())
    }

    fn retitle(&self, env: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        if env.has_program("codex") {
            let (env, id, title) = (env.clone(), session.id.clone(), title.to_owned());
            let rename = Step::Transact(Box::new(move || server::name_thread(&env, &id, &title)));
            return Ok(Plan { session: session.clone(), steps: vec![rename] });
        }
        let names = Locator::new(session.id.clone(), paths::root(env).join(paths::NAMES));
        let line =
            format!("{}\n", json!({"id": session.id, "thread_name": title, "updated_at": Iso(env.now())}));
        let length = names.path.metadata().ok().map(|file| file.len());
        Ok(Plan { session: session.clone(), ..Plan::file(names, length, Content::bytes(line)) })
    }

    /// A thread whose files are gone drops out of Codex's lists by itself.
    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        let is_own = |path: &Utf8PathBuf| {
            path.file_name().and_then(paths::ids_in).is_some_and(|(thread, _)| thread == session.id.as_str())
        };
        let (own, others): (Vec<_>, Vec<_>) =
            paths::rollouts_where(env, |_, _| true)?.into_iter().partition(is_own);
        let ids: Vec<_> = own
            .iter()
            .filter_map(|path| paths::ids_in(path.file_name()?))
            .map(|(_, rollout)| rollout)
            .collect();
        let mut headers = others.iter().filter_map(|path| rollouts::header(path).ok()?);
        match headers.find(|header| {
            header.history_base.as_ref().is_some_and(|base| ids.contains(&base.thread_id.as_str()))
        }) {
            Some(fork) => Err(Error::Refused(format!(
                "the fork codex:{} depends on this session; delete that first",
                fork.id
            ))),
            None => Ok(Plan::trash(session.clone(), own)),
        }
    }
}

/// Codex, or its background server, has this lock for as long as the thread is loaded.
fn lock(env: &Env, session: &Locator) -> Hold {
    match File::open(paths::root(env).join(format!("thread-writer-locks/{}.lock", session.id))) {
        Ok(lock) => lock.try_lock().map_or(Hold::Busy, |()| Hold::Free(Some(lock))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Hold::Free(None),
        Err(_) => Hold::Busy,
    }
}
