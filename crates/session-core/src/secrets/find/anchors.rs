//! The one pass over the text: finds every anchor, in any letter case.
//!
//! Each anchor is filed under the hash of its rarest three bytes, so a position costs one multiplication and
//! one look-up however many anchors there are. A packed SIMD searcher takes at most 64 literals, and each
//! letter case would count as one.

use std::ops::Range;
use std::sync::LazyLock;

use super::commands::{self, PROGRAMS, Program};
use super::vendors::{VENDORS, Vendor};
use super::{Search, headers, private_keys, sentences, urls};
use crate::secrets::judge::names::{KEYWORDS, Keyword};
use crate::text::as_bits;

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
    // A function that logs in or signs takes a secret among its arguments.
    (
        &["login(", "connect(", "connection(", "PDO(", "jwt.sign(", "jwt.encode(", "Fernet("],
        |search, anchor| search.follow_name(Keyword::Credential, anchor.start..anchor.end - 1),
    ),
    // "Password" in other languages. Only ASCII matches in either case, so the Russian lacks its first letter.
    (
        &["密码", "パスワード", "비밀번호", "ароль", "contraseña", "senha", "mot de passe"],
        sentences::after_label,
    ),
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

/// An anchor's index plus one, or zero for none.
type Link = u16;

const HASH_BITS: u32 = 14;
const BLOCK: usize = 64;

struct Table {
    /// Whether any anchor has this hash. One byte each keeps it in the first-level cache.
    is_used: [bool; 1 << HASH_BITS],
    slots: [Link; 1 << HASH_BITS],
    anchors: Vec<Anchor>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { is_used: [false; _], slots: [0; _], anchors: Vec::new() };
    for (link, (literal, rule)) in (1..=Link::MAX).zip(literals()) {
        let literal = literal.as_bytes();
        let offset = rarest_trigram(literal);
        let slot = hash(padded(&literal[offset..]));
        let next = std::mem::replace(&mut table.slots[slot], link);
        table.is_used[slot] = true;
        table.anchors.push(Anchor { literal, offset, rule, next });
    }
    table
});

fn literals() -> impl Iterator<Item = (&'static str, Rule)> {
    let vendors = VENDORS.iter().map(|vendor| (vendor.prefixes, Rule::Vendor(vendor)));
    let names = KEYWORDS.iter().map(|&(words, keyword)| (words, Rule::Name(keyword)));
    let words = vendors.chain(names).flat_map(|(words, rule)| words.iter().map(move |word| (word, rule)));
    let syntaxes = SYNTAXES
        .iter()
        .flat_map(|&(literals, read)| literals.iter().map(move |&literal| (literal, Rule::Syntax(read))));
    let programs =
        PROGRAMS.iter().flat_map(|each| each.names.iter().map(move |&name| (name, Rule::Program(each))));
    words.chain(programs).chain(syntaxes)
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
        let mut flags = [0; BLOCK];
        for (flag, bytes) in flags.iter_mut().zip(block.array_windows()) {
            *flag = table.is_used[hash(*bytes)].into();
        }
        let mut hits = as_bits(&flags);
        while hits != 0 {
            let i = hits.trailing_zeros() as usize;
            follow(table.slots[hash(padded(&block[i..]))], at + i);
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
