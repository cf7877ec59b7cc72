//! One line of a session file, translated as far as it can be without the others.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::marks::{Mark, Origin, Receipt};
use session_core::read::lenient::{Blocks, Shape, Time, Word, packed, parse_raw};
use session_core::text::is_blank;
use session_core::{Input, Loss, Note, NoteKind, Outcome, Part, Reply, Report};

use crate::tools::TOOLS;

pub enum Record {
    Header(Box<Header>),
    Entry(Entry),
}

pub struct Header {
    pub id: String,
    pub workspace: Option<Utf8PathBuf>,
    pub time: Option<Timestamp>,
    pub origin: Option<Origin>,
    /// The version of the format. Pi does not record its own.
    pub version: u32,
}

pub struct Entry {
    /// Version 1 has no ids: its entries form a line.
    pub id: Option<String>,
    pub parent: Option<String>,
    pub time: Option<Timestamp>,
    pub mark: Option<Mark>,
    pub item: Item,
}

pub enum Item {
    /// What was typed, and the files or skill that Pi put before it.
    Prompt(Vec<Part>, Option<String>),
    Reply(Reply),
    /// A reply that failed or was stopped. Pi never sends it, nor may its results be.
    FailedReply,
    Result {
        call: String,
        outcome: Outcome,
        patch: Option<String>,
    },
    Note(Note),
    PrivateCommand,
    Compaction {
        summary: String,
        keeps_from: Option<KeptFrom>,
    },
    /// Hides an entry from the model, or replaces its content.
    Edit {
        target: String,
        content: Option<Vec<Part>>,
    },
    Title(String),
    Receipt(Receipt),
    /// A link in the chain and no more.
    Other,
}

pub enum KeptFrom {
    Id(String),
    /// Version 1 counts records, the header being 0.
    Index(usize),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Line<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    id: Option<String>,
    parent_id: Option<String>,
    timestamp: Time,
    message: Option<Message<'a>>,
    cwd: Option<Utf8PathBuf>,
    name: Option<String>,
    summary: Option<String>,
    first_kept_entry_id: Option<String>,
    first_kept_entry_index: Option<usize>,
    custom_type: Word<'a>,
    content: Blocks<Block<'a>>,
    display: Option<bool>,
    target_id: Option<String>,
    replacement: Option<Message<'a>>,
    data: Option<&'a RawValue>,
    version: Option<&'a RawValue>,
    segue: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Message<'a> {
    #[serde(borrow)]
    role: Word<'a>,
    content: Blocks<Block<'a>>,
    model: Option<String>,
    stop_reason: Word<'a>,
    tool_call_id: Option<String>,
    is_error: Option<bool>,
    details: Shape<Details>,
    command: Word<'a>,
    output: Word<'a>,
    exit_code: Option<i32>,
    exclude_from_context: Option<bool>,
    display: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    patch: Shape,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Block<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    text: Option<String>,
    thinking: Option<String>,
    redacted: Option<bool>,
    mime_type: Option<String>,
    data: Option<String>,
    id: Option<String>,
    name: Option<String>,
    arguments: Option<&'a RawValue>,
}

pub fn parse(json: &str, report: &mut Report) -> serde_json::Result<Option<Record>> {
    let line: Line = serde_json::from_str(json)?;
    let item = match &*line.r#type {
        "session" => {
            let (id, origin) = (line.id.unwrap_or_default(), parse_raw(line.segue));
            return Ok(Some(Record::Header(Box::new(Header {
                id,
                workspace: line.cwd,
                time: line.timestamp.0,
                origin,
                version: parse_raw(line.version).unwrap_or(1),
            }))));
        }
        "message" => line.message.map_or(Item::Other, |message| message.into_item(report)),
        "compaction" => Item::Compaction {
            summary: line.summary.unwrap_or_default(),
            keeps_from: line
                .first_kept_entry_id
                .map(KeptFrom::Id)
                .or(line.first_kept_entry_index.map(KeptFrom::Index)),
        },
        "branch_summary" => {
            let text = format!(
                "A summary of a branch of this conversation that was left:\n\n{}",
                line.summary.unwrap_or_default()
            );
            Item::Note(Note::new(NoteKind::Report, text))
        }
        // A hand-off's notice to the person.
        "custom_message" if &*line.custom_type == "segue" && line.segue.is_none() => Item::Other,
        "custom_message" => extension_note(line.content, line.display),
        "context_edit" => Item::Edit {
            target: line.target_id.unwrap_or_default(),
            content: line.replacement.map(|replacement| parts(replacement.content)),
        },
        "session_info" => Item::Title(line.name.unwrap_or_default()),
        "custom" if &*line.custom_type == "segue" => parse_raw(line.data).map_or(Item::Other, Item::Receipt),
        "custom" | "model_change" | "thinking_level_change" | "label" | "usage" => Item::Other,
        unknown => {
            report.note_unknown(unknown, json);
            if line.id.is_none() {
                return Ok(None);
            }
            Item::Other
        }
    };
    Ok(Some(Record::Entry(Entry {
        id: line.id,
        parent: line.parent_id,
        time: line.timestamp.0,
        mark: parse_raw(line.segue),
        item,
    })))
}

