//! What is indexed of a session: the text of each turn, masked, and sorted by kind.

use std::borrow::Cow;
use std::hash::BuildHasher;

use camino::Utf8Path;
use rustc_hash::FxBuildHasher;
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

/// What one turn gives the index.
pub struct Content<'a> {
    pub turn: Turn<'a>,
    /// The entries of the sub-agents that ran during it, where those are no sessions of their own.
    pub subagents: &'a [Entry],
    pub workspace: Option<&'a Utf8Path>,
}

enum Piece<'a> {
    Text(Cow<'a, str>),
    Input(&'a Input),
}

impl Content<'_> {
    fn pieces(&self) -> impl Iterator<Item = (Kind, Piece<'_>)> {
        let of_subagents =
            self.subagents.iter().flat_map(pieces_of_entry).map(|(_, piece)| (Kind::Subagent, piece));
        self.turn.entries.iter().flat_map(pieces_of_entry).chain(of_subagents)
    }
}

fn pieces_of_entry(entry: &Entry) -> impl Iterator<Item = (Kind, Piece<'_>)> {
    let kind = match &entry.body {
        _ if entry.is_aside() => None,
        Body::Prompt(_) => Some(Kind::Prompt),
        Body::Reply(_) => Some(Kind::Reply),
        // The turns that it stands for are indexed, and it comes wrapped in the agent's own words.
        Body::Note(_) if entry.is_summary() => None,
        Body::Note(_) => Some(Kind::Output),
    };
    let calls = kind.map_or(&[][..], |_| entry.calls());
    kind.map(|kind| (kind, Piece::Text(entry.text())))
        .into_iter()
        .chain(calls.iter().flat_map(pieces_of_call))
}

fn pieces_of_call(call: &Call) -> impl Iterator<Item = (Kind, Piece<'_>)> {
    let printed = call.effects.iter().filter_map(|effect| match effect {
        Effect::Shell { output, .. } => output.as_deref().map(Cow::from),
        _ => None,
    });
    let outputs = [call.output()].into_iter().chain(printed).map(|text| (Kind::Output, Piece::Text(text)));
    [(Kind::Input, Piece::Input(&call.input))].into_iter().chain(outputs)
}

/// The turn's number, time and digest, which cost far less than its text.
pub fn head(content: &Content<'_>) -> TurnHead {
    let add = |seed: u64, text: &str| xxh3_64_with_seed(text.as_bytes(), seed);
    let second = content.turn.entries.iter().find_map(|entry| entry.time).map(|time| time.as_second());
    // With its prompt's id, the digest tells the turn from any other that has the same words.
    let id = content.turn.prompt().map_or(0, |prompt| FxBuildHasher.hash_one(prompt.id));
    let start = add(id, content.workspace.map_or("", Utf8Path::as_str));
    let digest = content.pieces().fold(start, |seed, (kind, piece)| match piece {
        Piece::Text(text) => add(seed ^ kind as u64, &text),
        Piece::Input(input) => add(seed, input.as_str()),
    });
    TurnHead { number: content.turn.number as u32, digest, second }
}

pub fn of_turn(head: TurnHead, content: &Content<'_>) -> TurnText {
    let (mut text, workspace) = (TurnText::new(head), content.workspace);
    for (kind, piece) in content.pieces() {
        match piece {
            Piece::Text(piece) => add(text.of(kind), &piece),
            Piece::Input(input) => add(text.of(kind), &arguments(input)),
        }
    }
    let entries = content.turn.entries.iter().chain(content.subagents);
    let calls = entries.flat_map(Entry::calls).filter(|call| !call.failed());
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
    // An escape sequence would join the word after it. Other unsafe characters go when an excerpt is cut.
    let piece = if piece.contains('\x1b') { printable(piece) } else { piece.into() };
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
