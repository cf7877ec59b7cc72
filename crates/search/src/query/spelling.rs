//! Near spellings, from the words that are in the index.

use std::collections::HashMap;

use tantivy::Term;
use tantivy::query::FuzzyTermQuery;

use super::clause::Clause;
use crate::index::Layers;
use crate::index::layer::TEXT;

/// Shorter words are near to too many others.
const SHORTEST_WORD: usize = 4;
const SHORTEST_WITH_TWO_SLIPS: usize = 8;
/// A query with more unknown words than this is no slip of the hand.
const MOST_CORRECTIONS: usize = 3;

/// `text` with each word that no session has replaced by the commonest that is nearest, if there is one.
pub fn corrected(layers: &Layers, text: &str, clauses: &[Clause]) -> tantivy::Result<Option<String>> {
    let (mut corrected, mut corrections) = (text.to_owned(), 0);
    for word in clauses.iter().flat_map(|clause| &clause.words).rev() {
        let (term, length) = (Term::from_field_text(TEXT, &word.whole), word.whole.chars().count());
        let uses = layers.iter().map(|layer| layer.searcher.doc_freq(&term)).sum::<tantivy::Result<u64>>()?;
        if uses > 0 || length < SHORTEST_WORD {
            continue;
        }
        let mut nearest = commonest_within(layers, &term, 1)?;
        if nearest.is_none() && length >= SHORTEST_WITH_TWO_SLIPS {
            nearest = commonest_within(layers, &term, 2)?;
        }
        let Some(nearest) = nearest.filter(|_| corrections < MOST_CORRECTIONS) else { return Ok(None) };
        corrected.replace_range(word.span.clone(), &nearest);
        corrections += 1;
    }
    Ok((corrections > 0).then_some(corrected))
}

fn commonest_within(layers: &Layers, term: &Term, slips: u8) -> tantivy::Result<Option<String>> {
    let automaton = FuzzyTermQuery::new(term.clone(), slips, true).automaton()?;
    let mut uses = HashMap::<String, u32>::new();
    for segment in layers.iter().flat_map(|layer| layer.searcher.segment_readers()) {
        let words = segment.inverted_index(TEXT)?;
        let mut near = words.terms().search(&automaton).into_stream()?;
        while let Some((word, info)) = near.next() {
            *uses.entry(String::from_utf8_lossy(word).into()).or_default() += info.doc_freq;
        }
    }
    Ok(uses.into_iter().max_by(|a, b| a.1.cmp(&b.1).then(b.0.cmp(&a.0))).map(|(word, _)| word))
}
