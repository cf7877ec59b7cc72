//! Where Copilot CLI keeps its sessions.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::peek::Glimpse;
use session_core::kit::*;

use crate::events::{self, Event};
use crate::{Copilot, ID, read};

/// The file with a session's title and folder, which Copilot CLI's own list reads.
pub const WORKSPACE: &str = "workspace.yaml";
/// The receipts of segue's appends, a line to each.
pub const RECEIPTS: &str = "segue.jsonl";

pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("COPILOT_HOME").unwrap_or_else(|| env.home().join(".copilot"))
}

fn root(env: &Env) -> Utf8PathBuf {
    home(env).join("session-state")
}

pub fn locate(env: &Env, id: &SessionId) -> Locator {
    Locator::new(id.clone(), root(env).join(id.as_str()).join("events.jsonl"))
}

pub fn folder(session: &Locator) -> &Utf8Path {
    session.path.parent().unwrap_or(&session.path)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Workspace {
    id: Option<String>,
    cwd: Option<Utf8PathBuf>,
    name: Option<String>,
    /// The title, in earlier releases.
    summary: Option<String>,
}

impl Workspace {
    /// A log that was copied out of the store may lie beside another session's file, or beside none.
    fn of(session: &Locator) -> Self {
        let text = files::read_text(&folder(session).join(WORKSPACE), 1 << 20).unwrap_or_default();
        let read = serde_saphyr::from_str::<Self>(&text).ok();
        read.filter(|it| it.id.as_deref() == Some(session.id.as_str())).unwrap_or_default()
    }
}

impl Store for Copilot {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![root(env)]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let folders = files::children(&root(env))?;
        let ids = folders
            .iter()
            .filter_map(|folder| folder.file_name().filter(|id| query.matches(id))?.parse().ok());
        Ok(ids.map(|id| locate(env, &id)).filter(|session| session.path.symlink_metadata().is_ok()).collect())
    }

    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let stamped = |session: Locator| {
            Stamp::of_files(&session, [folder(&session).join(WORKSPACE)]).map(|stamp| (session, stamp))
        };
        Ok(self.find(env, IdQuery::All)?.into_iter().filter_map(stamped).collect())
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let receipts = files::read_document(&folder(session).join(RECEIPTS)).unwrap_or_default();
        let receipts = receipts.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let mut transcript = read::session(Source::open(ID, session)?, receipts)?;
        let (meta, Workspace { cwd, name, summary, .. }) = (&mut transcript.meta, Workspace::of(session));
        meta.title = name.or(summary).or(meta.title.take());
        meta.workspace = meta.workspace.take().or(cwd);
        Ok(transcript)
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        let start = events::start_in(&files::read_text(&session.path, 16 << 10)?);
        let (first_cwd, head) = start.map(|start| (start.data.context.cwd, start.segue)).unwrap_or_default();
        let (origin, first_title) = head.map(|head| (head.origin, head.title)).unzip();
        let Workspace { cwd, name, summary, .. } = Workspace::of(session);
        let row = peek::row(ID, session, name.or(summary).or(first_title).as_deref(), |line| {
            Ok(match events::parse(line, &mut Report::default())? {
                Some((at, Event::User(message, _))) => {
                    let prompt =
                        message.prompt().and_then(|parts| peek::listed_prompt(parts, at.mark.as_ref()));
                    Some(Glimpse { time: at.time, prompt })
                }
                Some((at, Event::Reply(_))) => Some(Glimpse { time: at.time, prompt: None }),
                _ => None,
            })
        })?;
        let workspace = cwd.or(first_cwd.clone());
        let former_workspaces =
            first_cwd.filter(|first| Some(first) != workspace.as_ref()).into_iter().collect();
        Ok(Row { workspace, former_workspaces, ..row.with_origin(origin) })
    }
}
