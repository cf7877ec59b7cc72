//! Matching what is typed against titles, agents, ids and paths.

use std::ops::Range;

use frizbee::{CaseMatching, Config, Matcher};

use crate::message::Item;

/// A letter scores 12, and gaps take from that. Below this for each, the letters are strewn by chance.
const LEAST_SCORE: usize = 9;
/// Fewer characters than this are somewhere in any id.
const ID_PART: usize = 4;

/// The words of a query, each of which must match.
pub(crate) struct Words(Vec<(String, Matcher)>);

#[derive(Debug, Default)]
pub(crate) struct Fit {
    /// Whether some word is there only as scattered letters.
    pub is_loose: bool,
    /// How many words are not at the start of a word of the title; lower is better.
    pub distance: usize,
    /// The bytes of the title that match.
    pub marks: Vec<Range<usize>>,
}

impl Words {
    pub fn new(query: &str) -> Self {
        let config = Config::default().casing(CaseMatching::Ignore);
        let pieces = query.split('"').enumerate().flat_map(|(index, piece)| match index % 2 {
            0 => piece.split_whitespace().collect(),
            _ => vec![piece.trim()],
        });
        let words = pieces.filter(|word| !word.is_empty());
        Self(words.map(|word| (word.to_lowercase(), Matcher::new(word, &config))).collect())
    }

    pub fn fit(&mut self, item: &Item) -> Option<Fit> {
        let (title, session, mut fit) = (&item.row.title, &item.row.session, Fit::default());
        for (word, matcher) in &mut self.0 {
            if let Some(found) = occurrences(title, word).next() {
                fit.distance += usize::from(title[..found.start].ends_with(char::is_alphanumeric)) * 2;
                fit.marks.push(found);
                continue;
            }
            fit.distance += 1;
            let has = |text: &str| occurrences(text, word).next().is_some();
            let is_in_id = word.len() >= ID_PART && has(&session.to_string());
            if session.agent.as_str().starts_with(word.as_str()) || has(&item.place) || is_in_id {
                continue;
            }
            fit.is_loose = true;
            let least = word.chars().count() * LEAST_SCORE;
            let mut loosely = |text: &str| {
                matcher.match_one_indices(text, 0).filter(|found| usize::from(found.score) >= least)
            };
            match loosely(title) {
                Some(found) => {
                    fit.marks.extend(found.indices.iter().map(|at| *at as usize..*at as usize + 1))
                }
                None => drop(loosely(&item.place).or_else(|| loosely(session.agent.as_str()))?),
            }
        }
        Some(fit)
    }
}

/// Where `word`, which is in lower case, is in `text` in any case.
pub(crate) fn occurrences(text: &str, word: &str) -> impl Iterator<Item = Range<usize>> {
    text.char_indices().filter_map(move |(start, _)| {
        let mut wanted = word.chars().peekable();
        for (offset, c) in text[start..].char_indices() {
            c.to_lowercase().all(|lower| wanted.next() == Some(lower)).then_some(())?;
            if wanted.peek().is_none() {
                return Some(start..start + offset + c.len_utf8());
            }
        }
        None
    })
}
