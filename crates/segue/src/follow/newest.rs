use std::collections::{HashMap, HashSet};

use session_core::{EntryId, Transcript};

use crate::{Result, Segue, Session};

/// What a session holds, and what it has ever been told of.
struct State {
    held: HashMap<EntryId, u32>,
    received: HashSet<EntryId>,
}

impl State {
    fn of(transcript: Transcript) -> Self {
        let turns = transcript.conversation().filter(|(_, entry, _)| !entry.is_summary());
        Self {
            held: turns.map(|(_, entry, _)| (entry.id, entry.trace.size)).collect(),
            received: transcript.received,
        }
    }

    /// Whether `other` has nothing that this lacks, but for what this rewound.
    fn covers(&self, other: &Self) -> bool {
        other
            .held
            .iter()
            .all(|(id, size)| self.held.get(id).map_or(self.received.contains(id), |own| own >= size))
    }
}

impl Segue {
    /// The session that has the newest state of `session`'s conversation: itself, unless it has gone on elsewhere.
    ///
    /// Content decides before time does, as an agent writes to a session that is merely opened.
    pub fn newest(&self, session: &Session) -> Result<Session> {
        let row = session.peek()?;
        let copies = self.copies(&row);
        if copies.iter().all(|copy| copy.row.session == row.session) {
            return Ok(session.clone());
        }
        let rivals = copies.iter().filter(|copy| {
            let mut current = copies
                .iter()
                .filter(|other| other.row.session.agent == copy.row.session.agent && !other.is_superseded);
            copy.row.session != row.session
                && current.any(|current| !copy.is_superseded || copy.outlived(current))
        });
        // One at a time, as each is whole in memory while it is read.
        let read = |session: &Session| session.read_stored().map(State::of);
        let mut best = (read(session)?, row.updated, session);
        for rival in rivals {
            let Ok(state) = read(&rival.session) else { continue };
            let is_newer = match (state.covers(&best.0), best.0.covers(&state)) {
                (_, true) => false,
                (true, false) => true,
                (false, false) => rival.row.updated > best.1,
            };
            if is_newer {
                best = (state, rival.row.updated, &rival.session);
            }
        }
        Ok(best.2.clone())
    }
}
