use jiff::{SignedDuration, Timestamp};

use super::{Locator, Row, Stamp};

/// An agent's own clean-up of old sessions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Retention {
    /// How long an idle session is kept.
    pub period: SignedDuration,
    /// Whether any write to the file restarts the period, and not only a new record.
    pub counts_from_write: bool,
    /// The agent's setting for it.
    pub setting: &'static str,
}

impl Retention {
    /// How near its end a session is before people are warned.
    pub const WARNING: SignedDuration = SignedDuration::from_hours(7 * 24);

    /// From when the agent may delete the session, unless it is used before.
    pub fn expiry(&self, session: &Locator, row: &Row) -> Option<Timestamp> {
        let used = if self.counts_from_write { Stamp::of_file(session)?.modified } else { row.updated };
        used.checked_add(self.period).ok()
    }
}
