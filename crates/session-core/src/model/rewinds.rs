use std::collections::HashMap;

use jiff::Timestamp;

use super::EntryId;

/// What a session knows of entries that a person rewound, in it or in another session of its conversation.
///
/// ```
/// use session_core::{AgentId, EntryId, Fate, Rewinds};
/// let (id, mut rewinds) = (EntryId::new(AgentId::new("demo"), b"1"), Rewinds::default());
/// rewinds.record(id, Fate::ReturnedTo, "2027-01-02T10:00:00Z".parse()?);
/// rewinds.record(id, Fate::Rewound, "2027-01-02T09:00:00Z".parse()?);
/// assert!(!rewinds.is_rewound(id));
/// # Ok::<(), jiff::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rewinds {
    latest: HashMap<EntryId, (Timestamp, Fate)>,
    /// Whether the session's format keeps what is rewound, so that every rewind in it is listed here.
    ///
    /// Other formats erase it. There, a later prompt in the place of a missing entry shows the rewind.
    pub is_complete: bool,
    /// Whether the session ends in an undo of entries that are not listed here.
    pub ends_in_undo: bool,
}

/// What a person did with an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// Took it back, but can still redo it. That counts only for as long as the session says so.
    Undone,
    /// Rewound it.
    Rewound,
    /// Went back to it after rewinding it.
    ReturnedTo,
}

impl Rewinds {
    /// Notes an entry's fate, unless a later one is known.
    pub fn record(&mut self, id: EntryId, fate: Fate, time: Timestamp) {
        let latest = self.latest.entry(id).or_insert((time, fate));
        *latest = (time, fate).max(*latest);
    }

    /// Adds what another session knows.
    pub fn merge(&mut self, other: &Self) {
        for (id, fate, time) in other.iter() {
            self.record(id, fate, time);
        }
    }

    /// Whether the entry is out of the conversation.
    pub fn is_rewound(&self, id: EntryId) -> bool {
        self.latest.get(&id).is_some_and(|(_, fate)| *fate != Fate::ReturnedTo)
    }

    /// Each entry with its latest fate, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (EntryId, Fate, Timestamp)> {
        self.latest.iter().map(|(id, (time, fate))| (*id, *fate, *time))
    }

    /// Whether no rewind is known.
    pub fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }
}
