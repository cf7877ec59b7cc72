//! Where a query's clauses stand in a text as they do in the query.

use std::io;

use rayon::prelude::*;

use super::lookup::{Located, Sighting, add_sightings, count_positions, followed_by};
use super::scope::Scope;
use crate::segment::{Builder, Field, Segment};

/// Two neighbours in the query are near each other in a text if they are at most this much further apart.
const SLACK: i64 = 2;
/// Fewer clauses are word for word the same by chance.
const SHORTEST_SENTENCE: usize = 3;
/// Reading positions is slow, and tells little about a word that tools printed more often than this. A sentence
/// can afford more, as its rarest words mostly rule it out first.
const MOST_PRINTED_IN_PAIR: u32 = 8_000;
const MOST_PRINTED_IN_SENTENCE: u32 = 60_000;

pub struct Nearness {
    /// For each two clauses that are neighbours in the query, the passages that have them as near and in order.
    pub pairs: Vec<Vec<Sighting>>,
    /// The passages that have the query word for word, but for its filler.
    pub sentences: Vec<Sighting>,
}

impl Nearness {
    pub fn of(scope: &Scope<'_>, located: &[Located]) -> io::Result<Self> {
        let pairs =
            located.par_windows(2).map(|both| pair(scope, &both[0], &both[1])).collect::<io::Result<_>>()?;
        Ok(Self { pairs, sentences: sentence(scope, located)? })
    }
}

fn pair(scope: &Scope<'_>, first: &Located, second: &Located) -> io::Result<Vec<Sighting>> {
    let furthest = (apart(first, second) + SLACK).min(Builder::GAP.into());
    let is_rarely_printed =
        [first, second].iter().all(|each| each.occurrences(Field::Tools) <= MOST_PRINTED_IN_PAIR);
    sightings(scope, |segment, number, field| {
        if field == Field::Tools && !is_rarely_printed {
            return Ok(Vec::new());
        }
        Ok(followed_by(
            first.positions(segment, number, field)?,
            second.positions(segment, number, field)?,
            0,
            furthest,
        ))
    })
}

fn sentence(scope: &Scope<'_>, located: &[Located]) -> io::Result<Vec<Sighting>> {
    if located.iter().any(|each| each.sightings.is_empty()) {
        return Ok(Vec::new());
    }
    let rarest_first = Field::BOTH.map(|field| {
        let is_checked =
            |each: &&Located| field == Field::Said || each.occurrences(field) <= MOST_PRINTED_IN_SENTENCE;
        let mut checked: Vec<_> = located.iter().filter(is_checked).collect();
        checked.sort_by_cached_key(|each| each.occurrences(field));
        checked
    });
    sightings(scope, |segment, number, field| {
        let checked = &rarest_first[field as usize];
        if checked.len() < SHORTEST_SENTENCE {
            return Ok(Vec::new());
        }
        let mut found = checked[0].positions(segment, number, field)?.to_vec();
        for other in &checked[1..] {
            if !found.is_empty() {
                let offset = apart(checked[0], other);
                found = followed_by(&found, other.positions(segment, number, field)?, offset, offset);
            }
        }
        Ok(found)
    })
}

/// How many words after `first` the query has `second`.
fn apart(first: &Located, second: &Located) -> i64 {
    second.clause.first().position as i64 - first.clause.first().position as i64
}

/// The passages at the positions that `find` returns for each segment, its index and each field.
fn sightings(
    scope: &Scope<'_>,
    find: impl Fn(&Segment, usize, Field) -> io::Result<Vec<u32>>,
) -> io::Result<Vec<Sighting>> {
    let (mut sightings, mut counts) = (Vec::new(), Vec::new());
    for (number, segment) in scope.segments.iter().enumerate() {
        for field in Field::BOTH {
            count_positions(segment, &find(segment, number, field)?, &mut counts);
        }
        add_sightings(scope, number, &mut counts, &mut sightings);
    }
    Ok(sightings)
}
