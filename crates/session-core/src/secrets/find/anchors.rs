//! The one pass over the text: finds every anchor, in any letter case.
//!
//! Each anchor is filed under the hash of its rarest three bytes, so a position costs one multiplication and
//! one look-up however many anchors there are. A packed SIMD searcher takes at most 64 literals, and each
//! letter case would count as one.

use std::ops::Range;
use std::sync::LazyLock;

use super::commands::{self, PROGRAMS, Program};
use super::vendors::{VENDORS, Vendor};
use super::{Search, headers, private_keys, urls};
use crate::secrets::judge::names::{KEYWORDS, Keyword};

/// What reads the text at an anchor.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    Vendor(&'static Vendor),
    Program(&'static Program),
    Name(Keyword),
    Syntax(Reader),
}

type Reader = fn(&mut Search<'_>, Range<usize>);

const SYNTAXES: &[(&[&str], Reader)] = &[
    (&["pw ", "pw=", "pw:", "pw\"", "pw_"], |search, anchor| {
        search.follow_name(Keyword::ShortPassword, anchor.start..anchor.end - 1)
    }),
    // A function that logs in takes a password among its arguments.
    (&["login(", "connect(", "connection(", "PDO("], |search, anchor| {
        search.follow_name(Keyword::Credential, anchor.start..anchor.end - 1)
    }),
    (&["bearer "], headers::bearer),
    (&["://"], urls::user_info),
    (&["@tcp(", "@unix("], urls::before_network),
    (&[":thin:", "sqlplus "], urls::oracle),
    (&[":5432:", ":5433:", ":5439:", ":6432:", ":6543:", ":25060:", ":*:"], urls::pgpass),
    (&["-stdin", "--with-token", "sudo -S", "chpasswd", "secret put", "secret set"], commands::piped),
    (&["identified "], commands::identified_by),
    (&["PRIVATE KEY"], private_keys::find),
];

struct Anchor {
    literal: &'static [u8],
    /// Where in the literal its hashed bytes start.
    offset: usize,
    rule: Rule,
    /// The next anchor with the same hash.
    next: Link,
}

/// An anchor's index plus one, or zero for none. One byte keeps the table in the first-level cache.
type Link = u8;

const HASH_BITS: u32 = 14;
const BLOCK: usize = 64;

struct Table {
    slots: [Link; 1 << HASH_BITS],
    anchors: Vec<Anchor>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { slots: [0; _], anchors: Vec::new() };
    for (link, (literal, rule)) in (1..=Link::MAX).zip(literals()) {
        let literal = literal.as_bytes();
        let offset = rarest_trigram(literal);
        let next = std::mem::replace(&mut table.slots[hash(padded(&literal[offset..]))], link);
        table.anchors.push(Anchor { literal, offset, rule, next });
    }
    table
});

fn literals() -> impl Iterator<Item = (&'static str, Rule)> {
    let vendors = VENDORS.iter().map(|vendor| (vendor.prefixes, Rule::Vendor(vendor)));
    let programs = PROGRAMS.iter().map(|program| (program.names, Rule::Program(program)));
    let names = KEYWORDS.iter().map(|&(words, keyword)| (words, Rule::Name(keyword)));
    let words = vendors
        .chain(programs)
        .chain(names)
        .flat_map(|(words, rule)| words.iter().map(move |word| (word, rule)));
    let syntaxes = SYNTAXES
        .iter()
        .flat_map(|&(literals, read)| literals.iter().map(move |&literal| (literal, Rule::Syntax(read))));
    words.chain(syntaxes)
}

fn rarest_trigram(literal: &[u8]) -> usize {
    const COMMONEST_FIRST: &[u8] = b" etsrnaiol_cdpufm.h-gb/yvwxk";
    let rarity = |byte: &u8| memchr::memchr(byte.to_ascii_lowercase(), COMMONEST_FIRST).unwrap_or(30);
    let trigrams = literal.windows(3).enumerate();
    trigrams.max_by_key(|(_, trigram)| trigram.iter().map(rarity).sum::<usize>()).map_or(0, |(at, _)| at)
}

fn padded(bytes: &[u8]) -> [u8; 4] {
    [bytes[0], bytes[1], bytes[2], 0]
}

/// Hashes the first three bytes without their case. The multiplier's zero low byte shifts the fourth out.
#[inline]
fn hash(bytes: [u8; 4]) -> usize {
    ((u32::from_le_bytes(bytes) | 0x0020_2020).wrapping_mul(0x9E37_7900) >> (32 - HASH_BITS)) as usize
}

/// One bit for each link that is not zero, worked out eight links at a time.
#[inline]
fn nonzero_bits(links: &[Link; BLOCK]) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7F; 8]);
    const GATHER_HIGH_BITS: u64 = 0x0002_0408_1020_4081;
    let mut bits = 0;
    for (index, &eight) in links.as_chunks().0.iter().enumerate() {
        let word = u64::from_le_bytes(eight);
        let high_bits = (((word & LOW_BITS) + LOW_BITS) | word) & !LOW_BITS;
        bits |= (high_bits.wrapping_mul(GATHER_HIGH_BITS) >> 56) << (8 * index);
    }
    bits
}

/// Calls `visit` with the rule and the span of each anchor, from left to right.
pub(super) fn scan(text: &[u8], mut visit: impl FnMut(Rule, Range<usize>)) {
    let table = &*TABLE;
    let mut follow = |mut link: Link, at: usize| {
        while link != 0 {
            let anchor = &table.anchors[usize::from(link) - 1];
            if let Some(start) = at.checked_sub(anchor.offset)
                && let span = (start..start + anchor.literal.len())
                && text.get(span.clone()).is_some_and(|bytes| bytes.eq_ignore_ascii_case(anchor.literal))
            {
                visit(anchor.rule, span);
            }
            link = anchor.next;
        }
    };
    let mut at = 0;
    while let Some(block) = text[at..].first_chunk::<{ BLOCK + 3 }>() {
        // A block of fixed size unrolls without bounds checks or branches.
        let mut links: [Link; BLOCK] = [0; _];
        for (link, bytes) in links.iter_mut().zip(block.array_windows()) {
            *link = table.slots[hash(*bytes)];
        }
        let mut hits = nonzero_bits(&links);
        while hits != 0 {
            let i = hits.trailing_zeros() as usize;
            follow(links[i], at + i);
            hits &= hits - 1;
        }
        at += BLOCK;
    }
    for (i, trigram) in text[at..].windows(3).enumerate() {
        follow(table.slots[hash(padded(trigram))], at + i);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_literal_is_found_at_every_alignment() {
        for (literal, _) in literals() {
            for lead in 0..=2 * BLOCK {
                let text = format!("{}{literal}{}", "~".repeat(lead), "~".repeat(lead % 3 * BLOCK));
                let mut seen = false;
                scan(text.as_bytes(), |_, span| seen |= span == (lead..lead + literal.len()));
                assert!(seen, "{text}");
            }
        }
    }
}
