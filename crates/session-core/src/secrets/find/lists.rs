//! A plural name with a list of values: `API_KEYS=…,…`, `["…", "…"]`, or the items of a YAML list.

use super::assignments::{Separator, read_separator};
use super::{Search, quotes};
use crate::secrets::bytes::{WINDOW, is_token, run_end};
use crate::secrets::judge::Place;
use crate::secrets::judge::names::Name;

pub(super) fn find(search: &mut Search<'_>, name: &Name) -> bool {
    let text = search.text;
    let separator = read_separator(text, quotes::skip_closing(text, name.span.end));
    let Some((_, mut at)) =
        separator.filter(|(separator, _)| name.is_plural && *separator != Separator::Blank)
    else {
        return false;
    };
    let found_before = search.found.len();
    loop {
        let start = run_end(text, at, WINDOW, |b| b.is_ascii_whitespace() || b",;[\"'".contains(&b));
        let start = start + if text[start..].starts_with(b"- ") { 2 } else { 0 };
        let start = run_end(text, start, 1, |b| b == b'"' || b == b'\'');
        at = run_end(text, start, 16 * WINDOW, is_token);
        // The next line of an env file has a name of its own.
        let is_assignment = text[start..at].windows(2).any(|pair| pair[0] == b'=' && pair[1] != b'=');
        if is_assignment || !search.offer(start..at, name.sign, Place::Code) {
            return search.found.len() > found_before;
        }
    }
}
