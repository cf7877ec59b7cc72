use std::fs::File;

use camino::Utf8PathBuf;

use super::Locator;
use crate::marks::Origin;
use crate::write::{Content, Plan};
use crate::{Cursor, Entry, Env, Result, SessionId, Transcript};

/// Works on sessions that exist.
pub trait Editor: Sync {
    /// Keeps the agent off the session for as long as the result lives, where its store allows that.
    fn hold(&self, env: &Env, session: &Locator, workspace: Option<&camino::Utf8Path>) -> Hold;

    /// Asks the agent's server to let go of a [`Hold::Lingering`] session, and holds it if the server does.
    fn release(&self, _env: &Env, _session: &Locator) -> Hold {
        Hold::Busy
    }

    /// A self-contained copy of the session's own records, and its end. `None` if it cannot be forked.
    fn fork<'a>(&self, _env: &Env, _fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        Ok(None)
    }

    /// Whether a fork can run in another folder than its source, and be made from the files of [`pack`](Self::pack).
    ///
    /// [`Fork::transcript`] then names the new folder, and each `cwd` in the fork's file is changed to it.
    fn can_fork_elsewhere(&self) -> bool {
        false
    }

    /// The session's own records as files with relative names, the one that names the session first.
    fn pack(&self, _env: &Env, session: &Locator) -> Result<Vec<(Utf8PathBuf, Content<'static>)>> {
        Ok(Vec::from_iter(
            session.path.file_name().map(|name| (name.into(), Content::of_file(session.path.clone()))),
        ))
    }

    /// Gives the session another title.
    fn retitle(&self, env: &Env, session: &Locator, title: &str) -> Result<Plan<'static>>;

    /// Moves the session and its sidecars to the trash. Refuses one that another depends on.
    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>>;
}

/// Whether a session may be changed now.
#[derive(Debug)]
pub enum Hold {
    /// It may, and the lock, if the store has one, is held.
    Free(Option<File>),
    /// The agent has it open, or may have.
    Busy,
    /// Nobody has it open, but the agent's server still has it loaded. See [`Editor::release`].
    Lingering,
}

/// What to fork.
#[derive(Debug, Clone, Copy)]
pub struct Fork<'a> {
    /// Where the session is.
    pub source: &'a Locator,
    /// The session as it was just read. Records written since are left out.
    pub transcript: &'a Transcript,
    /// Take the session as it stood just before this entry of `transcript`, which is a prompt or a note
    /// between two turns; `None` for all of it.
    pub before: Option<&'a Entry>,
    /// The fork's id.
    pub id: &'a SessionId,
    /// The fork's title.
    pub title: &'a str,
    /// To store at the fork's head, in place of any that the source has.
    pub origin: &'a Origin,
}

impl<'a> Fork<'a> {
    /// The end of the source session, as the adapter's own type; `None` if its reader gave no such cursor.
    pub fn cursor<T: 'static>(&self) -> Option<&'a T> {
        self.transcript.meta.cursor.as_ref()?.get()
    }
}
