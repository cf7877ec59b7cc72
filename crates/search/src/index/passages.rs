//! What is indexed of a session: its text, masked, in passages that each have one turn and one role.

use std::borrow::Cow;

use camino::Utf8Path;
use segue::core::agent::Row;
use segue::core::secrets::Cleaner;
use segue::core::text::printable;
use segue::core::{Body, Call, Effect, Entry, Input, Turn};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Role;
use crate::query::normalised;

/// An excerpt costs reading one passage, so none is much longer than this.
const PASSAGE_BYTES: usize = 16 << 10;
const OVERLAP: usize = 200;
/// No file has a longer path, and a path's endings take the square of its length.
const LONGEST_PATH: usize = 4096;

/// Text that a search can find.
#[derive(Debug)]
pub struct Passage {
    pub role: Role,
    pub text: String,
}

enum Piece<'a> {
    Text(Role, Cow<'a, str>),
    Input(&'a Input),
}

fn entries<'a>(turn: &Turn<'a>) -> impl Iterator<Item = &'a Entry> + use<'a> {
    turn.entries.iter().filter(|entry| !entry.is_aside())
}

fn pieces<'a>(turn: &Turn<'a>) -> impl Iterator<Item = Piece<'a>> + use<'a> {
    entries(turn).flat_map(|entry| {
        let role = match &entry.body {
            Body::Prompt(_) => Some(Role::Prompt),
            Body::Reply(_) => Some(Role::Reply),
            // The turns that it stands for are indexed, and it comes wrapped in the agent's own words.
            Body::Note(_) if entry.is_summary() => None,
            Body::Note(_) => Some(Role::Tool),
        };
        let said = role.map(|role| Piece::Text(role, entry.text()));
        said.into_iter().chain(entry.calls().iter().flat_map(pieces_of_call))
    })
}

fn pieces_of_call(call: &Call) -> impl Iterator<Item = Piece<'_>> {
    let printed = call.effects.iter().filter_map(|effect| match effect {
        Effect::Shell { output, .. } => output.as_deref().map(Cow::from),
        _ => None,
    });
    let outputs = [call.output()].into_iter().chain(printed).map(|text| Piece::Text(Role::Tool, text));
    [Piece::Input(&call.input)].into_iter().chain(outputs)
}

/// Differs whenever what is indexed of the turn does, and costs far less.
pub fn digest(turn: &Turn<'_>, workspace: Option<&Utf8Path>) -> u64 {
    let add = |seed: u64, text: &str| xxh3_64_with_seed(text.as_bytes(), seed);
    pieces(turn).fold(add(0, workspace.map_or("", Utf8Path::as_str)), |seed, piece| match piece {
        Piece::Text(role, text) => add(seed ^ role as u64, &text),
        Piece::Input(input) => add(seed, input.as_str()),
    })
}

pub fn of_turn(turn: &Turn<'_>) -> Vec<Passage> {
    let mut passages = Vec::new();
    for piece in pieces(turn) {
        match piece {
            Piece::Text(role, text) => add(&mut passages, role, &text),
            Piece::Input(input) => add(&mut passages, Role::Tool, &arguments(input)),
        }
    }
    passages
}

/// The session's title, workspace and id.
pub fn of_row(row: &Row, cleaner: &mut Cleaner) -> Vec<Passage> {
    // A title that is only the first prompt is found as that.
    let title =
        Some(row.title.as_str()).filter(|title| !row.first_message.starts_with(title.trim_end_matches('…')));
    let workspace = row.workspace.as_deref().map(Utf8Path::as_str);
    let mut passages = Vec::new();
    for (role, text) in
        [(Role::Title, title), (Role::Workspace, workspace), (Role::Id, Some(row.session.id.as_str()))]
    {
        add(&mut passages, role, &cleaner.mask_text(text.unwrap_or_default()));
    }
    passages
}

/// Every ending of the path of each file that the turn changed: `/a/b.rs`, `a/b.rs` and `b.rs`.
pub fn changed_files(turn: &Turn<'_>, workspace: Option<&Utf8Path>) -> Vec<String> {
    let effects =
        entries(turn).flat_map(Entry::calls).filter(|call| !call.failed()).flat_map(|call| &call.effects);
    let mut endings = Vec::new();
    for path in effects.flat_map(Effect::changed_paths) {
        let path = normalised(&workspace.unwrap_or("".as_ref()).join(path));
        if path.len() > LONGEST_PATH {
            continue;
        }
        endings.extend(path.match_indices('/').map(|(at, _)| path[at + 1..].to_owned()));
        endings.push(path);
    }
    endings
}

fn add(passages: &mut Vec<Passage>, role: Role, text: &str) {
    let text = printable(text);
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (head, tail) = cut(rest);
        let last = passages.iter_mut().rev().take(4).find(|passage| passage.role == role);
        match last.filter(|last| last.text.len() + head.len() < PASSAGE_BYTES) {
            Some(last) => last.text.extend(["\n", head]),
            None => passages.push(Passage { role, text: head.into() }),
        }
        rest = tail;
    }
}

/// A passage's worth of the text, and the rest, which repeats its end so that no short phrase is cut in two.
fn cut(text: &str) -> (&str, &str) {
    if text.len() <= PASSAGE_BYTES {
        return (text, "");
    }
    let gap_before = |end: usize| {
        let (start, end) = (text.floor_char_boundary(end - OVERLAP), text.floor_char_boundary(end));
        text[start..end].rfind(|c: char| !c.is_alphanumeric()).map_or(end, |at| start + at)
    };
    let end = gap_before(PASSAGE_BYTES);
    (&text[..end], &text[gap_before(end - OVERLAP)..])
}

/// The values of a call's arguments. Their names are the agent's, and the same in every session.
fn arguments(input: &Input) -> Cow<'_, str> {
    fn collect(value: &Value, text: &mut String) {
        match value {
            Value::String(string) => text.extend([string, "\n"]),
            Value::Number(number) => text.extend([&number.to_string(), "\n"]),
            Value::Array(items) => items.iter().for_each(|item| collect(item, text)),
            Value::Object(members) => members.values().for_each(|member| collect(member, text)),
            Value::Null | Value::Bool(_) => {}
        }
    }
    let Input::Json(json) = input else { return input.as_str().into() };
    let mut text = String::new();
    collect(&serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().into()), &mut text);
    text.into()
}
