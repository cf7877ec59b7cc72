//! One line of a session file, translated as far as it can be without the others.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use super::attachments::Attachment;
use super::blocks::Piece;
use super::boundary::{Boundary, CompactMetadata};
use super::results::Display;
use super::user::{self, Flags};

/// The type of the first line of a copy.
pub const ORIGIN: &str = "segue-origin";

pub enum Record {
    /// Any record with a `uuid`.
    Chain(Node),
    /// Picks the branch.
    LastPrompt {
        leaf: Option<Key>,
        is_explicit: bool,
    },
    Title(TitleKind, String),
    Origin(Box<Origin>),
}

/// The greatest wins.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TitleKind {
    /// Often another session's: it counts only if this record is in the file.
    Summary(Key),
    Generated,
    Custom,
}

pub struct Node {
    pub key: Key,
    pub parent: Option<Key>,
    pub time: Option<Timestamp>,
    pub is_sidechain: bool,
    /// The reader takes this out as soon as the record is in order.
    pub setting: Option<Box<Setting>>,
    pub mark: Option<Mark>,
    /// The first call that it makes or answers, hashed while its text is in the cache.
    pub call: Option<Key>,
    pub results: Vec<ToolResult>,
    pub item: Item,
}

/// Where and by what a record was written. It seldom differs from that of the record before.
#[derive(Default, PartialEq)]
pub struct Setting {
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub version: Option<String>,
}

pub enum Item {
    /// What was typed, and what an editor put beside it.
    Prompt(Vec<Part>, Vec<Part>),
    Note(Note),
    /// Some or all of a reply. Its lines share an id.
    Reply {
        id: Option<Key>,
        model: Option<String>,
        pieces: Vec<Piece>,
    },
    /// Drawn before a copied reply, and never sent.
    Reasoning(String),
    ShellInput(String),
    ShellOutput(String),
    Boundary(Box<Boundary>),
    Receipt(Receipt),
    Link,
}

/// What each chain record says of its session.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Place {
    pub uuid: Option<String>,
    pub parent_uuid: Option<String>,
    pub cwd: Option<Utf8PathBuf>,
    pub entrypoint: Option<String>,
    pub timestamp: Time,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Line<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    subtype: Word<'a>,
    uuid: Word<'a>,
    parent_uuid: Word<'a>,
    logical_parent_uuid: Word<'a>,
    leaf_uuid: Word<'a>,
    timestamp: Time,
    cwd: Shape,
    git_branch: Shape,
    version: Shape,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_virtual: Option<bool>,
    is_display_only: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
    explicit: Option<bool>,
    message: Shape<Message<'a>>,
    tool_use_result: Shape<Display<'a>>,
    attachment: Option<Attachment<'a>>,
    compact_metadata: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
    #[serde(alias = "customTitle", alias = "aiTitle")]
    summary: Option<&'a RawValue>,
    segue: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(borrow)]
    id: Word<'a>,
    model: Word<'a>,
    content: Pieces,
}

const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "atis-latch",
    "attribution-snapshot",
    "call-started",
    "cost-state",
    "declined-call",
    "file-history-snapshot",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "saved_hook_context",
    "system",
    "tag",
    "tools-used",
    "worktree-state",
];

