//! PEM, OpenSSH and PGP private keys.
//!
//! Only the base64 is replaced, line by line. The armour, line numbers, diff signs, quotes and escapes stay, so
//! a patch or a string literal that holds a key keeps its structure.

use std::ops::Range;

use super::Search;
use crate::secrets::bytes::{byte, contains, is_base64, run_end};
use crate::secrets::judge::spelling::{randomness, reads_as_words};

const DASHES: &[u8] = b"----";

/// How many lines without key material may come in a row: headers, a blank line, a hunk header.
const MAX_GAP: usize = 6;

/// Records the lines of the key whose `BEGIN` line holds `anchor`.
pub(super) fn find(search: &mut Search<'_>, anchor: Range<usize>) {
    let text = search.text;
    let Some(mut at) = body_start(text, anchor) else { return };
    let mut material: Vec<Range<usize>> = Vec::new();
    // Short lines are known to be part of the key only once it ends.
    let mut short: Vec<Range<usize>> = Vec::new();
    let opens_block = line(text, at).0.is_empty();
    let mut gap = 0;
    while gap <= MAX_GAP {
        let (span, next) = line(text, at);
        let known = material.len();
        material.extend(runs(text, span.clone()).filter(|run| is_material(&text[run.clone()])));
        let last = runs(text, span.clone()).last().filter(|run| !is_line_number(text, run, span.end));
        let is_armour = text[span.end..].starts_with(DASHES);
        if material.len() > known {
            gap = 0;
            short.clear();
            // A key whose line breaks became blanks has its short last line here too.
            short.extend(last.filter(|run| is_armour && material.last() != Some(run)));
        } else {
            let follows_material = gap == 0 && known > 0;
            let is_alone =
                || runs(text, span.clone()).filter(|run| !is_number(&text[run.clone()])).count() == 1;
            let last = last.filter(|run| !is_armour && byte(text, run.end) != b']');
            match last {
                Some(run) if follows_material && text[run.end - 1] == b'=' => material.push(run),
                Some(run) if follows_material && run.end == text.len() && is_alone() => material.push(run),
                Some(run) if follows_material || ((known > 0 || opens_block) && is_alone()) => {
                    short.push(run)
                }
                _ => {}
            }
            gap += 1;
        }
        if is_armour
            && text[run_end(text, span.end, 8, |b| b == b'-')..].trim_ascii_start().starts_with(b"END")
        {
            material.append(&mut short);
        }
        match next {
            Some(next) => at = next,
            None => break,
        }
    }
    // A short word among the lines is a remark, and would be masked wherever it recurs.
    material
        .retain(|line| !reads_as_words(&text[line.clone()]) && !contains(&text[line.clone()], "REDACTED"));
    // Short lines alone are a placeholder, such as `MIIE...`.
    if material.iter().any(|line| line.len() >= 16) {
        search.record("private-key", &material, false);
    }
}

fn body_start(text: &[u8], anchor: Range<usize>) -> Option<usize> {
    let rest = &text[anchor.end..];
    let rest = rest.strip_prefix(b" BLOCK").or_else(|| rest.strip_prefix(b" ")).unwrap_or(rest);
    let begins = contains(&text[anchor.start.saturating_sub(24)..anchor.start], "BEGIN ");
    (begins && rest.starts_with(DASHES)).then(|| run_end(text, text.len() - rest.len(), 5, |b| b == b'-'))
}

/// The line at `start`, and where the next starts. The next armour ends the search, so no text is read twice.
fn line(text: &[u8], start: usize) -> (Range<usize>, Option<usize>) {
    for at in memchr::memchr3_iter(b'\n', b'\\', b'-', &text[start..]).map(|at| start + at) {
        match text[at..] {
            [b'\n', ..] => return (start..at, Some(at + 1)),
            [b'\\', b'n', ..] => return (start..at, Some(at + 2)),
            [b'-', b'-', b'-', b'-', ..] => return (start..at, None),
            _ => {}
        }
    }
    (start..text.len(), None)
}

/// The runs of base64 in `line`, less a diff's leading `+` and the letters of escapes.
fn runs(text: &[u8], line: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let text = &text[..line.end];
    let mut at = line.start;
    std::iter::from_fn(move || {
        let starts = |&i: &usize| is_base64(text[i]) && text[i] != b'+' && text[i - 1] != b'\\';
        let start = (at..text.len()).find(starts)?;
        at = run_end(text, start, usize::MAX, is_base64);
        while text[at..].starts_with(b"\\/") {
            at = run_end(text, at + 1, usize::MAX, is_base64);
        }
        Some(start..at)
    })
}

fn is_material(run: &[u8]) -> bool {
    let capitals = run.iter().filter(|b| b.is_ascii_uppercase()).count();
    // Base64 is two fifths capitals. Words, paths and digests have far fewer.
    run.len() >= 16 && capitals > 0 && (capitals * 4 >= run.len() || randomness(run) > 12.0)
        || run.len() >= 60
}

fn is_number(run: &[u8]) -> bool {
    run.iter().all(u8::is_ascii_digit)
}

fn is_line_number(text: &[u8], run: &Range<usize>, line_end: usize) -> bool {
    run.end < line_end && is_number(&text[run.clone()])
}
