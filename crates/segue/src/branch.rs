//! An independent session that starts as another one stood.

use session_core::marks::{CopyOptions, Origin};
use session_core::{Entry, Transcript};

use crate::delivery::{Attempt, Delivery, Destination, News, Onto};
use crate::follow::{can_fork_before, first_ancestor, is_damaged};
use crate::{Action, Error, HandOff, Result, Segue, Session};

impl Segue {
    /// Forks a session within its agent, verbatim, keeping turns 1 to `at` or all of them.
    ///
    /// The agent's own records are copied where it can be forked; otherwise it is read and written.
    pub fn branch(&self, session: &Session, at: Option<usize>, dry_run: bool) -> Result<HandOff> {
        let target = &session.installation;
        let writer = target.writer()?;
        let lock = self.lock_unless(dry_run)?;
        let stored = session.read_stored()?;
        let kept = end_of_turn(&stored, at)?;
        let verbatim = CopyOptions::default().with_allow_secrets(true);
        let origin = Origin {
            root: first_ancestor(&stored).clone(),
            generation: 0,
            ..self.origin_from(&stored, verbatim)
        };
        let workspace = self.workspace_for(&stored.session, stored.meta.workspace.as_deref(), None)?;
        let destination = Destination { target, workspace, id: writer.new_id(&target.env, None) };
        let mut delivery = Delivery::new(self, &stored, destination, origin, self.cleaner(true), lock)?;
        delivery.title += " (branch)";

        let onto = Onto { session, transcript: &stored, kept };
        if !is_damaged(&stored.report)
            && can_fork_before(&stored, kept)
            && let Attempt::Done(done) = delivery.fork(onto, News::default(), Action::Forked)?
        {
            return Ok(*done);
        }
        let mut transcript = self.conversation_in(stored);
        transcript.entries.truncate(end_of_turn(&transcript, at)?);
        if transcript.model_view().iter().all(Entry::is_summary) {
            transcript.entries.retain(|entry| !entry.is_summary());
            transcript.entries.iter_mut().for_each(Entry::reveal);
        }
        let news = News { entries: transcript.entries, report: transcript.report, ..News::default() };
        delivery.create(news, Action::Created)
    }
}

fn end_of_turn(transcript: &Transcript, turn: Option<usize>) -> Result<usize> {
    let Some(turn) = turn else { return Ok(transcript.entries.len()) };
    let found = transcript.turns().find(|each| each.number == turn);
    found.map(|found| found.start + found.entries.len()).ok_or_else(|| Error::NoSuchTurn {
        session: transcript.session.clone(),
        turn,
        turns: transcript.turns().count(),
    })
}
