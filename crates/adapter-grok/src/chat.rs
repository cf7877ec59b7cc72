//! `chat_history.jsonl`: what the model gets. Grok rewrites it whole, so it holds no times, ids or marks.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::read::lenient::{Blocks, Word};
use session_core::text::is_blank;
use session_core::{Input, Loss, Note, NoteKind, Outcome, Part, Reply, Report};

use crate::tools::TOOLS;

pub const PREAMBLE: &str = "<user_info>";
pub const QUERY_START: &str = "<user_query>\n";
pub const QUERY_END: &str = "\n</user_query>";
/// The reason on segue's own notes. Grok keeps the item, and stores the reason again as `unknown`.
pub const NOTE_REASON: &str = "segue";

pub enum Item {
    Prompt {
        /// Absent from a prompt that a compaction repeats, and from one typed in mid-turn.
        index: Option<u64>,
        parts: Vec<Part>,
        attached: Option<String>,
    },
    Note(Note),
    Reasoning(String),
    Reply(Reply),
    Result(String, Outcome),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    content: Blocks<Block>,
    images: Blocks<Block>,
    summary: Blocks<Block>,
    prompt_index: Option<u64>,
    synthetic_reason: Word<'a>,
    tool_calls: Option<Vec<Invocation<'a>>>,
    tool_call_id: Word<'a>,
    model_id: Option<String>,
    encrypted_content: Option<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    text: Option<String>,
    url: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Invocation<'a> {
    id: String,
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

pub fn parse(line: &str, report: &mut Report) -> serde_json::Result<Option<Item>> {
    let line: Line = serde_json::from_str(line)?;
    Ok(match &*line.r#type {
        "system" => None,
        "user" => user(parts(line.content), &line.synthetic_reason, line.prompt_index),
        "reasoning" => {
            report.add(Loss::SealedReasoning, line.encrypted_content.is_some().into());
            Some(Item::Reasoning(Part::join(&parts(line.summary)).into()))
        }
        "assistant" => {
            let call = |call: Invocation| TOOLS.call(call.id, call.name, Input::from_raw(call.arguments));
            let mut reply = Reply { model: line.model_id, ..Reply::default() };
            reply.calls.extend(line.tool_calls.into_iter().flatten().map(call));
            reply.say(Part::join(&parts(line.content)).into());
            Some(Item::Reply(reply))
        }
        "tool_result" => {
            let (mut parts, images) = (parts(line.content), parts(line.images));
            parts.retain(|part| images.is_empty() || part.as_text() != Some(""));
            parts.extend(images);
            Some(Item::Result(line.tool_call_id.to_string(), Outcome { parts, failed: false }))
        }
        // A search that xAI's servers ran. Its results are not stored.
        "backend_tool_call" => {
            report.add(Loss::UnsentMessage, 1);
            None
        }
        unknown => {
            report.note(Loss::UnknownRecord, unknown);
            None
        }
    })
}

fn parts(content: Blocks<Block>) -> Vec<Part> {
    let blocks = content.into_blocks(|text| Block { text: Some(text), url: None });
    blocks
        .into_iter()
        .filter_map(|it| it.text.map(Part::Text).or_else(|| Some(Part::from_url(&it.url?))))
        .collect()
}

fn user(mut parts: Vec<Part>, reason: &str, index: Option<u64>) -> Option<Item> {
    let first = parts.iter().find_map(Part::as_text).unwrap_or_default();
    let is_preamble = first.starts_with(PREAMBLE);
    let kind = match reason {
        "" | "interjection" if index.is_some() || !is_preamble => {
            if let Some(note) = shell_command(first).filter(|_| index.is_none()) {
                return Some(Item::Note(note));
            }
            let attached = parts.iter_mut().find_map(unwrap_query).flatten();
            parts.retain(|part| part.as_text() != Some(""));
            return Some(Item::Prompt { index, parts, attached });
        }
        "compaction_meta" if !is_preamble => NoteKind::Summary,
        "task_completed" | "subagent_completed" | "agent_message" | "parent_agent_message" => {
            NoteKind::Report
        }
        NOTE_REASON | "unknown" | "scheduler_fired" | "stop_hook_feedback" => NoteKind::Context,
        _ => return None,
    };
    Some(Item::Note(Note { kind, parts }))
}

/// Leaves what was typed, if the part has it. Gives the files or the skill that Grok put after it.
fn unwrap_query(part: &mut Part) -> Option<Option<String>> {
    let Part::Text(text) = part else { return None };
    let rest = text.split_once(QUERY_START)?.1;
    let (typed, after) = rest.rsplit_once(QUERY_END)?;
    let attached = (after.contains('<') && !is_blank(after)).then(|| after.trim().to_owned());
    *text = typed.into();
    Some(attached)
}

/// What the person ran after `!`.
fn shell_command(text: &str) -> Option<Note> {
    let (command, rest) =
        text.strip_prefix("I executed a terminal command: `")?.split_once("`\n\nOutput:\n```\n")?;
    let (output, status) = rest.rsplit_once("\n```")?;
    let code = session_core::text::between(status, "[exit code: ", "]").and_then(|code| code.parse().ok());
    Some(Note::command(command, output, code))
}
