//! One line of a transcript, of version 3 or older.

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::marks::{Mark, Origin, Receipt};
use session_core::read::lenient::{Blocks, Shape, Time, packed};
use session_core::{Input, Loss, Note, NoteKind, Outcome, Part, Reply, Report};

use crate::tools;

pub enum Record {
    Header(Option<Utf8PathBuf>, Option<Box<Origin>>),
    Entry(Entry),
}

#[derive(Default)]
pub struct Entry {
    pub id: String,
    pub parent: Option<String>,
    /// Whether it is of an older transcript, in which each line follows the one before.
    pub is_linear: bool,
    pub time: Time,
    pub mark: Option<Mark>,
    pub item: Item,
}

#[derive(Default)]
pub enum Item {
    Reply(Reply),
    /// Results with the ids of their calls, then a prompt, or a note of this kind.
    User(Vec<(String, Outcome)>, Option<NoteKind>, Vec<Part>),
    Note(Note),
    Compaction {
        summary: String,
        first_kept: Option<String>,
    },
    Title(String),
    Receipt(Receipt),
    /// A link in the chain and no more.
    #[default]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    /// Older transcripts have none: each line is a message, and they are in order.
    r#type: String,
    id: String,
    parent_id: Option<String>,
    timestamp: Time,
    cwd: Option<Utf8PathBuf>,
    name: Option<String>,
    model: Option<String>,
    summary: String,
    first_kept_entry_id: Option<String>,
    display: Option<bool>,
    segue: Marks,
    message: Option<Message>,
    role: String,
    content: Blocks<Block>,
    metadata: Option<Flags>,
}

/// What segue stores on a line.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Marks {
    entry: Option<Mark>,
    origin: Option<Origin>,
    receipt: Option<Receipt>,
    /// The calls that failed, as a result cannot say so.
    failed: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: String,
    content: Blocks<Block>,
    meta: Option<Flags>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Flags {
    source: Option<String>,
    is_meta: bool,
    is_automated: bool,
    is_summary: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    r#type: String,
    #[serde(alias = "thinking")]
    text: String,
    #[serde(alias = "tool_use_id", alias = "toolCallId")]
    id: String,
    #[serde(alias = "toolName")]
    name: String,
    input: Option<Box<RawValue>>,
    content: Shape<serde::de::IgnoredAny, Block>,
    output: Option<Payload>,
    source: Option<Payload>,
    /// A `data:` URL.
    image: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    r#type: String,
    media_type: String,
    #[serde(alias = "data")]
    value: Shape,
}

pub fn parse(line: &str, report: &mut Report) -> serde_json::Result<Option<Record>> {
    let line: Line = serde_json::from_str(line)?;
    let Marks { entry: mark, origin, receipt, failed } = line.segue;
    let mut message =
        line.message.unwrap_or(Message { role: line.role, content: line.content, meta: line.metadata });
    let Flags { source, is_meta, is_automated, is_summary } = message.meta.take().unwrap_or_default();
    let is_typed = !is_meta && !is_automated && source.is_none_or(|source| source == "user");
    let user = |message: Message, kind| message.into_user(kind, &failed, mark.is_some());
    let item = match line.r#type.as_str() {
        "session" => return Ok(Some(Record::Header(line.cwd, origin.map(Box::new)))),
        "message" | "" if message.role == "assistant" => Item::Reply(message.into_reply(line.model)),
        "message" | "" if is_summary => user(message, Some(NoteKind::Summary)),
        "message" | "" => user(message, (!is_typed).then_some(NoteKind::Context)),
        "custom_message" if line.display == Some(true) => user(message, Some(NoteKind::Report)),
        "custom_message" => user(message, Some(NoteKind::Context)),
        "compaction" => Item::Compaction { summary: line.summary, first_kept: line.first_kept_entry_id },
        "branch_summary" => Item::Note(Note::new(NoteKind::Report, line.summary)),
        "session_info" => line.name.map_or(Item::Other, Item::Title),
        "custom" => receipt.map_or(Item::Other, Item::Receipt),
        "model_change" | "effort_change" | "label" => Item::Other,
        unknown => {
            report.note(Loss::UnknownRecord, unknown);
            Item::Other
        }
    };
    let (is_linear, time) = (line.r#type.is_empty(), line.timestamp);
    Ok(Some(Record::Entry(Entry { id: line.id, parent: line.parent_id, is_linear, time, mark, item })))
}

impl Message {
    fn blocks(self) -> Vec<Block> {
        self.content.into_blocks(|text| Block { r#type: "text".into(), text, ..Block::default() })
    }

    fn into_reply(self, model: Option<String>) -> Reply {
        let mut reply = Reply { model, ..Reply::default() };
        for Block { r#type, text, id, name, input, .. } in self.blocks() {
            match r#type.as_str() {
                "tool_use" | "tool-call" => {
                    reply.calls.push(tools::call(id, name, Input::from_raw(input.as_deref())))
                }
                "thinking" | "reasoning" => reply.think(text),
                _ => reply.say(text),
            }
        }
        reply.calls.shrink_to_fit();
        reply
    }

    fn into_user(self, kind: Option<NoteKind>, failed: &[String], is_copied: bool) -> Item {
        let is_result = |block: &Block| matches!(block.r#type.as_str(), "tool_result" | "tool-result");
        let (results, mut rest): (Vec<_>, Vec<_>) = self.blocks().into_iter().partition(is_result);
        rest.retain(|block| is_copied || !block.text.trim_start().starts_with("<system-reminder>"));
        let results = packed(results.into_iter().map(|block| block.into_result(failed)));
        Item::User(results, kind, packed(rest.into_iter().map(Block::into_part)))
    }
}

impl Block {
    fn into_part(self) -> Part {
        match self.source {
            Some(source) => Part::media(source.media_type, source.value.text().unwrap_or_default()),
            None if self.r#type == "image" => Part::from_url(&self.image),
            None => Part::Text(self.text),
        }
    }

    fn into_result(self, failed: &[String]) -> (String, Outcome) {
        let failed = failed.contains(&self.id)
            || self.output.as_ref().is_some_and(|output| output.r#type.starts_with("error"));
        let parts = match self.content {
            Shape::List(blocks) => packed(blocks.into_iter().map(Self::into_part)),
            other => other.text().or_else(|| self.output?.value.text()).map(Part::Text).into_iter().collect(),
        };
        (self.id, Outcome { parts, failed })
    }
}
