//! Encoding JSON Lines on every core.

use std::io::{self, BufRead, BufReader, Read};

use rayon::prelude::*;
use serde::Serialize;

use super::Sink;

/// A buffer of JSON Lines.
///
/// ```
/// let mut lines = session_core::write::Lines::default();
/// lines.push(&["a\u{2028}b"])?;
/// assert_eq!(lines.as_ref(), b"[\"a\\u2028b\"]\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Lines(Vec<u8>, Vec<u8>);

/// Writes the bytes from [`as_text`](super::json::as_text) as a string, through a buffer.
struct Escaping<'a>(&'a mut Vec<u8>);

impl serde_json::ser::Formatter for Escaping<'_> {
    fn write_byte_array<W: io::Write + ?Sized>(&mut self, writer: &mut W, bytes: &[u8]) -> io::Result<()> {
        self.0.clear();
        json_escape_simd::escape_into(simdutf8::basic::from_utf8(bytes).map_err(io::Error::other)?, self.0);
        writer.write_all(self.0)
    }
}

impl Lines {
    /// Adds one record. U+2028 and U+2029 are escaped, as JavaScript readers take them for line ends.
    pub fn push(&mut self, record: &(impl Serialize + ?Sized)) -> io::Result<()> {
        let start = self.0.len();
        record.serialize(&mut serde_json::Serializer::with_formatter(&mut self.0, Escaping(&mut self.1)))?;
        let line = &self.0[start..];
        if memchr::memchr_iter(0xe2, line).any(|at| matches!(line[at + 1..], [0x80, 0xa8 | 0xa9, ..])) {
            let escaped =
                String::from_utf8_lossy(line).replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029");
            self.0.splice(start.., escaped.into_bytes());
        }
        self.0.push(b'\n');
        Ok(())
    }

    /// Writes one record to `out`.
    pub fn write_one(out: Sink<'_>, record: &impl Serialize) -> io::Result<()> {
        let mut lines = Self::default();
        lines.push(record).and_then(|()| out.write_all(&lines.0))
    }
}

impl io::Write for Lines {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.0.write(text)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl AsRef<[u8]> for Lines {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// Writes the lines that `encode` makes of each index below `count`, in order.
///
/// One window of items is encoded in parallel while the one before it is written, into reused buffers.
pub fn write_each(
    out: Sink<'_>,
    count: usize,
    encode: impl Fn(usize, &mut Lines) -> io::Result<()> + Sync,
) -> io::Result<()> {
    write_in_chunks(out, count, 32, encode)
}

/// [`write_each`] with `size` items to a job. Two dozen jobs' output is in memory at once.
pub fn write_in_chunks(
    out: &mut dyn io::Write,
    count: usize,
    size: usize,
    encode: impl Fn(usize, &mut Lines) -> io::Result<()> + Sync,
) -> io::Result<()> {
    const CHUNKS: usize = 12;
    let fill = |lines: &mut Lines, start: usize| {
        lines.0.clear();
        (start..count.min(start + size)).try_for_each(|index| encode(index, lines))
    };
    let [mut filling, mut full] = [(); 2].map(|()| [(); CHUNKS].map(|()| Lines::default()));
    if count <= size {
        return fill(&mut filling[0], 0).and_then(|()| out.write_all(&filling[0].0));
    }
    let mut flush = |window: &[Lines]| window.iter().try_for_each(|lines| out.write_all(&lines.0));
    for start in (0..count).step_by(size * CHUNKS) {
        let mut encode_window = || {
            filling
                .par_iter_mut()
                .enumerate()
                .try_for_each(|(chunk, lines)| fill(lines, start + chunk * size))
        };
        let mut encoded = Ok(());
        let written = rayon::in_place_scope(|scope| {
            scope.spawn(|_| encoded = encode_window());
            flush(&full)
        });
        written.and(encoded)?;
        std::mem::swap(&mut filling, &mut full);
    }
    flush(&full)
}

/// Writes one JSON object: the members of `fields`, then under `key` a list of all that `items` makes of each
/// index below `count`. The first index must give an item.
///
/// ```
/// let mut out = Vec::new();
/// session_core::write::write_with_list(&mut out, &serde_json::json!({"id": 7}), "all", 2, |index| [index])?;
/// assert_eq!(out, b"{\"id\":7,\"all\":[\n0\n,1\n]}\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn write_with_list<I: IntoIterator<Item: Serialize>>(
    out: Sink<'_>,
    fields: &serde_json::Value,
    key: &str,
    count: usize,
    items: impl Fn(usize) -> I + Sync,
) -> io::Result<()> {
    writeln!(out, "{},\"{key}\":[", fields.to_string().strip_suffix('}').unwrap_or_default())?;
    write_each(out, count, |index, lines| {
        items(index).into_iter().enumerate().try_for_each(|(number, item)| {
            lines.0.extend((index + number > 0).then_some(b','));
            lines.push(&item)
        })
    })?;
    out.write_all(b"]}\n")
}

/// Copies lines for a fork. `rewrite` gets each, without a byte-order mark or line end, and may give
/// another in its place; an empty one drops it.
pub fn copy_lines(
    input: impl Read,
    out: Sink<'_>,
    mut rewrite: impl FnMut(&[u8]) -> Option<Vec<u8>>,
) -> io::Result<()> {
    let (mut input, mut buffer) = (BufReader::with_capacity(256 << 10, input), Vec::new());
    while input.read_until(b'\n', &mut buffer)? > 0 {
        let line = buffer.strip_prefix(crate::read::files::BOM).unwrap_or(&buffer).trim_ascii_end();
        let rewritten = rewrite(line);
        let line = rewritten.as_deref().unwrap_or(line);
        if !line.is_empty() {
            out.write_all(line).and_then(|()| out.write_all(b"\n"))?;
        }
        buffer.clear();
    }
    Ok(())
}
