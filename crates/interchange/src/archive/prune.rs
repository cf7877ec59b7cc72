//! Clearing out spare copies, and old sessions once they are in the archive.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use segue::{Filter, Listed, Segue, Session};
use session_core::agent::{Row, RunKind};

use super::keep;
use crate::{Error, Result};

/// A session that can go to the trash.
#[derive(Debug)]
#[non_exhaustive]
pub struct Prunable {
    /// The session.
    pub session: Session,
    /// What a list shows of it.
    pub row: Row,
    /// The size of its files; 0 for the rows of a database.
    pub bytes: u64,
    /// Whether it goes for its age, and so into the archive first.
    pub is_old: bool,
}

/// What pruning would remove, which can be shown before it is [applied](Self::apply).
///
/// ```
/// let segue = interchange::extend(segue::Segue::new(segue::Env::new("/nowhere")));
/// assert!(interchange::archive::Pruning::plan(&segue, None).sessions.is_empty());
/// ```
#[derive(Debug)]
pub struct Pruning {
    /// The newest first.
    pub sessions: Vec<Prunable>,
    /// Why other sessions stay that would have gone.
    pub errors: Vec<Error>,
    older_than: Option<Timestamp>,
    /// Old sessions of sub-agents, which an agent may delete with their parent.
    helpers: Vec<Session>,
}

impl Pruning {
    /// The spare copies, and with `older_than` every session of each conversation that has been idle since then.
    pub fn plan(segue: &Segue, older_than: Option<Timestamp>) -> Self {
        let spare = segue.spare_copies();
        let (helpers, mut old): (Vec<_>, Vec<_>) = older_than
            .into_iter()
            .flat_map(|then| idle_since(segue, then))
            .partition(|each| each.row.kind == RunKind::Subagent);
        old.retain(|each| spare.iter().all(|copy| copy.session.locator != each.session.locator));
        let helpers = helpers.into_iter().map(|each| each.session).collect();
        let mut plan = Self { sessions: Vec::new(), errors: Vec::new(), older_than, helpers };
        let all = spare.into_iter().map(|each| (each, false)).chain(old.into_iter().map(|each| (each, true)));
        for (Listed { session, row }, is_old) in all {
            match session.bytes_to_delete() {
                Ok(bytes) => plan.sessions.push(Prunable { session, row, bytes, is_old }),
                Err(segue::Error::Unsupported { .. }) => {}
                Err(error) => plan.errors.push(error.into()),
            }
        }
        plan.sessions.sort_by_key(|each| std::cmp::Reverse(each.row.updated));
        plan
    }

    /// Moves the sessions to the trash, and gives those that went. One that has been needed or used since stays.
    pub fn apply(self, segue: &Segue) -> Result<Self> {
        let place = |each: &Prunable| (each.row.session.clone(), each.row.path.clone(), each.is_old);
        let agreed: HashSet<_> = self.sessions.iter().map(place).collect();
        let mut now = Self::plan(segue, self.older_than);
        for helper in &now.helpers {
            keep(segue, helper)?;
        }
        let remove = |each: &Prunable| -> Result<()> {
            if each.is_old {
                keep(segue, &each.session)?;
            }
            Ok(segue.delete(&each.session)?)
        };
        let mut errors = Vec::new();
        now.sessions.retain(|each| {
            agreed.contains(&place(each)) && remove(each).map_err(|error| errors.push(error)).is_ok()
        });
        Ok(Self { errors, ..now })
    }
}

/// The stored sessions of the conversations in which nothing has happened since `then`.
fn idle_since(segue: &Segue, then: Timestamp) -> Vec<Listed> {
    let mut all = segue.list(&Filter { all: true, ..Filter::default() }).sessions;
    let mut last_used = HashMap::new();
    for Listed { row, .. } in &all {
        // The list has the newest first.
        last_used.entry(row.root().clone()).or_insert(row.updated);
    }
    all.retain(|Listed { session, row }| {
        last_used[row.root()] < then && !session.is_kept() && !row.is_empty()
    });
    all
}
