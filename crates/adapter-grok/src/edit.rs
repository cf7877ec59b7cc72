//! Forking, renaming and deleting sessions.

use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::json;
use session_core::kit::*;

use crate::chat::{self, CHAT, Item};
use crate::read::End;
use crate::summary::{self, SUMMARY, Summary};
use crate::updates::{self, Event, UPDATES};
use crate::{Grok, store, write};

impl Editor for Grok {
    /// A running Grok would overwrite the model's log with its own view. It lists what it has open.
    fn hold(&self, env: &Env, session: &Locator, _: Option<&Utf8Path>) -> Hold {
        #[derive(Deserialize)]
        struct Open {
            session_id: String,
            pid: u32,
        }
        let mut open: Vec<Open> =
            files::read_settings(&store::home(env).join("active_sessions.json")).unwrap_or_default();
        open.retain(|each| each.session_id == session.id.as_str());
        // A headless run is not listed, but has the id among its arguments.
        let has_it = |process: &Process| {
            open.iter().any(|each| each.pid == process.pid)
                || process.is("grok") && process.argv.iter().any(|word| word == session.id.as_str())
        };
        if env.system().processes().iter().any(has_it) { Hold::Busy } else { Hold::Free(None) }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let (meta, path) = (&fork.transcript.meta, &fork.source.path);
        let (Some(&cursor), Some(workspace)) = (fork.cursor::<End>(), &meta.workspace) else {
            return Ok(None);
        };
        let cursor = fork.before.map_or_else(|| Ok(Some(cursor)), |prompt| cursor_before(path, prompt))?;
        let Some(cursor) = cursor else { return Ok(None) };

        let (now, log) = (env.now(), files::open(&path.with_file_name(UPDATES))?.take(cursor.updates_length));
        let updates = Content::new(move |out| {
            write::write_origin(out, fork.id, fork.origin)?;
            let mut is_origin = meta.origin.is_some();
            copy_lines(log, out, |line| match std::mem::take(&mut is_origin) {
                true => Some(Vec::new()),
                false => {
                    edit_object(line, |line| line.edit("params", |params| params.set("sessionId", fork.id)))
                }
            })
        });
        let summary = summary::edited(path, |summary| {
            summary.set("info", json!({"id": fork.id, "cwd": workspace}));
            summary.set("parent_session_id", &fork.source.id);
            summary.set("created_at", now);
            summary::set_time(summary, now);
            summary::set_title(summary, fork.title);
            ["session_kind", "hidden", "last_turn_summary"].into_iter().for_each(|key| summary.remove(key));
        })?;
        let mut contents = vec![(UPDATES.into(), updates), (CHAT.into(), copy(path, cursor.chat_length)?)];
        // A rewind across a compaction starts from its checkpoint.
        for checkpoint in files::walk(&path.with_file_name(CHECKPOINTS), 0, &|name| name.ends_with(".json"))?
        {
            let name = format!("{CHECKPOINTS}/{}", checkpoint.file_name().unwrap_or_default());
            contents.push((name, copy(&checkpoint, u64::MAX)?));
        }
        contents.push((SUMMARY.into(), summary));
        Ok(Some((store::create(env, workspace, fork.id, contents), Cursor::new(cursor))))
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let content = summary::edited(&session.path, |summary| summary::set_title(summary, title))?;
        let steps = vec![Step::Replace { path: session.path.with_file_name(SUMMARY), content }];
        Ok(Plan { session: session.clone(), steps })
    }

    /// The folder goes to the trash, with those of its sub-agents. Grok's own indexes forget them.
    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        // Outside the store, the folder may hold anything.
        let is_stored =
            |session: &Locator| session.path.ancestors().nth(3) == Some(&store::sessions_folder(env));
        if !is_stored(session) {
            return Ok(Plan::trash(session.clone(), [session.path.clone()]));
        }
        let (mut doomed, mut next) = (vec![session.clone()], 0);
        while let Some(parent) = doomed.get(next) {
            for link in
                parent.path.with_file_name("subagents").read_dir_utf8().into_iter().flatten().flatten()
            {
                let is_child = |child: &Locator| {
                    child.id.as_str() == link.file_name()
                        && !doomed.contains(child)
                        && Summary::beside(&child.path)
                            .is_some_and(|summary| summary.kind() == RunKind::Subagent)
                };
                let child = self.find(env, IdQuery::Prefix(link.file_name()))?.into_iter().find(is_child);
                doomed.extend(child);
            }
            next += 1;
        }
        let mut plan =
            Plan::trash(session.clone(), doomed.iter().filter_map(|each| each.path.parent().map(Into::into)));
        let prompts = session.path.ancestors().nth(2).map(|project| project.join("prompt_history.jsonl"));
        if let Some(path) = prompts.filter(|path| path.is_file()) {
            let (file, id) = (files::open(&path)?, format!("\"session_id\":\"{}\"", session.id));
            let is_its = move |line: &[u8]| String::from_utf8_lossy(line).contains(&id).then(Vec::new);
            plan.steps.push(Step::Replace {
                path,
                content: Content::new(move |out| copy_lines(file, out, is_its)),
            });
        }
        let index = store::sessions_folder(env).join("session_search.sqlite");
        let ids = doomed.into_iter().map(|each| each.id).collect();
        plan.steps.extend(index.is_file().then(|| Step::Transact(Box::new(move || unindex(index, ids)))));
        Ok(plan)
    }
}

const CHECKPOINTS: &str = "compaction_checkpoints";

fn copy(path: &Utf8Path, length: u64) -> Result<Content<'static>> {
    let mut file = files::open(path)?.take(length);
    Ok(Content::new(move |out| io::copy(&mut file, out).map(drop)))
}

/// Where each log has the prompt; `None` if the model's no longer has it.
fn cursor_before(chat: &Utf8Path, prompt: &Entry) -> Result<Option<End>> {
    let log = chat.with_file_name(UPDATES);
    let parse = |line: &str| Ok(updates::parse(line, &mut Default::default())?.map(|update| update.event));
    let event = peek::line_at(&files::open(&log)?, prompt.position, parse).at("read", &log)?;
    let Some(Event::Typed(Some(wanted), _)) = event else { return Ok(None) };
    let mut items = jsonl::read(files::open(chat)?, chat, &mut Default::default(), chat::parse)?.into_iter();
    let found = items.find(|(_, item)| matches!(item, Item::Prompt { index, .. } if *index == Some(wanted)));
    Ok(found.map(|(chat_length, _)| End {
        updates_length: prompt.position,
        chat_length,
        next_prompt_index: wanted,
    }))
}

fn unindex(index: Utf8PathBuf, ids: Vec<SessionId>) -> Result<()> {
    let remove = |db: rusqlite::Connection| {
        let query = "DELETE FROM session_docs WHERE session_id = ?";
        ids.iter().try_for_each(|id| db.execute(query, [id.as_str()]).map(drop))
    };
    rusqlite::Connection::open(&index).and_then(remove).map_err(|error| {
        Error::Refused(format!(
            "the session is in the trash, but cannot be taken out of {index}: {error}; remove that file"
        ))
    })
}
