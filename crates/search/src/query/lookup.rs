//! Finding where a query's clauses stand in the index.

use std::io;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::english::Forms;
use super::parse::{Clause, MOST_CLAUSES, Style};
use super::scope::{Place, Scope};
use super::spelling;
use crate::segment::{Field, List, Segment};

/// What an occurrence counts for if it is not the word as typed, but another form of it or a longer word.
const OTHER_FORM: f32 = 0.85;
const LONGER_WORD: f32 = 0.6;
/// A shorter word that is unknown starts too many others.
const SHORTEST_GUESSED_PREFIX: usize = 4;
/// A query with more unknown words than this is no slip of the hand.
const MOST_RESPELLED: usize = 3;

/// A passage that has what was looked for, and how often.
#[derive(Debug, Clone, Copy)]
pub struct Sighting {
    pub place: Place,
    pub count: f32,
}

/// A clause, and where it stands.
pub struct Located {
    pub clause: Clause,
    /// In the order of the index.
    pub sightings: Vec<Sighting>,
    /// The near spelling that was looked for, as no session has the word.
    pub respelled: Option<String>,
    /// For each segment, the lists of each word; none if the segment lacks one of the words.
    lists: Vec<Vec<WordLists>>,
    /// By segment and field, the positions at which it starts, once they have been read.
    starts: Vec<[OnceLock<Vec<u32>>; 2]>,
}

/// The terms in one segment that one word of a clause stands for.
struct WordLists {
    /// Any of these is the word.
    whole: Vec<List<'static>>,
    /// So is a `camelCase` word that has one of each of these as a part.
    parts: Vec<Vec<List<'static>>>,
}

/// Locates each clause. A word that no session has is tried as a prefix, and then with a near spelling.
/// Words joined by hyphens are tried one by one.
pub fn locate(scope: &Scope<'_>, clauses: Vec<Clause>) -> io::Result<Vec<Located>> {
    let as_typed = |clause: Clause| {
        let found = Located::new(scope, clause)?;
        let Clause { style, is_prefix, date, .. } = found.clause;
        let may_go_on = style != Style::Quoted && !is_prefix && date.is_none();
        if found.sightings.is_empty()
            && may_go_on
            && found.clause.last().whole.len() >= SHORTEST_GUESSED_PREFIX
        {
            return Located::new(scope, Clause { is_prefix: true, ..found.clause });
        }
        Ok(found)
    };
    let mut located = Vec::new();
    let (mut room, whole) = (MOST_CLAUSES - clauses.len(), clauses.into_par_iter().map(as_typed));
    for each in whole.collect::<io::Result<Vec<_>>>()? {
        let words =
            Some(&each).filter(|each| each.sightings.is_empty()).and_then(|each| each.clause.hyphenated());
        match words.filter(|words| words.len() <= room) {
            Some(words) => {
                room -= words.len();
                located.extend(words.into_iter().map(as_typed).collect::<io::Result<Vec<_>>>()?);
            }
            None => located.push(each),
        }
    }
    let may_be_slip = |each: &&mut Located| {
        let Clause { style, words, date, .. } = &each.clause;
        each.sightings.is_empty() && *style == Style::Plain && words.len() == 1 && date.is_none()
    };
    let unknown: Vec<_> = located.iter_mut().filter(may_be_slip).collect();
    if unknown.len() <= MOST_RESPELLED {
        unknown.into_par_iter().try_for_each(|each| {
            if let Some(nearest) = spelling::nearest(scope, &each.clause.first().whole)? {
                let mut clause = Clause { is_prefix: false, ..each.clause.clone() };
                clause.words[0].whole.clone_from(&nearest);
                *each = Located { respelled: Some(nearest), ..Located::new(scope, clause)? };
            }
            io::Result::Ok(())
        })?;
    }
    Ok(located)
}

impl Located {
    fn new(scope: &Scope<'_>, clause: Clause) -> io::Result<Self> {
        let forms =
            |word: &super::parse::Word| if clause.is_prose() { Forms::of(&word.whole) } else { Vec::new() };
        let forms: Vec<_> = clause.words.iter().map(forms).collect();
        let lists = scope.segments.iter().map(|segment| lists_in(segment, &clause, &forms));
        let starts = scope.segments.iter().map(|_| Default::default()).collect();
        let mut found = Self {
            lists: lists.collect::<io::Result<_>>()?,
            clause,
            starts,
            sightings: Vec::new(),
            respelled: None,
        };
        let mut counts = Vec::new();
        for (number, segment) in scope.segments.iter().enumerate() {
            found.count_in(segment, number, &mut counts)?;
            add_sightings(scope, number, &mut counts, &mut found.sightings);
        }
        Ok(found)
    }

    /// Adds a `(passage, count)` for each list that has the clause in that passage.
    fn count_in(&self, segment: &Segment, number: usize, counts: &mut Vec<(u32, f32)>) -> io::Result<()> {
        let is_one_term = match &self.lists[number][..] {
            [] => return Ok(()),
            [only] => {
                for list in &only.whole {
                    let typed = self.clause.first().whole.as_str();
                    let other = if self.clause.is_prefix { LONGER_WORD } else { OTHER_FORM };
                    let weight = if list.term == typed { 1.0 } else { other };
                    segment
                        .each_passage(list, |passage, count| counts.push((passage, weight * count as f32)))?;
                }
                only.parts.is_empty()
            }
            _ => false,
        };
        // A `camelCase` word as it was typed is counted again here, and so outweighs a longer name that has it.
        for field in Field::BOTH.into_iter().filter(|_| !is_one_term) {
            count_positions(segment, self.positions(segment, number, field)?, counts);
        }
        Ok(())
    }

