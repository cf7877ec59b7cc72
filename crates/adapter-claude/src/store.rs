//! Where Claude Code keeps its sessions.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::*;

use crate::{Claude, ID, peek, read};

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
    Locator::new(id.clone(), project_folder(env, workspace).join(format!("{id}.jsonl")))
}

/// The folder with the sessions and the memory of `workspace`.
pub fn project_folder(env: &Env, workspace: &Utf8Path) -> Utf8PathBuf {
    root(env).join("projects").join(folder_name(workspace.as_str()))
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
fn sidecar_title(session: &Locator) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Title {
        custom_title: String,
    }
    files::read_settings(&sidecar(session).join("custom-title.json")).map(|title: Title| title.custom_title)
}

/// Every file of each session that matches, as one id can be in several project folders.
pub fn files_of(env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
    files::sessions_in(&root(env).join("projects"), 1, ".jsonl", |id| {
        !read::is_subagent(id) && query.matches(id)
    })
}

impl Store for Claude {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![root(env).join("projects")]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        // Entering a worktree leaves a newer stub, so the file's time does not tell which has the conversation.
        let rank = |session: &Locator| self.peek(env, session).ok().map(|row| (!row.is_empty(), row.updated));
        Ok(files::one_per_id(files_of(env, query)?, rank))
    }

    fn saved_outputs(&self, session: &Locator) -> Vec<Utf8PathBuf> {
        files::children(&sidecar(session).join("tool-results")).unwrap_or_default()
    }

    fn is_log(&self, _: &Locator) -> bool {
        true
    }

    fn subagents(&self, session: &Locator) -> Vec<Locator> {
        files::sessions_in(&sidecar(session).join("subagents"), 2, ".jsonl", read::is_subagent)
            .unwrap_or_default()
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        peek::peek(session, sidecar_title(session))
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let (mut transcript, leaf) = read::decode(Source::open(ID, session)?, sidecar_title(session))?;
        if let Some(read::Leaf { position, length }) = leaf {
            let leaf = read::place_at(&files::open(&session.path)?, position).at("read", &session.path)?.uuid;
            transcript.meta.cursor = Some(Cursor::new(LogEnd { length, leaf }));
        }
        Ok(transcript)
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
