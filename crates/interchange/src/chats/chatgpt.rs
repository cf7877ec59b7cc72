//! A ChatGPT conversation, from a share or an account export.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde::Deserialize;
use session_core::read::lenient::Shape;
use session_core::{Call, Input, Loss, Report};

use super::json::branch;
use super::{Block, Message, Role, blocks};

#[derive(Deserialize)]
pub struct Node {
    id: Option<String>,
    parent: Option<String>,
    message: Option<Record>,
}

#[derive(Deserialize)]
struct Record {
    author: Author,
    create_time: Option<f64>,
    recipient: Option<String>,
    content: Option<Content>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Author {
    role: String,
    name: Option<String>,
}

#[derive(Deserialize)]
struct Content {
    content_type: Option<String>,
    parts: Option<Vec<Shape<Piece>>>,
    text: Option<String>,
    result: Option<String>,
    thoughts: Option<Vec<Thought>>,
}

#[derive(Deserialize)]
struct Piece {
    text: Option<String>,
    content_type: Option<String>,
}

#[derive(Deserialize)]
struct Thought {
    summary: Option<String>,
    content: Option<String>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    is_visually_hidden_from_conversation: Option<bool>,
    model_slug: Option<String>,
    attachments: Option<Vec<Upload>>,
    content_references: Option<Vec<Reference>>,
}

#[derive(Deserialize)]
struct Upload {
    name: Option<String>,
}

#[derive(Deserialize)]
struct Reference {
    matched_text: Option<String>,
    alt: Option<String>,
}

/// Unix seconds as a time.
pub fn time(seconds: f64) -> Option<Timestamp> {
    Timestamp::from_millisecond((seconds * 1000.0) as i64).ok()
}

/// The messages that lead to `leaf`, or to the newest. Other branches are edits and retries.
pub fn read_tree(mapping: BTreeMap<String, Node>, leaf: Option<&str>, report: &mut Report) -> Vec<Message> {
    let nodes = mapping.into_iter().map(|(id, node)| Node { id: Some(id), ..node }).collect();
    let nodes = branch(nodes, leaf, report, |node: &Node| {
        let created = node.message.as_ref().and_then(|record| time(record.create_time?));
        (node.id.as_deref().unwrap_or_default(), node.parent.as_deref(), created)
    });
    read(nodes, report)
}

/// The messages of nodes that are in order.
pub fn read(nodes: Vec<Node>, report: &mut Report) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for Node { id, message, .. } in nodes {
        let Some(mut message) = message.and_then(|record| record.read(id, report)) else { continue };
        // A tool may answer in several messages, or to a call that the chat does not show.
        if let [Block::Call(_), Block::Result(_, more)] = message.blocks.as_mut_slice() {
            match messages.last_mut().and_then(|last| last.blocks.last_mut()) {
                Some(Block::Result(_, outcome)) => {
                    outcome.parts.append(&mut more.parts);
                    continue;
                }
                Some(Block::Call(_)) => drop(message.blocks.remove(0)),
                _ if more.parts.is_empty() => continue,
                _ => {}
            }
        }
        messages.push(message);
    }
    messages
}

impl Record {
    fn read(self, id: Option<String>, report: &mut Report) -> Option<Message> {
        let (content, metadata) = (self.content?, self.metadata.unwrap_or_default());
        let is_boilerplate = matches!(
            content.content_type.as_deref(),
            Some("user_editable_context" | "model_editable_context" | "reasoning_recap")
        );
        if is_boilerplate
            || self.author.role == "system"
            || metadata.is_visually_hidden_from_conversation == Some(true)
        {
            report.add(Loss::UnsentMessage, 1);
            return None;
        }
        let mut blocks = content.read(metadata.attachments, &metadata.content_references.unwrap_or_default());
        let tool = self.recipient.filter(|recipient| recipient != "all");
        let role = match (self.author.role.as_str(), tool) {
            ("user", _) => Role::User,
            ("tool", _) => {
                let name = self.author.name.unwrap_or_else(|| "tool".into());
                let outcome = blocks::outcome(blocks, false, report);
                blocks =
                    vec![Block::Call(Call::opaque("", name, Input::parse(""))), Block::Result(None, outcome)];
                Role::Assistant
            }
            (_, Some(tool)) => {
                let input =
                    session_core::Part::join(&blocks::outcome(blocks, false, report).parts).into_owned();
                blocks = vec![Block::Call(Call::opaque("", tool, Input::parse(&input)))];
                Role::Assistant
            }
            (_, None) => Role::Assistant,
        };
        Some(Message { id, role, time: self.create_time.and_then(time), model: metadata.model_slug, blocks })
    }
}

impl Content {
    fn read(self, uploads: Option<Vec<Upload>>, references: &[Reference]) -> Vec<Block> {
        let thoughts =
            self.thoughts.into_iter().flatten().flat_map(|thought| [thought.summary, thought.content]);
        let mut blocks: Vec<_> = thoughts.flatten().map(Block::Thinking).collect();
        let uploads: Vec<_> = uploads.into_iter().flatten().filter_map(|upload| upload.name).collect();
        let shown = references
            .iter()
            .filter_map(|each| Some((each.matched_text.as_deref()?, each.alt.as_deref()?)))
            .collect();
        let others = [self.text, self.result].into_iter().flatten().map(Shape::Text);
        for part in self.parts.into_iter().flatten().chain(others) {
            match part {
                Shape::Text(text) | Shape::Object(Piece { text: Some(text), .. }) if !text.is_empty() => {
                    blocks.push(Block::text(without_marks(&text, &shown)));
                }
                // An uploaded image is both a part and an upload, which has its name.
                Shape::Object(Piece { content_type: Some(kind), .. })
                    if kind.starts_with("image") && uploads.is_empty() =>
                {
                    blocks.push(Block::Absent("an image".into()));
                }
                Shape::Object(Piece { content_type: Some(kind), .. })
                    if kind.contains("audio") && kind.ends_with("asset_pointer") =>
                {
                    blocks.push(Block::Absent("a recording".into()));
                }
                _ => {}
            }
        }
        blocks.extend(uploads.into_iter().map(Block::Absent));
        blocks
    }
}

/// Puts what a page shows in place of each citation mark, which is written in private-use characters.
fn without_marks(text: &str, shown: &HashMap<&str, &str>) -> String {
    let mut pieces = text.split('\u{e200}');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (mark, rest) = piece.split_once('\u{e201}').unwrap_or(("", piece));
        let entity = || {
            let fields: Vec<Shape> = serde_json::from_str(mark.strip_prefix("entity\u{e202}")?).ok()?;
            fields.into_iter().nth(1)?.text()
        };
        let alt = shown.get(format!("\u{e200}{mark}\u{e201}").as_str()).map(|alt| alt.to_string());
        plain.extend([&alt.or_else(entity).unwrap_or_default(), rest]);
    }
    plain.retain(|c| !('\u{e201}'..='\u{e204}').contains(&c));
    plain
}
