//! An independent session that starts as another one stood.

use std::collections::HashSet;

use session_core::marks::{CopyOptions, Origin};
use session_core::{Entry, Transcript};

use crate::delivery::{Delivery, Onto};
use crate::follow::{first_ancestor, fork_point, is_forkable};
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
        let verbatim = CopyOptions { allow_secrets: true, ..CopyOptions::default() };
        let origin = Origin {
            root: first_ancestor(&stored).clone(),
            generation: 0,
            ..self.origin_from(&stored, verbatim)
        };
        let workspace = self.workspace_for(&stored, None)?;
        let mut delivery =
            Delivery::new(self, target, &stored, workspace, origin, writer.new_id(&target.env, None), lock)?;
        delivery.title += " (branch)";

        let onto = Onto { session, transcript: &stored, kept };
        if is_forkable(&stored)
            && fork_point(&stored, kept)
            && let Ok(done) = delivery.fork(onto, Vec::new(), &HashSet::new(), Action::Forked)?
        {
            return Ok(done);
        }
        let mut transcript = self.conversation_in(stored);
        transcript.entries.truncate(end_of_turn(&transcript, at)?);
        if transcript.model_view().iter().all(Entry::is_summary) {
            transcript.entries.retain(|entry| !entry.is_summary());
            transcript.entries.iter_mut().for_each(Entry::reveal);
        }
        delivery.report = transcript.report;
        delivery.create(transcript.entries, &HashSet::new(), Action::Created)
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
