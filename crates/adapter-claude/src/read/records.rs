//! One line of a session file, translated as far as it can be without the others.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use super::attachments::Attachment;
use super::blocks::Piece;
use super::boundary::CompactMetadata;
use super::item::{Item, is_from_agent, strict};
use super::queue::{Operation, Queued};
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
    Queue(Box<Operation>),
    /// The session moved to this workspace.
    Relocated(Utf8PathBuf),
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
    pub arrival: Arrival,
}

/// How a message came into the conversation.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    Direct,
    /// Through the queue, while the model was working.
    Queued,
    /// As an accepted plan, for which Claude Code may have cleared the context.
    AfterClearing,
}

/// Where and by what a record was written. It seldom differs from that of the record before.
#[derive(Default, PartialEq)]
pub struct Setting {
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub version: Option<String>,
}

/// What each chain record says of its session.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Place {
    pub uuid: Option<String>,
    pub parent_uuid: Option<String>,
    pub cwd: Option<Utf8PathBuf>,
    pub entrypoint: Option<String>,
    pub version: Shape,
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
    summary: Option<&'a RawValue>,
    custom_title: Option<&'a RawValue>,
    ai_title: Option<&'a RawValue>,
    operation: Option<&'a RawValue>,
    origin: Option<&'a RawValue>,
    plan_content: Option<&'a RawValue>,
    relocated_cwd: Option<&'a RawValue>,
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
    "bridge-session",
    "call-started",
    "cost-state",
    "declined-call",
    "file-history-snapshot",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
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
    let title = |kind, raw| parse_raw(raw).map(|title| Record::Title(kind, title));
    let leaf = line.leaf_uuid.some().map(Key::of);
    match &*line.r#type {
        "last-prompt" => {
            return Ok(Some(Record::LastPrompt { leaf, is_explicit: line.explicit == Some(true) }));
        }
        "custom-title" => return Ok(title(TitleKind::Custom, line.custom_title)),
        "ai-title" => return Ok(title(TitleKind::Generated, line.ai_title)),
        "summary" => return Ok(leaf.and_then(|leaf| title(TitleKind::Summary(leaf), line.summary))),
        ORIGIN => return Ok(parse_raw(line.segue).map(Record::Origin)),
        "relocated" => return Ok(parse_raw(line.relocated_cwd).map(Record::Relocated)),
        "queue-operation" => return Ok(line.queue_operation(report)?.map(Box::new).map(Record::Queue)),
        // A message without an id has no place in the conversation.
        kind @ ("user" | "assistant") if line.uuid.is_empty() => {
            report.note_unknown(&format!("{kind} without uuid"), text)
        }
        "user" | "assistant" => {}
        "attachment" => {
            if let Some(kind) = line.attachment.as_ref().and_then(Attachment::unknown_type) {
                report.note_unknown(&format!("attachment {kind}"), text);
            }
        }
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
        arrival: match (&line.attachment, line.plan_content) {
            (Some(attachment), _) if attachment.is_queued() => Arrival::Queued,
            (_, Some(_)) => Arrival::AfterClearing,
            _ => Arrival::Direct,
        },
    };
    node.item = line.into_item(&mut node, report)?;
    // Older versions have no `planContent`.
    if let Item::Prompt(parts, _) = &node.item
        && parts
            .first()
            .and_then(Part::as_text)
            .is_some_and(|text| text.starts_with("Implement the following plan:"))
    {
        node.arrival = Arrival::AfterClearing;
    }
    Ok(Some(Record::Chain(node)))
}

impl Line<'_> {
    fn queue_operation(&self, report: &mut Report) -> serde_json::Result<Option<Operation>> {
        let message =
            |content: Pieces| user::classify(content.into_parts(&mut Report::default()), Flags::default());
        let item = strict(self.content)?.map(message);
        Ok(Some(match parse_raw(self.operation).unwrap_or_default() {
            "enqueue" => {
                Operation::Enqueue(Queued { time: self.timestamp.0, item: item.unwrap_or(Item::Link) })
            }
            "dequeue" => Operation::Dequeue,
            "remove" => Operation::Remove(item),
            "popAll" => Operation::PopAll,
            unknown => {
                report.note(Loss::UnknownBookkeeping, format!("queue-operation {unknown}"));
                return Ok(None);
            }
        }))
    }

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
                        Item::StockReply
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
                let flags = Flags {
                    is_meta: self.is_meta == Some(true)
                        || !node.results.is_empty() && !user::is_typed_beside_result(&parts),
                    is_summary: self.is_compact_summary == Some(true),
                    is_report: is_from_agent(self.origin),
                };
                if is_copied { Item::Prompt(parts, Vec::new()) } else { user::classify(parts, flags) }
            }
            ("attachment", _) => {
                self.attachment.map_or(Ok(Item::Link), |attachment| attachment.into_item(report))?
            }
            ("system", "local_command") => user::classify(
                strict(self.content)?.map(Part::Text).into_iter().collect(),
                Flags { is_meta: true, ..Flags::default() },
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
