//! The extension's calls, results and prompts, all of which it stores as text with tags.

use serde_json::{Map, Value};
use session_core::kit::Field::*;
use session_core::kit::*;

static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("execute_command", Kind::Shell, &[(Command, "command")]).with_local_options(&[
        "requires_approval",
        "timeout",
        "task_progress",
    ]),
    Tool::new("read_file", Kind::Read, &[(Path, "path")]).with_local_options(&["task_progress"]),
    Tool::new("write_to_file", Kind::Write, &[(Path, "path"), (Content, "content")])
        .with_local_options(&["task_progress"]),
    Tool::new("search_files", Kind::Search, &[(Pattern, "regex"), (Path, "path"), (Glob, "file_pattern")])
        .with_local_options(&["task_progress"]),
    Tool::new("list_files", Kind::List, &[(Path, "path")]).with_local_options(&["task_progress"]),
    Tool::new("web_fetch", Kind::WebFetch, &[(Url, "url")]).with_local_options(&["task_progress"]),
]);

/// The tools that [`TOOLS`] does not describe.
const OTHER_TOOLS: [&str; 10] = [
    "replace_in_file",
    "list_code_definition_names",
    "browser_action",
    "use_mcp_tool",
    "access_mcp_resource",
    "ask_followup_question",
    "attempt_completion",
    "plan_mode_respond",
    "new_task",
    "summarize_task",
];

/// The tags around what the person typed.
const TYPED: [&str; 4] = ["task", "feedback", "answer", "user_message"];
/// How the texts start that the extension adds for its model.
const BOILERPLATE: [&str; 4] =
    ["<environment_details>", "# TODO LIST", "# task_progress", "[TASK RESUMPTION]"];

pub fn call(id: String, name: String, input: Input) -> Call {
    let mut call = TOOLS.call(id, name, input);
    if call.name == "replace_in_file"
        && let Some(edit) = edit_in(&call.input.to_value())
    {
        (call.effects, call.extras) = (vec![edit], Some(Extras::default()));
    }
    call
}

/// The edit in a `diff` of `SEARCH` and `REPLACE` blocks.
fn edit_in(arguments: &Value) -> Option<Effect> {
    let mut lines = arguments["diff"].as_str()?.lines();
    let is_marker = |line: &str, word: &str| {
        line.len() > word.len() && line.trim_start_matches(['-', '+', '<', '>']) == word
    };
    let mut replacements = Vec::new();
    while lines.any(|line| is_marker(line, " SEARCH")) {
        let old: Vec<_> = lines.by_ref().take_while(|line| *line != "=======").collect();
        let new: Vec<_> = lines.by_ref().take_while(|line| !is_marker(line, " REPLACE")).collect();
        replacements.push(Replacement { old: old.join("\n"), new: new.join("\n") });
    }
    let path = arguments["path"].as_str().filter(|_| !replacements.is_empty())?.into();
    Some(Effect::Edit { path, replacements, all: false, diff: None })
}

/// The content of the element `tag` that `text` starts with, and what follows the element.
fn element<'a>(text: &'a str, tag: &str) -> Option<(&'a str, &'a str)> {
    text.strip_prefix(&format!("<{tag}>"))?.split_once(&format!("</{tag}>"))
}

/// Moves the reasoning and the call out of a reply's text. Returns `id` if there was a call.
pub fn extract_call(reply: &mut Reply, id: &str) -> Option<String> {
    if let Some((reasoning, rest)) = element(&reply.text, "thinking") {
        let (reasoning, rest) = (reasoning.trim().into(), rest.trim().into());
        reply.text = rest;
        reply.think(reasoning);
    }
    let names = TOOLS.kinds().map(|(name, _)| name).chain(OTHER_TOOLS);
    let (start, name) =
        names.filter_map(|name| Some((reply.text.find(&format!("<{name}>"))?, name))).min()?;
    let (mut body, after) = element(&reply.text[start..], name).filter(|_| reply.calls.is_empty())?;
    let mut arguments = Map::new();
    while let Some((key, _)) = body.trim_start().strip_prefix('<').and_then(|rest| rest.split_once('>'))
        && let Some((value, rest)) = element(body.trim_start(), key)
    {
        arguments.insert(key.into(), value.trim_matches('\n').into());
        body = rest;
    }
    reply.text = format!("{}{after}", &reply.text[..start]).trim().into();
    // These two tools only carry what the model says to the person.
    if let ("attempt_completion", Some(Value::String(said)), _)
    | ("plan_mode_respond", _, Some(Value::String(said))) =
        (name, arguments.get("result"), arguments.get("response"))
    {
        reply.say(said.clone());
        return None;
    }
    reply.calls.push(call(id.into(), name.into(), Input::of(&arguments)));
    Some(id.into())
}

/// Sorts a message's text into what the person typed, the result of `open_call`, and what the extension added.
pub fn separate(stored: UserMessage, open_call: Option<String>) -> UserMessage {
    let mut message = UserMessage { results: stored.results, ..UserMessage::default() };
    let mut rest = Vec::new();
    for part in stored.parts {
        let Part::Text(text) = &part else {
            if message.parts.is_empty() { &mut rest } else { &mut message.parts }.push(part);
            continue;
        };
        let text = without_heading(text.trim_start());
        // A file that was read may hold the same tags, so in a result only the extension's own wording counts.
        let may_be_typed =
            open_call.is_none() || text.starts_with("The user ") || text.starts_with("<answer>");
        match typed_in(text).filter(|_| may_be_typed) {
            Some((typed, after)) => {
                message.parts.push(Part::text(typed));
                let mentioned = after.find("<file_content").map(|start| Part::text(&after[start..]));
                message.attached.extend(mentioned);
            }
            None if text.is_empty() || BOILERPLATE.iter().any(|start| text.starts_with(start)) => {}
            None => rest.push(Part::text(text)),
        }
    }
    for result in &mut message.results {
        let Some(text) = result.outcome.first_text_mut() else { continue };
        *text = without_heading(text).into();
        let typed = typed_in(text).filter(|_| text.starts_with("The user "));
        message.parts.extend(typed.map(|(typed, _)| Part::text(typed)));
    }
    match open_call {
        Some(call) => {
            let parts = if rest.is_empty() { vec![Part::text("See the next message.")] } else { rest };
            let failed = Part::join(&parts).starts_with("The tool execution failed");
            message.results.push(ToolResult::new(call, Outcome { parts, failed }));
        }
        None => message.attached.extend(rest),
    }
    message
}

/// A result without its first line, which is like `[read_file for 'a.py'] Result:`.
fn without_heading(text: &str) -> &str {
    let result = text.split_once("] Result:").filter(|(heading, _)| {
        let tool = heading.strip_prefix('[').and_then(|rest| rest.split(' ').next());
        tool.is_some_and(|tool| TOOLS.knows(tool) || OTHER_TOOLS.contains(&tool))
    });
    result.map_or(text, |(_, rest)| rest.trim_start_matches('\n'))
}

fn typed_in(text: &str) -> Option<(&str, &str)> {
    let typed = TYPED.iter().find_map(|tag| element(&text[text.find(&format!("<{tag}>"))?..], tag));
    typed.map(|(typed, after)| (typed.trim(), after))
}
