//! Conversations from outside the stores: as a session of their own, or added to one that exists.

use std::collections::HashSet;

use jiff::Timestamp;
use session_core::agent::Hold;
use session_core::marks::Origin;
use session_core::{Body, NoteKind, Transcript, steps};

use crate::delivery::{Delivery, Onto};
use crate::follow::is_forkable;
use crate::{Error, HandOff, Installation, Member, Options, Reason, Result, Segue, Session};

/// A conversation as it stood at some time.
#[derive(Debug, Clone)]
pub struct Snapshot {
    /// What it held.
    pub transcript: Transcript,
    /// The time of the last entry that it knows of. A copy's later entries are news to it, not rewound ones.
    /// `None` if it is the conversation's present state.
    pub reaches: Option<Timestamp>,
    /// Whether its secrets are masked already.
    pub masked: bool,
}

impl From<Transcript> for Snapshot {
    fn from(transcript: Transcript) -> Self {
        Self { transcript, reaches: None, masked: false }
    }
}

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
        let cwd = options.cwd.clone().or_else(|| {
            self.workspace_for(&snapshot.transcript, None).is_err().then(|| self.env().cwd().to_owned())
        });
        self.deliver(|| Ok(snapshot), target, &Options { cwd, ..options.clone() })
    }

    /// Adds to the end of `session` what it lacks of the model's view of `snapshot`.
    ///
    /// This is the one way in which segue changes a session that it did not write. A session that is open,
    /// damaged or full is refused, as is one whose store has no safe append, or that lacks one of the
    /// snapshot's `share_with` rules.
    pub fn import_into(&self, snapshot: Snapshot, session: &Session, options: &Options) -> Result<HandOff> {
        let refuse = |why| Error::CannotAdd { session: session.reference(), why };
        let target = &session.installation;
        let editor = target.agent.writer.and(target.agent.editor).ok_or_else(|| refuse(NO_SAFE_APPEND))?;
        let lock = self.lock_unless(options.dry_run)?;
        let (row, held) = (session.peek()?, session.read_stored()?);
        let cursor = held.meta.cursor.as_ref().ok_or_else(|| refuse(NO_SAFE_APPEND))?;
        if held.meta.is_stranded || !is_forkable(&held) {
            return Err(refuse(DAMAGED));
        }
        let Hold::Free(_agent_lock) = editor.hold(&target.env, &session.locator, row.workspace.as_deref())
        else {
            return Err(refuse(OPEN));
        };

        let (mut source, mut copy) = (snapshot.transcript, options.copy);
        copy.allow_secrets &= !snapshot.masked;
        source.remove_asides();
        copy.scope.inspect(|turns| steps::scope(&mut source, *turns));
        let origin = Origin { root: row.root().clone(), ..self.origin_from(&source, copy) };
        let workspace = held.meta.workspace.clone().unwrap_or_else(|| self.env().cwd().to_owned());
        let mut delivery =
            Delivery::new(self, target, &source, workspace, origin, session.locator.id.clone(), lock)?;
        // Rules are recorded at a session's head, which an append does not rewrite.
        if !self.is_as_restricted(&held, &source) {
            return Err(refuse(RESTRICTED));
        }
        delivery.report = source.report;

        let has: HashSet<_> = held.entries.iter().map(|entry| entry.id).collect();
        let mut news = source.entries;
        news.retain(|entry| entry.is_sent() && !has.contains(&entry.id));
        if news.is_empty() {
            return Ok(delivery.reuse(&Member { session: session.clone(), row, is_superseded: false }, &held));
        }
        // Another conversation's summary must not stand for this one's turns.
        for entry in news.iter_mut().filter(|entry| entry.is_summary()) {
            if let Body::Note(note) = &mut entry.body {
                note.kind = NoteKind::Report;
            }
            entry.reveal();
        }
        let received = news.iter().map(|entry| entry.id).collect();
        let onto = Onto { session, transcript: &held, kept: held.entries.len() };
        let appended = delivery.append(onto, cursor, news, &received)?;
        appended.map_err(|reason| refuse(if reason == Reason::NoRoom { NO_ROOM } else { OPEN }))
    }
}
