//! Forking, renaming and deleting sessions.

use camino::Utf8Path;
use session_core::kit::*;

use crate::paths::{COMPACTION, MANIFEST};
use crate::store::{self, End, Manifest};
use crate::write::{Earlier, write};
use crate::{Cline, extension, manifest, paths};

impl Editor for Cline {
    /// The manifest's pid is that of the session's first run, and a resumed session is `completed` until its first
    /// prompt. So any Cline in the workspace counts, as does a session that an editor has open.
    fn hold(&self, env: &Env, session: &Locator, workspace: Option<&Utf8Path>) -> Hold {
        let manifest = Manifest::of(session);
        let is_in_editor = manifest.source != "cli" && matches!(&*manifest.status, "running" | "idle");
        if is_in_editor || env.is_running_in("cline", workspace) { Hold::Busy } else { Hold::Free(None) }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let (Some(end), Some(workspace)) = (fork.cursor::<End>(), &fork.transcript.meta.workspace) else {
            return Ok(None);
        };
        let end =
            End { messages: fork.before.map_or(end.messages, |cut| cut.position as usize), ..end.clone() };
        let compaction = files::read_document(&paths::file(fork.source, COMPACTION)).ok();
        let compaction = compaction.and_then(|json| serde_json::from_str::<Members>(&json).ok());
        let covered =
            compaction.as_ref().and_then(|compaction| compaction.get("source_message_count")).unwrap_or(0);
        let earlier = Earlier::read(&end)?;
        let is_covered = earlier.sendable() >= covered;
        // A compaction holds its own copy of the turns that it keeps, and that copy cannot be cut.
        if !is_covered && fork.before.is_some_and(Entry::is_sent) {
            return Ok(None);
        }
        let compaction = compaction.filter(|_| is_covered).map(|mut compaction| {
            compaction.set("conversation_id", fork.id);
            Content::new(move |out| Lines::write_one(out, &compaction))
        });
        let (Fork { id, title, origin, .. }, now) = (fork, env.now());
        let messages = Content::new(move |out| write(id, now, &earlier, None, out));
        let new = manifest::New { session: store::new_session(env, id), workspace, title, origin, now };
        Ok(Some((new.plan(env, messages, compaction), Cursor::new(end))))
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        check_changeable(session)?;
        let step = edit_document(&paths::file(session, MANIFEST), |manifest| {
            let mut metadata: Members = manifest.get("metadata").unwrap_or_default();
            metadata.set("title", title);
            manifest.set("metadata", metadata);
        })?;
        Ok(Plan { session: session.clone(), steps: vec![step] })
    }

    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        check_changeable(session)?;
        let folder = session.path.parent().filter(|folder| folder.file_name() == Some(session.id.as_str()));
        Ok(Plan::trash(session.clone(), [folder.unwrap_or(&session.path).to_owned()])
            .then(manifest::forget(env, &session.id)))
    }
}

fn check_changeable(session: &Locator) -> Result<()> {
    let why = if extension::is_task(session) {
        "is a task of Cline's editor extension, which segue only reads; change it in the editor"
    } else if store::is_subagent(session) {
        "is a sub-agent's part of another session; name that session instead"
    } else {
        return Ok(());
    };
    Err(Error::Refused(format!("{} {why}", session.path)))
}
