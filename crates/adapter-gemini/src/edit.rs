//! Forking, renaming and deleting sessions.

use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;
use session_core::kit::*;

use crate::log::End;
use crate::records::{self, Record};
use crate::{Gemini, names, project, write};

impl Editor for Gemini {
    /// A running Gemini does not send what is added, and leaves no trace of which session it has open.
    fn hold(&self, env: &Env, _: &Locator, workspace: Option<&Utf8Path>) -> Hold {
        if env.is_running_in("gemini", workspace) { Hold::Busy } else { Hold::Free(None) }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let (meta, path) = (&fork.transcript.meta, &fork.source.path);
        let (Some(cursor), Some(workspace)) = (fork.cursor::<End>(), &meta.workspace) else {
            return Ok(None);
        };
        let length = fork.before.map_or(cursor.length, |prompt| prompt.position);
        if fork.before.is_some() && !is_message_at(path, length)? {
            return Ok(None);
        }
        let (now, file) = (Iso(env.now()), files::open(path)?);
        let content = Content::new(move |out| {
            let mut is_header = true;
            copy_lines(file.take(length), out, |line| {
                (!line.is_empty() && std::mem::take(&mut is_header)).then_some(())?;
                edit_object(line, |header| {
                    header.set("sessionId", fork.id);
                    header.set("projectHash", project::hash_of(workspace));
                    header.set("startTime", now);
                    header.set("segue", fork.origin);
                })
            })?;
            // Each resume of the source has logged its id, which overrides the header's.
            Lines::write_one(
                out,
                &json!({"$set": {"summary": fork.title, "sessionId": fork.id, "lastUpdated": now}}),
            )
        });
        Ok(Some((write::create(env, workspace, fork.id, content)?, Cursor::new(End { length }))))
    }

    fn can_fork_elsewhere(&self) -> bool {
        true
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        if records::is_document(&session.path) {
            let steps = vec![edit_document(&session.path, |document| document.set("summary", title))?];
            return Ok(Plan { session: session.clone(), steps });
        }
        Plan::add_record(session, json!({"$set": {"summary": title}}))
    }

    /// Every file with the session's id goes, or the next best would be listed in its place.
    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        let twins = names::files_of(env, IdQuery::Prefix(session.id.as_str()))?;
        let mut paths = vec![session.path.clone()];
        if twins.iter().any(|twin| twin.path == session.path) {
            for twin in twins.into_iter().filter(|twin| twin.id == session.id) {
                paths.extend(
                    project::folder_of(&twin.path).into_iter().flat_map(|it| sidecars(it, &session.id)),
                );
                paths.push(twin.path);
            }
        }
        paths.sort();
        paths.dedup();
        Ok(Plan::trash(session.clone(), paths))
    }
}

/// Whether a message has its own line there. One of a list in a single record has not.
fn is_message_at(path: &Utf8Path, offset: u64) -> Result<bool> {
    let parse = |line: &str| records::parse(line, &mut Default::default());
    let record = peek::line_at(&files::open(path)?, offset, parse).at("read", path)?;
    Ok(matches!(record, Some(Record::Message(_))))
}

/// The plans, saved outputs and logs of a session and of its sub-agents.
fn sidecars(folder: &Utf8Path, id: &SessionId) -> Vec<Utf8PathBuf> {
    let transcripts = folder.join(format!("chats/{id}"));
    let agents = files::children(&transcripts).unwrap_or_default();
    let ids = agents.iter().filter_map(|path| path.file_stem()?.parse().ok()).chain([id.clone()]);
    // An id that a person chose could be the name of a folder that all sessions share.
    let of_id = |id: SessionId| {
        let own = id.as_str().contains(|c: char| c.is_ascii_digit()).then(|| id.to_string());
        own.into_iter().chain([format!("tool-outputs/session-{id}"), format!("logs/session-{id}.jsonl")])
    };
    ids.flat_map(of_id).map(|path| folder.join(path)).chain([transcripts]).collect()
}
