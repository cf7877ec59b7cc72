//! Reading a few lines from either end of a file, for a list.
//!
//! Each visitor says whether to go on. A line that it refuses is repaired and offered again.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

use jiff::Timestamp;

use super::files;
use super::jsonl::{MOST_LINE_BYTES, parse_line};
pub use super::searches::{FileEnd, Searches, rfind};
use crate::agent::{Locator, Row};
use crate::marks::Mark;
use crate::{AgentId, IoContext, Part, Result};

const FIRST_READ: usize = 16 << 10;
/// How far from an end to look before giving up.
const REACH: u64 = 64 << 20;

/// What a visitor makes of a line.
pub type Visit = serde_json::Result<ControlFlow<()>>;

/// Stops if `done`.
pub fn stop_if(done: bool) -> Visit {
    Ok(if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
}

fn offer(line: &[u8], visit: &mut impl FnMut(&str) -> Visit) -> bool {
    let mut done = false;
    parse_line(line, |record| visit(record).map(|flow| done |= flow.is_break()));
    done
}

/// Visits lines from the start.
///
/// ```
/// use session_core::read::peek;
/// let mut seen = Vec::new();
/// peek::forwards(&b"{}\n{\"a\":1}\n{}"[..], |line| {
///     seen.push(line.len());
///     peek::stop_if(line.contains('a'))
/// })?;
/// assert_eq!(seen, [2, 7]);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn forwards(input: impl Read, mut visit: impl FnMut(&str) -> Visit) -> io::Result<()> {
    let (mut input, mut line) = (BufReader::with_capacity(FIRST_READ, input.take(REACH)), Vec::new());
    while input.read_until(b'\n', &mut line)? > 0 && !offer(&line, &mut visit) {
        line.clear();
    }
    Ok(())
}

/// Visits lines from the end.
pub fn backwards(mut file: &File, mut visit: impl FnMut(&str) -> Visit) -> io::Result<()> {
    let length = file.metadata()?.len();
    let (mut end, mut partial) = (length, Vec::new());
    while end > 0 && length - end < REACH {
        let size = end.min((length - end).clamp(FIRST_READ as u64, 256 << 10).max(partial.len() as u64));
        end -= size;
        let mut bytes = Vec::with_capacity(size as usize + partial.len());
        file.seek(SeekFrom::Start(end))?;
        file.take(size).read_to_end(&mut bytes)?;
        bytes.append(&mut partial);
        let mut rest = bytes.as_slice();
        while let Some(newline) = memchr::memrchr(b'\n', rest) {
            if offer(&rest[newline + 1..], &mut visit) {
                return Ok(());
            }
            rest = &rest[..newline];
        }
        partial = rest.to_vec();
    }
    if end == 0 {
        offer(&partial, &mut visit);
    }
    Ok(())
}

/// The first thing that `find` makes of a line, from the start.
pub fn first<T>(
    input: impl Read,
    mut find: impl FnMut(&str) -> serde_json::Result<Option<T>>,
) -> io::Result<Option<T>> {
    let mut found = None;
    forwards(input, |line| keep_first(&mut found, find(line)?))?;
    Ok(found)
}

/// The first thing that `find` makes of a line, from the end.
pub fn last<T>(
    file: &File,
    mut find: impl FnMut(&str) -> serde_json::Result<Option<T>>,
) -> io::Result<Option<T>> {
    let mut found = None;
    backwards(file, |line| keep_first(&mut found, find(line)?))?;
    Ok(found)
}

fn keep_first<T>(found: &mut Option<T>, next: Option<T>) -> Visit {
    *found = found.take().or(next);
    stop_if(found.is_some())
}

/// What a list needs of one message.
#[derive(Debug)]
pub struct Glimpse {
    /// When it was written.
    pub time: Option<Timestamp>,
    /// Its text, if it is a prompt: see [`listed_prompt`].
    pub prompt: Option<String>,
}

/// A list's row, from the two ends of a session's file. `glimpse` gives `None` for a line that is no message.
pub fn row(
    agent: AgentId,
    session: &Locator,
    title: Option<&str>,
    glimpse: impl Fn(&str) -> serde_json::Result<Option<Glimpse>>,
) -> Result<Row> {
    let (path, file, mut updated) = (&session.path, files::open(&session.path)?, None);
    let first =
        first(&file, |line| Ok(glimpse(line)?.and_then(|message| message.prompt))).at("read", path)?;
    let last = last(&file, |line| {
        let Some(Glimpse { time, prompt }) = glimpse(line)? else { return Ok(None) };
        updated = updated.or(time);
        Ok(prompt)
    });
    let row = Row::new(agent, session, title, first.as_deref(), last.at("read", path)?.as_deref());
    Ok(Row { updated: updated.unwrap_or(row.updated), ..row })
}

/// The text that a list shows for a user message; `None` if the message is a note or the `/segue` command.
pub fn listed_prompt(parts: &[Part], mark: Option<&Mark>) -> Option<String> {
    let text = Part::join(parts);
    if mark.is_some_and(|mark| !mark.is_prompt()) || super::invokes_segue(&text) {
        None
    } else if crate::text::is_blank(&text) {
        parts.iter().find_map(Part::as_media).map(|_| "[Image]".into())
    } else {
        Some(text.into_owned())
    }
}

/// What `parse` makes of the line that starts at `offset`.
pub fn line_at<T>(
    mut file: &File,
    offset: u64,
    mut parse: impl FnMut(&str) -> serde_json::Result<Option<T>>,
) -> io::Result<Option<T>> {
    let (mut line, mut found) = (Vec::new(), None);
    file.seek(SeekFrom::Start(offset))?;
    BufReader::new(file.take(MOST_LINE_BYTES as u64)).read_until(b'\n', &mut line)?;
    parse_line(&line, |record| parse(record).map(|parsed| found = parsed));
    Ok(found)
}

/// What `parse` makes of the last record that starts with `start`.
pub fn last_record<T>(
    file: &File,
    start: &str,
    parse: impl FnMut(&str) -> serde_json::Result<Option<T>>,
) -> io::Result<Option<T>> {
    rfind(file, start)?.map_or(Ok(None), |offset| line_at(file, offset, parse))
}
