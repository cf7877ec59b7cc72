//! Where Codex keeps its threads, and what it names their files.

use camino::Utf8PathBuf;
use session_core::kit::*;

pub const ARCHIVE: &str = "archived_sessions";
pub const NAMES: &str = "session_index.jsonl";
const UUID_CHARS: usize = 36;

pub fn root(env: &Env) -> Utf8PathBuf {
    env.path_var("CODEX_HOME").unwrap_or_else(|| env.home().join(".codex"))
}

/// The folders that hold rollouts.
pub fn roots(env: &Env) -> [Utf8PathBuf; 2] {
    ["sessions", ARCHIVE].map(|folder| root(env).join(folder))
}

/// Where a new thread goes.
pub fn new_session(env: &Env, id: &SessionId) -> Locator {
    // Codex uses local time here, but nothing depends on it, and loading a time zone is slow.
    let now = env.now();
    let path = format!("sessions/{}-{id}.jsonl", now.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S"));
    Locator::new(id.clone(), root(env).join(path))
}

/// The ids in `rollout-<time>-<thread>[_<rollout>].jsonl[.zst]`. A thread's first rollout has the thread's id.
pub fn ids_in(name: &str) -> Option<(&str, &str)> {
    let stem = name.strip_prefix("rollout-")?;
    let stem = [".jsonl", ".jsonl.zst", ".json"].iter().find_map(|extension| stem.strip_suffix(extension))?;
    let (first, rollout) =
        stem.split_once('_').map_or((stem, None), |(first, rollout)| (first, Some(rollout)));
    let thread = first.get(first.len().checked_sub(UUID_CHARS)?..)?;
    Some((thread, rollout.unwrap_or(thread)))
}

/// The rollouts, current or not, whose thread and rollout ids are wanted.
pub fn rollouts_where(env: &Env, wanted: impl Fn(&str, &str) -> bool) -> Result<Vec<Utf8PathBuf>> {
    let mut paths = Vec::new();
    for root in roots(env) {
        paths.extend(files::walk(&root, 3, &|name| {
            ids_in(name).is_some_and(|(thread, rollout)| wanted(thread, rollout))
        })?);
    }
    Ok(paths)
}
