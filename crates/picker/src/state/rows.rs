//! The lines of the list: sessions under their folders, or ranked by a search.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use search::Match;

use super::matching::Fit;
use crate::message::{Found, Item};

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
    /// Whether a search of the text could still put another session before it.
    pub is_tentative: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fold {
    Closed,
    Whole,
}

impl Slot {
    pub fn plain(item: &Arc<Item>) -> Self {
        Self::Session(Entry { item: item.clone(), marks: Vec::new(), found: None, is_tentative: false })
    }

    pub fn entry(&self) -> Option<&Entry> {
        if let Self::Session(entry) = self { Some(entry) } else { None }
    }

    pub fn place(&self) -> &str {
        match self {
            Self::Folder { place, .. } | Self::More { place, .. } => place,
            Self::Session(entry) => &entry.item.place,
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
        1 + usize::from(self.entry().is_some_and(|entry| entry.found.is_some()))
    }
}

/// The folder with the newest session comes first.
pub(crate) fn grouped(items: &[Arc<Item>], folds: &HashMap<String, Fold>) -> Vec<Slot> {
    let (mut groups, mut numbers) = (Vec::<Vec<&Arc<Item>>>::new(), HashMap::new());
    for item in items {
        let number = *numbers.entry(&item.place).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(item);
    }
    let mut slots = Vec::new();
    for group in &groups {
        let (place, count) = (&group[0].place, group.len());
        let shown = match folds.get(place) {
            Some(Fold::Closed) => 0,
            None if groups.len() > 1 && count > FEW + 1 => FEW,
            _ => count,
        };
        slots.push(Slot::Folder {
            place: place.clone(),
            count,
            is_open: shown > 0,
            is_gone: group[0].is_gone,
        });
        slots.extend(group[..shown].iter().copied().map(Slot::plain));
        slots.extend(
            (1..count).contains(&shown).then(|| Slot::More { place: place.clone(), count: count - shown }),
        );
    }
    slots
}

/// Sessions whose line has the words come first, then those whose text has, then loose matches.
pub(crate) fn ranked(fits: &[Fit], found: &Found, each_copy: bool) -> Vec<Slot> {
    let (close, loose) = fits.split_at(fits.partition_point(|fit| !fit.is_loose));
    let on_line = |fit: &Fit| Entry {
        item: fit.item.clone(),
        marks: fit.marks.clone(),
        found: None,
        is_tentative: fit.is_loose,
    };
    let in_text = found.hits.iter().map(|(item, best)| Entry {
        item: item.clone(),
        marks: Vec::new(),
        found: best.clone(),
        is_tentative: true,
    });
    let all = close.iter().map(on_line).chain(in_text).chain(loose.iter().map(on_line));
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
