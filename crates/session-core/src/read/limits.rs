//! How much input is too much.

use std::cell::Cell;
use std::io::{self, Read};

use camino::Utf8Path;

use super::jsonl::MOST_SESSION_BYTES;
use crate::Error;

/// How far compressed input may expand. Real conversations shrink about tenfold.
pub const MOST_RATIO: u64 = 200;

/// The limit that [`most_expanded`] sets, in words.
pub const EXPANDS: &str = "it expands over 200-fold, or past 8 GB";

/// The most that `compressed` bytes may expand to.
pub fn most_expanded(compressed: u64) -> u64 {
    compressed.saturating_mul(MOST_RATIO).clamp(128 << 20, MOST_SESSION_BYTES)
}

/// A reader that fails once it has given too much. [`at`](crate::IoContext::at) words that as the limit it is.
///
/// ```
/// use session_core::{IoContext, read::limits::Bounded};
/// let mut endless = Bounded::new(std::io::repeat(0), 1000, "it is over 1 kB");
/// let error = std::io::copy(&mut endless, &mut std::io::sink()).at("read", "a".as_ref()).unwrap_err();
/// assert!(error.to_string().starts_with("a is past a limit: it is over 1 kB"));
/// ```
#[derive(Debug)]
pub struct Bounded<R, L = Cell<u64>> {
    /// What is read.
    pub input: R,
    /// How many more bytes it may give. Borrowed, this can be shared or topped up.
    pub left: L,
    /// The limit in words.
    pub limit: &'static str,
}

impl<R> Bounded<R> {
    /// `input`, up to `most` bytes.
    pub fn new(input: R, most: u64, limit: &'static str) -> Self {
        Self { input, left: Cell::new(most), limit }
    }

    /// A decoder that reads from `compressed` bytes.
    pub fn expanding(decoder: R, compressed: u64) -> Self {
        Self::new(decoder, most_expanded(compressed), EXPANDS)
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
pub(crate) struct PastLimit(pub &'static str);

/// The error for input at `path` that is past `limit`.
pub fn past(path: &Utf8Path, limit: &'static str) -> Error {
    Error::TooLarge { path: path.to_owned(), limit }
}
