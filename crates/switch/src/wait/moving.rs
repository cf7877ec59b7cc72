//! Handing the conversation over while its agent is still open, and leaving once that is closed.

use jiff::Timestamp;
use segue::core::agent::Phase;
use segue::{HandOff, Installation, Options, Session};

use super::{End, Waiter};
use crate::go::{self, Arrival};
use crate::status::standing;
use crate::{Error, Result, Stay};

/// A hand-off that is done, while the agent that it came from is still open.
pub struct Move {
    source: Session,
    /// The time of the source's last turn record, as it was before the hand-off.
    since: Option<Timestamp>,
    pub target: Installation,
    options: Options,
    go: bool,
    next: Stay,
    done: Option<Box<HandOff>>,
    /// The limit that caused it, as a sentence.
    pub why: Option<String>,
}

impl Waiter<'_> {
    /// Does all that can fail. The first prompt is worked out now too, as an agent may delete an empty session as it closes.
    pub(super) fn prepare(
        &self,
        source: &Session,
        target: &Installation,
        options: Options,
        go: bool,
    ) -> Result<Move> {
        let (since, Stay { workspace, orders, .. }) = (standing(source).since, &self.stay);
        let (mut next, done) = match go::hand_over(self.segue, source, target, &options, workspace)? {
            Arrival::In(done) => {
                let folder = done.row.workspace.as_deref().unwrap_or(workspace);
                (Stay::resuming(&done.session, folder, orders.clone()), Some(done))
            }
            Arrival::Afresh(folder) => (Stay::starting(target, &folder, orders.clone()), None),
        };
        if go {
            next = next.going_on(source, done.as_ref().map_or(source, |done| &done.session))?;
        }
        if done.is_none() && next.first_prompt.is_none() {
            return Err(Error::NoConversation);
        }
        Ok(Move { source: source.clone(), since, target: target.clone(), options, go, next, done, why: None })
    }

    /// Says what comes next, now that the agent is closed.
    pub(super) fn depart(self, mut moving: Move) -> End {
        // The agent may have stored more of an unfinished turn as it closed. If that cannot be carried now, the first
        // copy still serves, and the next hand-off brings the rest.
        let last = standing(&moving.source);
        if last.since != moving.since
            && matches!(last.phase, Phase::Asked | Phase::Working)
            && !moving.options.new
            && let Ok(again) = self.prepare(&moving.source, &moving.target, moving.options.clone(), moving.go)
        {
            moving = Move { why: moving.why, ..again };
        }
        let Move { source, target, mut next, done, why, .. } = moving;
        if why.is_none() {
            setup::hook::remember(self.segue, source.installation.account(), target.account()).ok();
        }
        let Stay { workspace, orders, visited, .. } = self.stay;
        let mut back = match done {
            Some(_) => Stay::resuming(&source, &workspace, orders.clone()),
            None => Stay::starting(&source.installation, &workspace, orders.clone()),
        };
        next.visited.splice(..0, visited.iter().copied().filter(|account| *account != target.account()));
        back.visited = visited;
        (next.orders, next.previous) = (orders, Some(back.into()));
        End::Moved { next: next.into(), done, why }
    }
}
