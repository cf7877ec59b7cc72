//! What a segment holds, and where. It is read whole when the segment is opened.
//!
//! Parts own turns, and turns own passages. Each list is in order, so an owner only names its first item.

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Field;
use crate::catalog::Key;
use crate::index::Bookmark;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Table {
    pub parts: Vec<Part>,
    pub turns: Vec<Turn>,
    /// Read from a chunk of their own, as they need no parsing.
    #[serde(skip)]
    pub passages: Passages,
    pub(super) passages_chunk: Chunk,
    /// Each holds the [`Extent`]s of [`Extent::PER_PAGE`] passages, and is read only for an excerpt.
    pub(super) extent_pages: Vec<Chunk>,
    /// Each block of the dictionary, with the [`sort_key`](super::vocabulary::sort_key) of its first term.
    pub(super) term_blocks: Vec<([u8; 8], Chunk)>,
}

impl Table {
    pub fn turns_of(&self, part: usize) -> Range<usize> {
        let end = self.parts.get(part + 1).map_or(self.turns.len(), |next| next.first_turn as usize);
        self.parts[part].first_turn as usize..end
    }

    pub fn passages_of(&self, turn: usize) -> Range<usize> {
        let end = self.turns.get(turn + 1).map_or(self.passages.len(), |next| next.first_passage as usize);
        self.turns[turn].first_passage as usize..end
    }

    /// About how many words these turns have, which is what rewriting them costs.
    pub fn words_in(&self, turns: impl IntoIterator<Item = usize>) -> usize {
        let passages = turns.into_iter().flat_map(|turn| self.passages_of(turn));
        passages.map(|passage| usize::from(self.passages.get(passage).words)).sum()
    }
}

/// The turns of one session that were indexed together.
#[derive(Debug, Serialize, Deserialize)]
pub struct Part {
    pub version: Version,
    pub(super) first_turn: u32,
}

/// How a [`Part`] relates to the other parts of its session.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Version {
    pub session: Key,
    /// Higher for each later part.
    pub number: u32,
    /// The part replaces this turn and all after it in earlier parts, and their turn 0.
    pub replaces_from: u32,
    /// Identifies the state of the session that was read. `None` if more turns were still to be indexed.
    pub revision: Option<u64>,
    /// Set if the next read of the session can start near its end.
    pub bookmark: Option<Box<Bookmark>>,
    /// How many secrets were known in the session.
    pub secrets: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Turn {
    pub head: TurnHead,
    /// How many words were said in it.
    pub said_words: u32,
    pub(super) first_passage: u32,
}

/// What is known of a turn besides its text.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct TurnHead {
    /// As `Transcript::turns` numbers them. Turn 0 holds the session's title, workspace and id.
    pub number: u32,
    /// Differs whenever the turn's text does.
    #[serde(with = "postcard::fixint::le")]
    pub digest: u64,
    /// When it began, in seconds since 1970.
    pub second: Option<i64>,
}

impl TurnHead {
    pub fn time(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.second?).ok()
    }
}

/// A stretch of one kind of text in one turn: what is scored, and what an excerpt is cut from.
#[derive(Debug, Clone, Copy)]
pub struct Passage {
    pub kind: Kind,
    /// Its turn's index in the table.
    pub turn: u32,
    /// The position of its first word. Positions count through the whole segment.
    pub start: u32,
    pub words: u16,
}

/// A segment's passages, as the bytes that its file has. A history has hundreds of thousands, and parsing them
/// would take longer than most searches.
#[derive(Debug, Default)]
pub struct Passages(pub(super) Vec<u8>);

impl Passages {
    #[inline]
    fn records(&self) -> &[[u8; 11]] {
        self.0.as_chunks().0
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.records().len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Passage {
        let [s0, s1, s2, s3, t0, t1, t2, t3, w0, w1, kind] = self.records()[index];
        Passage {
            start: u32::from_le_bytes([s0, s1, s2, s3]),
            turn: u32::from_le_bytes([t0, t1, t2, t3]),
            words: u16::from_le_bytes([w0, w1]),
            kind: Kind::ALL[usize::from(kind)],
        }
    }

    pub(super) fn push(&mut self, Passage { start, turn, words, kind }: Passage) {
        self.0.extend(start.to_le_bytes().into_iter().chain(turn.to_le_bytes()).chain(words.to_le_bytes()));
        self.0.push(kind as u8);
    }

    pub fn iter(&self) -> impl Iterator<Item = Passage> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The index of the passage that has the word at `position`.
    pub fn at(&self, position: u32) -> usize {
        self.records().partition_point(|&[a, b, c, d, ..]| u32::from_le_bytes([a, b, c, d]) <= position) - 1
    }
}

/// Where a passage's text is: in which compressed block, and where in that.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Extent {
    pub block: Chunk,
    pub offset: u16,
    pub bytes: u16,
}

impl Extent {
    pub const PER_PAGE: usize = 64;
}

/// What a text is to its session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Title,
    Id,
    Workspace,
    Prompt,
    /// What the model gave a tool: a command, a patch.
    Input,
    /// What a tool printed, and other context.
    Output,
    /// What was said to or by a sub-agent.
    Subagent,
    Reply,
    /// The paths of the files that the turn changed, each ended by a NUL. Its terms are not words.
    Files,
}

impl Kind {
    const ALL: [Self; 9] = [
        Self::Title,
        Self::Id,
        Self::Workspace,
        Self::Prompt,
        Self::Input,
        Self::Output,
        Self::Subagent,
        Self::Reply,
        Self::Files,
    ];

    #[inline]
    pub fn field(self) -> Field {
        match self {
            Self::Title | Self::Id | Self::Prompt | Self::Reply => Field::Said,
            Self::Workspace | Self::Input | Self::Output | Self::Subagent | Self::Files => Field::Tools,
        }
    }
}

/// A turn on its way into a segment, with all its text of each kind joined.
#[derive(Debug)]
pub struct TurnText {
    pub head: TurnHead,
    texts: [String; Kind::ALL.len()],
}

impl TurnText {
    pub fn new(head: TurnHead) -> Self {
        Self { head, texts: Default::default() }
    }

    pub fn of(&mut self, kind: Kind) -> &mut String {
        &mut self.texts[kind as usize]
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = (Kind, &str)> {
        let texts = Kind::ALL.into_iter().map(|kind| (kind, self.texts[kind as usize].as_str()));
        texts.filter(|(_, text)| !text.is_empty())
    }
}

/// Some bytes of a segment's file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    pub start: u64,
    pub length: u64,
    #[serde(with = "postcard::fixint::le")]
    checksum: u64,
}

impl Chunk {
    pub fn append(file: &mut Vec<u8>, bytes: &[u8]) -> Self {
        let chunk = Self { start: file.len() as u64, length: bytes.len() as u64, checksum: xxh3_64(bytes) };
        file.extend_from_slice(bytes);
        chunk
    }

    pub fn is_of(self, bytes: &[u8]) -> bool {
        xxh3_64(bytes) == self.checksum
    }
}
