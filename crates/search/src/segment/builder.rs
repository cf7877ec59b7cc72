//! Building a segment in memory.
//!
//! Adding text only appends a number for each word. The lists are made at the end, by one counting sort,
//! which is several times quicker than growing a list for each term as it comes.

use std::io;

use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::Compressor;

use super::dictionary::{self, Field};
use super::table::{Chunk, Extent, Kind, Part, Passage, Table, Turn, TurnText, Version};
use super::vocabulary::Vocabulary;
use super::{Segment, Source, name_of};
use crate::words::each_term;

/// The most bytes in a passage, by field. What was said is scored a few paragraphs at a time.
const PASSAGE_BYTES: [usize; 2] = [1 << 10, 8 << 10];
/// The size at which a block of text is compressed, by field. An excerpt costs decompressing one.
const BLOCK_BYTES: [usize; 2] = [2 << 10, 16 << 10];
pub(super) const LARGEST_BLOCK: usize = BLOCK_BYTES[1] + PASSAGE_BYTES[1];
/// Levels below 0 skip entropy coding, which takes most of the time on blocks this small.
const COMPRESSION_LEVEL: i32 = -1;
/// A term takes about as much memory as this many words.
const WORDS_PER_TERM: usize = 12;

/// The list that a word belongs to, and in the lowest bit whether it takes a new position.
#[derive(Clone, Copy)]
struct Token(u32);

impl Token {
    fn new(term: u32, field: Field, is_part: bool) -> Self {
        Self((term * 2 + field as u32) << 1 | u32::from(!is_part))
    }

    fn list(self) -> usize {
        (self.0 >> 1) as usize
    }

    fn step(self) -> u32 {
        self.0 & 1
    }
}

/// Text that waits to be compressed.
#[derive(Default)]
struct OpenBlock {
    /// The indexes of its passages.
    passages: Vec<usize>,
    text: Vec<u8>,
}

#[derive(Default)]
pub struct Builder {
    table: Table,
    file: Vec<u8>,
    vocabulary: Vocabulary,
    tokens: Vec<Token>,
    /// The index in `tokens` at which each passage ends.
    token_ends: Vec<usize>,
    /// Where `finish` sorts the words to.
    positions: Vec<u32>,
    /// One for each passage.
    extents: Vec<Extent>,
    next_position: u32,
    /// One for each field.
    open_blocks: [OpenBlock; 2],
    compressor: Option<Compressor<'static>>,
}

impl Builder {
    /// The words in a full segment. Building one takes about 12 bytes of memory for each.
    pub const FULL: usize = 6 << 20;
    /// The positions left empty between two texts, so that their words are never near each other.
    pub const GAP: u32 = 16;

    pub fn is_empty(&self) -> bool {
        self.table.parts.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.tokens.len() + self.vocabulary.len() * WORDS_PER_TERM >= Self::FULL
    }

    /// Begins the part that the next turns belong to.
    pub fn start_part(&mut self, version: Version) {
        self.table.parts.push(Part { version, first_turn: self.table.turns.len() as u32 });
    }

    /// The version of the part that is being added.
    pub fn version(&mut self) -> Option<&mut Version> {
        Some(&mut self.table.parts.last_mut()?.version)
    }

    pub fn add_turn(&mut self, turn: &TurnText) -> io::Result<()> {
        let (first_passage, mut said_words) = (self.table.passages.len() as u32, 0);
        for (kind, mut rest) in turn.texts() {
            self.next_position += Self::GAP;
            while !rest.is_empty() {
                let passage;
                (passage, rest) = rest.split_at(passage_length(kind, rest));
                let words = self.add_passage(kind, passage)?;
                if kind.field() == Field::Said {
                    said_words += u32::from(words);
                }
            }
        }
        self.table.turns.push(Turn { head: turn.head, said_words, first_passage });
        Ok(())
    }

