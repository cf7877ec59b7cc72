//! The sessions that one search looks in, and which of the index's turns are theirs.
//!
//! Nothing else affects an answer. So a word is rare or common among these sessions alone, and a session that
//! the caller may not see gives nothing away.

use rustc_hash::FxHashMap;
use segue::Listed;

use super::{Query, Role};
use crate::Catalog;
use crate::catalog::Key;
use crate::index::Snapshot;
use crate::segment::{Kind, Segment};

pub struct Scope<'a> {
    pub segments: Vec<&'a Segment>,
    pub sessions: Vec<Member<'a>>,
    /// For each segment, whose each turn is; `None` for one that is replaced or out of scope.
    owners: Vec<Vec<Option<Owner>>>,
    roles: &'a [Role],
    /// How many turns the sessions have in all.
    pub turns: usize,
}

pub struct Member<'a> {
    pub key: Key,
    pub listed: &'a Listed,
    pub said_words: u32,
}

#[derive(Debug, Clone, Copy)]
struct Owner {
    session: u32,
    /// Whether the turn is a sub-agent's, and the session its parent.
    is_subagent: bool,
}

/// A passage within the scope.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    /// An index into [`Scope::sessions`].
    pub session: u32,
    /// Indexes into [`Scope::segments`], and that segment's turns and passages.
    pub segment: u32,
    pub turn: u32,
    pub passage: u32,
    pub kind: Kind,
    pub words: u16,
}

impl<'a> Scope<'a> {
    pub fn new(snapshot: &'a Snapshot, catalog: &'a Catalog, query: &'a Query) -> Self {
        let segments: Vec<&Segment> = snapshot.segments.iter().map(AsRef::as_ref).collect();
        let owners = segments.iter().map(|segment| vec![None; segment.table.turns.len()]).collect();
        let mut scope = Self { segments, sessions: Vec::new(), owners, roles: &query.roles, turns: 0 };
        let parents = if query.filter.all { FxHashMap::default() } else { catalog.parents() };
        let (mut is_wanted, mut numbers) = (query.filter.matcher(), FxHashMap::default());
        for (own_key, parts) in snapshot.sessions() {
            let key = parents.get(&own_key).copied().unwrap_or(own_key);
            let Some(listed) = catalog.get(key).filter(|listed| is_wanted(&listed.row)) else { continue };
            let session = *numbers.entry(key).or_insert_with(|| {
                scope.sessions.push(Member { key, listed, said_words: 0 });
                scope.sessions.len() - 1
            });
            let owner = Owner { session: session as u32, is_subagent: key != own_key };
            for part in parts {
                scope.owners[part.segment][part.turns.clone()].fill(Some(owner));
                if !owner.is_subagent {
                    let turns = &scope.segments[part.segment].table.turns[part.turns.clone()];
                    scope.sessions[session].said_words +=
                        turns.iter().map(|turn| turn.said_words).sum::<u32>();
                    scope.turns += turns.iter().filter(|turn| turn.head.number > 0).count();
                }
            }
        }
        scope
    }

    /// Returns `None` if the passage is out of scope.
    #[inline]
    pub fn place(&self, segment: usize, number: u32) -> Option<Place> {
        let passage = self.segments[segment].table.passages.get(number as usize);
        let Owner { session, is_subagent } = self.owners[segment][passage.turn as usize]?;
        let kind = match passage.kind {
            Kind::Title | Kind::Id | Kind::Workspace if is_subagent => return None,
            Kind::Files => Kind::Files,
            _ if is_subagent => Kind::Subagent,
            kind => kind,
        };
        let is_asked_for =
            |role: &Role| *role == Role::of(kind) || (*role, kind) == (Role::Tool, Kind::Subagent);
        let place = Place {
            session,
            segment: segment as u32,
            turn: passage.turn,
            passage: number,
            kind,
            words: passage.words,
        };
        (self.roles.is_empty() || kind == Kind::Files || self.roles.iter().any(is_asked_for)).then_some(place)
    }

    /// Each turn of a session's own, as its segment's index, its own index and its session's.
    pub fn own_turns(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.owners.iter().enumerate().flat_map(|(segment, owners)| {
            owners.iter().enumerate().filter_map(move |(turn, owner)| {
                Some((segment, turn, owner.filter(|owner| !owner.is_subagent)?.session as usize))
            })
        })
    }

    /// Whether the passage is in a sub-agent's own session, whose turns are not numbered as its parent's are.
    pub fn is_in_child(&self, place: Place) -> bool {
        self.owners[place.segment as usize][place.turn as usize].is_some_and(|owner| owner.is_subagent)
    }
}
