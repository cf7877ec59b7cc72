//! Near spellings, from the words that are in the index.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io;

use super::scope::Scope;
use crate::segment::Field;

/// Shorter words are near to too many others.
const SHORTEST_WORD: usize = 4;
const SHORTEST_WITH_TWO_SLIPS: usize = 9;
/// A word that was said is this much likelier to be meant than one that a tool printed.
const SAID: u32 = 20;

/// The word in scope that `word` is most likely a slip for: the nearest, and of those the commonest.
///
/// A slip is a letter too many, left out, changed or swapped with the next. To read only a little of the
/// dictionary, the word that was meant is taken to start with one of the first two letters typed.
pub fn nearest(scope: &Scope<'_>, word: &str) -> io::Result<Option<String>> {
    let length = word.chars().count();
    if length < SHORTEST_WORD || !word.chars().all(char::is_alphabetic) {
        return Ok(None);
    }
    let (most_slips, own_letters) = (1 + usize::from(length >= SHORTEST_WITH_TWO_SLIPS), letters(word));
    let is_near = |term: &str| {
        // The first two tests are far quicker than the last, and rule out nearly all.
        (letters(term) ^ own_letters).count_ones() as usize <= 2 * most_slips
            && term.chars().count().abs_diff(length) <= most_slips
            && term.chars().all(char::is_alphabetic)
            && strsim::osa_distance(word, term) <= most_slips
    };
    let mut starts: Vec<_> = word.chars().take(2).map(String::from).collect();
    starts.dedup();
    let mut uses = HashMap::<String, u32>::new();
    for (number, segment) in scope.segments.iter().enumerate() {
        for start in &starts {
            for list in segment.lists_from(start, is_near)? {
                let mut passages = 0;
                segment.each_passage(&list, |passage, _| {
                    passages += u32::from(scope.place(number, passage).is_some())
                })?;
                let weight = if list.field == Field::Said { SAID } else { 1 };
                *uses.entry(list.term.into()).or_default() += weight * passages;
            }
        }
    }
    let ranked = uses.into_iter().filter(|(_, uses)| *uses > 0);
    let ranked = ranked.map(|(term, uses)| (strsim::osa_distance(word, &term), Reverse(uses), term));
    Ok(ranked.min().map(|(.., term)| term))
}

/// A bit for each letter that `word` has. One slip changes at most two of them, in ASCII.
fn letters(word: &str) -> u32 {
    word.bytes().filter(u8::is_ascii).fold(0, |set, byte| set | 1 << (byte % 32))
}
