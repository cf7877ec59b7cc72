//! Which sessions have enough of a query to be shown, and what each of them lacks.

use std::ops::Range;

use super::lookup::Located;
use super::parse::Style;
use super::rank::Tally;

/// A word that this few sessions have is rare, however small the history.
const FEW_SESSIONS: usize = 3;

/// Sets of a query's clauses, a bit for each.
pub struct Demands {
    all: u64,
    required: u64,
    /// The identifiers that few sessions have. One that most have, such as `README.md`, is only a word.
    identifiers: u64,
    /// Those that say what the query is about.
    topical: u64,
    /// The topical ones that at most half of the sessions have.
    rare: u64,
    /// Those that can match by a turn's time alone.
    dates: u64,
}

impl Demands {
    pub fn new(located: &[Located], tallies: &[Tally]) -> Self {
        let set = |test: &dyn Fn(usize, &Located) -> bool| {
            let members = located.iter().enumerate().filter(|(number, each)| test(*number, each));
            members.fold(0u64, |set, (number, _)| set | 1 << number)
        };
        let (all, dates) = (set(&|_, _| true), set(&|_, each| each.clause.date.is_some()));
        let topical = set(&|_, each| each.clause.style != Style::Vague) & !dates;
        // Tools print nearly every word at some time, so a word that was said is judged by that.
        let having = |bit: u64| match tallies.iter().filter(|tally| tally.said & bit != 0).count() {
            0 => tallies.iter().filter(|tally| tally.clauses & bit != 0).count(),
            said => said,
        };
        Self {
            all,
            required: set(&|_, each| each.clause.style == Style::Quoted),
            identifiers: set(&|number, each| {
                let having = tallies.iter().filter(|tally| tally.clauses & 1 << number != 0);
                each.clause.style == Style::Identifier
                    && having.count() <= FEW_SESSIONS.max(tallies.len() / 10)
            }),
            topical,
            rare: topical & set(&|number, _| having(1 << number) <= FEW_SESSIONS.max(tallies.len() / 2)),
            dates,
        }
    }

    /// Whether a session shows that the history has something on the query. If none does, there are no hits.
    pub fn is_telling(&self, tally: &Tally) -> bool {
        let topical = (tally.clauses & self.topical).count_ones();
        let has_half = topical * 2 >= self.topical.count_ones();
        tally.clauses & self.required == self.required
            && (tally.clauses == self.all
                || tally.clauses & (self.required | self.identifiers) != 0
                || tally.said & self.rare != 0
                || has_half && (topical >= 2 || tally.clauses & self.rare != 0))
    }

    /// Whether a session is worth listing beside a telling one.
    pub fn is_worth_listing(&self, tally: &Tally) -> bool {
        let topical = (tally.clauses & self.topical).count_ones();
        let is_partly_there = topical * 2 >= self.topical.count_ones().max(1)
            || tally.said & self.topical != 0
                && (tally.clauses & (self.topical | self.dates)).count_ones() >= 2;
        self.is_telling(tally) || tally.clauses & self.required == self.required && is_partly_there
    }

    /// How many of the query's identifiers a session has. More of them put it first, whatever its score.
    pub fn identifiers_in(&self, tally: &Tally) -> u32 {
        (tally.clauses & self.identifiers).count_ones()
    }
}

/// The words of the query, as they were typed, that a session lacks.
pub fn missing(text: &str, located: &[Located], tally: &Tally) -> Vec<String> {
    let mut spans = Vec::<Range<usize>>::new();
    for (_, each) in located.iter().enumerate().filter(|(number, _)| tally.clauses & 1 << number == 0) {
        let span = each.clause.span();
        // The pairs of characters that a sentence without spaces was split into overlap.
        match spans.last_mut().filter(|last| last.end > span.start) {
            Some(last) => last.end = span.end,
            None => spans.push(span),
        }
    }
    spans.into_iter().map(|span| text[span].into()).collect()
}
