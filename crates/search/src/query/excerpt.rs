//! The words around a match.

use std::collections::VecDeque;
use std::ops::Range;

use tantivy::tokenizer::TokenStream;

use super::clause::Clause;
use super::rank::{Sighting, Tally};
use super::{Match, Role};
use crate::words::Terms;

const MOST_MATCHES: usize = 3;
/// In bytes. Little comes before a match, so that it shows in a narrow terminal.
const BEFORE: usize = 40;
const AFTER: usize = 160;

/// A session's best matches: first so that every clause shows, then by score, one for a turn and role.
pub fn matches(tally: &Tally<'_>, clauses: &[Clause]) -> tantivy::Result<Vec<Match>> {
    let (mut chosen, mut shown) = (Vec::<&Sighting>::new(), 0);
    while chosen.len() < MOST_MATCHES {
        let is_new = |each: &Sighting| each.clauses & !shown != 0;
        let left = tally
            .sightings
            .iter()
            .filter(|each| is_new(each) || chosen.iter().all(|old| old.place != each.place));
        let best = left.max_by(|a, b| {
            is_new(a).cmp(&is_new(b)).then(a.score.total_cmp(&b.score)).then(b.place.cmp(&a.place))
        });
        let Some(best) = best else { break };
        shown |= best.clauses;
        chosen.push(best);
    }
    let describe = |sighting: &Sighting| {
        let text = tally.layer.text(sighting.address)?;
        let (excerpt, highlights) = excerpt(&text, clauses, sighting.clauses);
        let (role, turn) = Role::and_turn(sighting.place);
        Ok(Match { turn, role, excerpt, highlights })
    };
    chosen.into_iter().map(describe).collect()
}

/// The stretch of `text` that shows the most of the `wanted` clauses, and where they are in it.
fn excerpt(text: &str, clauses: &[Clause], wanted: u64) -> (String, Vec<Range<usize>>) {
    let mut near = VecDeque::<(usize, Range<usize>)>::new();
    let mut best: (u32, Vec<Range<usize>>) = (0, Vec::new());
    let mut occurrences = Occurrences::new(text, clauses, wanted);
    // Once all are in view, only the rest of that view is read.
    let mut limit = text.len();
    while let Some((clause, span)) = occurrences.next_before(limit) {
        while near.pop_front_if(|(_, first)| limit == text.len() && first.start + AFTER < span.end).is_some()
        {
        }
        near.push_back((clause, span));
        let (count, start) =
            (near.iter().fold(0u64, |set, (clause, _)| set | 1 << clause).count_ones(), near[0].1.start);
        if count > best.0 || best.1.first().is_some_and(|first| first.start == start) {
            best = (count, near.iter().map(|(_, span)| span.clone()).collect());
        }
        if count == wanted.count_ones() {
            limit = limit.min(start + AFTER);
        }
    }
    best.1.sort_by_key(|span| span.start);
    on_one_line(text, &best.1)
}

fn on_one_line(text: &str, spans: &[Range<usize>]) -> (String, Vec<Range<usize>>) {
    let first = spans.first().map_or(0, |span| span.start);
    let last = spans.iter().map(|span| span.end).max().unwrap_or(0).min(first + 3 * AFTER);
    let last = text.floor_char_boundary(last);
    let mut start = text.ceil_char_boundary(first.saturating_sub(BEFORE));
    let mut end = text.floor_char_boundary(last.max(first + AFTER));
    if start > 0 {
        start += text[start..first].find(char::is_whitespace).unwrap_or(0);
    }
    if end < text.len() {
        end = text[last..end].rfind(char::is_whitespace).map_or(end, |at| last + at);
    }
    start = first - text[start..first].trim_start().len();

    let (mut line, mut highlights) =
        (String::from(if start > 0 { "…" } else { "" }), Vec::<Range<usize>>::new());
    for (at, c) in text[start..end].trim_end().char_indices() {
        let before = line.len();
        if !c.is_whitespace() || !line.ends_with(' ') {
            line.push(if c.is_whitespace() { ' ' } else { c });
        }
        if spans.iter().any(|span| span.contains(&(start + at))) {
            match highlights.last_mut().filter(|highlight| highlight.end == before) {
                Some(highlight) => highlight.end = line.len(),
                None => highlights.push(before..line.len()),
            }
        }
    }
    (line + if end < text.len() { "…" } else { "" }, highlights)
}

/// Finds clauses in a text, in the order in which they end.
struct Occurrences<'a> {
    terms: Terms<'a>,
    clauses: Vec<(usize, &'a Clause)>,
    /// Clauses that have begun: which, its first word's position, how many words have matched, and where.
    begun: Vec<(usize, usize, usize, usize)>,
    found: VecDeque<(usize, Range<usize>)>,
}

impl<'a> Occurrences<'a> {
    fn new(text: &'a str, clauses: &'a [Clause], wanted: u64) -> Self {
        let clauses = clauses.iter().enumerate().filter(|(number, _)| wanted & 1 << number != 0).collect();
        Self { terms: Terms::of(text), clauses, begun: Vec::new(), found: VecDeque::new() }
    }

    fn next_before(&mut self, limit: usize) -> Option<(usize, Range<usize>)> {
        while self.found.is_empty() {
            let term = self.terms.next().filter(|term| term.offset_from < limit)?;
            self.begun.retain(|(_, position, matched, _)| position + matched >= term.position);
            let starting =
                self.clauses.iter().enumerate().filter(|(_, (_, clause))| clause.accepts(0, &term.text));
            self.begun.extend(starting.map(|(which, _)| (which, term.position, 0, term.offset_from)));
            self.begun.retain_mut(|(which, position, matched, start)| {
                let (number, clause) = self.clauses[*which];
                *matched += usize::from(
                    *position + *matched == term.position && clause.accepts(*matched, &term.text),
                );
                if *matched == clause.words.len() {
                    self.found.push_back((number, *start..term.offset_to));
                }
                *matched < clause.words.len()
            });
        }
        self.found.pop_front()
    }
}