    /// The positions at which the clause starts, in order.
    pub fn positions(&self, segment: &Segment, number: usize, field: Field) -> io::Result<&[u32]> {
        let slot = &self.starts[number][field as usize];
        if let Some(known) = slot.get() {
            return Ok(known);
        }
        let read = self.read_positions(segment, number, field)?;
        Ok(slot.get_or_init(|| read))
    }

    fn read_positions(&self, segment: &Segment, number: usize, field: Field) -> io::Result<Vec<u32>> {
        let of_any = |lists: &[List<'_>]| {
            let mut positions = Vec::new();
            for list in lists.iter().filter(|list| list.field == field) {
                segment.add_positions(list, &mut positions)?;
            }
            positions.sort();
            io::Result::Ok(positions)
        };
        let mut starts = None::<Vec<u32>>;
        for (offset, word) in (0..).zip(&self.lists[number]) {
            let mut positions = of_any(&word.whole)?;
            if let Some((first, rest)) = word.parts.split_first() {
                let mut with_all = of_any(first)?;
                for part in rest {
                    with_all = followed_by(&with_all, &of_any(part)?, 0, 0);
                }
                positions.extend(with_all);
                positions.sort();
            }
            positions.dedup();
            let so_far = starts.map(|starts| followed_by(&starts, &positions, offset, offset));
            starts = Some(so_far.unwrap_or(positions));
            if starts.as_ref().is_some_and(Vec::is_empty) {
                break;
            }
        }
        Ok(starts.unwrap_or_default())
    }

    /// About how many positions it has in `field`, which is what reading them costs.
    pub fn occurrences(&self, field: Field) -> u32 {
        let lists =
            self.lists.iter().flatten().flat_map(|word| word.whole.iter().chain(word.parts.iter().flatten()));
        lists.filter(|list| list.field == field).map(|list| list.occurrences).sum()
    }

    /// Each term that counts as one of the clause's words or as a part of it, with that word's index.
    pub fn terms(&self) -> impl Iterator<Item = (&str, usize)> {
        let words = self.lists.iter().flat_map(|words| words.iter().enumerate());
        words.flat_map(|(index, word)| {
            word.whole.iter().chain(word.parts.iter().flatten()).map(move |list| (&*list.term, index))
        })
    }
}

fn lists_in(segment: &Segment, clause: &Clause, forms: &[Vec<Forms>]) -> io::Result<Vec<WordLists>> {
    let exact = |term: &str, is_open: bool| match is_open {
        true => segment.lists_from(term, |_| true),
        false => segment.lists(term..=term, |_| true),
    };
    let mut all = Vec::new();
    for (word, forms) in clause.words.iter().zip(forms) {
        let is_open = clause.is_prefix && word.position == clause.last().position;
        let mut whole = exact(&word.whole, is_open)?;
        let is_found = |term: &str| if is_open { term.starts_with(&word.whole) } else { term == word.whole };
        for forms in forms {
            whole.extend(segment.lists_from(forms.start(), |term| !is_found(term) && forms.include(term))?);
        }
        let parts = (1..).zip(&word.parts).map(|(nth, part)| exact(part, is_open && nth == word.parts.len()));
        let mut parts = parts.collect::<io::Result<Vec<_>>>()?;
        if parts.iter().any(Vec::is_empty) {
            parts.clear();
        }
        if whole.is_empty() && parts.is_empty() {
            return Ok(Vec::new());
        }
        all.push(WordLists { whole, parts });
    }
    Ok(all)
}

/// Those of `first` that have one of `second` from `nearest` to `furthest` positions later. Both are in order.
pub fn followed_by(first: &[u32], second: &[u32], nearest: i64, furthest: i64) -> Vec<u32> {
    let (mut found, mut next) = (Vec::new(), 0);
    for position in first {
        while next < second.len() && i64::from(second[next]) < i64::from(*position) + nearest {
            next += 1;
        }
        if next < second.len() && i64::from(second[next]) <= i64::from(*position) + furthest {
            found.push(*position);
        }
    }
    found
}

/// Adds a `(passage, count)` for each passage that has some of `positions`, which are in order.
pub fn count_positions(segment: &Segment, mut positions: &[u32], counts: &mut Vec<(u32, f32)>) {
    let passages = &segment.table.passages;
    while let Some(first) = positions.first() {
        let index = passages.at(*first);
        let end = passages.get(index).start + u32::from(passages.get(index).words);
        let count = 1 + positions[1..].iter().take_while(|position| **position < end).count();
        counts.push((index as u32, count as f32));
        positions = &positions[count..];
    }
}

/// Empties one segment's `counts` into a sighting for each passage that is in scope.
pub fn add_sightings(
    scope: &Scope<'_>,
    segment: usize,
    counts: &mut Vec<(u32, f32)>,
    sightings: &mut Vec<Sighting>,
) {
    // A stable sort only merges the lists, as each is in order already.
    counts.sort_by_key(|(passage, _)| *passage);
    counts.dedup_by(|next, first| {
        let is_same = next.0 == first.0;
        first.1 += if is_same { next.1 } else { 0.0 };
        is_same
    });
    for (passage, count) in &*counts {
        if let Some(place) = scope.place(segment, *passage) {
            sightings.push(Sighting { place, count: *count });
        }
    }
    counts.clear();
}
