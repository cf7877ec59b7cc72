//! Renaming and deleting sessions.

use session_core::agent::{Editor, Hold, Row};
use session_core::text::one_line;
use session_core::write::{Plan, WriteLock};

use crate::{Error, Result, Segue, Session};

impl Segue {
    /// Gives another title to a session that segue wrote. An original is never changed.
    pub fn rename(&self, session: &Session, title: &str) -> Result<()> {
        let refuse = |why| Err(Error::CannotRename { session: session.reference(), why });
        let title = one_line(title, Row::TITLE_CHARS);
        if title.is_empty() {
            return refuse("the title is empty; type one");
        } else if session.peek()?.origin.is_none() {
            return refuse("segue did not write it; rename it in its own agent");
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
        let workspace = session.peek()?.workspace;
        let Hold::Free(_held) = editor.hold(&installation.env, &session.locator, workspace.as_deref()) else {
            return Err(Error::Running { session: session.reference(), agent: installation.name() });
        };
        lock.commit(plan(editor)?)?;
        Ok(())
    }
}
