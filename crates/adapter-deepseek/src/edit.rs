//! Renaming and deleting sessions.

use std::fs::File;
use std::io::ErrorKind;

use camino::Utf8Path;
use session_core::kit::*;

use crate::read::End;
use crate::{DeepSeek, store, write};

impl Editor for DeepSeek {
    /// The harness locks this file for as long as it has the session open.
    fn hold(&self, _: &Env, session: &Locator, _: Option<&Utf8Path>) -> Hold {
        match File::open(session.path.with_file_name("session.lock")) {
            Ok(lock) => lock.try_lock().map_or(Hold::Busy, |()| Hold::Free(Some(lock))),
            Err(error) if error.kind() == ErrorKind::NotFound => Hold::Free(None),
            Err(_) => Hold::Busy,
        }
    }

    fn retitle(&self, env: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let Some(end) = self.read(env, session)?.meta.cursor.and_then(|end| end.get::<End>().copied()) else {
            let why =
                "is of another version, or its last turn was cut short; open it in DeepSeek Harness once";
            return Err(Error::Refused(format!("{} {why}", session.path)));
        };
        let (title, now) = (title.to_owned(), env.now());
        let step = write::append(session, end, move |log| log.title(&title, now))?;
        Ok(Plan { session: session.clone(), steps: vec![step] })
    }

    /// The sessions of its sub-agents go too. Images stay, as sessions share them.
    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        let mut subagents: Vec<_> = (self.find(env, IdQuery::All)?.into_iter())
            .filter_map(|each| {
                Some((store::header(&each.path).filter(|it| it.is_subagent())?.parent_session?, each))
            })
            .collect();
        let (mut next, mut paths) = (vec![session.clone()], Vec::new());
        while let Some(Locator { id, path, .. }) = next.pop() {
            next.extend(
                subagents.extract_if(.., |(parent, _)| parent == id.as_str()).map(|(_, child)| child),
            );
            let folder = path.parent().filter(|folder| folder.file_name() == Some(id.as_str()));
            paths.push(folder.unwrap_or(&path).to_owned());
        }
        Ok(Plan::trash(session.clone(), paths))
    }
}
