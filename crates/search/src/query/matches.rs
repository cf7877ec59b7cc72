//! Choosing which passages of a session to show.

use std::io;

use rustc_hash::FxHashMap;
use segue::core::text::printable;

use super::excerpt::Excerpter;
use super::lookup::Located;
use super::rank::Ranking;
use super::scope::{Place, Scope};
use super::{Match, Role};
use crate::index::Snapshot;
use crate::segment::TextReader;

/// A passage that has some of the clauses.
#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub place: Place,
    /// A bit for each clause that it has.
    clauses: u64,
    pub score: f32,
}

/// For each of `sessions`, its passages that have some of the clauses, the best first.
pub fn candidates(
    scope: &Scope<'_>,
    located: &[Located],
    ranking: &Ranking<'_>,
    sessions: &[usize],
) -> Vec<Vec<Candidate>> {
    let mut slots = vec![None; scope.sessions.len()];
    for (slot, session) in (0u32..).zip(sessions) {
        slots[*session] = Some(slot);
    }
    let mut found = vec![FxHashMap::default(); sessions.len()];
    for (clause, each) in located.iter().enumerate() {
        for place in each.sightings.iter().map(|sighting| sighting.place) {
            if let Some(slot) = slots[place.session as usize] {
                let new = || Candidate { place, clauses: 0, score: ranking.of_passage(place) };
                found[slot as usize].entry((place.segment, place.passage)).or_insert_with(new).clauses |=
                    1 << clause;
            }
        }
    }
    let order = |Candidate { place, .. }: &Candidate| {
        (scope.segments[place.segment as usize].table.turns[place.turn as usize].head.number, place.passage)
    };
    let sorted = |found: FxHashMap<_, Candidate>| {
        let mut found: Vec<_> = found.into_values().collect();
        found.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then_with(|| order(a).cmp(&order(b))));
        found
    };
    found.into_iter().map(sorted).collect()
}

/// The few to show in a list: the best, then those that show words not yet shown, then others by score.
/// One turn and role is shown twice only for new words.
pub fn for_a_list(candidates: &[Candidate]) -> Vec<Candidate> {
    const MOST: usize = 3;
    let (mut chosen, mut shown) = (Vec::<Candidate>::new(), 0);
    let spot = |Candidate { place, .. }: &Candidate| (place.segment, place.turn, Role::of(place.kind));
    while chosen.len() < MOST
        && let Some(next) = (candidates.iter().find(|each| each.clauses & !shown != 0))
            .or_else(|| candidates.iter().find(|each| chosen.iter().all(|old| spot(old) != spot(each))))
    {
        shown |= next.clauses;
        chosen.push(*next);
    }
    chosen
}

/// Turns candidates into matches.
pub struct Describer<'a> {
    pub snapshot: &'a Snapshot,
    pub scope: &'a Scope<'a>,
    pub excerpter: Excerpter<'a>,
}

impl Describer<'_> {
    pub fn describe(
        &self,
        reader: &mut TextReader,
        Candidate { place, clauses, .. }: &Candidate,
    ) -> io::Result<Match> {
        let segment = self.scope.segments[place.segment as usize];
        let (excerpt, highlights) =
            self.excerpter.excerpt(&printable(reader.passage(segment, place.passage as usize)?), *clauses);
        Ok(Match { turn: self.turn(*place) as usize, role: Role::of(place.kind), excerpt, highlights })
    }

    /// The number of the passage's turn. For a sub-agent's, it is the parent's turn during which that ran.
    pub fn turn(&self, place: Place) -> u32 {
        let head = self.scope.segments[place.segment as usize].table.turns[place.turn as usize].head;
        if !self.scope.is_in_child(place) {
            return head.number;
        }
        let mut turns = self.snapshot.turns(self.scope.sessions[place.session as usize].key);
        turns.rfind(|turn| turn.second <= head.second).map_or(1, |turn| turn.number)
    }
}
