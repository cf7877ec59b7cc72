//! Searching a large file from its end, and not again what an earlier run has searched.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Searching a smaller file takes less than a millisecond, which is not worth a note.
const SMALLEST_NOTED: u64 = 2 << 20;

thread_local! {
    /// The notes of the innermost [`Searches::during`] on this thread.
    static CURRENT: RefCell<Option<Searches>> = const { RefCell::new(None) };
}

/// A file's length at one moment, with a hash of its last bytes. A change to anything earlier moves those.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileEnd {
    /// The length in bytes.
    pub length: u64,
    fingerprint: u64,
}

impl FileEnd {
    /// The end of the first `length` bytes of `file`.
    pub fn at(mut file: &File, length: u64) -> io::Result<Self> {
        let mut last = vec![0; length.min(4 << 10) as usize];
        file.seek(SeekFrom::Start(length - last.len() as u64))?;
        file.read_exact(&mut last)?;
        Ok(Self { length, fingerprint: xxh3_64(&last) })
    }

    /// Whether `file` has at most grown since it ended here.
    pub fn is_in(self, file: &File) -> bool {
        Self::at(file, self.length).is_ok_and(|now| now == self)
    }
}

/// Notes on what [`rfind`] found in one session's file.
///
/// A row needs the file's last title, and a file that has none must be searched to its start. A caller that keeps
/// these notes between two peeks has only the new bytes searched the second time, whichever adapter peeks. Each
/// note is checked against the file before it is used, so the row is the same with them or without.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Searches(Vec<Search>);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Search {
    /// A hash of what was searched for.
    needle: u64,
    end: FileEnd,
    found: Option<u64>,
}

impl Searches {
    /// Runs `peek`, whose calls of [`rfind`] use these notes and bring them up to date.
    pub fn during<T>(&mut self, peek: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(Some(std::mem::take(self)));
        let result = peek();
        *self = CURRENT.replace(outer).unwrap_or_default();
        result
    }

    /// Whether there is no note, as for any small file.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The offset of the last `needle` in the file, searched for from the end.
pub fn rfind(file: &File, needle: &str) -> io::Result<Option<u64>> {
    let (length, hash) = (file.metadata()?.len(), xxh3_64(needle.as_bytes()));
    CURRENT.with_borrow_mut(|current| {
        let Some(Searches(notes)) = current.as_mut().filter(|_| length >= SMALLEST_NOTED) else {
            return rfind_between(file, needle, 0, length);
        };
        let earlier =
            notes.extract_if(.., |note| note.needle == hash).next().filter(|note| note.end.is_in(file));
        let start = earlier.map_or(0, |note| note.end.length.saturating_sub(needle.len() as u64));
        let found = rfind_between(file, needle, start, length)?.or(earlier.and_then(|note| note.found));
        notes.push(Search { needle: hash, end: FileEnd::at(file, length)?, found });
        Ok(found)
    })
}

fn rfind_between(mut file: &File, needle: &str, start: u64, end: u64) -> io::Result<Option<u64>> {
    const STEP: u64 = 128 << 10;
    let (finder, mut bytes) = (memchr::memmem::Finder::new(needle), Vec::new());
    for block in (start / STEP..end.div_ceil(STEP)).rev() {
        bytes.clear();
        bytes.reserve(STEP as usize + needle.len());
        file.seek(SeekFrom::Start(block * STEP))?;
        file.take(STEP + needle.len() as u64).read_to_end(&mut bytes)?;
        if let Some(at) = finder.find_iter(&bytes).last() {
            return Ok(Some(block * STEP + at as u64));
        }
    }
    Ok(None)
}
