//! The parts of a secret that give it away by themselves.
//!
//! A value may be found with a wrapper, as in `Some("…")`, `user/…` or a string of JSON. A reply repeats it without.

use super::find;
use crate::secrets::bytes::is_base64_url;
use crate::secrets::judge::FileKind;
use crate::secrets::judge::spelling::{is_patterned, reads_as_words};
use crate::secrets::texts::Text;
use crate::secrets::view::View;

/// So many letters and digits in a row are not a UUID's, and do not recur by chance.
const LONG_RUN: usize = 16;

/// The longest random run in `value`, and the secrets that it holds as JSON.
pub(in crate::secrets) fn telling_parts(value: &str) -> Vec<String> {
    let mut nested = Vec::new();
    if value.contains("\\\"") {
        find(Text::Plain(&View::json_string(value).text), &|| FileKind::Unknown, &mut nested);
    }
    let run = longest_random_run(value).map(str::to_owned);
    nested.into_iter().flat_map(|finding| finding.pieces).chain(run).collect()
}

/// Only the longest, because a shorter one may be public, as the header of a JWT is.
fn longest_random_run(value: &str) -> Option<&str> {
    let runs = value.split(|c| !u8::try_from(c).is_ok_and(is_base64_url));
    let run = runs.max_by_key(|run| run.len())?;
    let run = run.strip_prefix("0x").unwrap_or(run);
    let is_random = |part: &[u8]| part.len() >= LONG_RUN && !reads_as_words(part) && !is_patterned(part);
    (run.len() < value.len() && run.as_bytes().split(|b| b"-_".contains(b)).any(is_random)).then_some(run)
}
