//! Forking, renaming and deleting sessions.

use std::io::Read;

use camino::Utf8Path;
use session_core::agent::{Editor, Fork, Hold, Locator, LogEnd};
use session_core::read::{files, peek};
use session_core::write::json::{Iso, edit_object};
use session_core::write::{Content, Lines, Plan, copy_lines};
use session_core::{Cursor, Env, Error, IoContext, Result};

use crate::records::{self, Record};
use crate::write::{self, Line};
use crate::{Pi, read, store};

impl Editor for Pi {
    /// A running Pi would go on from the old leaf, and leaves no trace of which session it has open.
    fn hold(&self, env: &Env, _: &Locator, workspace: Option<&Utf8Path>) -> Hold {
        if env.is_running_in("pi", workspace) { Hold::Busy } else { Hold::Free(None) }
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
            let parse = |line: &str| records::parse(line, &mut Default::default());
            if let Some(Record::Entry(entry)) =
                peek::line_at(&file, length, parse).at("read", &fork.source.path)?
            {
                leaf = entry.parent;
            }
        }
        let (now, file) = (env.now(), files::open(&fork.source.path)?);
        let (title_id, title) = title_line(env, fork.title, leaf.as_deref(), &fork.source.path)?;
        let content = Content::new(move |out| {
            let mut is_header = true;
            copy_lines(file.take(length), out, |line| {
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
        let plan = Plan::file(store::new_session(env, workspace, fork.id, now), None, content);
        Ok(Some((plan, Cursor::new(LogEnd { length, leaf: Some(title_id) }))))
    }

    fn retitle(&self, env: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let cursor = read::read(session)?.meta.cursor;
        let cursor = cursor.as_ref().and_then(Cursor::get::<LogEnd>).ok_or_else(|| {
            Error::Refused(format!("{} is in an old format; open it in Pi once", session.path))
        })?;
        let (_, line) = title_line(env, title, cursor.leaf.as_deref(), &session.path)?;
        Ok(Plan::file(session.clone(), Some(cursor.length), Content::bytes(line)))
    }

    fn delete(&self, _: &Env, session: &Locator) -> Result<Plan<'static>> {
        Ok(Plan::trash(session.clone(), [session.path.clone()]))
    }
}

/// The last line is the leaf, so a title must descend from the one before.
fn title_line(env: &Env, name: &str, leaf: Option<&str>, path: &Utf8Path) -> Result<(String, Lines)> {
    let (id, mut lines) = (format!("{:016x}", env.system().random() as u64), Lines::default());
    let record = write::Record::SessionInfo { name };
    lines
        .push(&Line { record, id: &id, parent_id: leaf, timestamp: Iso(env.now()), segue: None })
        .at("write", path)?;
    Ok((id, lines))
}
