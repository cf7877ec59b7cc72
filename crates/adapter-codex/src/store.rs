//! Finding and reading threads.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::*;

use crate::paths::{self, NAMES, ids_in, rollouts_where};
use crate::{Codex, peek, read, rollouts};

/// Each thread's latest name.
fn names(env: &Env, query: IdQuery<'_>) -> HashMap<String, String> {
    #[derive(Deserialize)]
    struct Named {
        id: String,
        thread_name: String,
    }
    let path = paths::root(env).join(NAMES);
    let parse = |line: &str, _: &mut _| {
        serde_json::from_str(line).map(|named: Named| query.matches(&named.id).then_some(named))
    };
    let lines = files::open(&path).and_then(|file| jsonl::read(file, &path, &mut Default::default(), parse));
    lines.into_iter().flatten().map(|(_, named)| (named.id, named.thread_name)).collect()
}

impl Store for Codex {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        paths::roots(env).into()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let paths = rollouts_where(env, |thread, _| query.matches(thread))?.into_iter();
        let found =
            paths.filter_map(|path| Some(Locator::new(ids_in(path.file_name()?)?.0.parse().ok()?, &path)));
        // A rewind starts a rollout whose id sorts by time.
        let mut found = files::one_per_id(found.collect(), |session| {
            let rewind =
                session.path.file_name().and_then(ids_in).filter(|(thread, rollout)| thread != rollout);
            (rewind.map(|(_, rollout)| rollout.to_owned()), session.path.extension() == Some("jsonl"))
        });
        if !found.is_empty() {
            let mut names = names(env, query);
            found.iter_mut().for_each(|session| session.title = names.remove(session.id.as_str()));
        }
        Ok(found)
    }

    fn sniff(&self, env: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        let is_plausible = head.trim_start().starts_with('{') || rollouts::is_compressed(path);
        let id: SessionId = is_plausible.then(|| rollouts::header(path).ok().flatten())??.id.parse().ok()?;
        Some(Locator {
            title: names(env, IdQuery::Prefix(id.as_str())).remove(id.as_str()),
            ..Locator::new(id, path)
        })
    }

    fn part_reader(&self, session: &Locator) -> Option<PartReader> {
        rollouts::is_plain(&session.path).then_some(|_, session, bytes| read::load_part(session, bytes))
    }

    fn peek(&self, env: &Env, session: &Locator) -> Result<Row> {
        peek::peek(env, session)
    }

    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        read::load(env, session)
    }
}
