//! Numbering the terms of a segment while it is built. This runs once for every word of a history.

use foldhash::HashMap;

/// Gives each distinct term a number, counting from 0.
#[derive(Default)]
pub struct Vocabulary {
    /// Nearly all terms fit in a key of their own, which saves following a pointer to compare them.
    short: HashMap<(u64, u64), u32>,
    long: HashMap<Box<str>, u32>,
    terms: Vec<Box<str>>,
}

impl Vocabulary {
    #[inline]
    pub fn number(&mut self, term: &str) -> u32 {
        let key = packed(term.as_bytes());
        let known = match &key {
            Some(key) => self.short.get(key),
            None => self.long.get(term),
        };
        known.copied().unwrap_or_else(|| self.insert(term, key))
    }

    #[cold]
    fn insert(&mut self, term: &str, key: Option<(u64, u64)>) -> u32 {
        let number = self.terms.len() as u32;
        self.terms.push(term.into());
        match key {
            Some(key) => self.short.insert(key, number),
            None => self.long.insert(term.into(), number),
        };
        number
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }

    /// Every term with its number, in alphabetical order.
    pub fn sorted(&self) -> impl Iterator<Item = (&str, u32)> {
        // Most comparisons are settled by the first eight bytes, without looking at the term.
        let mut terms: Vec<_> = self
            .terms
            .iter()
            .zip(0..)
            .map(|(term, number)| (u64::from_be_bytes(sort_key(term)), &**term, number))
            .collect();
        terms.sort_unstable();
        terms.into_iter().map(|(_, term, number)| (term, number))
    }
}

/// A term's first eight bytes, padded with zeros. If two keys differ, they sort as their terms do.
pub fn sort_key(term: &str) -> [u8; 8] {
    packed(&term.as_bytes()[..term.len().min(8)]).unwrap_or_default().0.to_le_bytes()
}

/// Up to 16 bytes as two little-endian numbers, padded with zeros, which no term contains.
#[inline]
fn packed(bytes: &[u8]) -> Option<(u64, u64)> {
    let length = bytes.len();
    if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let unused_bits = 8 * 16usize.checked_sub(length)? as u32;
        Some((u64::from_le_bytes(*first), u64::from_le_bytes(*last).unbounded_shr(unused_bits)))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let (first, last) = (u64::from(u32::from_le_bytes(*first)), u64::from(u32::from_le_bytes(*last)));
        Some((first | last << (8 * (length - 4)), 0))
    } else {
        let byte = |at: usize| bytes.get(at).map_or(0, |byte| u64::from(*byte) << (8 * at));
        Some((byte(0) | byte(length / 2) | byte(length.saturating_sub(1)), 0))
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn each_term_has_one_number_and_comes_out_once_in_order(terms in proptest::collection::vec("[abé]{0,18}", 0..60)) {
        let mut vocabulary = Vocabulary::default();
        let numbered: std::collections::BTreeSet<_> = terms.iter().map(|term| (term.as_str(), vocabulary.number(term))).collect();
        assert_eq!(vocabulary.sorted().collect::<Vec<_>>(), Vec::from_iter(numbered));
    }
}
