//! Answering a query: parse it, locate its clauses, rank the sessions, and cut excerpts for the best.

mod date;
mod english;
mod excerpt;
mod hits;
mod locate;
mod lookup;
mod matches;
mod nearness;
mod parse;
mod rank;
mod scope;
mod spelling;
mod types;

use std::cmp::Reverse;
use std::io;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use segue::{Filter, Listed, Listing};

use self::excerpt::Excerpter;
use self::hits::Demands;
use self::lookup::Located;
use self::matches::Describer;
use self::nearness::Nearness;
use self::rank::Ranking;
use self::scope::Scope;
pub(crate) use self::types::normalised;
pub use self::types::{ChangedFile, Found, Hit, Match, Matches, Query, Role, Within};
use crate::catalog::Key;
use crate::index::Snapshot;
use crate::segment::{TextReader, file_term};
use crate::{Catalog, Result};

/// How many of a session's matches a reader can step through, and the least share of the best one's score.
const MOST_STEPS: usize = 50;
const WEAKEST_STEP: f32 = 0.25;

pub(crate) fn run(snapshot: &Snapshot, catalog: &Catalog, query: &Query) -> Result<Found> {
    let scope = Scope::new(snapshot, catalog, query);
    let is_allowed = match &query.file {
        Some(file) => changers(&scope, file)?,
        None => vec![true; scope.sessions.len()],
    };
    let allowed = (0..scope.sessions.len()).filter(|session| is_allowed[*session]);
    if query.file.is_some() && query.text.trim().is_empty() {
        let listing =
            Listing::borrowing(allowed.map(|session| scope.sessions[session].listed), &query.filter);
        let Listing { sessions, over_limit, hidden_runs, hidden_copies, .. } = listing.cloned();
        let hits = sessions.into_iter().map(Hit::from).collect();
        return Ok(Found { hits, over_limit, hidden_runs, hidden_copies, ..Found::default() });
    }

    let located = lookup::locate(&scope, parse::parse(&query.text, query.is_typing)?)?;
    if located.is_empty() {
        return Ok(Found { is_filler: true, ..Found::default() });
    }
    let ranking = Ranking::new(&scope, &located, &Nearness::of(&scope, &located)?);
    let demands = Demands::new(&located, &ranking.tallies);
    let listed: Vec<_> =
        allowed.filter(|session| demands.is_worth_listing(&ranking.tallies[*session])).collect();
    if !listed.iter().any(|session| demands.is_telling(&ranking.tallies[*session])) {
        return Ok(Found::default());
    }

    let (best, found) = best_first(&scope, &ranking, &demands, &listed, &query.filter);
    let describer =
        Describer { snapshot, scope: &scope, excerpter: Excerpter::new(&located, &ranking.rarities) };
    let hit = |reader: &mut TextReader, (session, candidates): (&usize, Vec<_>)| {
        let matches =
            matches::for_a_list(&candidates).into_iter().map(|each| describer.describe(reader, &each));
        Ok(Hit {
            matches: matches.collect::<io::Result<_>>()?,
            missing: hits::missing(&query.text, &located, &ranking.tallies[*session]),
            ..scope.sessions[*session].listed.clone().into()
        })
    };
    let candidates = matches::candidates(&scope, &located, &ranking, &best);
    let hits = best.par_iter().zip(candidates).with_min_len(8).map_init(TextReader::default, hit);
    Ok(Found { hits: hits.collect::<io::Result<_>>()?, respelled: respelled(&query.text, &located), ..found })
}

