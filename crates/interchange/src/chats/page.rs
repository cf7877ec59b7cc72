//! A share page: the data in its scripts, else the messages that a browser drew before it was saved.

use std::cell::Cell;
use std::collections::HashSet;

use camino::Utf8Path;
use dom_query::{Document, NodeId, NodeRef};
use html5ever::ParseOpts;
use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::{Tracer, TreeBuilderOpts};
use serde::de::DeserializeOwned;
use serde_json::Value;
use session_core::read::limits;
use session_core::read::repair::without_lone_surrogates;
use session_core::{Error, Result};

use super::json::Item;
use super::{Block, CHATGPT, CLAUDE, Chat, Message, Role, turbo};
use crate::items;

const MOST_DEPTH: usize = 512;
const BYTES_BETWEEN_CHECKS: usize = 1024;
const ROLE: &str = "data-message-author-role";
const DRAWN: &str =
    "[data-message-author-role], [data-testid=user-message], .font-claude-response, .font-claude-message";

pub fn read(html: &str, name: &Utf8Path) -> Result<Chat> {
    let page = parse(html).ok_or_else(|| limits::past(name, "its elements are nested over 512 deep"))?;
    // A browser wraps the JSON that it shows in `pre`.
    let scripts: Vec<_> = page.select("script, body > pre").nodes().iter().map(NodeRef::text).collect();
    let chunks = scripts.iter().flat_map(|script| script.split("streamController.enqueue(").skip(1));
    let stream: String = chunks.filter_map(leading::<String>).collect();
    let in_plain_json = || {
        scripts.iter().find_map(|script| {
            let json = script.split_once("__remixContext").and_then(|(_, rest)| rest.split_once('='));
            find_chat(&leading(json.map_or(script, |(_, json)| json))?).map(Value::to_string)
        })
    };
    match turbo::conversation(&stream).map_err(|limit| limits::past(name, limit))?.or_else(in_plain_json) {
        Some(json) => items::parse::<Item>(&json, name, "the chat")?.read(name),
        None => drawn(&page).ok_or_else(|| {
            let cause = "the page holds no conversation; let it load in a browser and save it as a complete page, \
                         or paste its text";
            Error::unreadable(name, cause)
        }),
    }
}

/// The JSON value that `script` starts with.
fn leading<T: DeserializeOwned>(script: &str) -> Option<T> {
    serde_json::Deserializer::from_str(&without_lone_surrogates(script)).into_iter().next()?.ok()
}

fn find_chat(value: &Value) -> Option<&Value> {
    match value {
        Value::Object(_)
            if ["mapping", "linear_conversation", "chat_messages"]
                .iter()
                .any(|key| !value[key].is_null()) =>
        {
            Some(value)
        }
        Value::Object(members) => members.values().find_map(find_chat),
        Value::Array(items) => items.iter().find_map(find_chat),
        _ => None,
    }
}

fn drawn(page: &Document) -> Option<Chat> {
    let found = page.select(DRAWN);
    let ids: HashSet<_> = found.nodes().iter().map(|node| node.id).collect();
    let outermost =
        found.nodes().iter().filter(|node| !node.ancestors_it(None).any(|above| ids.contains(&above.id)));
    let message = |node: &NodeRef<'_>| {
        let is_user =
            node.attr(ROLE).or_else(|| node.attr("data-testid")).is_some_and(|role| role.starts_with("user"));
        // A prompt is drawn as it was typed, unless it has paragraphs.
        let is_plain =
            is_user && node.descendants_it().all(|each| !each.has_name("p") && !each.has_name("pre"));
        let text =
            if is_plain { node.text() } else { node.md(Some(&["script", "style", "button", "svg", "img"])) };
        let mut message = Message::saying(if is_user { Role::User } else { Role::Assistant }, text.trim());
        let images = node.descendants_it().filter(|each| is_user && each.has_name("img"));
        message.blocks.extend(images.map(|_| Block::Absent("an image".into())));
        message
    };
    let source = if found.nodes().first()?.has_attr(ROLE) { CHATGPT } else { CLAUDE };
    let title = page.select("head > title").text();
    let title = title
        .trim()
        .trim_start_matches("ChatGPT - ")
        .trim_end_matches(" | Claude")
        .trim_end_matches(" - Claude");
    let title = Some(title.to_owned()).filter(|title| !["ChatGPT", "Claude"].contains(&title.as_str()));
    Some(Chat::unnamed(source, title, outermost.map(message).collect()))
}

/// `None` if it nests too deeply. The parser's time grows with the square of the depth, so it is stopped early.
fn parse(mut html: &str) -> Option<Document> {
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
    let mut parser =
        html5ever::parse_document(Document::default(), ParseOpts { tree_builder, ..ParseOpts::default() });
    while !html.is_empty() {
        let piece;
        (piece, html) = html.split_at(html.floor_char_boundary(BYTES_BETWEEN_CHECKS));
        parser.process(piece.into());
        let open = OpenElements::default();
        parser.tokenizer.sink.trace_handles(&open);
        if open.0.get() > MOST_DEPTH {
            return None;
        }
    }
    Some(parser.finish())
}

/// Counts the elements that the parser holds on to.
#[derive(Default)]
struct OpenElements(Cell<usize>);

impl Tracer for OpenElements {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.0.update(|count| count + 1);
    }
}
