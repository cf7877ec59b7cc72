//! Noticing that the agent has met its limit, and choosing where the conversation goes on.

use std::time::Duration;

use jiff::Timestamp;
use segue::core::AgentId;
use segue::core::agent::{Phase, Quota, RunKind, Standing};
use segue::core::read::files::resolved;
use segue::core::text::printable;
use segue::{Options, Segue, Session};

use super::family::Family;
use super::{Move, Waiter, terminal};
use crate::status::{Status, limit_sentence, name, standing};
use crate::{hook, ledger};

/// A timer does not count the time for which the machine is suspended, so the clock is asked again after this long.
const LONGEST_TIMER: Duration = Duration::from_secs(600);

/// Those of the `visited` accounts, other than `current`, that are out of quota until a known time.
pub fn absent(segue: &Segue, visited: &[AgentId], current: AgentId) -> Vec<(Timestamp, AgentId)> {
    let others =
        visited.iter().filter(|name| **name != current).filter_map(|name| segue.find_agent(name.as_str()));
    others
        .filter_map(|other| Some((Status::with(other, ledger::read(other)).resets?, other.account())))
        .collect()
}

impl Waiter<'_> {
    /// The limit at which the session stands now, if this agent has met it since it started.
    pub(super) fn limit_of(&self, standing: &Standing) -> Option<Quota> {
        let has_answered_since =
            |stalled: &Quota| standing.quota.is_some_and(|quota| !quota.is_spent && quota.at > stalled.at);
        let is_over = |stalled: &Quota| stalled.resets.is_some_and(|resets| resets <= self.segue.env().now());
        let stalled = self.stalled.filter(|stalled| !has_answered_since(stalled) && !is_over(stalled));
        stalled.or(standing
            .quota
            .filter(|quota| quota.is_spent && quota.at >= self.started && standing.phase == Phase::Over))
    }

    /// Hands the conversation to the next agent that can take it, if this one has just met its limit.
    pub(super) fn move_at_limit(&mut self) -> Option<Move> {
        if self.stay.orders.then.is_empty() {
            return None;
        }
        let (source, limit) = self.session_at_limit()?;
        self.handled = Some(limit.at);
        let why = limit_sentence(&self.installation, ledger::note(&self.installation, limit).resets);
        let mut obstacles = Vec::new();
        // The person named the agents that the conversation has been in too, so it may go back to one that has reset.
        let mut names = self.stay.orders.then.clone();
        names.extend(self.stay.visited.iter().filter(|name| !self.stay.orders.then.contains(name)));
        for account in names.into_iter().filter(|name| *name != self.installation.account()) {
            let Some(target) = self.segue.find_agent(account.as_str()) else { continue };
            let status = Status::of(target);
            if !status.is_ready() {
                obstacles.push(format!("{} is {}", name(target), status.describe(self.segue.env().now())));
                continue;
            }
            match self.prepare(&source, &target.chosen(), Options::default(), true) {
                // The person may have sent another prompt during the hand-off.
                Ok(mut moving) => {
                    moving.why = Some(why);
                    return self.limit_of(&standing(&source)).map(|_| moving);
                }
                Err(error) => obstacles.push(format!("{}: {error}", name(target))),
            }
        }
        if !obstacles.is_empty() {
            let stuck = printable(&format!("{why} segue cannot go on elsewhere: {}.", obstacles.join("; ")))
                .into_owned();
            terminal::alert(&stuck);
            self.stuck = Some(stuck);
        }
        None
    }

    /// The agent's session, if that stands at a limit that has not been dealt with.
    fn session_at_limit(&mut self) -> Option<(Session, Quota)> {
        let at_limit = |session: Session| {
            let limit = self.limit_of(&standing(&session)).filter(|limit| Some(limit.at) > self.handled)?;
            Some((session, limit))
        };
        let known = self.session.as_ref().and_then(|id| self.find(id)).and_then(at_limit);
        if known.is_some() || self.has_hooks {
            return known;
        }
        let written = self.installation.agent.store.scan(&self.installation.env).ok()?;
        let written = written.into_iter().filter(|(_, stamp)| stamp.modified >= self.started);
        let stopped: Vec<_> =
            written.filter_map(|(locator, _)| at_limit(self.installation.session(locator))).collect();
        // Another terminal's limit is judged once, now: later its agent may have gone, and it would pass for ours.
        self.handled = stopped.iter().map(|(_, limit)| limit.at).max().or(self.handled);
        stopped.into_iter().find(|(session, _)| self.is_own(session))
    }

    /// With no hook to name it, a session is this agent's if it has the file open, or if nobody else can have written it.
    fn is_own(&self, session: &Session) -> bool {
        let (Ok(row), workspace) = (session.glance(), resolved(&self.stay.workspace)) else { return false };
        let family = Family::of(self.segue.env(), self.agent.pid());
        let is_own_file = session.locator.path.as_str().contains(session.locator.id.as_str());
        let is_here = row.workspace.is_some_and(|folder| resolved(&folder) == workspace);
        row.kind == RunKind::Interactive
            && (is_own_file && family.has_open(&session.locator.path)
                || is_here && !family.has_rival(self.installation.agent.program, &workspace))
    }

    /// How long until an account that the conversation has left is back.
    pub(super) fn until_return(&self) -> Option<Duration> {
        let left =
            self.absent.iter().map(|(resets, _)| resets.duration_since(self.segue.env().now())).min()?;
        Some(Duration::try_from(left).unwrap_or_default().min(LONGEST_TIMER))
    }

    pub(super) fn announce_returns(&mut self) {
        let now = self.segue.env().now();
        for (_, account) in self.absent.extract_if(.., |(resets, _)| *resets <= now) {
            let Some(back) = self.segue.find_agent(account.as_str()) else { continue };
            terminal::alert(&format!(
                "{} is back. {} goes on there.",
                name(back),
                hook::command(&self.installation, account)
            ));
            self.notes.push(format!("{} is back. `segue {account}` goes on there.", name(back)));
        }
    }
}
