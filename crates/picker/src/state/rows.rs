//! The lines of the list: sessions under their folders, or ranked by a search.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use search::Match;

use super::matching::Fit;
use crate::message::{Found, Hit, Item};

/// How many sessions a folder shows at first, so that the next folder is in view.
const FEW: usize = 5;

#[derive(Debug)]
pub(crate) enum Slot {
    Folder { place: String, count: usize, is_open: bool, is_gone: bool },
    Session(Entry),
    More { place: String, count: usize },
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub item: Arc<Item>,
    /// The bytes of its title that match.
    pub marks: Vec<Range<usize>>,
    /// Where its text matches.
    pub found: Option<Match>,
    /// The words of the query that it lacks.
    pub missing: Vec<String>,
    /// Whether a search of the text could still put another session before it.
    pub is_tentative: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fold {
    Closed,
    Whole,
}

impl Entry {
    fn new(item: &Arc<Item>) -> Self {
        Self { item: item.clone(), marks: Vec::new(), found: None, missing: Vec::new(), is_tentative: false }
    }
}

impl Slot {
    pub fn plain(item: &Arc<Item>) -> Self {
        Self::Session(Entry::new(item))
    }

    pub fn entry(&self) -> Option<&Entry> {
        if let Self::Session(entry) = self { Some(entry) } else { None }
    }

    /// The folder that the line is, or is listed under.
    pub fn place(&self) -> &str {
        match self {
            Self::Folder { place, .. } | Self::More { place, .. } => place,
            Self::Session(entry) => &entry.item.group,
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Session(own), Self::Session(other)) => own.item.is(&other.item),
            _ => {
                std::mem::discriminant(self) == std::mem::discriminant(other) && self.place() == other.place()
            }
        }
    }

    /// An open folder's heading is passed over, so that one step is always one session.
    pub fn is_stop(&self) -> bool {
        !matches!(self, Self::Folder { is_open: true, .. })
    }

    pub fn height(&self) -> usize {
        1 + usize::from(self.entry().is_some_and(|entry| entry.found.is_some() || !entry.missing.is_empty()))
    }
}

/// The folder with the newest session comes first.
pub(crate) fn grouped(items: &[Arc<Item>], folds: &HashMap<String, Fold>) -> Vec<Slot> {
    let (mut groups, mut numbers) = (Vec::<Vec<&Arc<Item>>>::new(), HashMap::new());
    for item in items {
        let number = *numbers.entry(&item.group).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(item);
    }
    let mut slots = Vec::new();
    for group in &groups {
        let (place, count) = (&group[0].group, group.len());
        let shown = match folds.get(place) {
            Some(Fold::Closed) => 0,
            None if groups.len() > 1 && count > FEW + 1 => FEW,
            _ => count,
        };
        slots.push(Slot::Folder {
            place: place.clone(),
            count,
            is_open: shown > 0,
            is_gone: group.iter().all(|item| item.is_gone),
        });
        slots.extend(group[..shown].iter().copied().map(Slot::plain));
        slots.extend(
            (1..count).contains(&shown).then(|| Slot::More { place: place.clone(), count: count - shown }),
        );
    }
    slots
}

/// Sessions whose line has the words come first, then those whose text has, then loose matches of a line.
/// Loose matches go before the text's if no text has every word.
pub(crate) fn ranked<'a>(
    fits: &[Fit],
    found: &'a Found,
    elsewhere: impl Iterator<Item = &'a Hit>,
    each_copy: bool,
) -> Vec<Slot> {
    let on_line =
        |fit: &Fit| Entry { marks: fit.marks.clone(), is_tentative: fit.is_loose, ..Entry::new(&fit.item) };
    let in_text = found.hits.iter().chain(elsewhere).map(|Hit { item, best, missing }| Entry {
        found: best.clone(),
        missing: missing.clone(),
        is_tentative: true,
        ..Entry::new(item)
    });
    let is_in_some_text = found.hits.iter().any(|hit| hit.missing.is_empty());
    let (before, after) =
        fits.split_at(if is_in_some_text { fits.partition_point(|fit| !fit.is_loose) } else { fits.len() });
    let all = before.iter().map(on_line).chain(in_text).chain(after.iter().map(on_line));
    let mut seen = HashSet::new();
    let is_new = |entry: &Entry| {
        let row = &entry.item.row;
        seen.insert(if each_copy {
            (row.session.clone(), Some(row.path.clone()))
        } else {
            (row.root().clone(), None)
        })
    };
    all.filter(is_new).map(Slot::Session).collect()
}
