//! What every model API demands of a history. One bad item would fail every later turn.

use foldhash::HashSet;
use rayon::prelude::*;

use super::media;
use crate::agent::Profile;
use crate::read::tree::Key;
use crate::text::{is_blank, keep_ends};
use crate::{Body, Call, Entry, Input, Loss, Outcome, Part, Report};

const MOST_ID_CHARS: usize = 40;
const MOST_NAME_CHARS: usize = 64;
const MOST_KEY_BYTES: usize = 256;
const MOST_NESTING: usize = 100;
const MOST_INPUT_BYTES: usize = 1_000_000;

/// Whether the model gets the entry, and its API would refuse the request even from the agent that stored it.
pub fn is_refused(entry: &Entry) -> bool {
    let mut parts = entry.parts().iter().chain(entry.calls().iter().flat_map(Call::parts));
    entry.is_sent()
        && (parts.any(media::is_broken_image) || entry.calls().iter().any(|call| call.name.is_empty()))
}

pub(super) fn make_portable(entry: &mut Entry, profile: &Profile, report: &mut Report) {
    entry.for_each_parts(|parts| {
        parts.retain(|part| !part.as_text().is_some_and(is_blank));
        parts.iter_mut().for_each(|part| media::check(part, profile, report));
    });
    let Body::Reply(reply) = &mut entry.body else { return };
    if is_blank(&reply.text) {
        reply.text.clear();
    }
    if !profile.shows_reasoning && !std::mem::take(&mut reply.reasoning).is_empty() {
        report.add(Loss::ReasoningDropped, 1);
    }
    for call in &mut reply.calls {
        let outcome = call.outcome.get_or_insert_with(|| {
            report.add(Loss::MissingResult, 1);
            Outcome::error("No result was recorded: the call was interrupted, or was still running.")
        });
        if outcome.parts.is_empty() {
            outcome.parts.push(Part::text("(no output)"));
        }
        report.add(Loss::CallRepaired, (make_name_legal(&mut call.name) | make_input_legal(call)).into());
        if is_too_long(&call.input) {
            shorten_input(call, MOST_INPUT_BYTES / 8);
            entry.trace.shortened = true;
            report.add(Loss::TextShortened, 1);
        }
    }
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

pub(super) fn make_name_legal(name: &mut String) -> bool {
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if starts_well && name.len() <= MOST_NAME_CHARS && name.chars().all(is_word_char) {
        return false;
    }
    let start = if starts_well { "" } else { "tool_" };
    let legal = name.chars().map(|c| if is_word_char(c) { c } else { '_' });
    *name = start.chars().chain(legal).take(MOST_NAME_CHARS).collect();
    true
}

fn make_input_legal(call: &mut Call) -> bool {
    let Input::Json(json) = &call.input else { return false };
    let bytes = json.get().as_bytes();
    let is_long_key = |end: usize| {
        bytes[end - 1] != b'\\'
            && memchr::memrchr(b'"', &bytes[..end]).is_some_and(|start| end - start - 1 > MOST_KEY_BYTES)
    };
    let mut key_ends =
        memchr::memchr_iter(b'"', bytes).filter(|end| bytes[end + 1..].trim_ascii_start().starts_with(b":"));
    let has_long_key = bytes.len() > MOST_KEY_BYTES && key_ends.any(is_long_key);
    let is_illegal = has_long_key || is_too_deep(bytes);
    if is_illegal {
        (call.input, call.extras) = (Input::Text(json.get().into()), None);
    }
    is_illegal
}

/// Agents parse arguments recursively, and fail on a whole session if that overflows.
fn is_too_deep(json: &[u8]) -> bool {
    if memchr::memchr2_iter(b'{', b'[', json).nth(MOST_NESTING).is_none() {
        return false;
    }
    let (mut depth, mut in_string, mut bytes) = (0usize, false, json.iter());
    while let Some(byte) = bytes.next().filter(|_| depth <= MOST_NESTING) {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    depth > MOST_NESTING
}

fn is_too_long(input: &Input) -> bool {
    // Escaping makes free text up to six times as long.
    input.as_str().len() > MOST_INPUT_BYTES / 6
        && serde_json::to_vec(input).is_ok_and(|json| json.len() > MOST_INPUT_BYTES)
}

pub(super) fn shorten_input(call: &mut Call, bytes: usize) {
    let short = keep_ends(call.input.as_str(), bytes, |gap| {
        format!("\n[segue: {gap} bytes of this input left out]\n")
    });
    (call.input, call.extras) = (Input::Text(short.into_owned()), None);
}

/// An id that is legal and new is kept, so that text which mentions it still makes sense.
pub(super) fn make_call_ids_unique(
    held: &[Entry],
    entries: &mut [Entry],
    profile: &Profile,
    report: &mut Report,
) {
    // Gemini CLI cuts a `<name>__` prefix off an id, which could make two ids one.
    let is_legal = |id: &str| {
        (1..=MOST_ID_CHARS).contains(&id.len())
            && id.chars().all(is_word_char)
            && !id.contains("__")
            && profile.reserved_ids.is_none_or(|start| !id.starts_with(start))
    };
    let calls = entries.par_iter().with_min_len(256).flat_map_iter(Entry::calls);
    let keys: Vec<_> = calls.map(|call| is_legal(&call.id).then(|| Key::of(&call.id))).collect();
    let mut used: HashSet<_> = held.iter().flat_map(Entry::calls).map(|call| Key::of(&call.id)).collect();
    used.reserve(keys.len());
    let mut keys = keys.into_iter();
    for entry in entries {
        let mut spare = entry.id;
        for call in entry.calls_mut() {
            let mut key = keys.next().flatten();
            report.add(Loss::CallRepaired, key.is_none_or(|key| used.contains(&key)).into());
            while !key.is_some_and(|key| used.insert(key)) {
                spare = spare.derive(0);
                call.id = format!("call_{spare}");
                key = Some(Key::of(&call.id));
            }
        }
    }
}
