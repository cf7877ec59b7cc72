//! Conversations from outside the stores: as a session of their own, or added to one that exists.

use session_core::agent::Hold;
use session_core::marks::Origin;
use session_core::{Body, NoteKind, Transcript, steps};

use crate::delivery::{Attempt, Delivery, Destination, News, Onto};
use crate::follow::{Conversation, is_damaged};
use crate::transfer::Transfer;
use crate::{Carried, Error, HandOff, Installation, Options, Reason, Result, Segue, Session, Snapshot};

const OPEN: &str = "it is open in its agent; close it there and try again";
const NO_SAFE_APPEND: &str = "its store takes no safe append; make a new session with --to";
const DAMAGED: &str =
    "it is damaged or archived, and its agent might never read what is added; make a new session with --to";
const RESTRICTED: &str =
    "a share_with rule holds for the messages and not for it; make a new session with --to";
const NO_ROOM: &str =
    "the messages do not fit in its model's window; add fewer with --scope, or make a new session with --to";

impl Segue {
    /// Makes sure that `target` has a session with everything in `snapshot`, and gives it.
    ///
    /// A workspace that is unknown, or is not on this machine, gives way to the current folder.
    pub fn import(&self, snapshot: Snapshot, target: &Installation, options: &Options) -> Result<HandOff> {
        let Transcript { session, meta, .. } = &snapshot.transcript;
        let has_workspace = self.workspace_for(session, meta.workspace.as_deref(), None).is_ok();
        let cwd = options.cwd.clone().or_else(|| (!has_workspace).then(|| self.env().cwd().to_owned()));
        self.deliver(|| Ok(snapshot), target, &Options { cwd, ..options.clone() })
    }

    pub(crate) fn deliver(
        &self,
        read: impl FnOnce() -> Result<Snapshot>,
        target: &Installation,
        options: &Options,
    ) -> Result<HandOff> {
        target.writer()?;
        let lock = self.lock_unless(options.dry_run)?;
        let mut snapshot = read()?;
        snapshot.flag_masks();
        let Snapshot { mut transcript, mut filtered_out, is_edited, native, .. } = snapshot;
        transcript.meta.left_out.extend(&filtered_out);
        if is_edited {
            self.set_apart(&mut transcript);
            filtered_out.clear();
        }
        let mut conversation = if options.new {
            Conversation::alone(transcript)
        } else {
            Conversation::gather(self, transcript, None)
        };
        if let Some(native) = native {
            conversation.add_guest(native);
        }
        Transfer::without(self, conversation, options, lock, &filtered_out).finish_in(target)
    }

    /// Adds to the end of `session` what it lacks of the model's view of `snapshot`.
    ///
    /// This is the one way in which segue changes a session that it did not write. A session that is open,
    /// damaged or full is refused, as is one whose store has no safe append, or that lacks one of the
    /// snapshot's `share_with` rules.
    pub fn import_into(
        &self,
        mut snapshot: Snapshot,
        session: &Session,
        options: &Options,
    ) -> Result<HandOff> {
        let refuse = |why| Error::CannotAdd { session: session.reference(), why };
        let target = &session.installation;
        let editor = target.agent.writer.and(target.agent.editor).ok_or_else(|| refuse(NO_SAFE_APPEND))?;
        let lock = self.lock_unless(options.dry_run)?;
        let (row, held) = (session.peek()?, session.read_stored()?);
        let cursor = held.meta.cursor.as_ref().ok_or_else(|| refuse(NO_SAFE_APPEND))?;
        if held.meta.is_stranded || is_damaged(&held.report) {
            return Err(refuse(DAMAGED));
        }
        let Hold::Free(_agent_lock) = editor.hold(&target.env, &session.locator, row.workspace.as_deref())
        else {
            return Err(refuse(OPEN));
        };

        snapshot.flag_masks();
        let (mut source, copy) = (snapshot.transcript, options.copy);
        source.remove_asides();
        let mut cleaner = self.cleaner(copy.allow_secrets);
        cleaner.learn(&source.entries);
        if let Some(turns) = copy.scope {
            steps::scope(&mut source, turns);
        }
        let origin = Origin { root: row.root().clone(), ..self.origin_from(&source, copy) };
        let workspace = held.meta.workspace.clone().unwrap_or_else(|| self.env().cwd().to_owned());
        let destination = Destination { target, workspace, id: session.locator.id.clone() };
        let mut delivery = Delivery::new(self, &source, destination, origin, cleaner, lock)?;
        // Rules are recorded at a session's head, which an append does not rewrite.
        if !self.is_as_restricted(&held, &source) {
            return Err(refuse(RESTRICTED));
        }

        let mut news = crate::missing::missing_from(&held, source.entries);
        if news.is_empty() {
            let unchanged = HandOff::as_stored(session.clone(), row, options.dry_run);
            return Ok(HandOff { carried: Carried::of(&held.entries), report: source.report, ..unchanged });
        }
        // Another conversation's summary must not stand for this one's turns.
        for entry in news.iter_mut().filter(|entry| entry.is_summary()) {
            if let Body::Note(note) = &mut entry.body {
                note.kind = NoteKind::Report;
            }
            entry.reveal();
        }
        let receipt = news.iter().map(|entry| entry.id).collect();
        let news = News { entries: news, receipt, report: source.report, ..News::default() };
        match delivery.append(Onto { session, transcript: &held, kept: held.entries.len() }, cursor, news)? {
            Attempt::Done(done) => Ok(*done),
            Attempt::Blocked(reason) => Err(refuse(if reason == Reason::NoRoom { NO_ROOM } else { OPEN })),
        }
    }
}
