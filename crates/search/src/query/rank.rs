//! How well each session answers a query.
//!
//! A score adds up three views, each of them BM25: all that was said in the session, its best turn, and its best
//! passage. So the more words a session has, the rarer they are and the closer together, the higher it ranks.
//! Two neighbours in the query that stand near each other count as one more word, and the whole
//! query word for word raises the score by a share.

use jiff::tz::TimeZone;

use super::date::DatePart;
use super::lookup::{Located, Sighting};
use super::nearness::Nearness;
use super::scope::{Place, Scope};
use crate::segment::{Field, Kind};

/// BM25's `k1`: the higher, the more a repeated word adds.
const REPETITION: f32 = 1.2;
const NEIGHBOURS: f32 = 0.3;
/// A near spelling may not be what was meant.
const RESPELLED: f32 = 0.6;
/// The usual words in a passage, by field.
const PASSAGE_WORDS: [f32; 2] = [100.0, 700.0];
/// A word that only tools have is this much less common than one that was said.
const PRINTED_SHARE: f32 = 0.1;
/// What having a word at all is worth, however long the text. It keeps said words above printed ones.
const LEAST_STRENGTH: f32 = 0.3;
/// The lesser of a session's best said passage and its best tool passage counts this much.
const LESSER_PASSAGE: f32 = 0.5;

/// One of the three sizes at which text is scored.
struct View {
    weight: f32,
    /// BM25's `b`: from 0 to 1, how much a longer text is expected to have a word by chance.
    length_matters: f32,
}

const SESSION: View = View { weight: 0.7, length_matters: 0.75 };
const TURN: View = View { weight: 0.5, length_matters: 0.5 };
const PASSAGE: View = View { weight: 0.7, length_matters: 0.6 };

impl View {
    /// What `count` occurrences are worth in a text that is `length` times as long as the usual one.
    #[inline]
    fn strength(&self, count: f32, length: f32) -> f32 {
        let expected = 1.0 - self.length_matters + self.length_matters * length;
        (count * (REPETITION + 1.0) / (count + REPETITION * expected)).max(LEAST_STRENGTH)
    }
}

/// What one session has of a query.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    /// A bit for each clause that it has, and for each that was said in it.
    pub clauses: u64,
    pub said: u64,
    whole: f32,
    best_turn: f32,
    /// By field.
    best_passages: [f32; 2],
    /// The share that is added for having the whole query as it was typed.
    word_for_word: f32,
}

impl Tally {
    pub fn score(&self) -> f32 {
        let [said, printed] = self.best_passages;
        let passage = said.max(printed) + LESSER_PASSAGE * said.min(printed);
        let views = SESSION.weight * self.whole + TURN.weight * self.best_turn + PASSAGE.weight * passage;
        views * (1.0 + self.word_for_word)
    }
}

pub struct Ranking<'a> {
    scope: &'a Scope<'a>,
    /// One for each of the scope's sessions.
    pub tallies: Vec<Tally>,
    /// How much each clause tells, by how few turns have it.
    pub rarities: Vec<f32>,
    /// By segment, the score of each turn and of each passage.
    turns: Vec<Vec<f32>>,
    passages: Vec<Vec<f32>>,
    /// The words said in all sessions.
    said_words: f32,
}

impl<'a> Ranking<'a> {
    pub fn new(scope: &'a Scope<'a>, located: &[Located], nearness: &Nearness) -> Self {
        let tables = || scope.segments.iter().map(|segment| &segment.table);
        let mut ranking = Self {
            scope,
            tallies: vec![Tally::default(); scope.sessions.len()],
            rarities: Vec::new(),
            turns: tables().map(|table| vec![0.0; table.turns.len()]).collect(),
            passages: tables().map(|table| vec![0.0; table.passages.len()]).collect(),
            said_words: scope.sessions.iter().map(|session| session.said_words as f32).sum::<f32>().max(1.0),
        };
        for (number, each) in located.iter().enumerate() {
            let weight = if each.respelled.is_some() { RESPELLED } else { 1.0 };
            let rarity = ranking.add(&each.sightings, weight, 1 << number);
            ranking.rarities.push(rarity);
            if let Some(date) = each.clause.date {
                ranking.add_date(date, 1 << number);
            }
        }
        for sightings in nearness.pairs.iter().filter(|sightings| !sightings.is_empty()) {
            ranking.add(sightings, NEIGHBOURS, 0);
        }
        for Sighting { place, .. } in &nearness.sentences {
            let tally = &mut ranking.tallies[place.session as usize];
            tally.word_for_word = tally.word_for_word.max(for_sentence(place.kind));
            ranking.passages[place.segment as usize][place.passage as usize] *=
                1.0 + for_sentence(place.kind);
        }
        ranking
    }

    /// How well a passage answers, with a share for its turn.
    pub fn of_passage(&self, place: Place) -> f32 {
        let (segment, passage) = (place.segment as usize, place.passage as usize);
        let turn =
            if place.kind.field() == Field::Said { self.turns[segment][place.turn as usize] } else { 0.0 };
        PASSAGE.weight * self.passages[segment][passage] + TURN.weight * turn / 2.0
    }

