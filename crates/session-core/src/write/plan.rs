use std::{fmt, io};

use camino::Utf8PathBuf;

use crate::agent::Locator;
use crate::env::Command;
use crate::{IoContext, Result};

/// Where content is written.
pub type Sink<'a> = &'a mut (dyn io::Write + Send);

/// Bytes that are made only when they are written, so that a large session is never in memory twice.
pub struct Content<'a>(Box<dyn FnOnce(Sink<'_>) -> io::Result<()> + 'a>);

impl<'a> Content<'a> {
    /// Whatever `write` writes.
    pub fn new(write: impl FnOnce(Sink<'_>) -> io::Result<()> + 'a) -> Self {
        Self(Box::new(write))
    }

    /// These bytes.
    pub fn bytes(bytes: impl AsRef<[u8]> + 'a) -> Self {
        Self::new(move |out| out.write_all(bytes.as_ref()))
    }

    /// The bytes of the file at `path`.
    pub fn of_file(path: Utf8PathBuf) -> Self {
        Self::new(move |out| {
            io::copy(&mut crate::read::files::open(&path).map_err(io::Error::other)?, out).map(drop)
        })
    }

    /// Writes it.
    pub fn write_to(self, out: Sink<'_>) -> io::Result<()> {
        self.0(out)
    }
}

/// Changes to a store, not yet made. [`WriteLock::commit`](super::WriteLock::commit) makes them.
///
/// ```
/// use session_core::agent::Locator;
/// use session_core::write::{Content, Plan, WriteLock};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let env = session_core::Env::new(folder.path().to_str().unwrap());
/// let session = Locator::new("1".parse()?, env.home().join("sessions/1.jsonl"));
/// WriteLock::acquire(&env)?.commit(Plan::file(session.clone(), None, Content::bytes("{}\n")))?;
/// assert!(session.path.is_file());
/// # Ok::<(), session_core::Error>(())
/// ```
pub struct Plan<'a> {
    /// The session that the plan writes or removes.
    pub session: Locator,
    /// Files are all written before any appears; then the steps take effect in order.
    pub steps: Vec<Step<'a>>,
}

impl<'a> Plan<'a> {
    /// Creates the session's file, or adds to it if it has a `length` now.
    pub fn file(session: Locator, length: Option<u64>, content: Content<'a>) -> Self {
        let path = session.path.clone();
        let step = match length {
            None => Step::Create { path, content },
            Some(length) => Step::Append { path, length, content },
        };
        Self { session, steps: vec![step] }
    }

    /// Adds one line of JSON, such as a title, to the session's file as it is now.
    pub fn add_record(session: &Locator, record: serde_json::Value) -> Result<Self> {
        let length = session.path.metadata().at("read", &session.path)?.len();
        Ok(Self::file(
            session.clone(),
            Some(length),
            Content::new(move |out| super::Lines::write_one(out, &record)),
        ))
    }

    /// Moves those of `paths` that exist to the trash.
    pub fn trash(session: Locator, paths: impl IntoIterator<Item = Utf8PathBuf>) -> Self {
        let existing = paths.into_iter().filter(|path| path.symlink_metadata().is_ok());
        Self { session, steps: existing.map(Step::Trash).collect() }
    }

    /// This plan and `next` as one, so that a fork and an append to it appear together.
    pub fn followed_by(mut self, next: Self) -> Self {
        self.steps.extend(next.steps);
        self
    }

    /// The same, with one more step.
    pub fn then(mut self, step: Step<'a>) -> Self {
        self.steps.push(step);
        self
    }
}

impl fmt::Debug for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("session", &self.session).finish_non_exhaustive()
    }
}

impl<'a> Step<'a> {
    /// Adds lines to a file that only segue writes, or creates it with them.
    pub fn create_or_append(path: Utf8PathBuf, content: Content<'a>) -> Self {
        match path.metadata() {
            Ok(file) => Self::Append { path, length: file.len(), content },
            Err(_) => Self::Create { path, content },
        }
    }
}

/// One change.
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Step<'a> {
    /// A private file where there is none. It appears whole or not at all.
    Create { path: Utf8PathBuf, content: Content<'a> },
    /// A file in place of any that is there, with that one's permissions.
    Replace { path: Utf8PathBuf, content: Content<'a> },
    /// More lines for a file that is still `length` long, or that this plan creates. All appear or none.
    Append { path: Utf8PathBuf, length: u64, content: Content<'a> },
    /// An agent's own import: `command`, given the path of `document`, must print `success`.
    ///
    /// A failed one is undone with `undo`. One that was interrupted, or has no `undo`, is run again
    /// before the next write, so it must be safe to repeat.
    Import { document: Content<'a>, command: Command, success: &'static str, undo: Option<Command> },
    /// A program that must succeed.
    Run(Command),
    /// Tells an agent of a session. A failure is only a warning.
    Register(Box<dyn FnOnce() -> Result<()> + 'a>),
    /// A change that is whole or not at all, such as a database transaction.
    Transact(Box<dyn FnOnce() -> Result<()> + 'a>),
    /// A file or folder for the system's trash.
    Trash(Utf8PathBuf),
    /// Removes a file that segue itself wrote, or a folder if it is empty.
    Remove(Utf8PathBuf),
    /// Lets a file's owner run it.
    MakeExecutable(Utf8PathBuf),
}
