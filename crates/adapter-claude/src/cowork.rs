//! Claude Desktop's Cowork, which runs Claude Code in a folder of its own for each session.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::*;

use crate::{CLAUDE, read};

const ID: AgentId = AgentId::new("cowork");

/// Cowork in Claude Desktop. The sessions of the app's Code tab are in Claude Code's own store.
pub static COWORK: Agent = Agent {
    tools: CLAUDE.tools,
    why_read_only: Some(
        "Claude Desktop keeps a signed log of each session: convert to another agent, such as claude",
    ),
    ..Agent::new(ID, "Claude Cowork", "claude-desktop", &Cowork)
};

/// Implements the store.
struct Cowork;

/// The app's file `local_<uuid>.json`. The folder of the same name holds the transcript.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    cli_session_id: String,
    title: Option<String>,
}

fn root(env: &Env) -> Utf8PathBuf {
    env.applications_home().join("Claude/local-agent-mode-sessions")
}

/// Looks in the folders of organisations and accounts, but not in a session's own, which holds the person's files.
fn collect(folder: &Utf8Path, depth: usize, found: &mut Vec<Locator>) -> Result<()> {
    for path in files::children(folder)? {
        if path.file_name().is_some_and(|name| name.starts_with("local_")) {
            found.extend(locate(&path));
        } else if depth > 0 {
            collect(&path, depth - 1, found)?;
        }
    }
    Ok(())
}

fn locate(record: &Utf8Path) -> Option<Locator> {
    let projects = Utf8Path::new(record.as_str().strip_suffix(".json")?).join(".claude/projects");
    let Record { cli_session_id, title } = files::read_settings(record)?;
    let session = files::sessions_in(&projects, 1, ".jsonl", |id| id == cli_session_id).ok()?.pop()?;
    Some(Locator { title, ..session })
}

impl Store for Cowork {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![root(env)]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let mut found = Vec::new();
        collect(&root(env), 3, &mut found)?;
        found.retain(|session| query.matches(session.id.as_str()));
        Ok(files::one_per_id(found, |session| Stamp::of_file(session).map(|stamp| stamp.modified)))
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let (mut transcript, _) = read::decode(Source::open(ID, session)?, None)?;
        let meta = &mut transcript.meta;
        meta.title = session.title.clone().or(meta.title.take());
        // It ran in a virtual machine or in its own folder, and neither is a project.
        (meta.workspace, meta.former_workspaces, meta.kind) = (None, Vec::new(), RunKind::Interactive);
        Ok(transcript)
    }
}
