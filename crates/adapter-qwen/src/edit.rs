//! Forking, renaming and deleting sessions.

use std::io::Read;

use camino::Utf8Path;
use serde::Deserialize;
use session_core::kit::linked::Parent;
use session_core::kit::*;

use crate::write::{Link, Record};
use crate::{Qwen, records, store};

/// A file in which a running Qwen Code names itself. Nothing else in it is read: it may hold a token.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Running {
    pid: u32,
    session_id: Option<String>,
}

impl Editor for Qwen {
    /// A running Qwen Code goes on from the record that it remembers, and so would drop an append.
    fn hold(&self, env: &Env, session: &Locator, _: Option<&Utf8Path>) -> Hold {
        let registered = files::children(&crate::config::home(env).join("sessions")).unwrap_or_default();
        let traces = registered.into_iter().chain([session.path.with_extension("runtime.json")]);
        let is_open = traces.filter_map(|path| files::read_settings::<Running>(&path)).any(|running| {
            running.session_id.is_none_or(|id| id == session.id.as_str())
                && env.is_running(running.pid, "qwen")
        });
        if is_open { Hold::Busy } else { Hold::Free(None) }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let (path, meta) = (&fork.source.path, &fork.transcript.meta);
        let (Some(mut end), Some(workspace)) = (fork.cursor::<LogEnd>().cloned(), &meta.workspace) else {
            return Ok(None);
        };
        if let Some(prompt) = fork.before {
            let parse = |line: &str| records::parse(line, &mut Report::default());
            let line = peek::line_at(&files::open(path)?, prompt.position, parse).at("read", path)?;
            let Some(linked::Line::Record(linked::Record { parent: Parent::IdOfWhole(leaf), .. })) = line
            else {
                return Ok(None);
            };
            end = LogEnd { length: prompt.position, leaf };
        }
        let (title_id, title) =
            title_line(env, fork.id, workspace, end.leaf, fork.title).at("write", path)?;
        let (file, length) = (files::open(path)?, end.length);
        let content = Content::new(move |out| {
            let mut origin = Some(fork.origin);
            copy_lines(file.take(length), out, |line| {
                edit_object(line, |record| {
                    record.set("sessionId", fork.id);
                    if let Some(origin) = origin.take() {
                        record.set_first("segueOrigin", origin);
                    }
                })
            })?;
            out.write_all(title.as_ref())
        });
        let plan = Plan::file(store::new_session(env, workspace, fork.id), None, content);
        Ok(Some((plan, Cursor::new(LogEnd { length, leaf: Some(title_id) }))))
    }

    fn retitle(&self, env: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let Meta { cursor, workspace, .. } = self.read(env, session)?.meta;
        let Some((end, workspace)) = cursor.as_ref().and_then(Cursor::get::<LogEnd>).zip(workspace) else {
            return Err(Error::unreadable(&session.path, "it names no folder; restore it from a backup"));
        };
        let (_, line) =
            title_line(env, &session.id, &workspace, end.leaf.clone(), title).at("write", &session.path)?;
        Ok(Plan::file(session.clone(), Some(end.length), Content::bytes(line)))
    }

    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        let (id, beside) = (session.id.as_str(), session.path.parent().unwrap_or(&session.path));
        let mut paths = files::children(beside)?;
        paths.retain(|path| {
            *path != session.path && path.file_name().is_some_and(|name| name.starts_with(&format!("{id}.")))
        });
        let project =
            session.path.ancestors().find(|folder| folder.ends_with("chats")).and_then(Utf8Path::parent);
        paths.extend(project.map(|project| project.join("subagents").join(id)));
        paths.extend([store::runtime(env, env.cwd()).join("file-history").join(id), session.path.clone()]);
        Ok(Plan::trash(session.clone(), paths))
    }
}

/// The record that gives a session a title, and its id.
fn title_line(
    env: &Env,
    session_id: &SessionId,
    cwd: &Utf8Path,
    parent_uuid: Option<String>,
    title: &str,
) -> std::io::Result<(String, Lines)> {
    let link =
        Link { uuid: env.uuid_v4().to_string(), parent_uuid, session_id, timestamp: Iso(env.now()), cwd };
    let mut lines = Lines::default();
    link.push(&mut lines, Record::title(title))?;
    Ok((link.uuid, lines))
}
