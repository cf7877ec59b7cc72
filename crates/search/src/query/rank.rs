//! Which sessions match, and how well.

use rustc_hash::{FxHashMap, FxHashSet};
use tantivy::query::{Bm25StatisticsProvider, EnableScoring, Query, TermSetQuery, Weight};
use tantivy::schema::Field;
use tantivy::{DocAddress, SegmentReader, Term};

use super::clause::Clause;
use super::{ChangedFile, Role};
use crate::catalog::Key;
use crate::index::Layers;
use crate::index::layer::{FILE, Layer};

/// Reading positions is slow, and tells little about words that are together in more passages than this.
const MOST_CHECKED_FOR_ORDER: usize = 3000;

/// A passage that has some of the clauses.
#[derive(Debug, Clone, Copy)]
pub struct Sighting {
    pub address: DocAddress,
    pub place: u64,
    /// A bit for each clause that it has.
    pub clauses: u64,
    pub score: f32,
}

/// What one session has of a query.
pub struct Tally<'a> {
    pub layer: &'a Layer,
    pub sightings: Vec<Sighting>,
    /// The best score of each clause.
    best: Vec<f32>,
    pub score: f32,
}

/// The steps are wide enough that neither repetition nor age lifts a tool's output above what was said.
fn weight_of(role: Role) -> f32 {
    match role {
        Role::Title | Role::Id => 7.0,
        Role::Prompt => 6.0,
        Role::Reply => 4.5,
        Role::Workspace => 1.5,
        Role::Tool => 1.0,
    }
}

/// A session's score is multiplied by this, which falls from 1.5 to 1.
pub fn recency(days: f32) -> f32 {
    1.0 + 0.5 / (1.0 + days.max(0.0) / 30.0)
}

/// The sessions that have every clause, each anywhere in the session.
pub fn tally<'a>(
    layers: &'a Layers,
    clauses: &[Clause],
    roles: &[Role],
) -> tantivy::Result<FxHashMap<Key, Tally<'a>>> {
    let queries = clauses.iter().map(Clause::queries).collect::<tantivy::Result<Vec<_>>>()?;
    let mut tallies = FxHashMap::default();
    for (depth, layer) in layers.iter().enumerate() {
        let mut found = tally_layer(layer, &queries, roles)?;
        found.retain(|key, _| !is_hidden(layers, depth, *key));
        tallies.extend(found);
    }

    let sessions = layers.iter().map(|layer| layer.states.len()).sum::<usize>() as f32;
    let having = |clause: usize| tallies.values().filter(|tally| tally.best[clause] > 0.0).count() as f32;
    let rarities: Vec<_> = (0..clauses.len()).map(|clause| (1.0 + sessions / having(clause)).ln()).collect();
    tallies.retain(|_, tally| tally.best.iter().all(|best| *best > 0.0));
    favour_adjacent(layers, clauses, &mut tallies)?;
    for tally in tallies.values_mut() {
        let apart: f32 = tally.best.iter().zip(&rarities).map(|(best, rarity)| best * rarity).sum();
        let apart = apart / rarities.iter().sum::<f32>();
        let together =
            tally.sightings.iter().map(|each| each.score).fold(0.0, f32::max) / clauses.len() as f32;
        let often = 1.0 - 1.0 / (tally.sightings.len() as f32).sqrt();
        tally.score = (apart + together) * (1.0 + 0.15 * often);
    }
    Ok(tallies)
}

/// Lifts passages in which the words stand as they were typed. A shell takes the quotes off a phrase.
fn favour_adjacent(
    layers: &Layers,
    clauses: &[Clause],
    tallies: &mut FxHashMap<Key, Tally<'_>>,
) -> tantivy::Result<()> {
    let sightings = tallies.values().flat_map(|tally| &tally.sightings);
    let candidates = sightings.filter(|each| each.clauses.count_ones() as usize == clauses.len());
    if clauses.len() < 2 || !(1..=MOST_CHECKED_FOR_ORDER).contains(&candidates.count()) {
        return Ok(());
    }
    let phrase = [Clause::joined(clauses).queries()?];
    for layer in layers.iter() {
        for (key, adjacent) in tally_layer(layer, &phrase, &[])? {
            let adjacent: FxHashSet<_> = adjacent.sightings.iter().map(|each| each.address).collect();
            let tally = tallies.get_mut(&key).filter(|tally| std::ptr::eq(tally.layer, layer));
            let sightings = tally.into_iter().flat_map(|tally| &mut tally.sightings);
            sightings.filter(|each| adjacent.contains(&each.address)).for_each(|each| each.score *= 1.5);
        }
    }
    Ok(())
}

