//! Forking, renaming and deleting sessions.

use std::io::Read;

use camino::Utf8Path;
use serde_json::{Value, json};
use session_core::kit::*;

use crate::events::Head;
use crate::store::{self, WORKSPACE};
use crate::{Copilot, write};

impl Editor for Copilot {
    /// A running Copilot CLI would not see new events.
    ///
    /// It puts `inuse.<pid>.lock` in the session's folder only at the first prompt. Until then the session is just in
    /// its list of open ones, which names no process and outlives a crash.
    fn hold(&self, env: &Env, session: &Locator, _: Option<&Utf8Path>) -> Hold {
        let files = files::children(store::folder(session)).unwrap_or_default();
        let mut pids =
            files.iter().filter_map(|file| text::between(file.file_name()?, "inuse.", ".lock")?.parse().ok());
        let open = files::read_settings::<Value>(&store::home(env).join("open-sessions-state.json"));
        let is_listed = open.is_some_and(|open| open[session.id.as_str()].is_object());
        let is_open =
            pids.any(|pid| env.is_running(pid, "copilot")) || is_listed && env.is_running_in("copilot", None);
        if is_open { Hold::Busy } else { Hold::Free(None) }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let (Some(end), Some(workspace)) = (fork.cursor::<LogEnd>(), &fork.transcript.meta.workspace) else {
            return Ok(None);
        };
        let length = fork.before.map_or(end.length, |prompt| prompt.position);
        let file = files::open(&fork.source.path)?;
        let content = Content::new(move |out| {
            let mut is_first = true;
            copy_lines(file.take(length), out, |line| {
                (!line.is_empty() && std::mem::take(&mut is_first)).then_some(())?;
                edit_object(line, |start| {
                    start.edit("data", |data| data.set("sessionId", fork.id));
                    start.set("segue", Head { origin: fork.origin.clone(), title: fork.title.into() });
                })
            })
        });
        let mut plan = Plan::file(store::locate(env, fork.id), None, content);
        // The plan and the to-do list are beside the log.
        let (from, to) = (store::folder(fork.source), store::folder(&plan.session).to_owned());
        for name in ["plan.md", "session.db"].into_iter().filter(|name| from.join(name).is_file()) {
            plan.steps
                .insert(0, Step::Create { path: to.join(name), content: Content::of_file(from.join(name)) });
        }
        let plan = write::with_workspace_file(plan, workspace, fork.title, env.now());
        Ok(Some((plan, Cursor::new(LogEnd { length, leaf: None }))))
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let path = store::folder(session).join(WORKSPACE);
        let old = if path.exists() { files::read_document(&path)? } else { format!("id: {}\n", session.id) };
        let (mut text, mut is_replaced) = (String::new(), false);
        for line in old.lines() {
            // The lines of a value after its first are indented or blank.
            if line.starts_with(|first: char| !first.is_whitespace()) {
                is_replaced = line.starts_with("name:") || line.starts_with("user_named:");
            }
            if !is_replaced {
                text.extend([line, "\n"]);
            }
        }
        text += &format!("name: {}\nuser_named: true\n", json!(title));
        Ok(Plan {
            session: session.clone(),
            steps: vec![Step::Replace { path, content: Content::bytes(text) }],
        })
    }

    fn delete(&self, _: &Env, session: &Locator) -> Result<Plan<'static>> {
        let own_folder = Some(store::folder(session)).filter(|folder| folder.ends_with(session.id.as_str()));
        Ok(Plan::trash(session.clone(), [own_folder.unwrap_or(&session.path).to_owned()]))
    }
}
