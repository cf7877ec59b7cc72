//! A column with a telling heading: in CSV, in Markdown, in what databases and tools print, or in SQL's `INSERT`.

use std::ops::Range;

use super::{Search, quotes};
use crate::secrets::bytes::{WINDOW, byte, has_digit, is_name, is_quote, line_before, run_end, skip_blanks};
use crate::secrets::judge::Place;
use crate::secrets::judge::names::Name;
use crate::secrets::judge::spelling::reads_as_words;

/// How many rows in turn may have no secret in the column before the table is given up.
const MOST_PLAIN_ROWS: usize = 4;

pub(super) fn find(search: &mut Search<'_>, name: &Name) -> bool {
    let text = search.text;
    let after = quotes::skip_closing(text, name.span.end);
    let ends_cell = b",;|\t\r\n)".contains(&byte(text, run_end(text, after, 64, |b| b == b' ')))
        || text[after..].starts_with(b"  ")
        || text[after..].starts_with(" │".as_bytes());
    if !ends_cell {
        return false;
    }
    let lead = line_before(text, name.span.start);
    if in_insert(search, name, lead) {
        return true;
    }
    let is_heading = |b: u8| is_name(b) || b" \t,;|\"*`".contains(&b) || !b.is_ascii();
    if lead.len() == WINDOW || !lead.iter().all(|&b| is_heading(b)) {
        return false;
    }
    let heading = name.span.start - lead.len()..run_end(text, after, WINDOW, is_heading);
    let line = &text[heading.clone()];
    let delimiter = ["|", "│", ",", ";", "  ", "\t"]
        .into_iter()
        .find(|delimiter| cells(text, heading.clone(), delimiter).filter(|cell| cell.len() > 1).count() > 1);
    let Some(delimiter) = delimiter.filter(|_| matches!(byte(text, heading.end), b'\r' | b'\n')) else {
        return false;
    };
    let column = cells(text, heading.clone(), delimiter).position(|cell| cell.end >= name.span.end);
    // A sentence has commas too, but longer phrases between them, and a full stop.
    let is_short = |cell: Range<usize>| text[cell].split(|&b| b == b' ').count() <= 4;
    let is_table = reads_as_words(line)
        && !line.ends_with(b".")
        && cells(text, heading.clone(), delimiter).all(is_short);
    let Some(column) = column.filter(|_| is_table) else { return false };

    let (width, found_before) = (cells(text, heading.clone(), delimiter).count(), search.found.len());
    let (mut end, mut plain_rows) = (heading.end, 0);
    while end < text.len() && plain_rows < MOST_PLAIN_ROWS {
        let start = run_end(text, end, 2, |b| b == b'\r' || b == b'\n');
        end = run_end(text, start, 16 * WINDOW, |b| b != b'\r' && b != b'\n');
        let row = cells(text, start..end, delimiter);
        let cell = row.clone().nth(column).filter(|_| row.count() == width);
        let is_secret = cell.is_some_and(|cell| {
            // A tool may have put a line number before the first cell.
            let start = text[cell.clone()]
                .iter()
                .rposition(|&b| b <= b' ')
                .map_or(cell.start, |at| cell.start + at + 1);
            let is_data = has_digit(&text[start..cell.end]) && !text[start..cell.end].contains(&b'_');
            (start == cell.start || column == 0)
                && search.offer(
                    start..cell.end,
                    name.sign,
                    if is_data { Place::Setting } else { Place::Code },
                )
        });
        plain_rows = if is_secret { 0 } else { plain_rows + 1 };
    }
    // Other columns hold other anchors.
    search.last = 0..0;
    search.found.len() > found_before
}

/// The cells of a line, without the blanks and quotes around them.
fn cells(
    text: &[u8],
    line: Range<usize>,
    delimiter: &'static str,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let (text, mut next) = (&text[..line.end], Some(line.start));
    std::iter::from_fn(move || {
        let start = run_end(text, next?, WINDOW, |b| b == b' ');
        let quoted = quotes::literal(text, start).filter(|_| is_quote(text[start]));
        let from = quoted.as_ref().map_or(start, |(_, end)| *end);
        let end = (from..text.len()).find(|&at| text[at..].starts_with(delimiter.as_bytes()));
        next = end.map(|end| end + delimiter.len());
        let bare = start..start + text[start..end.unwrap_or(text.len())].trim_ascii_end().len();
        Some(quoted.map_or(bare, |(contents, _)| contents))
    })
}

/// `INSERT INTO users (name, password) VALUES ('ada', '…')`
fn in_insert(search: &mut Search<'_>, name: &Name, lead: &[u8]) -> bool {
    let text = search.text;
    let Some(open) = memchr::memrchr(b'(', lead) else { return false };
    let close = run_end(text, name.span.end, WINDOW, |b| b != b')' && b != b'\n');
    let keyword = run_end(text, close + 1, 16, |b| b.is_ascii_whitespace());
    if !text.get(keyword..keyword + 6).is_some_and(|word| word.eq_ignore_ascii_case(b"values")) {
        return false;
    }
    let start = run_end(text, skip_blanks(text, keyword + 6), 16, |b| b.is_ascii_whitespace() || b == b'(');
    let row = start..run_end(text, start, 4 * WINDOW, |b| b != b'\n');
    let cell = cells(text, row, ",").nth(lead[open..].iter().filter(|&&b| b == b',').count());
    cell.is_some_and(|cell| is_quote(byte(text, cell.end)) && search.offer(cell, name.sign, Place::Setting))
}
