//! Finding and reading sessions.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::Value;
use session_core::kit::*;

use crate::compaction::Compaction;
use crate::paths::{COMPACTION, MANIFEST, MESSAGES, file, sessions};
use crate::{Cline, ID, extension, read};

/// The messages that new ones would follow. A fork's are those of the session that it is made from.
#[derive(Debug, Clone)]
pub struct End {
    pub file: Utf8PathBuf,
    /// The file's length when it was read.
    pub length: u64,
    /// How many of its messages count.
    pub messages: usize,
}

/// Where a new session goes.
pub fn new_session(env: &Env, id: &SessionId) -> Locator {
    Locator::new(id.clone(), sessions(env).join(id.as_str()).join(format!("{id}{MESSAGES}")))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub source: String,
    pub status: String,
    cwd: Option<Utf8PathBuf>,
    interactive: Option<bool>,
    metadata: Value,
}

impl Manifest {
    /// The session's manifest; an empty one if it is missing or damaged, or the session is a sub-agent's.
    pub fn of(session: &Locator) -> Self {
        files::read_settings(&file(session, MANIFEST)).unwrap_or_default()
    }
}

/// A sub-agent's messages lie in its parent's folder, and its id starts with its parent's.
fn locate(path: Utf8PathBuf) -> Option<Locator> {
    let (folder, stem) = (path.parent()?.file_name()?, path.file_name()?.strip_suffix(MESSAGES)?);
    let id = if stem == folder { stem.parse() } else { format!("{folder}__{stem}").parse() };
    Some(Locator::new(id.ok()?, path))
}

pub fn is_subagent(session: &Locator) -> bool {
    session.id.as_str().contains("__")
}

impl Store for Cline {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        let tasks = extension::folders(env).into_iter().filter(|folder| folder.is_dir());
        [sessions(env)].into_iter().chain(tasks).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let paths = files::walk(&sessions(env), 1, &|name| name.ends_with(MESSAGES))?;
        let mut found: Vec<_> = paths.into_iter().filter_map(locate).collect();
        found.extend(extension::tasks(env)?);
        found.retain(|session| query.matches(session.id.as_str()));
        // A task that the extension resumes becomes a session of the same id.
        Ok(files::one_per_id(found, |session| !extension::is_task(session)))
    }

    /// A new title changes only the manifest, and a compaction only its own file.
    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let stamped = |session: Locator| {
            let stamp = Stamp::of_files(&session, [MANIFEST, COMPACTION].map(|end| file(&session, end)))?;
            Some((session, stamp))
        };
        Ok(self.find(env, IdQuery::All)?.into_iter().filter_map(stamped).collect())
    }

    fn sniff(&self, _: &Env, path: &Utf8Path, _: &str) -> Option<Locator> {
        extension::locate(path.into())
    }

    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        if extension::is_task(session) {
            return extension::load(session);
        }
        let Manifest { cwd, interactive, metadata, .. } = Manifest::of(session);
        let parent = || {
            let folder = session.path.parent()?;
            files::read_settings::<Manifest>(&folder.join(format!("{}{MANIFEST}", folder.file_name()?)))?.cwd
        };
        let meta = Meta {
            // Cline cannot open messages that have no manifest, or that lie elsewhere.
            is_stranded: cwd.is_none()
                || !files::resolved(&session.path).starts_with(files::resolved(&sessions(env))),
            workspace: cwd.or_else(parent),
            title: metadata["title"].as_str().map(Into::into),
            origin: Origin::deserialize(&metadata["segue"]).ok(),
            kind: match interactive {
                _ if is_subagent(session) => RunKind::Subagent,
                Some(false) => RunKind::Headless,
                _ => RunKind::Interactive,
            },
            ..Meta::default()
        };
        let length = session.path.metadata().at("read", &session.path)?.len();
        let cursor = (!meta.is_stranded)
            .then(|| Cursor::new(End { file: session.path.clone(), length, messages: usize::MAX }));
        let compaction = Compaction::read(&file(session, COMPACTION));
        read::decode(Source::open(ID, session)?, compaction, Meta { cursor, ..meta })
    }
}
