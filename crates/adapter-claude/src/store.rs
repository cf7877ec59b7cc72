//! Where Claude Code keeps its sessions.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::*;
use unicode_normalization::UnicodeNormalization;

use crate::{Claude, ID, peek, read};

const LONGEST_FOLDER: usize = 200;

pub fn root(env: &Env) -> Utf8PathBuf {
    env.path_var("CLAUDE_CONFIG_DIR").unwrap_or_else(|| env.home().join(".claude"))
}

/// The projects under `CLAUDE_HOME`. Claude Code does not know that variable, so it cannot resume them.
fn unseen_projects(env: &Env) -> Option<Utf8PathBuf> {
    let home = env.path_var("CLAUDE_HOME").filter(|_| env.var("CLAUDE_CONFIG_DIR").is_none())?;
    (files::resolved(&home) != files::resolved(&root(env))).then(|| home.join("projects"))
}

fn is_unseen(env: &Env, session: &Locator) -> bool {
    unseen_projects(env).is_some_and(|projects| session.path.starts_with(projects))
}

/// Where a new session of `workspace` goes.
pub fn new_session(env: &Env, workspace: &Utf8Path, id: &SessionId) -> Locator {
    Locator::new(id.clone(), project_folder(env, workspace).join(format!("{id}.jsonl")))
}

/// The folder with the sessions and the memory of `workspace`.
pub fn project_folder(env: &Env, workspace: &Utf8Path) -> Utf8PathBuf {
    // macOS may spell `é` as `e` and an accent, which Claude Code puts together again.
    let workspace: String =
        if cfg!(target_os = "macos") { workspace.as_str().nfc().collect() } else { workspace.to_string() };
    root(env).join("projects").join(folder_name(&workspace))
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
    let mut found = Vec::new();
    for projects in Claude.roots(env) {
        found.extend(files::sessions_in(&projects, 1, ".jsonl", |id| {
            !read::is_subagent(id) && query.matches(id)
        })?);
    }
    Ok(found)
}

impl Store for Claude {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        [root(env).join("projects")].into_iter().chain(unseen_projects(env)).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        // Entering a worktree leaves a newer stub, so the file's time does not tell which has the conversation.
        let rank = |session: &Locator| {
            self.glance(env, session).ok().map(|row| (!row.is_empty(), row.updated, !is_unseen(env, session)))
        };
        Ok(files::one_per_id(files_of(env, query)?, rank))
    }

    fn saved_outputs(&self, session: &Locator) -> Vec<Utf8PathBuf> {
        files::children(&sidecar(session).join("tool-results")).unwrap_or_default()
    }

    fn part_reader(&self, _: &Locator) -> Option<PartReader> {
        Some(|env, session, bytes| {
            let (source, offset) = Source::part(ID, session, bytes)?;
            load_from(env, session, source, offset)
        })
    }

    fn subagents(&self, session: &Locator) -> Vec<Locator> {
        files::sessions_in(&sidecar(session).join("subagents"), 2, ".jsonl", read::is_subagent)
            .unwrap_or_default()
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        peek::peek(session, sidecar_title(session))
    }

    fn glance(&self, _: &Env, session: &Locator) -> Result<Row> {
        peek::glance(session, sidecar_title(session))
    }

    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        load_from(env, session, Source::open(ID, session)?, 0)
    }
}

/// `source` has the session's lines from byte `offset` on.
fn load_from(env: &Env, session: &Locator, source: Source<'_>, offset: u64) -> Result<Transcript> {
    let (mut transcript, leaf) = read::decode(source, sidecar_title(session))?;
    if is_unseen(env, session) {
        transcript.meta.is_stranded = true;
    } else if let Some(read::Leaf { position, length }) = leaf {
        let place =
            read::place_at(&files::open(&session.path)?, offset + position).at("read", &session.path)?;
        transcript.meta.cursor = Some(Cursor::new(LogEnd { length: offset + length, leaf: place.uuid }));
    }
    Ok(transcript)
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
