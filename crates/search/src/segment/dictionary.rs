//! The terms of a segment in alphabetical order, each with the list of where it stands.
//!
//! A list has two rows of variable-length numbers, so that a search reads positions only if it needs them:
//! `(passage, count)` pairs, and positions. Passages and positions are each stored as the step from the last.

use std::borrow::Cow;
use std::io;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::table::{Chunk, Passages};
use super::vocabulary::sort_key;
use super::{Segment, damaged};

const BLOCK_BYTES: usize = 4 << 10;
/// A longer row gets a chunk of its own, so that looking up its neighbours does not read it.
const LONGEST_INLINE: usize = 24;
/// The writer notes the passage at every so many positions, to find any position's in a step or two.
const STRIDE: u32 = 32;

/// A term has a list for each of these. What was said is a small share of a history and counts most, so
/// its lists stay short however much the tools print.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Field {
    Said,
    Tools,
}

impl Field {
    pub const BOTH: [Self; 2] = [Self::Said, Self::Tools];
}

/// Where one term stands in one field of one segment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct List<'a> {
    #[serde(borrow)]
    pub term: Cow<'a, str>,
    pub field: Field,
    pub occurrences: u32,
    #[serde(borrow)]
    passages: Numbers<'a>,
    #[serde(borrow)]
    positions: Numbers<'a>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Numbers<'a> {
    Inline(#[serde(borrow)] Cow<'a, [u8]>),
    Apart(Chunk),
}

impl<'a> Numbers<'a> {
    fn store(bytes: &'a [u8], file: &mut Vec<u8>) -> Self {
        if bytes.len() <= LONGEST_INLINE {
            Self::Inline(bytes.into())
        } else {
            Self::Apart(Chunk::append(file, bytes))
        }
    }

    fn into_owned(self) -> Numbers<'static> {
        match self {
            Self::Inline(bytes) => Numbers::Inline(bytes.into_owned().into()),
            Self::Apart(chunk) => Numbers::Apart(chunk),
        }
    }

    fn load(&self, segment: &Segment) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::Inline(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::Apart(chunk) => segment.read(*chunk).map(Cow::Owned),
        }
    }
}

impl Segment {
    /// The lists of the terms within `range` that are `wanted`.
    pub fn lists(
        &self,
        range: RangeInclusive<&str>,
        mut wanted: impl FnMut(&str) -> bool,
    ) -> io::Result<Vec<List<'static>>> {
        let (blocks, mut found) = (&self.table.term_blocks, Vec::new());
        let (start, end) = (sort_key(range.start()), sort_key(range.end()));
        let first = blocks.partition_point(|(key, _)| *key < start).saturating_sub(1);
        for (_, chunk) in blocks[first..].iter().take_while(|(key, _)| *key <= end) {
            let block = self.read(*chunk)?;
            let mut rest = block.as_slice();
            while !rest.is_empty() {
                let List { term, field, occurrences, passages, positions };
                (List { term, field, occurrences, passages, positions }, rest) =
                    postcard::take_from_bytes(rest).map_err(|_| damaged())?;
                if *term > **range.end() {
                    break;
                } else if *term >= **range.start() && wanted(&term) {
                    let (passages, positions) = (passages.into_owned(), positions.into_owned());
                    found.push(List {
                        term: term.into_owned().into(),
                        field,
                        occurrences,
                        passages,
                        positions,
                    });
                }
            }
        }
        Ok(found)
    }

    /// The lists of the terms that begin with `start` and are `wanted`.
    pub fn lists_from(
        &self,
        start: &str,
        wanted: impl FnMut(&str) -> bool,
    ) -> io::Result<Vec<List<'static>>> {
        self.lists(start..=&format!("{start}{}", char::MAX), wanted)
    }

    /// Calls `visit` with each passage that has the list's term, in order, and how often it has it.
    pub fn each_passage(&self, list: &List<'_>, mut visit: impl FnMut(u32, u32)) -> io::Result<()> {
        let bytes = list.passages.load(self)?;
        let (mut rest, mut passage) = (&*bytes, 0);
        while let (Some(step), Some(count)) = (take_number(&mut rest), take_number(&mut rest)) {
            passage += step;
            visit(passage, count);
        }
        Ok(())
    }

    /// Adds the positions of the list's term to `positions`, in order.
    pub fn add_positions(&self, list: &List<'_>, positions: &mut Vec<u32>) -> io::Result<()> {
        let bytes = list.positions.load(self)?;
        let (mut rest, mut position) = (&*bytes, 0);
        positions.reserve(list.occurrences as usize);
        while let Some(step) = take_number(&mut rest) {
            position += step;
            positions.push(position);
        }
        Ok(())
    }
}

/// Writes lists, which must come in the order of their terms, to a segment's file.
pub(super) struct Writer<'a> {
    file: &'a mut Vec<u8>,
    /// The position at which each passage ends.
    ends: Vec<u32>,
    /// The passage at every [`STRIDE`]th position.
    landmarks: Vec<u32>,
    blocks: Vec<([u8; 8], Chunk)>,
    first_key: [u8; 8],
    block: Vec<u8>,
    passages: Vec<u8>,
    positions: Vec<u8>,
}

impl<'a> Writer<'a> {
    pub fn new(file: &'a mut Vec<u8>, passages: &Passages) -> Self {
        let ends: Vec<_> = passages.iter().map(|passage| passage.start + u32::from(passage.words)).collect();
        let mut landmarks = Vec::new();
        for (passage, end) in (0..).zip(&ends) {
            landmarks.resize(end.div_ceil(STRIDE) as usize, passage);
        }
        let (blocks, first_key, block, passages, positions) = Default::default();
        Self { file, ends, landmarks, blocks, first_key, block, passages, positions }
    }

    pub fn add(&mut self, term: &str, field: Field, positions: &[u32]) -> io::Result<()> {
        self.passages.clear();
        self.positions.clear();
        let (mut rest, mut last_passage, mut last_position) = (positions, 0, 0);
        while let Some(first) = rest.first() {
            let mut passage = self.landmarks[(first / STRIDE) as usize];
            while self.ends[passage as usize] <= *first {
                passage += 1;
            }
            let (end, mut count) = (self.ends[passage as usize], 0);
            for position in rest.iter().take_while(|position| **position < end) {
                put_number(&mut self.positions, position - last_position);
                (last_position, count) = (*position, count + 1);
            }
            put_number(&mut self.passages, passage - last_passage);
            put_number(&mut self.passages, count);
            (rest, last_passage) = (&rest[count as usize..], passage);
        }
        if self.block.is_empty() {
            self.first_key = sort_key(term);
        }
        let list = List {
            term: term.into(),
            field,
            occurrences: positions.len() as u32,
            passages: Numbers::store(&self.passages, self.file),
            positions: Numbers::store(&self.positions, self.file),
        };
        self.block = postcard::to_extend(&list, std::mem::take(&mut self.block)).map_err(io::Error::other)?;
        if self.block.len() >= BLOCK_BYTES {
            self.end_block();
        }
        Ok(())
    }

    fn end_block(&mut self) {
        self.blocks.push((self.first_key, Chunk::append(self.file, &self.block)));
        self.block.clear();
    }

    /// Returns each block with the key of its first term.
    pub fn finish(mut self) -> Vec<([u8; 8], Chunk)> {
        if !self.block.is_empty() {
            self.end_block();
        }
        self.blocks
    }
}

/// Seven bits to a byte, lowest first. The top bit says that more follow.
#[inline]
fn put_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn take_number(bytes: &mut &[u8]) -> Option<u32> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}