pub(crate) fn matches_in(snapshot: &Snapshot, catalog: &Catalog, query: &Query, key: Key) -> Result<Matches> {
    let scope = Scope::new(snapshot, catalog, query);
    let Some(session) = scope.sessions.iter().position(|each| each.key == key) else {
        return Ok(Matches::default());
    };
    let located = lookup::locate(&scope, parse::parse(&query.text, query.is_typing)?)?;
    let ranking = Ranking::new(&scope, &located, &Nearness::of(&scope, &located)?);
    let mut candidates = matches::candidates(&scope, &located, &ranking, &[session]).concat();
    candidates.retain(|each| !matches!(Role::of(each.place.kind), Role::Title | Role::Workspace | Role::Id));
    // A lone word is worth a step wherever it is. Of several, one alone may be a common word.
    let least =
        candidates.first().filter(|_| located.len() > 1).map_or(0.0, |best| best.score * WEAKEST_STEP);
    let describer =
        Describer { snapshot, scope: &scope, excerpter: Excerpter::new(&located, &ranking.rarities) };
    let mut steps: Vec<_> =
        candidates.iter().take_while(|each| each.score >= least).take(MOST_STEPS).enumerate().collect();
    steps.sort_by_cached_key(|(_, each)| {
        (describer.turn(each.place), each.place.kind as u8, each.place.passage)
    });
    let mut reader = TextReader::default();
    Ok(Matches {
        all: steps
            .iter()
            .map(|(_, each)| describer.describe(&mut reader, each))
            .collect::<io::Result<_>>()?,
        best: steps.iter().position(|(rank, _)| *rank == 0).unwrap_or(0),
    })
}

/// The sessions to show of those `listed`, and a [`Found`] that counts the rest.
fn best_first(
    scope: &Scope<'_>,
    ranking: &Ranking<'_>,
    demands: &Demands,
    listed: &[usize],
    filter: &Filter,
) -> (Vec<usize>, Found) {
    let row = |session: usize| &scope.sessions[session].listed.row;
    // A conversation is shown as its latest session, unless that lacks words which an earlier one has.
    let words = |session: usize| ranking.tallies[session].clauses.count_ones();
    let mut most_words = FxHashMap::<_, u32>::default();
    for session in listed.iter().copied().filter(|session| !filter.all && row(*session).origin.is_some()) {
        most_words.insert(row(session).root(), 0);
    }
    for session in listed.iter().copied() {
        if let Some(most) = most_words.get_mut(row(session).root()) {
            *most = words(session).max(*most);
        }
    }
    let is_fullest =
        |session: &usize| most_words.get(row(*session).root()).is_none_or(|most| *most == words(*session));
    let fullest = listed.iter().copied().filter(is_fullest);
    let numbers: FxHashMap<*const Listed, usize> = fullest
        .clone()
        .map(|session| (std::ptr::from_ref(scope.sessions[session].listed), session))
        .collect();
    let Listing { sessions, hidden_runs, hidden_copies, .. } = Listing::borrowing(
        fullest.map(|session| scope.sessions[session].listed),
        &Filter { all: filter.all, ..Filter::default() },
    );

    // Age counts from the newest hit, so that the order is the same on any day.
    let newest = sessions.first().map(|each| each.row.updated).unwrap_or_default();
    let mut best: Vec<_> = sessions.into_iter().map(|each| numbers[&std::ptr::from_ref(each)]).collect();
    best.sort_by_cached_key(|session| {
        let (tally, days) = (
            &ranking.tallies[*session],
            newest.duration_since(row(*session).updated).as_secs_f32() / 86_400.0,
        );
        // The bits of positive floats sort as they do.
        Reverse((demands.identifiers_in(tally), (tally.score() * rank::recency(days)).to_bits()))
    });
    let over_limit = best.len().saturating_sub(filter.limit.unwrap_or(usize::MAX));
    best.truncate(best.len() - over_limit);
    let hidden_copies = hidden_copies + listed.len() - numbers.len();
    (best, Found { over_limit, hidden_runs, hidden_copies, ..Found::default() })
}

/// For each session in scope, whether it changed `file`.
fn changers(scope: &Scope<'_>, file: &ChangedFile) -> io::Result<Vec<bool>> {
    let mut has_changed = vec![false; scope.sessions.len()];
    for term in file.spellings.iter().map(|path| file_term(path)) {
        for (number, segment) in scope.segments.iter().enumerate() {
            for list in segment.lists(&*term..=&*term, |_| true)? {
                segment.each_passage(&list, |passage, _| {
                    if let Some(place) = scope.place(number, passage) {
                        has_changed[place.session as usize] = true;
                    }
                })?;
            }
        }
    }
    Ok(has_changed)
}

/// The query with its near spellings in place, if any word needed one.
fn respelled(text: &str, located: &[Located]) -> Option<String> {
    let mut corrected = text.to_owned();
    for each in located.iter().rev() {
        if let Some(nearest) = &each.respelled {
            corrected.replace_range(each.clause.span(), nearest);
        }
    }
    Some(corrected).filter(|corrected| corrected != text)
}
