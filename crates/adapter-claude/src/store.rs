//! Where Claude Code keeps its sessions.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::agent::{IdQuery, Locator, Row, Store};
use session_core::read::files;
use session_core::{Env, Result, SessionId, Transcript};

use crate::{Claude, peek, read};

const LONGEST_FOLDER: usize = 200;

pub fn root(env: &Env) -> Utf8PathBuf {
    crate::CLAUDE
        .root_vars
        .iter()
        .find_map(|name| env.path_var(name))
        .unwrap_or_else(|| env.home().join(".claude"))
}

/// Where a new session of `workspace` goes.
pub fn new_session(env: &Env, workspace: &Utf8Path, id: &SessionId) -> Locator {
    Locator::new(
        id.clone(),
        root(env).join("projects").join(folder_name(workspace.as_str())).join(format!("{id}.jsonl")),
    )
}

/// Claude Code works in UTF-16, and tells long paths apart by Java's string hash in base 36.
fn folder_name(workspace: &str) -> String {
    let legal = |unit| char::from_u32(u32::from(unit)).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    let name: String = workspace.encode_utf16().map(legal).collect();
    if name.len() <= LONGEST_FOLDER {
        return name;
    }
    let hash =
        workspace.encode_utf16().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let digits =
        std::iter::successors(Some(hash.unsigned_abs()), |rest| Some(rest / 36).filter(|rest| *rest > 0));
    let digits: Vec<_> = digits.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{}-{}", &name[..LONGEST_FOLDER], digits.into_iter().rev().collect::<String>())
}

/// The folder beside a session's file that holds its saved outputs and sub-agents.
pub fn sidecar(session: &Locator) -> Utf8PathBuf {
    session.path.with_file_name(session.id.as_str())
}

/// The second copy of a title that `/rename` writes.
pub fn sidecar_title(session: &Locator) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Title {
        custom_title: String,
    }
    files::read_settings(&sidecar(session).join("custom-title.json")).map(|title: Title| title.custom_title)
}

/// Sub-agents' files, which old versions put beside the sessions.
pub fn is_subagent(name: &str) -> bool {
    name.starts_with("agent-")
}

/// Every file of each session that matches, as one id can be in several project folders.
pub fn files_of(env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
    let wanted =
        |name: &str| name.strip_suffix(".jsonl").is_some_and(|id| !is_subagent(id) && query.matches(id));
    files::walk(&root(env).join("projects"), 1, &wanted).map(files::named_by_id)
}

impl Store for Claude {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![root(env).join("projects")]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        // Entering a worktree leaves a newer stub, so the file's time does not tell which has the conversation.
        let rank = |session: &Locator| peek::peek(session).ok().map(|row| (!row.is_empty(), row.updated));
        Ok(files::one_per_id(files_of(env, query)?, rank))
    }

    fn sniff(&self, _: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Line {
            #[serde(rename = "type")]
            _kind: String,
            session_id: Option<SessionId>,
            uuid: Option<String>,
        }
        let lines =
            head.lines().filter_map(|line| serde_json::from_str::<Line>(line.trim_matches('\0')).ok());
        // A first prompt with an image can be longer than the head.
        let is_cut_record = head.starts_with("{\"parentUuid\":");
        let stored = lines
            .filter(|line| line.session_id.is_some() || line.uuid.is_some())
            .map(|line| line.session_id)
            .next();
        let (stored, named) = (stored.or(is_cut_record.then_some(None))?, path.file_stem()?);
        let is_id = is_subagent(named) || uuid::Uuid::try_parse(named).is_ok();
        let id = stored.filter(|_| !is_id).or_else(|| named.parse().ok());
        Some(Locator::new(id.unwrap_or_else(|| SessionId::derived_from(path.as_str())), path))
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        peek::peek(session)
    }

    fn read(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        read::read(session)
    }
}

#[cfg(test)]
mod tests {
    use super::folder_name;

    #[test]
    fn names_folders_as_claude_code_does() {
        assert_eq!(folder_name("/x/a.b_c é🍵"), "-x-a-b-c----");
        assert!(folder_name(&format!("/tmp/demo/{}", "a".repeat(201))).ends_with("aaa-y9q290"));
    }
}
