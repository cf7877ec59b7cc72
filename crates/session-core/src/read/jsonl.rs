//! Parsing JSON Lines on every core, through small buffers, repairing what is damaged.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::{Mutex, PoisonError};

use camino::Utf8Path;
use rayon::prelude::*;

use super::{files, repair};
use crate::{Error, IoContext, Loss, Report, Result};

/// Small enough to stay in a core's cache between being read and being parsed, and for the allocator to reuse.
const BLOCK: usize = 96 << 10;
/// In a block, this many damaged lines are named. The rest are only counted.
const PLACES_NAMED: usize = 8;
/// The longest line.
pub const MOST_LINE_BYTES: usize = 128 << 20;
/// The largest session, once decompressed.
pub const MOST_SESSION_BYTES: u64 = 8 << 30;

/// The records of one input, in order, each with the byte offset of its line.
#[derive(Debug)]
pub struct Records<T> {
    blocks: Vec<Vec<(u64, T)>>,
    /// How many bytes were read.
    pub length: u64,
}

impl<T> IntoIterator for Records<T> {
    type Item = (u64, T);
    type IntoIter = std::iter::Flatten<std::vec::IntoIter<Vec<(u64, T)>>>;

    fn into_iter(self) -> Self::IntoIter {
        self.blocks.into_iter().flatten()
    }
}

/// Parses each line of `input` with `parse`, which gives `None` for a record of no interest.
///
/// A byte-order mark, CRLF and blank lines are accepted. A line that `parse` refuses is repaired if it
/// can be, and counted in `report` either way. `path` only names the input.
///
/// ```
/// use session_core::{Loss, Report, read::jsonl};
/// let (input, mut report) = ("{\"n\":1}\r\n{\"n\":2}{\"n\":3}\n{\"n\"", Report::default());
/// let parse = |line: &str, _: &mut Report| serde_json::from_str::<serde_json::Value>(line).map(Some);
/// let records = jsonl::read(input.as_bytes(), "a.jsonl".as_ref(), &mut report, parse)?;
/// assert_eq!(records.into_iter().count(), 3);
/// assert_eq!(report.examples(Loss::DamagedRecord), ["a.jsonl:3"]);
/// # Ok::<(), session_core::Error>(())
/// ```
pub fn read<T: Send>(
    input: impl Read + Send,
    path: &Utf8Path,
    report: &mut Report,
    parse: impl Fn(&str, &mut Report) -> serde_json::Result<Option<T>> + Sync,
) -> Result<Records<T>> {
    let mut blocks = Vec::new();
    let length = read_blocks(input, path, report, parse, |block| blocks.push(block))?;
    Ok(Records { blocks, length })
}

/// The same, but gives each record to `consume`, in order, while later lines are still being parsed.
/// Returns how many bytes were read.
pub fn read_each<T: Send>(
    input: impl Read + Send,
    path: &Utf8Path,
    report: &mut Report,
    parse: impl Fn(&str, &mut Report) -> serde_json::Result<Option<T>> + Sync,
    mut consume: impl FnMut(u64, T) + Send,
) -> Result<u64> {
    read_blocks(input, path, report, parse, |block| {
        block.into_iter().for_each(|(offset, record)| consume(offset, record))
    })
}

fn read_blocks<T: Send>(
    input: impl Read + Send,
    path: &Utf8Path,
    report: &mut Report,
    parse: impl Fn(&str, &mut Report) -> serde_json::Result<Option<T>> + Sync,
    mut consume: impl FnMut(Vec<(u64, T)>) + Send,
) -> Result<u64> {
    let mut lines_before = 0;
    let deliver = move |block: Parsed<T>| {
        report.merge(block.report);
        for (loss, line) in block.damage {
            report.note(loss, format!("{path}:{}", lines_before + line));
        }
        lines_before += block.lines;
        consume(block.records);
    };
    // Whoever finishes the block that is due delivers it, and any that were waiting for it.
    let queue = Mutex::new((0, BTreeMap::new(), deliver));
    let handle = |(number, block): (usize, Result<Block>)| {
        let parsed = block?.parse(&parse);
        let (due, waiting, deliver) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.insert(number, parsed);
        while let Some(block) = waiting.remove(due) {
            deliver(block);
            *due += 1;
        }
        Ok(())
    };
    let mut blocks = Blocks { input, path, carried: Vec::new(), offset: 0, ended: false };
    blocks.next().map(|first| handle((0, first))).transpose()?;
    if !blocks.ended {
        (1..).zip(blocks.by_ref()).par_bridge().try_for_each(handle)?;
    }
    Ok(blocks.offset)
}

