//! Who is ready, and who is out of quota until when.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use segue::core::AgentId;
use segue::core::agent::{Quota, Standing};
use segue::{Installation, Segue, Session};
use serde::Serialize;

use crate::ledger;

/// How long a limit that names no reset is taken to last.
const UNKNOWN_LIMIT: SignedDuration = SignedDuration::from_hours(1);
/// Copies and sessions that were only opened say nothing of the plan, so more than the newest is read.
const MOST_SESSIONS: usize = 8;

/// Whether an agent, or a named account of one, can take work now.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Status {
    /// The name of the agent or the account, as it is typed.
    pub agent: AgentId,
    /// Whether its command is on the `PATH`.
    pub installed: bool,
    /// Whether it is out of quota; `None` if segue cannot read this agent's limits.
    pub limited: Option<bool>,
    /// When it is back, if it is out of quota and has said so.
    pub resets: Option<Timestamp>,
    /// How much of its plan's fullest window is used, if it has said so.
    pub used_percent: Option<f64>,
}

/// The status of every agent that can be started, and of every named account.
pub fn status(segue: &Segue) -> Vec<Status> {
    accounts(segue).map(Status::of).collect()
}

/// Every agent that can be started and every named account, each once.
pub(crate) fn accounts(segue: &Segue) -> impl Iterator<Item = &Installation> {
    let mut seen = HashSet::new();
    let startable = segue.installations().iter().filter(|each| each.agent.launcher.is_some());
    startable.filter(move |each| seen.insert(each.account()))
}

/// How the session stands. One whose agent segue cannot follow, or that cannot be read, is at rest.
pub(crate) fn standing(session: &Session) -> Standing {
    let Session { installation, locator } = session;
    let read = installation.agent.switching.map(|switching| (switching.standing)(&installation.env, locator));
    read.and_then(Result::ok).unwrap_or_default()
}

/// The name that people read: the agent's, with the account's if it has one.
pub(crate) fn name(account: &Installation) -> String {
    match account.account() == account.id() {
        true => account.name().into(),
        false => format!("{} ({})", account.name(), account.account()),
    }
}

/// A time of the near future on the person's own clock.
pub(crate) fn clock(time: Timestamp, now: Timestamp) -> String {
    let [time, now] = [time, now].map(|each| TimeZone::system().to_datetime(each));
    time.strftime(if time.date() == now.date() { "%H:%M" } else { "%b %-d, %H:%M" }).to_string()
}

impl Status {
    /// Reads the account's latest sessions, and what its hooks have reported.
    pub fn of(account: &Installation) -> Self {
        let mut known = ledger::read(account);
        let scan = account.agent.switching.and_then(|_| account.agent.store.scan(&account.env).ok());
        let mut sessions = scan.unwrap_or_default();
        sessions.sort_by_key(|(_, stamp)| Reverse(stamp.modified));
        for (locator, stamp) in sessions.into_iter().take(MOST_SESSIONS) {
            // No record is newer than its session's last write, give or take the file system's coarse clock.
            if known.is_some_and(|known| known.at.duration_since(stamp.modified).as_secs() > 2) {
                break;
            }
            known = known.into_iter().chain(standing(&account.session(locator)).quota).reduce(ledger::newer);
        }
        Self::with(account, known)
    }

    /// The status that `quota` gives the account now.
    pub(crate) fn with(account: &Installation, quota: Option<Quota>) -> Self {
        let now = account.env.now();
        let current = quota.filter(|quota| match quota.resets {
            Some(resets) => now < resets,
            None => now.duration_since(quota.at) < UNKNOWN_LIMIT,
        });
        let spent = current.filter(|quota| quota.is_spent);
        Self {
            agent: account.account(),
            installed: account.is_installed(),
            limited: account.agent.switching.map(|_| spent.is_some()),
            resets: spent.and_then(|quota| quota.resets),
            used_percent: current.and_then(|quota| quota.used_percent),
        }
    }

    /// Whether it is installed, and not known to be out of quota.
    pub fn is_ready(&self) -> bool {
        self.installed && self.limited != Some(true)
    }

    /// The status in a few words, such as "out of quota until 17:00".
    pub fn describe(&self, now: Timestamp) -> String {
        match (self.limited, self.resets, self.used_percent) {
            (Some(true), Some(resets), _) => format!("out of quota until {}", clock(resets, now)),
            (Some(true), None, _) => "out of quota".into(),
            _ if !self.installed => "not installed".into(),
            (None, ..) => "installed".into(),
            (_, _, Some(used)) => format!("ready, {used:.0}% used"),
            _ => "ready".into(),
        }
    }
}

/// The sentence that says that the account is out of quota, and until when if that is known.
pub(crate) fn limit_sentence(account: &Installation, resets: Option<Timestamp>) -> String {
    let until = resets.map(|resets| format!(" until {}", clock(resets, account.env.now())));
    format!("{} is out of quota{}.", name(account), until.unwrap_or_default())
}
