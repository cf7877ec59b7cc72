//! Renaming and deleting sessions.

use session_core::agent::{Editor, Hold, Row};
use session_core::text::one_line;
use session_core::write::{Plan, WriteLock};

use crate::{Error, Result, Segue, Session};

impl Segue {
    /// Gives a session another title, in the way that its agent does. One that is running is refused.
    pub fn rename(&self, session: &Session, title: &str) -> Result<()> {
        let title = one_line(title, Row::TITLE_CHARS);
        if title.is_empty() {
            return Err(Error::CannotRename {
                session: session.reference(),
                why: "the title is empty; type one",
            });
        }
        let env = &session.installation.env;
        self.edit(session, "rename sessions of", |editor| editor.retitle(env, &session.locator, &title))
    }

    /// Moves one session and its sidecars to the system's trash. Other copies of its conversation stay.
    ///
    /// One that is running, or that a fork depends on, is refused.
    pub fn delete(&self, session: &Session) -> Result<()> {
        let env = &session.installation.env;
        self.edit(session, "delete sessions of", |editor| editor.delete(env, &session.locator))
    }

    /// [Deletes](Self::delete) every session of a conversation, and gives how many. It stops at one that is refused.
    pub fn delete_conversation(&self, session: &Session) -> Result<usize> {
        let name = session.peek()?;
        let mut sessions = self.sessions_of(name.root(), name.workspace.as_deref());
        // A fork may depend on the original, so that goes last.
        sessions.sort_by_key(|each| each.reference() == *name.root());
        sessions.iter().try_for_each(|each| self.delete(each))?;
        Ok(sessions.len())
    }

    fn edit(
        &self,
        session: &Session,
        what: &'static str,
        plan: impl FnOnce(&dyn Editor) -> session_core::Result<Plan<'static>>,
    ) -> Result<()> {
        let installation = &session.installation;
        let editor = installation.agent.editor.ok_or_else(|| installation.cannot(what))?;
        // An agent's files are found by the session's id, which a backup shares with the live session.
        if !session.is_in_store() {
            return Err(Error::NotInStore { path: session.locator.path.clone(), agent: installation.name() });
        }
        let mut lock = WriteLock::acquire(self.env())?;
        let workspace = session.glance()?.workspace;
        let Hold::Free(_held) = editor.hold(&installation.env, &session.locator, workspace.as_deref()) else {
            return Err(Error::Running { session: session.reference(), agent: installation.name() });
        };
        lock.commit(plan(editor)?)?;
        Ok(())
    }
}
