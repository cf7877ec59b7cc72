//! The calls that open a conversation in an agent.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::Transcript;
use session_core::marks::CopyOptions;
use session_core::read::files::resolved;

use crate::follow::{Conversation, Family};
use crate::transfer::Transfer;
use crate::{Error, HandOff, Installation, Result, Segue, Session};

/// How to hand a session over.
///
/// ```
/// use segue::{CopyOptions, Options};
/// let options = Options::default().with_copy(CopyOptions::default().with_scope(Some(5))).with_dry_run(true);
/// assert_eq!((options.copy.scope, options.dry_run), (Some(5), true));
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Scope, budget and masking.
    pub copy: CopyOptions,
    /// The folder to go on in, if not the session's own.
    pub cwd: Option<Utf8PathBuf>,
    /// Make an independent session of this session alone, not the conversation's copy.
    pub new: bool,
    /// Work everything out, and write nothing.
    pub dry_run: bool,
}

impl Options {
    /// The same, with [`copy`](Self::copy) set.
    pub fn with_copy(self, copy: CopyOptions) -> Self {
        Self { copy, ..self }
    }

    /// The same, with [`cwd`](Self::cwd) set.
    pub fn with_cwd(self, cwd: Option<Utf8PathBuf>) -> Self {
        Self { cwd, ..self }
    }

    /// The same, with [`new`](Self::new) set.
    pub fn with_new(self, new: bool) -> Self {
        Self { new, ..self }
    }

    /// The same, with [`dry_run`](Self::dry_run) set.
    pub fn with_dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Whether they leave a session as it is.
    pub(crate) fn is_plain(&self) -> bool {
        !self.new && self.cwd.is_none() && self.copy == CopyOptions::default()
    }
}

impl Segue {
    /// Gives `target` a session with every turn of the conversation that `source` is part of.
    ///
    /// The conversation is the union of its sessions in all agents. The agent's session is reused if it lacks
    /// nothing, and otherwise added to, forked or written afresh; [`HandOff::action`] says which.
    pub fn convert(&self, source: &Session, target: &Installation, options: &Options) -> Result<HandOff> {
        target.writer()?;
        if let Some(ready) = self.catch_up(source, Some(target), false, options)? {
            return Ok(ready);
        }
        self.transfer(source, options)?.finish_in(target)
    }

    /// Gives the session in which to go on with the conversation that `session` is part of.
    ///
    /// This is [`convert`](Self::convert) for a person who is about to start the agent. Without a `target`, the
    /// agent is the one in which the conversation went on last. A session that lacks nothing is given as it is,
    /// whatever options made it, unless it needs a [repair](Self::repair).
    ///
    /// ```no_run
    /// let segue = segue::Segue::new(segue::Env::from_process()?);
    /// let ready = segue.resume(&segue.select("latest")?, None, &Default::default())?;
    /// println!("{}", ready.session.launch(ready.row.workspace.as_deref(), &Default::default())?);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn resume(
        &self,
        session: &Session,
        target: Option<&Installation>,
        options: &Options,
    ) -> Result<HandOff> {
        let may_stay =
            options.is_plain() && target.is_none_or(|target| target.continues(session)) && !session.is_kept();
        if (may_stay || target.is_some())
            && let Some(ready) = self.catch_up(session, target, may_stay, options)?
        {
            return Ok(ready);
        }
        let transfer = match self.transfer(session, options) {
            Err(error) if may_stay => return self.only_session(session, options)?.ok_or(error),
            transfer => transfer?,
        };
        if may_stay && let Some(ready) = transfer.source_if_whole()? {
            return Ok(ready);
        }
        match target {
            Some(target) => transfer.finish_in(target),
            None => transfer.finish_in_last_agent(session),
        }
    }

    /// A session that has never been handed over is its whole conversation. If segue cannot read it, its agent may.
    fn only_session(&self, session: &Session, options: &Options) -> Result<Option<HandOff>> {
        let row = session.peek()?;
        let (sessions, errors) = Family::new(self, row.root().clone(), row.workspace.as_deref()).sessions();
        let is_alone = matches!(&sessions[..], [only] if resolved(&only.locator.path) == resolved(&session.locator.path));
        if !is_alone || !errors.is_empty() || row.origin.is_some() {
            return Ok(None);
        }
        self.workspace_for(&row.session, row.workspace.as_deref(), None)?;
        Ok(Some(HandOff::as_stored(session.clone(), row, options.dry_run)))
    }

    fn transfer<'a>(&'a self, source: &Session, options: &'a Options) -> Result<Transfer<'a>> {
        let lock = self.lock_unless(options.dry_run)?;
        Ok(Transfer::new(self, self.gather(source, options)?, options, lock))
    }

    /// The conversation that `source` is part of, or with [`Options::new`] that session alone.
    pub(crate) fn gather(&self, source: &Session, options: &Options) -> Result<Conversation> {
        Ok(match options.new {
            true => Conversation::alone(self.read(source)?),
            false => {
                let stamp = source.stamp();
                let mut conversation = Conversation::gather(self, source.read_stored()?, Some(source));
                conversation.stamps[0] = stamp;
                conversation
            }
        })
    }

    /// Hands over a transcript from anywhere. `read` runs once no other hand-off is under way.
    ///
    /// It is safe to change the transcript first. Entries that were removed are left out of this hand-off and
    /// stay in the conversation. If any was edited, moved or added, the transcript becomes a conversation of
    /// its own.
    pub fn hand_over(
        &self,
        read: impl FnOnce() -> Result<Transcript>,
        target: &Installation,
        options: &Options,
    ) -> Result<HandOff> {
        self.deliver(|| read().map(|transcript| self.compare_with_stored(transcript)), target, options)
    }

    /// The folder in which a session goes on, with links resolved as the agents resolve them.
    pub(crate) fn workspace_for(
        &self,
        session: &session_core::SessionRef,
        own: Option<&Utf8Path>,
        cwd: Option<&Utf8Path>,
    ) -> Result<Utf8PathBuf> {
        match (cwd.map(|cwd| self.env().expand(cwd.as_str(), self.env().cwd())), own) {
            (Some(path), _) if path.is_dir() => Ok(resolved(&path)),
            (Some(path), _) => Err(Error::NotAFolder { path }),
            (None, Some(path)) if path.is_absolute() && path.is_dir() => Ok(resolved(path)),
            (None, Some(path)) => Err(Error::WorkspaceGone { session: session.clone(), path: path.into() }),
            (None, None) => Err(Error::WorkspaceUnknown { session: session.clone() }),
        }
    }
}
