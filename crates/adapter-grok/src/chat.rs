//! `chat_history.jsonl`: what the model gets. Grok rewrites it whole, so it holds no times, ids or marks.

use camino::Utf8Path;
use serde::Deserialize;
use session_core::kit::chat::ToolCall;
use session_core::kit::text::is_blank;
use session_core::kit::*;

use crate::tools::TOOLS;

/// The file's name. A session's locator names this file.
pub const CHAT: &str = "chat_history.jsonl";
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
    content: Pieces,
    images: Pieces,
    summary: Pieces,
    prompt_index: Option<u64>,
    synthetic_reason: Word<'a>,
    tool_calls: Option<Vec<ToolCall>>,
    tool_call_id: Word<'a>,
    model_id: Option<String>,
    encrypted_content: Option<serde::de::IgnoredAny>,
}

/// The model's log can be read by itself.
pub fn recognise(name: &Utf8Path, head: &str) -> Option<SessionId> {
    let is_chat =
        head.trim_start().lines().next()?.contains(r#""system""#) && head.contains(r#""prompt_index""#);
    name.file_stem()?.parse().or("grok".parse()).ok().filter(|_| is_chat)
}

pub fn parse(json: &str, report: &mut Report) -> serde_json::Result<Option<Item>> {
    let line: Line = serde_json::from_str(json)?;
    Ok(match &*line.r#type {
        "system" => None,
        "user" => user(line.content.into_parts(report), &line.synthetic_reason, line.prompt_index, report),
        "reasoning" => {
            report.add(Loss::SealedReasoning, line.encrypted_content.is_some().into());
            Some(Item::Reasoning(Part::join(&line.summary.into_parts(report)).into()))
        }
        "assistant" => {
            let mut reply = line.content.into_reply(|id, name, input| TOOLS.call(id, name, input), report);
            let calls = line.tool_calls.into_iter().flatten();
            reply.calls.extend(calls.map(|ToolCall(call, input)| TOOLS.call(call.id, call.name, input)));
            Some(Item::Reply(Reply { model: line.model_id, ..reply }))
        }
        "tool_result" => {
            let (mut parts, images) = (line.content.into_parts(report), line.images.into_parts(report));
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
            report.note_unknown(unknown, json);
            None
        }
    })
}

fn user(mut parts: Vec<Part>, reason: &str, index: Option<u64>, report: &mut Report) -> Option<Item> {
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
        "system_reminder" | "project_instructions" => return None,
        _ if is_preamble || first.trim_start().starts_with("<system-reminder>") => return None,
        unknown => {
            report.note(Loss::UnknownRecord, format!("message added for {unknown}"));
            return None;
        }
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
    let code = text::between(status, "[exit code: ", "]").and_then(|code| code.parse().ok());
    Some(Note::command(command, output, code))
}
