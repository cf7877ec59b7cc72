use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::marks::{Origin, Tag};
use crate::read::peek::listed_prompt;
use crate::text::{one_line_by, prompt_line};
use crate::{Env, Result, SessionId, SessionRef, Transcript};

/// Finds and reads one agent's sessions. It never changes them.
pub trait Store: Sync {
    /// The folders or files searched, whether or not they exist.
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf>;

    /// The sessions whose id matches, each once, without reading any of them. No store gives none.
    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>>;

    /// Every session, with what tells whether it has changed.
    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let all = self.find(env, IdQuery::All)?.into_iter();
        Ok(all.filter_map(|locator| Stamp::of_file(&locator).map(|stamp| (locator, stamp))).collect())
    }

    /// The session that the file at `path` stands for, where the agent's [`Format`](super::Format) cannot tell:
    /// the file is a database, is compressed, or is one of several. `head` is the file's start.
    fn sniff(&self, _env: &Env, _path: &Utf8Path, _head: &str) -> Option<Locator> {
        None
    }

    /// The session's active branch, even if that has no entries.
    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript>;

    /// The session's active branch. A session that holds no conversation is an error.
    fn read(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        self.load(env, session)?.require_conversation(&session.path)
    }

    /// The files in which the agent saved tool outputs that were too large for the session itself.
    fn saved_outputs(&self, _session: &Locator) -> Vec<Utf8PathBuf> {
        Vec::new()
    }

    /// What a list shows of the session. By default it is read whole; a store of large files reads only their ends.
    fn peek(&self, env: &Env, session: &Locator) -> Result<Row> {
        Row::of_loaded(&self.load(env, session)?, session)
    }

    /// The same row for a caller who does not show it. A title that is far from the ends of a large file may be missing.
    fn glance(&self, env: &Env, session: &Locator) -> Result<Row> {
        self.peek(env, session)
    }

    /// The way to read part of the session, if it is a *log*: a file that only ever grows, and whose last lines give
    /// whole turns without the lines before. After one more turn, a search or a hand-off then reads only its end.
    fn part_reader(&self, _session: &Locator) -> Option<PartReader> {
        None
    }

    /// The sessions of its sub-agents that [`find`](Self::find) leaves out. A search covers them as part of it.
    fn subagents(&self, _session: &Locator) -> Vec<Locator> {
        Vec::new()
    }
}

/// Reads the lines of a log that start within a range of bytes, with [`Source::part`](super::Source::part).
///
/// The transcript's cursor is that of a file which ends where the range does.
pub type PartReader = fn(&Env, &Locator, Range<u64>) -> Result<Transcript>;

/// Which ids to find.
#[derive(Debug, Clone, Copy)]
pub enum IdQuery<'a> {
    /// Every one.
    All,
    /// Those that start with this.
    Prefix(&'a str),
    /// The copies in one conversation.
    Tagged(&'a Tag),
}

impl IdQuery<'_> {
    /// Whether `id` is asked for.
    ///
    /// ```
    /// assert!(session_core::agent::IdQuery::Prefix("5FCA").matches("5fca74cf"));
    /// ```
    pub fn matches(&self, id: &str) -> bool {
        match self {
            Self::All => true,
            Self::Prefix(prefix) => {
                id.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
            }
            Self::Tagged(tag) => id.ends_with(tag.as_str()),
        }
    }
}

/// Where a session is. It may span other files, or be rows of a database.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Locator {
    /// Its id.
    pub id: SessionId,
    /// Its current file, or its database.
    pub path: Utf8PathBuf,
    /// Its title, where the store keeps titles apart from sessions.
    pub title: Option<String>,
}

impl Locator {
    /// A session that holds its own title.
    pub fn new(id: SessionId, path: impl Into<Utf8PathBuf>) -> Self {
        Self { id, path: path.into(), title: None }
    }
}

/// Differs whenever a session has changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// When it was last written to.
    pub modified: Timestamp,
    /// Its size, or any other number that a change moves.
    pub revision: u64,
}

impl Stamp {
    /// The stamp of a session in one file; `None` if that is gone or is no regular file.
    pub fn of_file(session: &Locator) -> Option<Self> {
        let metadata = session.path.metadata().ok().filter(std::fs::Metadata::is_file)?;
        let title = session.title.as_ref().map_or(0, |title| xxhash_rust::xxh3::xxh3_64(title.as_bytes()));
        Some(Self { modified: metadata.modified().ok()?.try_into().ok()?, revision: metadata.len() ^ title })
    }

    /// The stamp of a session that also has those of the `other` files that exist.
    pub fn of_files(session: &Locator, other: impl IntoIterator<Item = Utf8PathBuf>) -> Option<Self> {
        let others =
            other.into_iter().filter_map(|path| Self::of_file(&Locator::new(session.id.clone(), path)));
        Some(others.fold(Self::of_file(session)?, |all, one| Self {
            modified: all.modified.max(one.modified),
            revision: all.revision.wrapping_add(one.revision),
        }))
    }
}

