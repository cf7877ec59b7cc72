//! Answering a query.

mod clause;
mod excerpt;
mod rank;
mod spelling;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};
use segue::{Filter, Listed, Listing};

use self::clause::Clause;
use self::rank::Tally;
pub(crate) use self::types::normalised;
pub use self::types::{ChangedFile, Found, Hit, Match, Query, Role, Within};
use crate::catalog::Key;
use crate::index::Layers;
use crate::{Catalog, Result};

pub(crate) fn run(layers: &Layers, catalog: &Catalog, query: &Query) -> Result<Found> {
    let changers = query.file.as_ref().map(|file| rank::changers(layers, file)).transpose()?;
    let search = Search { layers, catalog, query, changers };
    if let Some(changers) = search.changers.as_ref().filter(|_| query.text.trim().is_empty()) {
        return search.found(search.listing(changers.iter()), &FxHashMap::default(), &[]);
    }
    let mut clauses = clause::parse(&query.text, query.is_typing)?;
    let mut found = search.answer(&clauses)?;
    let is_blank = |found: &Found| found.hits.len() + found.hidden_runs == 0;
    if is_blank(&found) && clauses.iter_mut().map(Clause::loosen).filter(|changed| *changed).count() > 0 {
        found = search.answer(&clauses)?;
    }
    if is_blank(&found)
        && let Some(corrected) = spelling::corrected(layers, &query.text, &clauses)?
        // Trying it also keeps a word from being offered out of a session that the filter rules out.
        && !search.answer(&clause::parse(&corrected, false)?)?.hits.is_empty()
    {
        found.suggestion = Some(corrected);
    }
    Ok(found)
}

struct Search<'a> {
    layers: &'a Layers,
    catalog: &'a Catalog,
    query: &'a Query,
    changers: Option<FxHashSet<Key>>,
}

impl<'a> Search<'a> {
    fn answer(&self, clauses: &[Clause]) -> Result<Found> {
        if clauses.is_empty() {
            return Ok(Found::default());
        }
        let tallies = rank::tally(self.layers, clauses, &self.query.roles)?;
        let keys = tallies.keys().filter(|key| self.changers.as_ref().is_none_or(|keys| keys.contains(key)));
        let mut listing = self.listing(keys);
        // Age counts from the newest match, so that the order is the same on any day.
        let newest = listing.sessions.first().map(|each| each.row.updated).unwrap_or_default();
        listing.sessions.sort_by_cached_key(|Listed { row, .. }| {
            let days = newest.duration_since(row.updated).as_secs_f32() / 86_400.0;
            // The bits of positive floats sort as they do.
            std::cmp::Reverse((tallies[&Key::of(row)].score * rank::recency(days)).to_bits())
        });
        self.found(listing, &tallies, clauses)
    }

    /// Newest first, and not yet cut to the limit.
    fn listing<'k>(&self, keys: impl Iterator<Item = &'k Key>) -> Listing<&'a Listed> {
        let sessions = keys.filter_map(|key| self.catalog.get(*key));
        Listing::borrowing(sessions, &Filter { limit: None, ..self.query.filter.clone() })
    }

    fn found(
        &self,
        listing: Listing<&Listed>,
        tallies: &FxHashMap<Key, Tally<'_>>,
        clauses: &[Clause],
    ) -> Result<Found> {
        let Listing { sessions, hidden_runs, hidden_copies, .. } = listing;
        let limit = self.query.filter.limit.unwrap_or(usize::MAX);
        let over_limit = sessions.len().saturating_sub(limit);
        let hit = |Listed { session, row }| {
            let matches = tallies.get(&Key::of(&row)).map(|tally| excerpt::matches(tally, clauses));
            Ok(Hit { session, row, matches: matches.transpose()?.unwrap_or_default() })
        };
        let hits = sessions.into_iter().take(limit).cloned().map(hit).collect::<Result<_>>()?;
        Ok(Found { hits, over_limit, hidden_runs, hidden_copies, ..Found::default() })
    }
}
