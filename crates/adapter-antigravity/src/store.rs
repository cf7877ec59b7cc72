//! Where Antigravity keeps its conversations: a root for the CLI, the IDE and the desktop app.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::agent::{IdQuery, Locator, Row, RunKind, Store};
use session_core::read::{History, files};
use session_core::{Env, IoContext, Meta, Result, SessionId, Transcript};

use crate::indexes::Summary;
use crate::{Antigravity, read};

/// The CLI's comes first, as only its conversations can be reopened by id.
const ROOTS: [&str; 3] = ["antigravity-cli", "antigravity-ide", "antigravity"];
const LOGS: &str = ".system_generated/logs";
/// Has every step, but with long values cut.
pub const SHORT: &str = "transcript.jsonl";
/// Has whole values, but is sometimes missing or stops early.
pub const FULL: &str = "transcript_full.jsonl";

fn roots(env: &Env) -> Vec<Utf8PathBuf> {
    let standard = || ROOTS.map(|root| env.home().join(".gemini").join(root)).into();
    env.path_var("ANTIGRAVITY_HOME").map_or_else(standard, |root| vec![root])
}

impl Store for Antigravity {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        roots(env).into_iter().map(|root| root.join("brain")).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let (mut found, brains) = (Vec::new(), self.roots(env));
        for brain in brains.iter().filter(|brain| brain.is_dir()) {
            let folders =
                brain.read_dir_utf8().at("list", brain)?.flatten().filter(|it| query.matches(it.file_name()));
            found.extend(folders.filter_map(|folder| {
                let path = [SHORT, FULL]
                    .map(|name| folder.path().join(LOGS).join(name))
                    .into_iter()
                    .find(|path| path.is_file());
                Some(Locator::new(folder.file_name().parse().ok()?, path?))
            }));
        }
        Ok(files::one_per_id(found, |session| {
            std::cmp::Reverse(brains.iter().position(|brain| session.path.starts_with(brain)))
        }))
    }

    fn sniff(&self, _: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        let first = files::compact(head.trim_start().lines().next()?);
        let folder =
            path.ancestors().nth(3).filter(|_| path.parent().is_some_and(|logs| logs.ends_with(LOGS)));
        let id = folder.and_then(|folder| folder.file_name()?.parse().ok());
        (first.starts_with(r#"{"step_index":"#) && first.contains(r#""source":""#))
            .then(|| Locator::new(id.unwrap_or_else(|| SessionId::derived_from(&first)), path))
    }

    fn peek(&self, env: &Env, session: &Locator) -> Result<Row> {
        let (history, meta, has_parent) = translate(env, session)?;
        let kind = if has_parent { RunKind::Subagent } else { RunKind::Interactive };
        Ok(Row { kind, ..Row::of_history(history, meta, session)? })
    }

    fn read(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        translate(env, session).and_then(|(history, meta, _)| history.finish(meta, &session.path))
    }
}

fn translate(env: &Env, session: &Locator) -> Result<(History, Meta, bool)> {
    let root = &roots(env)[0];
    let Summary { title, workspace, has_parent } = Summary::of(root, session.id.as_str());
    let is_stranded = !root.join(format!("conversations/{}.db", session.id)).exists();
    Ok((read::read(session)?, Meta { title, workspace, is_stranded, ..Meta::default() }, has_parent))
}
