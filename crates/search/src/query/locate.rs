//! Finding an excerpt again in a turn that has been laid out for reading.

use super::Match;
use crate::words::each_term;

/// How many words on each side of a match's first word are compared.
const REACH: usize = 12;

/// See [`Match::line_in`]. Of the places that have the first matching word, it takes the one whose neighbours
/// are most like the excerpt's.
pub fn line_in(found: &Match, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Option<usize> {
    let start = found.highlights.first().map_or(0, |span| span.start);
    let (mut wanted, mut anchor) = (Vec::new(), None);
    each_term(&found.excerpt, |term| {
        if !term.is_part {
            anchor = anchor.or((term.span.end > start).then_some(wanted.len()));
            wanted.push(term.text.to_owned());
        }
    });
    let anchor = anchor?;
    let mut words = Vec::new();
    for (number, line) in lines.into_iter().enumerate() {
        each_term(line.as_ref(), |term| {
            words.extend((!term.is_part).then(|| (term.text.to_owned(), number)))
        });
    }
    let around = |at: usize, length: usize| at.saturating_sub(REACH)..length.min(at + REACH);
    let neighbours = &wanted[around(anchor, wanted.len())];
    // Line numbers and labels come between the words, so order counts only after presence.
    let likeness = |at: usize| {
        let near = &words[around(at, words.len())];
        let present = neighbours.iter().filter(|word| near.iter().any(|(each, _)| each == *word)).count();
        let after = words[at..].iter().zip(&wanted[anchor..]).take_while(|((a, _), b)| a == *b).count();
        let before =
            words[..at].iter().rev().zip(wanted[..anchor].iter().rev()).take_while(|((a, _), b)| a == *b);
        (present, after + before.count())
    };
    let places = (0..words.len()).filter(|at| words[*at].0 == wanted[anchor]);
    let (at, (present, _)) =
        places.rev().map(|at| (at, likeness(at))).max_by_key(|(_, likeness)| *likeness)?;
    (present * 2 > neighbours.len()).then_some(words[at].1)
}
