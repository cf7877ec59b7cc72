//! Rewriting segments: to remove deleted sessions, to free replaced turns, and to keep the files few.

use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Snapshot;
use crate::catalog::Key;
use crate::segment::{Builder, Part, Segment, TextReader};

/// This many segments of about one size are merged, so a word is rewritten only a few times in all.
const MERGED_AT_ONCE: usize = 6;
/// Segments of fewer words are all of one size.
const SMALLEST_SIZE: usize = 4 << 10;

/// The segments that hold any text of these sessions, current or not, each as a group of its own.
pub fn holding(snapshot: &Snapshot, sessions: &FxHashSet<Key>) -> Vec<Vec<usize>> {
    let holds =
        |segment: &Segment| segment.table.parts.iter().any(|part| sessions.contains(&part.version.session));
    let segments = snapshot.segments.iter().enumerate();
    segments.filter(|(_, segment)| holds(segment)).map(|(number, _)| vec![number]).collect()
}

/// Some segments that are due to become one: one that is mostly replaced turns, one whose replaced turns may hold a
/// value that was found to be a secret later, or several small ones.
pub fn untidy(snapshot: &Snapshot) -> Option<Vec<usize>> {
    let mut current = vec![0; snapshot.segments.len()];
    let mut current_turns = FxHashMap::default();
    for part in snapshot.parts() {
        current_turns.insert((part.segment, part.part), part.turns.len());
        current[part.segment] += snapshot.segments[part.segment].table.words_in(part.turns.clone());
    }
    let mut by_size = Vec::new();
    for (number, (segment, current)) in snapshot.segments.iter().zip(current).enumerate() {
        let may_hold_secret = |(index, Part { version, .. }): (usize, &Part)| {
            snapshot.version(version.session).is_some_and(|newest| newest.secrets > version.secrets)
                && current_turns
                    .get(&(number, index))
                    .is_none_or(|turns| *turns < segment.table.turns_of(index).len())
        };
        let is_mostly_replaced = current * 2 < segment.table.words_in(0..segment.table.turns.len());
        if is_mostly_replaced || segment.table.parts.iter().enumerate().any(may_hold_secret) {
            return Some(vec![number]);
        } else if current * MERGED_AT_ONCE < Builder::FULL {
            by_size.push(((current / SMALLEST_SIZE).checked_ilog(MERGED_AT_ONCE), number));
        }
    }
    by_size.sort_unstable();
    let alike = by_size.chunk_by(|a, b| a.0 == b.0).find(|alike| alike.len() >= MERGED_AT_ONCE)?;
    Some(alike[..MERGED_AT_ONCE].iter().map(|(_, number)| *number).collect())
}

/// One segment with the current turns of `segments`, but none of `gone`; `None` if that leaves nothing.
pub fn merged(snapshot: &Snapshot, segments: &[usize], gone: &FxHashSet<Key>) -> io::Result<Option<Segment>> {
    let mut parts: Vec<_> = snapshot.parts().iter().filter(|part| segments.contains(&part.segment)).collect();
    parts.sort_unstable_by_key(|part| (part.segment, part.part));
    let (mut builder, mut reader) = (Builder::default(), TextReader::default());
    for part in parts {
        let segment = &snapshot.segments[part.segment];
        let version = &segment.table.parts[part.part].version;
        if !gone.contains(&version.session) {
            builder.start_part(version.clone());
            for turn in part.turns.clone() {
                builder.add_turn(&reader.turn(segment, turn)?)?;
            }
        }
    }
    if builder.is_empty() { Ok(None) } else { builder.finish().map(Some) }
}