    /// Returns how many words the passage has.
    fn add_passage(&mut self, kind: Kind, text: &str) -> io::Result<u16> {
        let (field, mut words) = (kind.field(), 0);
        let mut add = |term: &str, is_part: bool| {
            self.tokens.push(Token::new(self.vocabulary.number(term), field, is_part));
            words += u16::from(!is_part);
        };
        if kind == Kind::Files {
            for path in text.split_terminator('\0') {
                add(&file_term(path), false);
                path.match_indices('/').for_each(|(at, _)| add(&file_term(&path[at + 1..]), true));
            }
        } else {
            each_term(text, |term| add(term.text, term.is_part));
        }
        self.token_ends.push(self.tokens.len());

        let block = &mut self.open_blocks[field as usize];
        block.passages.push(self.extents.len());
        self.extents.push(Extent {
            block: Chunk::default(),
            offset: block.text.len() as u16,
            bytes: text.len() as u16,
        });
        let turn = self.table.turns.len() as u32;
        self.table.passages.push(Passage { kind, turn, start: self.next_position, words });
        self.next_position += u32::from(words);
        block.text.extend_from_slice(text.as_bytes());
        if block.text.len() >= BLOCK_BYTES[field as usize] {
            self.close_block(field)?;
        }
        Ok(words)
    }

    fn close_block(&mut self, field: Field) -> io::Result<()> {
        let block = &mut self.open_blocks[field as usize];
        if !block.text.is_empty() {
            let compressor = match &mut self.compressor {
                Some(compressor) => compressor,
                none => none.insert(Compressor::new(COMPRESSION_LEVEL)?),
            };
            let chunk = Chunk::append(&mut self.file, &compressor.compress(&block.text)?);
            block.passages.drain(..).for_each(|passage| self.extents[passage].block = chunk);
            block.text.clear();
        }
        Ok(())
    }

    /// Returns the segment, still in memory, and leaves the builder empty.
    pub fn finish(&mut self) -> io::Result<Segment> {
        Field::BOTH.into_iter().try_for_each(|field| self.close_block(field))?;
        let Self { mut table, mut file, vocabulary, mut tokens, token_ends, mut positions, extents, .. } =
            std::mem::take(self);

        // `bounds[list]` starts as where the list begins in `positions`, and ends as where it ends.
        let mut bounds = vec![0u32; vocabulary.len() * 2];
        tokens.iter().for_each(|token| bounds[token.list()] += 1);
        bounds.iter_mut().fold(0, |total, bound| total + std::mem::replace(bound, total));
        positions.resize(tokens.len(), 0);
        let mut start = 0;
        for (passage, end) in table.passages.iter().zip(token_ends) {
            let mut position = passage.start - 1;
            for token in &tokens[std::mem::replace(&mut start, end)..end] {
                position += token.step();
                let next = &mut bounds[token.list()];
                positions[*next as usize] = position;
                *next += 1;
            }
        }

        let mut dictionary = dictionary::Writer::new(&mut file, &table.passages);
        for (term, number) in vocabulary.sorted() {
            for field in Field::BOTH {
                let list = Token::new(number, field, false).list();
                let start = list.checked_sub(1).map_or(0, |previous| bounds[previous]);
                if start < bounds[list] {
                    dictionary.add(term, field, &positions[start as usize..bounds[list] as usize])?;
                }
            }
        }
        table.term_blocks = dictionary.finish();
        // The next segment takes over the two large buffers, as the system would have to clear fresh ones.
        tokens.clear();
        (self.tokens, self.positions) = (tokens, positions);

        table.passages_chunk = Chunk::append(&mut file, &table.passages.0);
        for page in extents.chunks(Extent::PER_PAGE) {
            table
                .extent_pages
                .push(Chunk::append(&mut file, &postcard::to_allocvec(page).map_err(io::Error::other)?));
        }
        let bytes = postcard::to_allocvec(&table).map_err(io::Error::other)?;
        file.extend_from_slice(&bytes);
        file.extend((bytes.len() as u64).to_le_bytes());
        Ok(Segment { name: name_of(&bytes), table, source: Source::Memory(file) })
    }
}

/// The term under which a changed file is found by `ending`, which is its path or the end of that.
pub fn file_term(ending: &str) -> String {
    format!("/{:x}", xxh3_64(ending.as_bytes()))
}

/// How much of `text` makes its first passage. It ends after a line or a sentence, or at least between words.
fn passage_length(kind: Kind, text: &str) -> usize {
    let most = PASSAGE_BYTES[kind.field() as usize];
    if text.len() <= most {
        return text.len();
    }
    let head = &text[..text.floor_char_boundary(most)];
    if kind == Kind::Files {
        return head.rfind('\0').map_or(head.len(), |at| at + 1);
    }
    let start = head.ceil_char_boundary(most / 2);
    let tail = &head[start..];
    let end = (tail.rfind('\n').map(|at| at + 1))
        .or_else(|| tail.rfind(". ").map(|at| at + 2))
        .or_else(|| tail.rfind(|c: char| !c.is_alphanumeric()));
    end.map_or(head.len(), |end| start + end)
}
