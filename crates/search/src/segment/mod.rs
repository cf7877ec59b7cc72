//! A segment: one file of the index, which is written once and never changed.
//!
//! It holds some turns of some sessions: their text, compressed, and for each term the passages and positions
//! at which it stands. The file is a row of chunks, then a [`Table`] that says what is where, then the table's
//! length. The table has each chunk's checksum, and the file is named after the table's. So damage is noticed
//! before anything is parsed, and a write needs no `fsync`.

mod builder;
mod dictionary;
mod table;
mod vocabulary;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};

use camino::Utf8Path;
use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::Decompressor;

pub use self::builder::{Builder, file_term};
pub use self::dictionary::{Field, List};
use self::table::{Chunk, Extent};
pub use self::table::{Kind, Part, Table, TurnHead, TurnText, Version};

const FOOTER_BYTES: u64 = 8;

pub struct Segment {
    /// The name of its file.
    pub name: String,
    pub table: Table,
    source: Source,
}

enum Source {
    /// Stays readable after another process has removed it.
    File(Mutex<File>),
    Memory(Vec<u8>),
}

impl Segment {
    pub fn open(folder: &Utf8Path, name: &str) -> io::Result<Self> {
        let mut file = File::open(folder.join(name))?;
        let (footer, mut length) = (file.seek(SeekFrom::End(-FOOTER_BYTES.cast_signed()))?, [0; _]);
        file.read_exact(&mut length)?;
        let start = footer.checked_sub(u64::from_le_bytes(length)).ok_or_else(damaged)?;
        let table = read_at(&mut file, start, footer - start)?;
        if name_of(&table) != name {
            return Err(damaged());
        }
        let table = postcard::from_bytes(&table).map_err(|_| damaged())?;
        let mut segment = Self { name: name.into(), table, source: Source::File(file.into()) };
        segment.table.passages.0 = segment.read(segment.table.passages_chunk)?;
        Ok(segment)
    }

    /// The bytes of its file, if it is only in memory.
    pub fn unsaved(&self) -> Option<&[u8]> {
        if let Source::Memory(bytes) = &self.source { Some(bytes) } else { None }
    }

    /// Notes that its bytes are now in `file`, and frees them.
    pub fn saved_in(&mut self, file: File) {
        self.source = Source::File(file.into());
    }

    fn read(&self, chunk: Chunk) -> io::Result<Vec<u8>> {
        let bytes = match &self.source {
            Source::File(file) => {
                read_at(&mut *file.lock().unwrap_or_else(PoisonError::into_inner), chunk.start, chunk.length)?
            }
            Source::Memory(bytes) => read_at(&mut io::Cursor::new(bytes), chunk.start, chunk.length)?,
        };
        if chunk.is_of(&bytes) { Ok(bytes) } else { Err(damaged()) }
    }
}

/// Reads the text of passages. It remembers the last block, as neighbours share one.
#[derive(Default)]
pub struct TextReader {
    decompressor: Decompressor<'static>,
    /// The chunk that `block` came from.
    chunk: Option<Chunk>,
    block: Vec<u8>,
}

impl TextReader {
    pub fn passage(&mut self, segment: &Segment, number: usize) -> io::Result<&str> {
        let page = segment.read(segment.table.extent_pages[number / Extent::PER_PAGE])?;
        let extents: Vec<Extent> = postcard::from_bytes(&page).map_err(|_| damaged())?;
        let Extent { block: chunk, offset, bytes } = extents[number % Extent::PER_PAGE];
        if self.chunk.take() != Some(chunk) {
            self.block.clear();
            self.block.reserve(builder::LARGEST_BLOCK);
            self.decompressor.decompress_to_buffer(&segment.read(chunk)?, &mut self.block)?;
        }
        self.chunk = Some(chunk);
        let bytes = &self.block[offset.into()..][..bytes.into()];
        simdutf8::basic::from_utf8(bytes).map_err(|_| damaged())
    }

    /// A turn as it was given to the [`Builder`].
    pub fn turn(&mut self, segment: &Segment, turn: usize) -> io::Result<TurnText> {
        let mut text = TurnText::new(segment.table.turns[turn].head);
        for number in segment.table.passages_of(turn) {
            text.of(segment.table.passages.get(number).kind).push_str(self.passage(segment, number)?);
        }
        Ok(text)
    }
}

fn read_at(source: &mut (impl Read + Seek), start: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    source.seek(SeekFrom::Start(start))?;
    source.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn name_of(table: &[u8]) -> String {
    format!("{:016x}.segment", xxh3_64(table))
}

pub fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "its files are damaged")
}