fn is_hidden(layers: &Layers, depth: usize, key: Key) -> bool {
    layers.iter().take(depth).any(|above| above.states.contains_key(&key))
}

fn tally_layer<'a>(
    layer: &'a Layer,
    queries: &[Vec<Box<dyn Query>>],
    roles: &[Role],
) -> tantivy::Result<FxHashMap<Key, Tally<'a>>> {
    let scoring = EnableScoring::enabled_from_statistics_provider(&Uniform, &layer.searcher);
    let weigh = |any: &Vec<Box<dyn Query>>| any.iter().map(|query| query.weight(scoring)).collect();
    let weights: Vec<Vec<_>> = queries.iter().map(weigh).collect::<tantivy::Result<_>>()?;
    let (mut tallies, mut strengths) = (FxHashMap::default(), Vec::new());
    for (ordinal, segment) in (0..).zip(layer.searcher.segment_readers()) {
        if !measure(segment, &weights, &mut strengths)? {
            continue;
        }
        let column = |name| segment.fast_fields().u64(name).map(|column| column.first_or_default_col(0));
        let (sessions, places) = (column("session")?, column("place")?);
        let mut docs = (0..)
            .zip(strengths.chunks_exact(weights.len()))
            .filter(|(doc, strengths)| strengths.iter().any(|each| *each > 0.0) && !segment.is_deleted(*doc))
            .map(|(doc, strengths)| (Key(sessions.get_val(doc)), doc, strengths))
            .peekable();
        // A session's passages mostly follow one another, which saves looking it up for each.
        while let Some(&(key, ..)) = docs.peek() {
            let new = || Tally { layer, sightings: Vec::new(), best: vec![0.0; weights.len()], score: 0.0 };
            let tally = tallies.entry(key).or_insert_with(new);
            while let Some((_, doc, strengths)) = docs.next_if(|(next, ..)| *next == key) {
                let place = places.get_val(doc);
                if roles.is_empty() || roles.contains(&Role::and_turn(place).0) {
                    tally.add(DocAddress::new(ordinal, doc), place, strengths);
                }
            }
        }
    }
    Ok(tallies)
}

/// Sets `strengths` to a row for each passage, with a column for each clause. Gives whether any matches.
fn measure(
    segment: &SegmentReader,
    weights: &[Vec<Box<dyn Weight>>],
    strengths: &mut Vec<f32>,
) -> tantivy::Result<bool> {
    strengths.clear();
    strengths.resize(segment.max_doc() as usize * weights.len(), 0.0);
    let mut has_match = false;
    for (clause, any) in weights.iter().enumerate() {
        for weight in any {
            weight.for_each(segment, &mut |doc, score| {
                strengths[doc as usize * weights.len() + clause] += score;
                has_match = true;
            })?;
        }
    }
    Ok(has_match)
}

impl Tally<'_> {
    fn add(&mut self, address: DocAddress, place: u64, strengths: &[f32]) {
        let mut sighting = Sighting { address, place, clauses: 0, score: 0.0 };
        for (clause, strength) in strengths.iter().enumerate().filter(|(_, strength)| **strength > 0.0) {
            let score = weight_of(Role::and_turn(place).0) * (0.6 + 0.4 * strength / (strength + 1.0));
            self.best[clause] = self.best[clause].max(score);
            sighting.clauses |= 1 << clause;
            sighting.score += score;
        }
        self.sightings.push(sighting);
    }
}

/// The sessions that changed a file.
pub fn changers(layers: &Layers, file: &ChangedFile) -> tantivy::Result<FxHashSet<Key>> {
    let terms = file.spellings.iter().map(|path| Term::from_field_text(FILE, path));
    let query: [Vec<Box<dyn Query>>; 1] = [vec![Box::new(TermSetQuery::new(terms))]];
    let mut keys = FxHashSet::default();
    for (depth, layer) in layers.iter().enumerate() {
        keys.extend(
            tally_layer(layer, &query, &[])?.into_keys().filter(|key| !is_hidden(layers, depth, *key)),
        );
    }
    Ok(keys)
}

/// Makes BM25 weigh only repetition and length, alike in every layer. Rarity is counted in sessions instead.
struct Uniform;

impl Bm25StatisticsProvider for Uniform {
    fn total_num_tokens(&self, _: Field) -> tantivy::Result<u64> {
        Ok(1000)
    }

    fn total_num_docs(&self) -> tantivy::Result<u64> {
        Ok(2)
    }

    fn doc_freq(&self, _: &Term) -> tantivy::Result<u64> {
        Ok(1)
    }
}