    /// Scores one word, or one pair of neighbours, and sets `bit` in the sessions that have it. Returns its rarity.
    fn add(&mut self, sightings: &[Sighting], weight: f32, bit: u64) -> f32 {
        let Scope { sessions, segments, turns, .. } = self.scope;
        let by_turn =
            || sightings.chunk_by(|a, b| (a.place.segment, a.place.turn) == (b.place.segment, b.place.turn));
        let said_in = |turn: &[Sighting]| {
            turn.iter().map(|each| each.count * said_weight(each.place.kind)).sum::<f32>()
        };
        let share = |said: f32| if said > 0.0 { 1.0 } else { PRINTED_SHARE };

        // How often each session said it; `Some(0.0)` if only its tools have it.
        let (mut said_by, mut turns_with) = (vec![None::<f32>; sessions.len()], 0.0);
        for turn in by_turn() {
            let said = said_in(turn);
            *said_by[turn[0].place.session as usize].get_or_insert(0.0) += said;
            turns_with += share(said);
        }
        let among_sessions =
            weight * rarity(said_by.iter().flatten().copied().map(share).sum(), sessions.len());
        let among_turns = weight * rarity(turns_with, *turns);

        for ((tally, session), said) in self.tallies.iter_mut().zip(sessions).zip(said_by) {
            let Some(said) = said else { continue };
            let length = session.said_words as f32 * sessions.len() as f32 / self.said_words;
            tally.whole += among_sessions * SESSION.strength(said, length);
            tally.clauses |= bit;
            tally.said |= if said > 0.0 { bit } else { 0 };
        }
        for turn in by_turn() {
            let (first, said) = (turn[0].place, said_in(turn));
            let (segment, tally) = (first.segment as usize, &mut self.tallies[first.session as usize]);
            if said > 0.0 {
                let words = segments[segment].table.turns[first.turn as usize].said_words;
                let score = &mut self.turns[segment][first.turn as usize];
                *score += among_turns * TURN.strength(said, words as f32 * *turns as f32 / self.said_words);
                tally.best_turn = tally.best_turn.max(*score);
            }
            for Sighting { place, count } in turn {
                let (score, field) =
                    (&mut self.passages[segment][place.passage as usize], place.kind.field() as usize);
                *score += among_turns
                    * in_passage(
                        place.kind,
                        PASSAGE.strength(*count, f32::from(place.words) / PASSAGE_WORDS[field]),
                    );
                tally.best_passages[field] = tally.best_passages[field].max(*score);
            }
        }
        among_turns
    }

    /// Counts a date as a word that was said once, in each session that has a turn of that time.
    fn add_date(&mut self, date: DatePart, bit: u64) {
        let mut is_then = vec![false; self.tallies.len()];
        for (segment, turn, session) in self.scope.own_turns() {
            let time = self.scope.segments[segment].table.turns[turn].head.time();
            is_then[session] |= time.is_some_and(|time| date.covers(TimeZone::UTC.to_datetime(time).date()));
        }
        let rarity = rarity(is_then.iter().filter(|is_then| **is_then).count() as f32, is_then.len());
        for (tally, _) in self.tallies.iter_mut().zip(is_then).filter(|(_, is_then)| *is_then) {
            tally.whole += rarity * (SESSION.weight + TURN.weight + PASSAGE.weight) / SESSION.weight;
            tally.clauses |= bit;
        }
    }
}

/// BM25's inverse document frequency.
fn rarity(having: f32, among: usize) -> f32 {
    (1.0 + ((among as f32 - having).max(0.0) + 0.5) / (having + 0.5)).ln()
}

/// What an occurrence counts for in its turn and session. Tools count only in the view of one passage.
#[inline]
fn said_weight(kind: Kind) -> f32 {
    match kind {
        Kind::Title | Kind::Id => 2.0,
        Kind::Prompt => 1.2,
        Kind::Reply => 1.0,
        Kind::Input | Kind::Output | Kind::Subagent | Kind::Workspace | Kind::Files => 0.0,
    }
}

/// What a word of this `strength` adds to its passage. However often a tool repeats it, it stays below one said.
#[inline]
fn in_passage(kind: Kind, strength: f32) -> f32 {
    let capped = strength.min(1.0 + strength / 20.0);
    match kind {
        Kind::Title | Kind::Id | Kind::Prompt | Kind::Reply => strength,
        Kind::Input | Kind::Subagent => 0.75 * capped,
        Kind::Output | Kind::Workspace | Kind::Files => 0.4 * capped,
    }
}

/// The share that is added to a score for the query word for word. Writing a line counts, and printing it hardly:
/// one session writes a commit's message, and every later `git log` prints it.
fn for_sentence(kind: Kind) -> f32 {
    match kind {
        Kind::Input => 1.0,
        Kind::Title | Kind::Id | Kind::Prompt | Kind::Reply => 0.6,
        Kind::Output | Kind::Subagent | Kind::Workspace | Kind::Files => 0.1,
    }
}

/// What a score is multiplied by for a session that is this much older than the newest hit. It only breaks ties.
pub fn recency(days: f32) -> f32 {
    1.0 + 0.03 / (1.0 + days.max(0.0) / 30.0)
}
