//! The words around a match.

use std::ops::Range;

use foldhash::HashMap;

use super::lookup::Located;
use crate::words::each_term;

/// In bytes. Little comes before a match, so that it shows in a narrow terminal.
const BEFORE: usize = 40;
const AFTER: usize = 160;

/// Finds a query's clauses in the text of a passage.
pub struct Excerpter<'a> {
    /// What each term can be: a clause, and which of its words.
    terms: HashMap<&'a str, Vec<(usize, usize)>>,
    /// By first byte, a bit for the length of each of those terms. It rules out most words without hashing them.
    lengths: [u64; 256],
    located: &'a [Located],
    rarities: &'a [f32],
}

struct Occurrence {
    clause: usize,
    span: Range<usize>,
}

/// The first words of a clause, which the next word of the text may continue.
struct Begun {
    occurrence: Occurrence,
    words: usize,
    next_position: usize,
}

impl<'a> Excerpter<'a> {
    pub fn new(located: &'a [Located], rarities: &'a [f32]) -> Self {
        let mut terms = HashMap::<_, Vec<_>>::default();
        for (clause, each) in located.iter().enumerate() {
            for (term, word) in each.terms() {
                let meanings = terms.entry(term).or_default();
                if !meanings.contains(&(clause, word)) {
                    meanings.push((clause, word));
                }
            }
        }
        let mut lengths = [0; 256];
        terms.keys().for_each(|term| lengths[first_byte(term)] |= length_bit(term));
        Self { terms, lengths, located, rarities }
    }

    /// The stretch of `text` that shows the rarest of the `wanted` clauses, and where they are in it.
    pub fn excerpt(&self, text: &str, wanted: u64) -> (String, Vec<Range<usize>>) {
        let found = self.occurrences(text.trim_end(), wanted);
        let mut best: (f32, &[Occurrence]) = (-1.0, &[]);
        for (at, first) in found.iter().enumerate() {
            let later = found[at + 1..].iter().take_while(|each| each.span.end <= first.span.start + AFTER);
            let in_view = &found[at..=at + later.count()];
            let clauses = in_view.iter().fold(0u64, |set, each| set | 1 << each.clause);
            let rarities = self.rarities.iter().enumerate().filter(|(clause, _)| clauses & 1 << clause != 0);
            let worth = rarities.map(|(_, rarity)| rarity).sum();
            if worth > best.0 {
                best = (worth, in_view);
            }
            if clauses == wanted {
                break;
            }
        }
        on_one_line(text.trim_end(), &best.1.iter().map(|each| each.span.clone()).collect::<Vec<_>>())
    }

    /// The `wanted` clauses in `text`, in the order in which they start.
    fn occurrences(&self, text: &str, wanted: u64) -> Vec<Occurrence> {
        let (mut found, mut begun, mut position) = (Vec::<Occurrence>::new(), Vec::<Begun>::new(), 0);
        let mut word_span = 0..0;
        each_term(text, |term| {
            if !term.is_part {
                (position, word_span) = (position + 1, term.span.clone());
            }
            let may_be_wanted = self.lengths[first_byte(term.text)] & length_bit(term.text) != 0;
            let Some(meanings) = may_be_wanted.then(|| self.terms.get(term.text)).flatten() else { return };
            begun.retain(|each| each.next_position >= position);
            for &(clause, word) in meanings.iter().filter(|(clause, _)| wanted & 1 << clause != 0) {
                let words = &self.located[clause].clause.words;
                if !Self::is_all_there(&words[word].parts, term.text, &text[word_span.clone()]) {
                    continue;
                }
                let goes_on = |each: &Begun| {
                    (each.occurrence.clause, each.words, each.next_position) == (clause, word, position)
                };
                let start = match begun.iter().position(goes_on) {
                    Some(earlier) => begun.swap_remove(earlier).occurrence.span.start,
                    None if word == 0 => term.span.start,
                    None => continue,
                };
                let occurrence = Occurrence { clause, span: start..term.span.end };
                if word + 1 == words.len() {
                    found.push(occurrence);
                } else {
                    begun.push(Begun { occurrence, words: word + 1, next_position: position + 1 });
                }
            }
        });
        // A phrase may go on in the next passage.
        let is_cut = |each: &Begun| {
            each.next_position > position && found.iter().all(|whole| whole.clause != each.occurrence.clause)
        };
        let cut: Vec<_> = begun.into_iter().filter(is_cut).map(|each| each.occurrence).collect();
        found.extend(cut);
        found.sort_by_key(|each| each.span.start);
        found
    }

    /// If `term` is one of the `parts` of a name in the query, whether the `word` around it has the others too.
    fn is_all_there(parts: &[String], term: &str, word: &str) -> bool {
        !parts.iter().any(|part| term.starts_with(part)) || !word.is_ascii() || {
            let word = word.to_ascii_lowercase();
            parts.iter().all(|part| word.contains(part))
        }
    }
}

fn first_byte(term: &str) -> usize {
    term.bytes().next().map_or(0, usize::from)
}

fn length_bit(term: &str) -> u64 {
    1 << (term.len() % 64)
}

/// The text around `spans` with its white space collapsed, and where the spans are in it.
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