pub fn parse(text: &str, report: &mut Report) -> serde_json::Result<Option<Record>> {
    // The request log is most of a young session's bytes.
    let has_record_glued_on = || memchr::memmem::find(text.as_bytes(), b"{\"parentUuid\":").is_some();
    if text.starts_with("{\"type\":\"api-request") && text.ends_with('}') && !has_record_glued_on() {
        return Ok(None);
    }
    let mut line: Line = serde_json::from_str(text)?;
    let title = |kind| parse_raw(line.summary).map(|title| Record::Title(kind, title));
    let leaf = line.leaf_uuid.some().map(Key::of);
    match &*line.r#type {
        "last-prompt" => {
            return Ok(Some(Record::LastPrompt { leaf, is_explicit: line.explicit == Some(true) }));
        }
        "custom-title" => return Ok(title(TitleKind::Custom)),
        "ai-title" => return Ok(title(TitleKind::Generated)),
        "summary" => return Ok(leaf.and_then(|leaf| title(TitleKind::Summary(leaf)))),
        ORIGIN => return Ok(parse_raw(line.segue).map(Record::Origin)),
        "user" | "assistant" | "attachment" => {}
        kind if BOOKKEEPING.contains(&kind) || kind.starts_with("api-request") => {}
        unknown => report.note_unknown(unknown, text),
    }
    let Some(key) = line.uuid.some().map(Key::of) else { return Ok(None) };
    let [cwd, git_branch, version] =
        [&mut line.cwd, &mut line.git_branch, &mut line.version].map(|field| std::mem::take(field).text());
    let mut node = Node {
        setting: Some(Box::new(Setting { cwd, git_branch, version })),
        key,
        parent: line.parent_uuid.some().map(Key::of),
        time: line.timestamp.0,
        is_sidechain: line.is_sidechain == Some(true),
        mark: parse_raw(line.segue),
        call: None,
        results: Vec::new(),
        item: Item::Link,
    };
    node.item = line.into_item(&mut node, report)?;
    Ok(Some(Record::Chain(node)))
}

impl Line<'_> {
    fn into_item(self, node: &mut Node, report: &mut Report) -> serde_json::Result<Item> {
        let (is_virtual, is_copied) = (self.is_virtual == Some(true), node.mark.is_some());
        let message = self.message.object().unwrap_or_default();
        Ok(match (&*self.r#type, &*self.subtype) {
            ("assistant", _) => {
                let author = node.mark.as_ref().map(|mark| mark.author());
                let mut pieces = Piece::all_in(message.content, author, report);
                node.call = pieces.iter().find_map(Piece::call);
                match pieces.as_mut_slice() {
                    [Piece::Reasoning(text)] if is_virtual => Item::Reasoning(std::mem::take(text)),
                    _ if is_virtual => Item::Link,
                    _ if self.is_api_error_message == Some(true) || &*message.model == "<synthetic>" => {
                        report.add(Loss::UnsentMessage, 1);
                        Item::Link
                    }
                    _ => Item::Reply {
                        id: message.id.some().map(Key::of),
                        model: message.model.some().map(Into::into),
                        pieces,
                    },
                }
            }
            _ if is_virtual || self.is_display_only == Some(true) => Item::Link,
            ("user", _) => {
                let UserMessage { mut results, parts, .. } = message.content.into_user_message(report);
                let display = self.tool_use_result.object().unwrap_or_default();
                results.iter_mut().for_each(|result| display.add_to(result));
                node.results = results;
                node.call = node.results.first().map(|result| Key::of(&result.call));
                // Text beside a result was added by the agent or a hook.
                let flags = Flags {
                    is_meta: self.is_meta == Some(true) || !node.results.is_empty(),
                    is_summary: self.is_compact_summary == Some(true),
                };
                if is_copied { Item::Prompt(parts, Vec::new()) } else { user::classify(parts, flags) }
            }
            ("attachment", _) => {
                self.attachment.map_or(Ok(Item::Link), |attachment| attachment.into_item(report))?
            }
            ("system", "local_command") => user::classify(
                strict(self.content)?.map(Part::Text).into_iter().collect(),
                Flags { is_meta: true, is_summary: false },
            ),
            ("system", "compact_boundary") => {
                let metadata: CompactMetadata = parse_raw(self.compact_metadata).unwrap_or_default();
                Item::Boundary(Box::new(metadata.into_boundary(self.logical_parent_uuid.some().map(Key::of))))
            }
            ("system", _) => parse_raw(self.segue).map_or(Item::Link, Item::Receipt),
            _ => Item::Link,
        })
    }
}

/// For conversation that was left raw: an error makes the line be repaired, where `parse_raw` would lose it.
pub fn strict<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> serde_json::Result<Option<T>> {
    raw.map(|raw| serde_json::from_str(raw.get())).transpose()
}
