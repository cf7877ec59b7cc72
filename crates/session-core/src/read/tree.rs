//! Sessions in which each record names its parent.

use foldhash::HashMap;

use crate::{Fate, Loss, Report};

/// A record's id, hashed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u64);

impl Key {
    /// The key of a native id.
    pub fn of(id: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(id.as_bytes()))
    }

    /// As the key of an entry.
    pub fn bytes(self) -> [u8; 8] {
        self.0.to_le_bytes()
    }
}

/// The links between records, which are numbered in file order. No damage makes a cycle.
///
/// ```
/// use session_core::read::tree::{Key, Tree};
/// let mut tree = Tree::default();
/// tree.push(Key::of("a"), None);
/// tree.push(Key::of("rewound"), Some(Key::of("a")));
/// let leaf = tree.push(Key::of("b"), Some(Key::of("a")));
/// assert_eq!(tree.branch(leaf, &mut Default::default()), [0, 2]);
/// ```
#[derive(Debug, Default)]
pub struct Tree {
    latest: HashMap<Key, usize>,
    links: Vec<Link>,
}

#[derive(Debug, Clone, Copy)]
enum Link {
    Root,
    To(usize),
    /// No earlier record has the parent's id.
    Unresolved(Key),
}

impl Tree {
    /// Adds the next record and gives its number. Its parent is the nearest earlier record with that id.
    pub fn push(&mut self, key: Key, parent: Option<Key>) -> usize {
        let link =
            parent.map_or(Link::Root, |parent| self.find(parent).map_or(Link::Unresolved(parent), Link::To));
        self.links.push(link);
        self.latest.insert(key, self.links.len() - 1);
        self.links.len() - 1
    }

    /// The last record with this id.
    pub fn find(&self, key: Key) -> Option<usize> {
        self.latest.get(&key).copied()
    }

    /// The record's parent. If that was never written, the record before it stands in.
    pub fn parent(&self, record: usize) -> Option<usize> {
        match self.links[record] {
            Link::Root => None,
            Link::To(parent) => Some(parent),
            Link::Unresolved(key) => self.find(key).or(record.checked_sub(1)),
        }
    }

    /// The records from the root to `leaf`. Each missing parent is reported.
    pub fn branch(&self, leaf: usize, report: &mut Report) -> Vec<usize> {
        let mut visited = vec![false; self.links.len()];
        let ancestors = std::iter::successors(Some(leaf), |record| self.parent(*record));
        let mut branch: Vec<_> =
            ancestors.take_while(|record| !std::mem::replace(&mut visited[*record], true)).collect();
        branch.reverse();
        let is_relinked = |record: &&usize| matches!(self.links[**record], Link::Unresolved(key) if **record > 0 && self.find(key).is_none());
        report.add(Loss::RelinkedRecord, branch.iter().filter(is_relinked).count());
        branch
    }

    /// For each record, whether it is on `branch`.
    pub fn membership(&self, branch: &[usize]) -> Vec<bool> {
        let mut on_branch = vec![false; self.links.len()];
        branch.iter().for_each(|record| on_branch[*record] = true);
        on_branch
    }

    /// Whether the agent never saw `record`, the first of an append, as it had the session open.
    ///
    /// It then went on from the record's parent. A rewind goes on from the record itself, or from further back.
    pub fn was_bypassed(&self, record: usize, on_branch: &[bool]) -> bool {
        !on_branch[record] && self.parent(record).is_some_and(|parent| on_branch[parent])
    }

    /// The records that a person rewound, and those that they rewound and then went back to.
    ///
    /// A side branch was rewound if a prompt was typed on the active branch after it, or if the person
    /// chose the active branch (`is_chosen`). An append that the agent never saw was not.
    ///
    /// ```
    /// use session_core::Fate;
    /// use session_core::read::tree::{Key, Step, Tree};
    /// let mut tree = Tree::default();
    /// for (id, parent) in [("a", None), ("b", Some("a")), ("c", Some("a"))] {
    ///     tree.push(Key::of(id), parent.map(Key::of));
    /// }
    /// assert_eq!(tree.fates(&[true, false, true], false, |_| Step::Prompt), [(1, Fate::Rewound)]);
    /// ```
    pub fn fates(
        &self,
        on_branch: &[bool],
        is_chosen: bool,
        step: impl Fn(usize) -> Step,
    ) -> Vec<(usize, Fate)> {
        let records = 0..self.links.len();
        let last_prompt = records.clone().rfind(|record| on_branch[*record] && step(*record) == Step::Prompt);
        let end = if is_chosen { records.end } else { last_prompt.unwrap_or(0) };
        // For each record of a side branch, the first record of the active branch that it passed over.
        let mut passed_over: Vec<Option<usize>> = vec![None; end];
        for record in (0..end).filter(|record| !on_branch[*record]) {
            passed_over[record] = match self.parent(record) {
                _ if step(record) == Step::Receipt && self.was_bypassed(record, on_branch) => None,
                None => Some(0),
                Some(parent) if on_branch[parent] => Some(parent + 1),
                Some(parent) => passed_over.get(parent).copied().flatten(),
            };
        }
        let (mut fates, mut left_from) = (Vec::new(), usize::MAX);
        for record in (0..end).rev().filter(|record| matches!(step(*record), Step::Prompt | Step::Entry)) {
            match passed_over[record] {
                Some(first) => {
                    fates.push((record, Fate::Rewound));
                    if step(record) == Step::Prompt {
                        left_from = left_from.min(first);
                    }
                }
                None if on_branch[record] && record >= left_from => fates.push((record, Fate::ReturnedTo)),
                None => {}
            }
        }
        fates
    }
}

/// What a record is, as far as finding rewinds goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// A prompt.
    Prompt,
    /// A reply or a note.
    Entry,
    /// The receipt with which an append starts.
    Receipt,
    /// Bookkeeping, or a call's result.
    Other,
}