/// How a session was started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    /// By a person.
    #[default]
    Interactive,
    /// By a script or an SDK.
    Headless,
    /// By another session.
    Subagent,
}

/// A session as a list shows it. Its text is masked and safe to print.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// Which session.
    pub session: SessionRef,
    /// Its current file, or its database.
    pub path: Utf8PathBuf,
    /// The folder it ran in.
    pub workspace: Option<Utf8PathBuf>,
    /// Other folders that it ran in before.
    #[serde(default)]
    pub former_workspaces: Vec<Utf8PathBuf>,
    /// The time of its last record.
    pub updated: Timestamp,
    /// The agent's own title, else the first prompt.
    pub title: String,
    /// The start of its first prompt; empty if it has none.
    pub first_message: String,
    /// The start of its last prompt.
    pub last_message: String,
    /// How it was started.
    pub kind: RunKind,
    /// For a sub-agent's session, the session of the same agent that started it, if the store says.
    #[serde(default)]
    pub parent: Option<SessionId>,
    /// Where segue copied it from.
    pub origin: Option<Origin>,
}

impl Row {
    /// The longest title.
    pub const TITLE_CHARS: usize = 100;
    const MESSAGE_CHARS: usize = 300;

    /// A row from raw session text. Set the other fields afterwards; `updated` starts as the file's time.
    ///
    /// ```
    /// use session_core::{AgentId, agent::{Locator, Row}};
    /// let locator = Locator::new("1".parse()?, "1.jsonl");
    /// let row = Row::new(AgentId::new("demo"), &locator, None, Some("Fix\nit"), None);
    /// assert_eq!((row.title.as_str(), row.last_message.as_str()), ("Fix it", "Fix it"));
    /// # Ok::<(), session_core::Error>(())
    /// ```
    pub fn new(
        agent: crate::AgentId,
        session: &Locator,
        title: Option<&str>,
        first_prompt: Option<&str>,
        last_prompt: Option<&str>,
    ) -> Self {
        let mut cleaner = crate::secrets::Cleaner::default();
        let [first_message, last_message] = [first_prompt.or(last_prompt), last_prompt.or(first_prompt)]
            .map(|text| prompt_line(&mut cleaner, text.unwrap_or_default(), Self::MESSAGE_CHARS));
        let title = title.filter(|title| !title.trim().is_empty()).unwrap_or(&first_message);
        Self {
            session: SessionRef { agent, id: session.id.clone() },
            path: session.path.clone(),
            workspace: None,
            former_workspaces: Vec::new(),
            updated: Stamp::of_file(session).map_or(Timestamp::UNIX_EPOCH, |stamp| stamp.modified),
            title: one_line_by(&mut cleaner, title, Self::TITLE_CHARS),
            last_message,
            first_message,
            kind: RunKind::Interactive,
            parent: None,
            origin: None,
        }
    }

    /// The row of a session that has been read whole.
    pub fn of(transcript: &Transcript, session: &Locator) -> Self {
        let mut prompts = transcript.prompts().filter_map(|entry| listed_prompt(entry.parts(), None));
        let (first, last) = (prompts.next(), prompts.next_back());
        let meta = &transcript.meta;
        let row = Self::new(
            transcript.session.agent,
            session,
            meta.title.as_deref(),
            first.as_deref(),
            last.as_deref(),
        );
        let updated = transcript.last_time().max(meta.origin.as_ref().map(|origin| origin.created));
        Self {
            workspace: meta.workspace.clone(),
            former_workspaces: meta.former_workspaces.clone(),
            updated: updated.unwrap_or(row.updated),
            kind: meta.kind,
            origin: meta.origin.clone(),
            ..row
        }
    }

    /// The row of what [`Store::load`] gave. An empty session has a row, but one that cannot be understood is an error.
    pub fn of_loaded(transcript: &Transcript, session: &Locator) -> Result<Self> {
        match transcript.why_no_conversation(&session.path) {
            None | Some(crate::Error::Empty { .. }) => Ok(Self::of(transcript, session)),
            Some(error) => Err(error),
        }
    }

    /// The same row for a session that may be a copy, which counts as updated when it was made.
    pub fn with_origin(self, origin: Option<Origin>) -> Self {
        let updated = origin.as_ref().map_or(self.updated, |origin| origin.created.max(self.updated));
        Self { origin, updated, ..self }
    }

    /// The session that began its conversation: itself, unless it is a copy.
    pub fn root(&self) -> &SessionRef {
        Origin::root_of(&self.session, self.origin.as_ref())
    }

    /// Whether nothing was ever asked in it.
    pub fn is_empty(&self) -> bool {
        self.first_message.is_empty() && self.origin.is_none()
    }
}
