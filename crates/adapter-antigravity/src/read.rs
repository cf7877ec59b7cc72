//! From a transcript's steps to a conversation.

use std::collections::{HashMap, VecDeque};

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::{Map, Value};
use session_core::kit::text::between;
use session_core::kit::*;

use crate::tools;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    step_index: i64,
    source: String,
    r#type: String,
    status: String,
    created_at: Time,
    content: Option<String>,
    thinking: Option<String>,
    model: Option<String>,
    tool_calls: Option<Vec<ToolCall>>,
    truncated_fields: Option<Vec<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    name: String,
    args: Option<Map<String, Value>>,
}

pub const LOGS: &str = ".system_generated/logs";
/// Has every step, but with long values cut.
pub const SHORT: &str = "transcript.jsonl";
/// Has whole values, but is sometimes missing or stops early.
pub const FULL: &str = "transcript_full.jsonl";

pub fn recognise(name: &Utf8Path, head: &str) -> Option<SessionId> {
    let first = files::compact(head.trim_start().lines().next()?);
    let folder = name.ancestors().nth(3).filter(|_| name.parent().is_some_and(|logs| logs.ends_with(LOGS)));
    let id = folder.and_then(|folder| folder.file_name()?.parse().ok());
    (first.starts_with(r#"{"step_index":"#) && first.contains(r#""source":""#))
        .then(|| id.unwrap_or_else(|| SessionId::derived_from(&first)))
}

fn steps_in(Source { bytes, name: path, .. }: Source<'_>, report: &mut Report) -> Result<Vec<Step>> {
    let parse = |line: &str, _: &mut Report| serde_json::from_str(line).map(Some);
    let mut steps: Vec<Step> =
        jsonl::read(bytes, path, report, parse)?.into_iter().map(|(_, step)| step).collect();
    // The short file has each argument encoded a second time.
    let calls = steps
        .iter_mut()
        .filter(|_| path.file_name() == Some(SHORT))
        .flat_map(|step| step.tool_calls.iter_mut().flatten());
    for (_, value) in calls.flat_map(|call| call.args.iter_mut().flatten()) {
        if let Some(decoded) = value.as_str().and_then(|text| serde_json::from_str(text).ok()) {
            *value = decoded;
        }
    }
    Ok(steps)
}

/// The steps of the longer file, each whole if the full file has it.
fn steps(source: Source<'_>, full: Option<Source<'_>>, report: &mut Report) -> Result<Vec<Step>> {
    let mut steps = steps_in(source, report)?;
    let Some(full) = full else { return Ok(steps) };
    let whole = steps_in(full, report)?;
    if whole.len() >= steps.len() {
        return Ok(whole);
    }
    let key = |step: &Step| (step.step_index, step.created_at.0);
    let mut whole: HashMap<_, _> = whole.into_iter().map(|step| (key(&step), step)).collect();
    for step in &mut steps {
        if let Some(uncut) = whole.remove(&key(step)) {
            *step = uncut;
        }
    }
    Ok(steps)
}

/// `full` is the conversation's [`FULL`] file, if `source` is its [`SHORT`] one.
pub fn decode(source: Source<'_>, full: Option<Source<'_>>) -> Result<Transcript> {
    let (mut history, id) = (source.history(), source.session.id.clone());
    // Calls have no ids: results answer those of the last response in order.
    let mut open = VecDeque::new();
    for (position, step) in steps(source, full, &mut history.report)?.into_iter().enumerate() {
        let at = At::key(format!("{id}#{}", step.step_index)).with(step.created_at.0, position as u64, None);
        let (content, is_cut) =
            (step.content.unwrap_or_default(), step.truncated_fields.is_some_and(|cut| !cut.is_empty()));
        match (step.source.as_str(), step.r#type.as_str()) {
            (_, "USER_INPUT") => {
                open.clear();
                history.prompt(at, vec![Part::text(request(&content))]);
            }
            (_, "PLANNER_RESPONSE") => {
                let calls = step.tool_calls.into_iter().flatten().enumerate().map(|(number, call)| {
                    tools::TOOLS.call(
                        format!("call_{position}_{number}"),
                        call.name,
                        Input::of(&call.args.unwrap_or_default()),
                    )
                });
                let mut reply = Reply { calls: calls.collect(), model: step.model, ..Reply::default() };
                open = reply.calls.iter().map(|call| call.id.clone()).collect();
                reply.think(step.thinking.unwrap_or_default());
                reply.say(content);
                history.reply(at, reply);
            }
            ("MODEL", _) => {
                let outcome = Outcome {
                    parts: vec![Part::text(without_times(&content))],
                    failed: step.status == "ERROR",
                };
                ToolResult::new(open.pop_front().unwrap_or_default(), outcome)
                    .add_to(&mut history, find_exit_code);
            }
            ("SYSTEM", _) => continue,
            (_, unknown) if content.is_empty() => history.report.note(Loss::UnknownBookkeeping, unknown),
            (_, unknown) => history.report.note(Loss::UnknownRecord, unknown),
        }
        history.report.add(Loss::TextShortened, is_cut.into());
    }
    history.report.written_by("Antigravity");
    Ok(history.into_transcript(Meta::default()))
}

/// What the person typed, without what the agent says of the editor and the settings.
fn request(content: &str) -> &str {
    let unwrapped = || content.split("<ADDITIONAL_METADATA>").next().unwrap_or_default();
    between(content, "<USER_REQUEST>", "</USER_REQUEST>").unwrap_or_else(unwrapped).trim()
}

fn without_times(mut result: &str) -> &str {
    while result.starts_with("Created At:") || result.starts_with("Completed At:") {
        result = result.split_once('\n').map_or("", |(_, rest)| rest.trim_start_matches(['\r', '\n']));
    }
    result
}

/// The first line of a command's result says how it ended.
fn find_exit_code(call: &mut Call) {
    let code = call.output().trim_start().lines().next().and_then(|line| {
        let (_, rest) = line.split_once("exited with code").or_else(|| line.split_once("exit code:"))?;
        rest.trim_matches([' ', '.']).parse().ok()
    });
    if let Some(code) = code.filter(|_| call.is_shell()) {
        call.set_exit_code(code);
    }
}
