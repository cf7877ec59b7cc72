//! Where Command Code keeps its sessions: a folder to a project.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::agent::{IdQuery, Locator, Row, RunKind, Store};
use session_core::read::files;
use session_core::{Env, Result, Transcript};

use crate::{CommandCode, read};

pub fn home(env: &Env) -> Utf8PathBuf {
    env.home().join(".commandcode")
}

/// `<id>.meta.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct About {
    pub title: Option<String>,
    pub git_branch: Option<String>,
    entrypoint: Option<String>,
}

impl About {
    pub fn of(session: &Locator) -> Self {
        files::read_settings(&session.path.with_extension("meta.json")).unwrap_or_default()
    }
}

impl Store for CommandCode {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![home(env).join("projects")]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        // Some sidecars end in `.jsonl` too.
        let wanted =
            |name: &str| name.strip_suffix(".jsonl").is_some_and(|id| !id.contains('.') && query.matches(id));
        let found = files::named_by_id(files::walk(&home(env).join("projects"), 1, &wanted)?);
        Ok(files::one_per_id(found, |session| session.path.metadata().map(|file| file.len()).ok()))
    }

    /// Other agents have the same header, but not the same messages.
    fn sniff(&self, _: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        let first: serde_json::Value = serde_json::from_str(head.trim_start().lines().next()?).ok()?;
        let is_own = path.iter().any(|name| name == ".commandcode")
            || files::compact(head).contains(r#""meta":{"source":"#);
        let id = match first["type"].as_str() {
            Some("session") if is_own => &first["id"],
            None if first.get("parentId").and(first.get("role")).and(first.get("metadata")).is_some() => {
                &first["sessionId"]
            }
            _ => return None,
        };
        Some(Locator::new(id.as_str()?.parse().ok()?, path))
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        let (history, meta) = read::translate(session)?;
        let is_headless = About::of(session).entrypoint.as_deref() == Some("print");
        let kind = if is_headless { RunKind::Headless } else { RunKind::Interactive };
        Ok(Row { kind, ..Row::of_history(history, meta, session)? })
    }

    fn read(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        read::translate(session).and_then(|(history, meta)| history.finish(meta, &session.path))
    }
}
