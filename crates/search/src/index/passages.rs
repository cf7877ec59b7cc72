//! What is indexed of a session: the text of each turn, masked, and sorted by kind.

use std::borrow::Cow;

use camino::Utf8Path;
use segue::core::agent::Row;
use segue::core::secrets::Cleaner;
use segue::core::text::printable;
use segue::core::{Body, Call, Effect, Entry, Input, Turn};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::query::normalised;
use crate::segment::{Kind, TurnHead, TurnText};

/// No file has a longer path, and a path's endings take the square of its length.
const LONGEST_PATH: usize = 4096;

enum Piece<'a> {
    Text(Kind, Cow<'a, str>),
    Input(&'a Input),
}

fn entries<'a>(turn: &Turn<'a>) -> impl Iterator<Item = &'a Entry> + use<'a> {
    turn.entries.iter().filter(|entry| !entry.is_aside())
}

fn pieces<'a>(turn: &Turn<'a>) -> impl Iterator<Item = Piece<'a>> + use<'a> {
    entries(turn).flat_map(|entry| {
        let kind = match &entry.body {
            Body::Prompt(_) => Some(Kind::Prompt),
            Body::Reply(_) => Some(Kind::Reply),
            // The turns that it stands for are indexed, and it comes wrapped in the agent's own words.
            Body::Note(_) if entry.is_summary() => None,
            Body::Note(_) => Some(Kind::Output),
        };
        let said = kind.map(|kind| Piece::Text(kind, entry.text()));
        said.into_iter().chain(entry.calls().iter().flat_map(pieces_of_call))
    })
}

fn pieces_of_call(call: &Call) -> impl Iterator<Item = Piece<'_>> {
    let printed = call.effects.iter().filter_map(|effect| match effect {
        Effect::Shell { output, .. } => output.as_deref().map(Cow::from),
        _ => None,
    });
    let outputs = [call.output()].into_iter().chain(printed).map(|text| Piece::Text(Kind::Output, text));
    [Piece::Input(&call.input)].into_iter().chain(outputs)
}

/// The turn's number, time and digest, which cost far less than its text.
pub fn head(turn: &Turn<'_>, workspace: Option<&Utf8Path>) -> TurnHead {
    let add = |seed: u64, text: &str| xxh3_64_with_seed(text.as_bytes(), seed);
    let digest =
        pieces(turn).fold(add(0, workspace.map_or("", Utf8Path::as_str)), |seed, piece| match piece {
            Piece::Text(kind, text) => add(seed ^ kind as u64, &text),
            Piece::Input(input) => add(seed, input.as_str()),
        });
    let second = turn.entries.iter().find_map(|entry| entry.time).map(|time| time.as_second());
    TurnHead { number: turn.number as u32, digest, second }
}

pub fn of_turn(head: TurnHead, turn: &Turn<'_>, workspace: Option<&Utf8Path>) -> TurnText {
    let mut text = TurnText::new(head);
    for piece in pieces(turn) {
        match piece {
            Piece::Text(kind, piece) => add(text.of(kind), &piece),
            Piece::Input(input) => add(text.of(Kind::Input), &arguments(input)),
        }
    }
    let calls = entries(turn).flat_map(Entry::calls).filter(|call| !call.failed());
    for path in calls.flat_map(|call| &call.effects).flat_map(Effect::changed_paths) {
        let path = normalised(&workspace.unwrap_or("".as_ref()).join(path));
        if path.len() <= LONGEST_PATH {
            text.of(Kind::Files).extend([&path, "\0"]);
        }
    }
    text
}

/// The session's title, workspace and id, as its turn 0.
pub fn of_row(row: &Row, cleaner: &mut Cleaner) -> TurnText {
    let mut text = TurnText::new(TurnHead::default());
    // A title that is only the first prompt is found as that.
    if !row.first_message.starts_with(row.title.trim_end_matches('…')) {
        add(text.of(Kind::Title), &cleaner.mask_text(&row.title));
    }
    add(text.of(Kind::Workspace), &cleaner.mask_text(row.workspace.as_deref().map_or("", Utf8Path::as_str)));
    add(text.of(Kind::Id), row.session.id.as_str());
    text
}

/// Adds `piece`, which is masked already, to `text` on a line of its own.
fn add(text: &mut String, piece: &str) {
    let piece = printable(piece);
    if !piece.trim().is_empty() {
        text.extend([piece.trim(), "\n"]);
    }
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
