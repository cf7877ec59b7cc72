//! One line of a session file, translated as far as it can be without the others.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::marks::{Mark, Origin, Receipt};
use session_core::read::lenient::{Blocks, Shape, Time, Word, parse_raw};
use session_core::read::tree::Key;
use session_core::{Loss, Note, NoteKind, Outcome, Part, Report};

use super::blocks::{Block, Piece, blocks};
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
    pub mark: Option<Mark>,
    /// The first call that it makes or answers, hashed while its text is in the cache.
    pub call: Option<Key>,
    pub results: Vec<ToolResult>,
    pub item: Item,
}

pub struct ToolResult {
    pub call: String,
    pub outcome: Outcome,
    pub diff: Option<String>,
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

#[derive(Default)]
pub struct Boundary {
    /// The leaf before the compaction.
    pub previous: Option<Key>,
    /// The record that the kept ones follow.
    pub anchor: Option<Key>,
    pub kept: Vec<Key>,
    /// The first and last kept records, in files that do not list them.
    pub segment: Option<(Key, Key)>,
}

/// What each chain record says of its session.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Place {
    pub uuid: Option<String>,
    pub parent_uuid: Option<String>,
    pub cwd: Option<Utf8PathBuf>,
    pub git_branch: Option<String>,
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
    content: Blocks<Block<'a>>,
}

/// What a card is drawn from. Any tool may put anything here, so every field is left raw.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Display<'a> {
    #[serde(borrow)]
    structured_patch: Option<&'a RawValue>,
    agent_id: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Attachment<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    prompt: Option<&'a RawValue>,
    is_meta: Option<bool>,
    #[serde(alias = "path")]
    filename: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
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
    let line: Line = serde_json::from_str(text)?;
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
        unknown => report.note(Loss::UnknownRecord, unknown),
    }
    let Some(key) = line.uuid.some().map(Key::of) else { return Ok(None) };
    let mut node = Node {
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
                let mut pieces: Vec<_> = blocks(message.content)
                    .into_iter()
                    .filter_map(|block| block.into_piece(author, report))
                    .collect();
                pieces.shrink_to_fit();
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
                let mut blocks = blocks(message.content);
                let display = self.tool_use_result.object().unwrap_or_default();
                node.results = blocks
                    .extract_if(.., |block| block.is_result())
                    .map(|block| display.result(block))
                    .collect();
                node.results.shrink_to_fit();
                node.call = node.results.first().map(|result| Key::of(&result.call));
                let parts = blocks.into_iter().filter_map(Block::into_part).collect();
                // Text beside a result was added by the agent or a hook.
                let flags = Flags {
                    is_meta: self.is_meta == Some(true) || !node.results.is_empty(),
                    is_summary: self.is_compact_summary == Some(true),
                };
                if is_copied { Item::Prompt(parts, Vec::new()) } else { user::classify(parts, flags) }
            }
            ("attachment", _) => self.attachment.map_or(Ok(Item::Link), Attachment::into_item)?,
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
fn strict<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> serde_json::Result<Option<T>> {
    raw.map(|raw| serde_json::from_str(raw.get())).transpose()
}

impl Display<'_> {
    fn result(&self, block: Block<'_>) -> ToolResult {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Hunk {
            old_start: usize,
            old_lines: usize,
            new_start: usize,
            new_lines: usize,
            lines: Vec<String>,
        }
        let (call, mut outcome) = block.into_result();
        // A sub-agent's report, without the notice around it.
        if let Some(report) =
            parse_raw::<Vec<Block>>(self.agent_id.and(self.content)).filter(|report| !report.is_empty())
        {
            outcome.parts = report.into_iter().filter_map(Block::into_part).collect();
        }
        let unified = |hunk: Hunk| {
            format!(
                "@@ -{},{} +{},{} @@\n{}\n",
                hunk.old_start,
                hunk.old_lines,
                hunk.new_start,
                hunk.new_lines,
                hunk.lines.join("\n")
            )
        };
        let hunks = parse_raw::<Vec<Hunk>>(self.structured_patch).filter(|hunks| !hunks.is_empty());
        ToolResult { call, outcome, diff: hunks.map(|hunks| hunks.into_iter().map(unified).collect()) }
    }
}

impl Attachment<'_> {
    fn into_item(self) -> serde_json::Result<Item> {
        #[derive(Deserialize)]
        struct Read {
            file: File,
        }
        #[derive(Deserialize)]
        struct File {
            content: Option<String>,
            base64: Option<String>,
            r#type: Option<String>,
        }
        Ok(match &*self.r#type {
            "queued_command" => {
                let parts =
                    blocks(strict(self.prompt)?.unwrap_or_default()).into_iter().filter_map(Block::into_part);
                user::classify(
                    parts.collect(),
                    Flags { is_meta: self.is_meta == Some(true), is_summary: false },
                )
            }
            "file" | "directory" | "selected_lines_in_ide" => {
                let content = match strict::<Shape<Read>>(self.content)?.unwrap_or_default() {
                    Shape::Text(text) | Shape::Object(Read { file: File { content: Some(text), .. } }) => {
                        Part::Text(text)
                    }
                    Shape::Object(Read { file: File { base64: Some(data), r#type, .. } }) => {
                        Part::media(r#type.as_deref().unwrap_or("application/pdf"), data)
                    }
                    _ => Part::text(self.content.map_or("", RawValue::get)),
                };
                let heading = Part::Text(format!(
                    "Attached, from {}:",
                    parse_raw::<String>(self.filename).unwrap_or_default()
                ));
                Item::Note(Note { kind: NoteKind::Context, parts: vec![heading, content] })
            }
            _ => Item::Link,
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct CompactMetadata {
    preserved_messages: Preserved,
    preserved_segment: Preserved,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Preserved {
    anchor_uuid: Option<String>,
    uuids: Vec<String>,
    head_uuid: Option<String>,
    tail_uuid: Option<String>,
}

impl CompactMetadata {
    fn into_boundary(self, previous: Option<Key>) -> Boundary {
        let (listed, segment) = (self.preserved_messages, self.preserved_segment);
        let key = |uuid: Option<String>| uuid.as_deref().map(Key::of);
        Boundary {
            previous,
            anchor: key(listed.anchor_uuid.or(segment.anchor_uuid)),
            kept: listed.uuids.iter().map(|uuid| Key::of(uuid)).collect(),
            segment: key(segment.head_uuid).zip(key(segment.tail_uuid)),
        }
    }
}
