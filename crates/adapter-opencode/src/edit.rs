//! Forking, renaming and deleting sessions.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;
use session_core::kit::*;

use crate::ids::{self, Ids};
use crate::import::write_document;
use crate::message::{End, Metadata};
use crate::source::{self, Database, Header};
use crate::{Flavor, MimoCode, Version, v1, v2};

impl Editor for Flavor {
    /// A running agent would send what is added without drawing it, and does not say which session it has open.
    fn hold(&self, env: &Env, _: &Locator, workspace: Option<&Utf8Path>) -> Hold {
        if env.is_running_in(self.agent().program, workspace) { Hold::Busy } else { Hold::Free(None) }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let meta = &fork.transcript.meta;
        let workspace = meta.workspace.as_deref().filter(|_| self.installed_version(env) == Version::One);
        let Some(workspace) = workspace else { return Ok(None) };
        let (now, random) = (env.now(), env.system().random());
        let rename = |id: &str| ids::forked(id, random as u64);
        let (header, mut messages) =
            source::load(fork.source, |_, stored| (stored.time, v1::copy_of(&stored, fork.id, &rename)))?;
        let end = fork.before.map(|prompt| prompt.position as usize);
        messages.truncate(end.or(fork.cursor::<End>().map(|end| end.messages)).unwrap_or(usize::MAX));

        let start = messages.first().map_or(0, |(time, _)| time.saturating_sub(1)).max(0);
        let last = messages.last().map_or(start, |(time, _)| *time);
        let messages: Option<Vec<_>> = messages.into_iter().map(|(_, message)| message).collect();
        let Some(messages) =
            messages.filter(|_| header.version == Version::One && last < now.as_millisecond())
        else {
            return Ok(None);
        };
        let (flavor, ids, env) = (*self, Ids::new(*self, now, 1, random >> 64), env.clone());
        let cursor = Cursor::new(End { messages: 1 + messages.len(), head: ids.head(), last_time: last });
        let session = Locator::new(fork.id.clone(), self.database(&env));
        let document = Content::new(move |out| {
            let mut info = v1::session_info(fork.id, fork.title, workspace, start, now);
            info["metadata"] = json!(Metadata { segue: fork.origin });
            let model = flavor.model_to_resume_on(&env, workspace);
            let head = v1::head(fork.id, ids, start, &model, fork.origin);
            write_document(out, &info, 1 + messages.len(), |index| {
                index.checked_sub(1).map_or(&head, |index| &messages[index])
            })
        });
        Ok(Some((self.import(Version::One, session, workspace, true, document), cursor)))
    }

    fn can_fork_elsewhere(&self) -> bool {
        true
    }

    fn pack(&self, env: &Env, session: &Locator) -> Result<Vec<(Utf8PathBuf, Content<'static>)>> {
        Ok(vec![(format!("{}.json", session.id).into(), export(env, session.clone())?)])
    }

    /// The agent has no command for it, so this is the one write to its database.
    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        if !source::is_database(&session.path) {
            return Err(Error::Refused(format!(
                "{} is not in the agent's database; convert it first",
                session.path
            )));
        }
        let table = match (self, Database::with_session(session, |_, _| Ok(()))?.0.version) {
            (MimoCode, _) => "session SET title_source = 'user', title_revision = title_revision + 1,",
            (_, Version::One) => "session SET",
            (_, Version::Two) => "session_v2 SET",
        };
        let update = format!("UPDATE {table} title = ?, time_updated = time_updated + 1 WHERE id = ?");
        let (Locator { id, path, .. }, title) = (session.clone(), title.to_owned());
        let rename = move || {
            let done = rusqlite::Connection::open(&path)
                .and_then(|database| database.execute(&update, [&title, id.as_str()]));
            done.map(drop).map_err(|error| {
                Error::Refused(format!("cannot write {path}: {error}; rename it in the agent"))
            })
        };
        Ok(Plan { session: session.clone(), steps: vec![Step::Transact(Box::new(rename))] })
    }

    /// Rows cannot go to the trash, so an export goes there, which the agent's import takes back.
    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        if !source::is_database(&session.path) {
            return Ok(Plan::trash(session.clone(), source::legacy_files(session)));
        }
        let (header, children) = Database::with_session(session, |database, header| {
            database.children(session.id.as_str(), header.version)
        })?;
        if !env.has_program(self.agent().program) {
            return Err(Error::NotInstalled { program: self.agent().program.into() });
        }
        // The files from before SQLite would bring the session back.
        let mut legacy =
            source::legacy_sessions(&self.data_folders(env), IdQuery::Prefix(session.id.as_str()))?;
        legacy.retain(|old| old.id == session.id);
        let mut plan = Plan::trash(session.clone(), legacy.iter().flat_map(source::legacy_files));
        // The agent deletes the sessions of sub-agents too.
        for id in children.iter().filter_map(|id| id.parse().ok()).chain([session.id.clone()]) {
            let path = env.state_home().join(format!("segue/{}-{id}.json", self.agent().id));
            let content = export(env, Locator::new(id, &session.path))?;
            plan.steps.extend([Step::Replace { path: path.clone(), content }, Step::Trash(path)]);
        }
        Ok(plan.then(Step::Run(self.deletion(header.version, session))))
    }
}

fn export(env: &Env, session: Locator) -> Result<Content<'static>> {
    let (header, messages) = source::load(&session, |header, stored| match header.version {
        Version::One => v1::copy_of(&stored, &session.id, &str::to_owned),
        Version::Two => v2::copy_of(&stored),
    })?;
    let Header { version, title, directory, updated, origin, .. } = header;
    let info = if version == Version::One { v1::session_info } else { v2::session_info };
    let mut info =
        info(&session.id, &title.unwrap_or_default(), &directory.unwrap_or_default(), updated, env.now());
    if let Some(segue) = origin {
        info["metadata"] = json!(Metadata { segue });
    }
    let messages: Vec<_> = messages.into_iter().flatten().collect();
    Ok(Content::new(move |out| write_document(out, &info, messages.len(), |index| &messages[index])))
}
