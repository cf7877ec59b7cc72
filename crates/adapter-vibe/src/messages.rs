//! The list of what the model gets.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::tools::TOOLS;

const PLUGINS_CHANGED: &str = "The user changed which plugins this session uses.";
const SHELL_COMMAND: &str = "Manual `!` command result from the user.";

pub enum Message {
    /// A prompt or a note, with the id of its entry on the screen.
    User(UserMessage, Option<String>),
    Reply(Reply),
    Summary(String),
}

#[derive(Deserialize)]
struct Item<'a> {
    #[serde(borrow)]
    message: Stored<'a>,
    #[serde(default)]
    source: Word<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored<'a> {
    #[serde(borrow)]
    role: Word<'a>,
    content: Vec<Block>,
    tool_call_id: String,
    outcome: Word<'a>,
}

/// A block of content, in a message or on the screen.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Block {
    r#type: String,
    text: Option<String>,
    data: Option<String>,
    mime_type: Option<String>,
    uri: Option<String>,
    path: Option<String>,
    /// Each of these holds the block's real content.
    resource: Option<Box<Block>>,
    attachment: Option<Box<Block>>,
    source: Option<Box<Block>>,
    content: Vec<Block>,
    id: String,
    name: String,
    arguments: Option<Arguments>,
    #[serde(rename = "_meta")]
    meta: Option<BlockMeta>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    raw: Option<String>,
    value: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockMeta {
    vibe_client_message_id: Option<String>,
    segue: Option<Box<RawValue>>,
}

/// The texts and attachments among `blocks`.
pub fn parts(blocks: Vec<Block>, report: &mut Report) -> Vec<Part> {
    let mut parts = Vec::with_capacity(blocks.len());
    for mut block in blocks {
        let kind = std::mem::take(&mut block.r#type);
        while let Some(inner) = block.resource.or(block.attachment).or(block.source) {
            block = Block { mime_type: inner.mime_type.clone().or(block.mime_type), ..*inner };
        }
        match (block.text, block.data, block.uri.or(block.path)) {
            (Some(text), ..) => parts.push(Part::Text(text)),
            // The screen's list leaves out the bytes of a result's image.
            (_, Some(data), _) if data.is_empty() => {}
            (_, Some(data), _) => parts.push(Part::media(block.mime_type.unwrap_or_default(), data)),
            (.., Some(place)) => parts.push(Part::from_url(&place)),
            _ => report.note(Loss::UnknownBlock, kind),
        }
    }
    parts
}

/// Translates one item. `origin` is set if the item repeats a copy's origin.
pub fn parse(
    json: &str,
    origin: &mut Option<Origin>,
    report: &mut Report,
) -> serde_json::Result<Option<Message>> {
    let Item { message: Stored { role, mut content, tool_call_id, outcome }, source } =
        serde_json::from_str(json)?;
    let meta = content.iter_mut().find_map(|block| block.meta.take()).unwrap_or_default();
    *origin = origin.take().or_else(|| parse_raw(meta.segue.as_deref()));
    Ok(Some(match &*role {
        "user" if &*source == "injection" => {
            return Ok(injection(parts(content, report), meta.vibe_client_message_id));
        }
        "user" => Message::User(
            UserMessage { parts: parts(content, report), ..UserMessage::default() },
            meta.vibe_client_message_id,
        ),
        "assistant" => Message::Reply(reply(content, report)),
        "tool" => {
            let outcome = Outcome { parts: parts(content, report), failed: &*outcome == "failure" };
            Message::User(ToolResult::new(tool_call_id, outcome).into(), None)
        }
        "system" => return Ok(None),
        unknown => {
            report.note(Loss::UnknownRecord, format!("message from {unknown}"));
            return Ok(None);
        }
    }))
}

fn reply(blocks: Vec<Block>, report: &mut Report) -> Reply {
    let mut reply = Reply::default();
    for block in blocks {
        match block.r#type.as_str() {
            "text" => reply.say(block.text.unwrap_or_default()),
            "reasoning" => {
                block.content.into_iter().filter_map(|inner| inner.text).for_each(|text| reply.think(text))
            }
            "tool_call" => {
                let Arguments { raw, value } = block.arguments.unwrap_or_default();
                let input = raw.map_or_else(|| Input::from_raw(value.as_deref()), |raw| Input::parse(&raw));
                reply.calls.push(TOOLS.call(block.id, block.name, input));
            }
            unknown => report.note(Loss::UnknownBlock, unknown),
        }
    }
    reply
}

/// A message in the user's role that nobody typed as a prompt; `None` if it is Vibe's boilerplate.
fn injection(parts: Vec<Part>, id: Option<String>) -> Option<Message> {
    let text = Part::join(&parts);
    let kind = if let Some(summary) = text::between(&text, "<compaction_summary>", "</compaction_summary>") {
        return Some(Message::Summary(summary.trim().into()));
    } else if text.trim_end().ends_with("<previous_user_messages>") || text.starts_with(PLUGINS_CHANGED) {
        return None;
    } else if let Some(command) = shell_command(&text) {
        return Some(Message::User(command.into(), id));
    } else if text.starts_with("Runtime notification:") {
        NoteKind::Report
    } else {
        NoteKind::Context
    };
    Some(Message::User(Note { kind, parts }.into(), id))
}

/// The command that the person typed after `!`, if `text` tells the model of one.
pub fn shell_command(text: &str) -> Option<Note> {
    let rest = text.strip_prefix(SHELL_COMMAND)?;
    let command = text::between(rest, "Command: `", "`\n\nWorking directory: ")?;
    let code = text::between(rest, "\n\nExit code: ", "\n").and_then(|code| code.parse().ok());
    let streams = rest.split_once(":\n```text\n").map_or("", |(_, streams)| streams);
    let output = streams.trim_end().trim_end_matches("\n```").replace("\n```\n\nStderr:\n```text", "");
    Some(Note::command(command, &output, code))
}
