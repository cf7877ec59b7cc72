//! Matching what is typed against titles, agents, ids and paths.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use frizbee::{CaseMatching, Config, Matcher};

use crate::message::Item;

/// A letter scores 12, and gaps take from that. Below this for each, the letters are strewn by chance.
const LEAST_SCORE: usize = 9;
/// Fewer characters than this are somewhere in any id.
const ID_PART: usize = 4;

/// A session whose line has every word of a query.
#[derive(Debug)]
pub(crate) struct Fit {
    pub item: Arc<Item>,
    /// Whether some word is there only as scattered letters.
    pub is_loose: bool,
    /// How far the words are from each starting a word of the title.
    distance: usize,
    /// The bytes of the title that match.
    pub marks: Vec<Range<usize>>,
}

/// The closest first, and otherwise in the order of `items`.
pub(crate) fn fits(items: &[Arc<Item>], query: &str) -> Vec<Fit> {
    let pieces = query.split('"').enumerate().flat_map(|(index, piece)| match index % 2 {
        0 => piece.split_whitespace().collect(),
        _ => vec![piece.trim()],
    });
    let mut words: Vec<_> = pieces.filter(|word| !word.is_empty()).map(Word::new).collect();
    let fit = |item| {
        let mut fit = Fit { item: Arc::clone(item), is_loose: false, distance: 0, marks: Vec::new() };
        words.iter_mut().all(|word| word.is_in(item, &mut fit)).then_some(fit)
    };
    let mut fits: Vec<_> = items.iter().filter_map(fit).collect();
    fits.sort_by_key(|fit| (fit.is_loose, fit.distance));
    fits
}

struct Word<'a> {
    lower: String,
    matcher: Matcher,
    /// Many sessions share a folder or an agent: whether each has the word whole, and whether loosely.
    names: HashMap<&'a str, (bool, bool)>,
}

impl<'a> Word<'a> {
    fn new(word: &str) -> Self {
        let matcher = Matcher::new(word, &Config::default().casing(CaseMatching::Ignore));
        Self { lower: word.to_lowercase(), matcher, names: HashMap::new() }
    }

    fn is_in(&mut self, item: &'a Item, fit: &mut Fit) -> bool {
        let Self { lower, matcher, names } = self;
        let (word, title, session) = (lower.as_str(), &item.row.title, &item.row.session);
        if item.lower_title.contains(word) {
            let found = occurrences(title, word).next().unwrap_or_default();
            fit.distance += usize::from(title[..found.start].ends_with(char::is_alphanumeric)) * 2;
            fit.marks.push(found);
            return true;
        }
        let least = word.chars().count() * LEAST_SCORE;
        let mut is_close =
            |text: &str| matcher.match_one(text, 0).is_some_and(|found| usize::from(found.score) >= least);
        let [place, agent] = [item.place.as_str(), session.agent.as_str()].map(|name| {
            *names.entry(name).or_insert_with(|| (name.to_lowercase().contains(word), is_close(name)))
        });
        fit.distance += 1;
        if place.0 || agent.0 || word.len() >= ID_PART && item.lower_id.contains(word) {
            return true;
        }
        fit.is_loose = true;
        if !is_close(title) {
            return place.1 || agent.1;
        }
        let letters = matcher.match_one_indices(title, 0).into_iter().flat_map(|found| found.indices);
        fit.marks.extend(letters.map(|at| at as usize..at as usize + 1));
        true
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
