//! How much input is too much.

use std::cell::Cell;
use std::io::{self, Read};

use camino::Utf8Path;
use session_core::Error;
use session_core::read::jsonl::MOST_SESSION_BYTES;

/// Real conversations shrink about tenfold.
pub const MOST_RATIO: u64 = 200;

/// The most that `compressed` bytes may expand to.
pub fn most_expanded(compressed: u64) -> u64 {
    compressed.saturating_mul(MOST_RATIO).clamp(128 << 20, MOST_SESSION_BYTES)
}

pub const EXPANDS: &str = "it expands over 200-fold, or past 8 GB";

/// A reader that fails once it has given `left` bytes. Its owner can top a borrowed `left` up.
pub struct Bounded<R, L> {
    pub input: R,
    pub left: L,
    pub limit: &'static str,
}

impl<R> Bounded<R, Cell<u64>> {
    pub fn new(input: R, most: u64, limit: &'static str) -> Self {
        Self { input, left: Cell::new(most), limit }
    }
}

impl<R: Read, L: std::borrow::Borrow<Cell<u64>>> Read for Bounded<R, L> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (read, left) = (self.input.read(buffer)?, self.left.borrow());
        left.set(left.get().checked_sub(read as u64).ok_or_else(|| io::Error::other(PastLimit(self.limit)))?);
        Ok(read)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct PastLimit(&'static str);

/// Words a failure of a [`Bounded`] reader as the limit that it is.
pub fn explain(error: Error) -> Error {
    if let Error::Io { path, cause, .. } = &error
        && let Some(PastLimit(limit)) = cause.get_ref().and_then(|cause| cause.downcast_ref())
    {
        return past(path, limit);
    }
    error
}

/// The error for input at `path` that is past `limit`.
pub fn past(path: &Utf8Path, limit: &'static str) -> Error {
    Error::TooLarge { path: path.to_owned(), limit }
}