/// Cuts the input into blocks of whole lines.
struct Blocks<'a, R> {
    input: R,
    path: &'a Utf8Path,
    carried: Vec<u8>,
    offset: u64,
    ended: bool,
}

impl<R: Read> Blocks<'_, R> {
    fn fill(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.carried.len() + BLOCK);
        bytes.append(&mut self.carried);
        loop {
            let start = bytes.len();
            let read: io::Result<usize> = self.input.by_ref().take(BLOCK as u64).read_to_end(&mut bytes);
            if read.at("read", self.path)? < BLOCK {
                self.ended = true;
                return Ok(bytes);
            }
            let limit = if bytes.len() > MOST_LINE_BYTES {
                "a line is over 128 MB"
            } else if self.offset > MOST_SESSION_BYTES {
                "it is over 8 GB"
            } else if let Some(newline) = memchr::memrchr(b'\n', &bytes[start..]) {
                self.carried.extend(bytes.drain(start + newline + 1..));
                return Ok(bytes);
            } else {
                continue;
            };
            return Err(Error::TooLarge { path: self.path.to_owned(), limit });
        }
    }
}

impl<R: Read> Iterator for Blocks<'_, R> {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let offset = self.offset;
        let bytes =
            self.fill().inspect(|bytes| self.offset += bytes.len() as u64).inspect_err(|_| self.ended = true);
        Some(bytes.map(|bytes| Block { offset, bytes }))
    }
}

struct Block {
    offset: u64,
    bytes: Vec<u8>,
}

struct Parsed<T> {
    records: Vec<(u64, T)>,
    lines: usize,
    damage: Vec<(Loss, usize)>,
    report: Report,
}

impl Block {
    fn parse<T>(self, parse: &impl Fn(&str, &mut Report) -> serde_json::Result<Option<T>>) -> Parsed<T> {
        let Self { offset, bytes } = self;
        let mut parsed =
            Parsed { records: Vec::new(), lines: 0, damage: Vec::new(), report: Report::default() };
        let mut start = 0;
        let unterminated = (!bytes.ends_with(b"\n")).then_some(bytes.len());
        for end in memchr::memchr_iter(b'\n', &bytes).chain(unterminated) {
            let at = offset + start as u64;
            parsed.lines += 1;
            let damage = parse_line(&bytes[start..end], |line| {
                parsed.records.extend(parse(line, &mut parsed.report)?.map(|record| (at, record)));
                Ok(())
            });
            match damage {
                Some(loss) if parsed.damage.len() < PLACES_NAMED => parsed.damage.push((loss, parsed.lines)),
                Some(loss) => parsed.report.add(loss, 1),
                None => {}
            }
            start = end + 1;
        }
        parsed.records.shrink_to_fit();
        parsed
    }
}

/// Gives `parse` each record on a line, and tells what was wrong with the line, if anything.
pub(super) fn parse_line(line: &[u8], mut parse: impl FnMut(&str) -> serde_json::Result<()>) -> Option<Loss> {
    let line = line.strip_prefix(files::BOM).unwrap_or(line).trim_ascii();
    if line.is_empty()
        || line.starts_with(b"{") && simdutf8::basic::from_utf8(line).is_ok_and(|line| parse(line).is_ok())
    {
        return None;
    }
    let cleaned = repair::clean(line);
    let (objects, torn) = repair::whole_objects(&cleaned);
    let refused = objects.into_iter().filter(|object| parse(object).is_err()).count();
    Some(if torn || refused > 0 { Loss::DamagedRecord } else { Loss::RepairedRecord })
}