impl Message<'_> {
    fn into_item(self, report: &mut Report) -> Item {
        match &*self.role {
            "user" => prompt(parts(self.content)),
            "assistant" if matches!(&*self.stop_reason, "error" | "aborted") => Item::FailedReply,
            "assistant" => Item::Reply(reply(self.content, self.model, report)),
            "toolResult" => Item::Result {
                call: self.tool_call_id.unwrap_or_default(),
                outcome: Outcome { parts: parts(self.content), failed: self.is_error == Some(true) },
                patch: self.details.object().and_then(|details| details.patch.text()),
            },
            "bashExecution" if self.exclude_from_context == Some(true) => Item::PrivateCommand,
            "bashExecution" => Item::Note(Note::command(&self.command, &self.output, self.exit_code)),
            "custom" | "hookMessage" => extension_note(self.content, self.display),
            "system" => Item::Other,
            unknown => {
                report.note(Loss::UnknownRecord, format!("message from {unknown}"));
                Item::Other
            }
        }
    }
}

fn blocks(content: Blocks<Block<'_>>) -> Vec<Block<'_>> {
    content.into_blocks(|text| Block { text: Some(text), ..Block::default() })
}

fn parts(content: Blocks<Block<'_>>) -> Vec<Part> {
    let part = |block: Block| match block.data {
        Some(data) => Some(Part::media(block.mime_type.unwrap_or_default(), data)),
        None => block.text.map(Part::Text),
    };
    packed(blocks(content).into_iter().filter_map(part))
}

fn extension_note(content: Blocks<Block<'_>>, display: Option<bool>) -> Item {
    let kind = if display == Some(true) { NoteKind::Report } else { NoteKind::Context };
    Item::Note(Note { kind, parts: parts(content) })
}

fn prompt(mut parts: Vec<Part>) -> Item {
    let has_more = parts.len() > 1;
    let Some(Part::Text(text)) = parts.first_mut() else { return Item::Prompt(parts, None) };
    let after_block = |rest: &str| {
        let (_, close) = [("<file name=\"", "</file>"), ("<skill name=\"", "</skill>")]
            .into_iter()
            .find(|(open, _)| rest.starts_with(open))?;
        Some(rest.split_once(close)?.1.trim_start().len())
    };
    let mut typed = text.len();
    while let Some(left) = after_block(&text[text.len() - typed..]) {
        typed = left;
    }
    // With nothing typed after it, the file or skill is the prompt.
    let is_split = typed < text.len() && (has_more || !is_blank(&text[text.len() - typed..]));
    let attached = is_split.then(|| text.drain(..text.len() - typed).collect());
    Item::Prompt(parts, attached)
}

fn reply(content: Blocks<Block<'_>>, model: Option<String>, report: &mut Report) -> Reply {
    let mut reply = Reply { model, ..Reply::default() };
    for block in blocks(content) {
        match &*block.r#type {
            "thinking" if block.redacted == Some(true) => report.add(Loss::SealedReasoning, 1),
            "thinking" => reply.think(block.thinking.unwrap_or_default()),
            "toolCall" => {
                let (id, name) = (block.id.unwrap_or_default(), block.name.unwrap_or_default());
                reply.calls.push(TOOLS.call(id, name, Input::from_raw(block.arguments)));
            }
            _ => reply.say(block.text.unwrap_or_default()),
        }
    }
    reply.calls.shrink_to_fit();
    reply
}
