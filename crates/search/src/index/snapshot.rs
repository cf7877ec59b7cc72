//! The index as it stands at one moment: some segments, and which of their turns are current.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::catalog::Key;
use crate::segment::{Segment, TurnHead, Version};

#[derive(Default)]
pub struct Snapshot {
    pub segments: Vec<Arc<Segment>>,
    /// The parts that still count, by session and then newest first.
    parts: Vec<CurrentPart>,
    /// Where each session's are in `parts`.
    sessions: FxHashMap<Key, Range<usize>>,
}

/// A part that is its session's newest, or that has turns which no later part replaces.
#[derive(Debug, Clone)]
pub struct CurrentPart {
    /// Indexes into the snapshot's segments, and that segment's parts.
    pub segment: usize,
    pub part: usize,
    /// The indexes of its current turns in the segment's table.
    pub turns: Range<usize>,
}

impl Snapshot {
    pub fn new(segments: Vec<Arc<Segment>>) -> Self {
        let mut all = Vec::new();
        for (segment, each) in segments.iter().enumerate() {
            let versions = each.table.parts.iter().map(|part| &part.version).enumerate();
            all.extend(
                versions.map(|(part, version)| (version.session, Reverse(version.number), segment, part)),
            );
        }
        all.sort_unstable();
        let (mut parts, mut sessions) = (Vec::with_capacity(all.len()), FxHashMap::default());
        sessions.reserve(all.len());
        for of_session in all.chunk_by(|a, b| a.0 == b.0) {
            let (first, mut replaced_from) = (parts.len(), None::<u32>);
            for &(.., segment, part) in of_session {
                let table = &segments[segment].table;
                let mut turns = table.turns_of(part);
                if let Some(replaced_from) = replaced_from {
                    // Turn 0 is the last in its part.
                    let is_current =
                        |turn: &usize| (1..replaced_from).contains(&table.turns[*turn].head.number);
                    turns.end = turns.start + turns.clone().take_while(is_current).count();
                }
                if replaced_from.is_none() || !turns.is_empty() {
                    parts.push(CurrentPart { segment, part, turns });
                }
                let own = table.parts[part].version.replaces_from;
                replaced_from = Some(replaced_from.map_or(own, |later| later.min(own)));
            }
            sessions.insert(of_session[0].0, first..parts.len());
        }
        Self { segments, parts, sessions }
    }

    /// Every session, with its current parts, newest first.
    pub fn sessions(&self) -> impl Iterator<Item = (Key, &[CurrentPart])> {
        self.sessions.iter().map(|(key, parts)| (*key, &self.parts[parts.clone()]))
    }

    /// The current parts of all sessions.
    pub fn parts(&self) -> &[CurrentPart] {
        &self.parts
    }

    fn parts_of(&self, session: Key) -> &[CurrentPart] {
        self.sessions.get(&session).map_or(&[], |parts| &self.parts[parts.clone()])
    }

    /// The version of a session's newest part; `None` if the session is not indexed.
    pub fn version(&self, session: Key) -> Option<&Version> {
        let newest = self.parts_of(session).first()?;
        Some(&self.segments[newest.segment].table.parts[newest.part].version)
    }

    /// A session's turns from the first on, without turn 0.
    pub fn turns(&self, session: Key) -> impl DoubleEndedIterator<Item = &TurnHead> {
        let parts = self.parts_of(session).iter().rev();
        let turns = parts.flat_map(|part| &self.segments[part.segment].table.turns[part.turns.clone()]);
        turns.map(|turn| &turn.head).filter(|head| head.number > 0)
    }

    /// The names of the segments that are on disk.
    pub fn saved(&self) -> impl Iterator<Item = &str> {
        self.segments.iter().filter(|each| each.unsaved().is_none()).map(|each| each.name.as_str())
    }

    /// Whether every segment is on disk.
    pub fn is_saved(&self) -> bool {
        self.saved().count() == self.segments.len()
    }
}
