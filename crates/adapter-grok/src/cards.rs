//! How the screen draws a call. Grok never sends any of this.

use std::borrow::Cow;

use camino::Utf8Path;
use serde_json::Value::{self, Null};
use serde_json::json;
use session_core::kit::diff::Hunk;
use session_core::kit::text::{keep_ends, one_line};
use session_core::kit::*;

use crate::records::{Block, CommandOutput, Update, content};
use crate::updates::Change;

/// A card stores a command's output as a list of numbers, which is four times its size.
const MOST_OUTPUT_BYTES: usize = 8 << 10;

/// The update that announces a call, with the model's own name and arguments.
pub fn start(call: &Call) -> Value {
    json!({
        "sessionUpdate": "tool_call",
        "toolCallId": call.id,
        "title": call.name,
        "rawInput": call.input.to_value(),
        "_meta": {"x.ai/tool": {"version": 1, "name": call.name}},
    })
}

/// The update that gives a call its card and its result.
pub fn end<'a>(call: &'a Call, workspace: &Utf8Path) -> Update<'a, Vec<Block<'a>>> {
    let (mut content, mut raw_output) = (content(call.parts()), None);
    // Null leaves the model's own arguments on the card.
    let (kind, title, input) = match call.effects.as_slice() {
        [Effect::Shell { command, output, .. }] => {
            let input = if call.is_shell() { Null } else { json!({"command": command}) };
            let text = output.as_deref().map_or_else(|| call.output(), Cow::from);
            raw_output = Some(command_output(call, command, text, workspace));
            ("execute", format!("Execute `{command}`"), input)
        }
        [Effect::Read { path, .. }] => ("read", format!("Read `{path}`"), json!({"target_file": path})),
        [effect @ (Effect::Edit { path, .. } | Effect::Write { path, .. })] => {
            content.extend((!call.failed()).then(|| Block::Other(file_diff(effect, &workspace.join(path)))));
            let (verb, variant) = match effect {
                Effect::Write { .. } => ("Write", "Write"),
                _ => ("Edit", "SearchReplace"),
            };
            ("edit", format!("{verb} `{path}`"), json!({"variant": variant, "file_path": path}))
        }
        [Effect::WebSearch { query }] => ("search", format!("Web search: {query}"), Null),
        [Effect::WebFetch { url }] => ("fetch", format!("Fetch: {url}"), Null),
        [Effect::Plan { .. }] if call.name == "todo_write" => {
            ("think", "Updating plan".into(), json!({"variant": "TodoWrite"}))
        }
        // Grok's card for a search needs matches that it parsed itself, and without them says that there were none.
        effects => ("other", title_of(call, effects), Null),
    };
    let mut fields = json!({
        "sessionUpdate": "tool_call_update",
        "toolCallId": call.id,
        "kind": kind,
        "title": one_line(&title, 300),
        "status": if call.failed() { "failed" } else { "completed" },
    });
    if !input.is_null() {
        fields["rawInput"] = input;
    }
    Update { fields, content: Some(content), raw_output }
}

/// The update that fills the to-do pane.
pub fn plan(call: &Call) -> Option<Value> {
    use session_core::StepStatus::*;
    let [Effect::Plan { steps }] = call.effects.as_slice() else { return None };
    let entries = steps.iter().map(|step| {
        let status = match step.status {
            Cancelled => Completed,
            Blocked => Pending,
            known => known,
        };
        json!({"content": step.text, "priority": "medium", "status": status})
    });
    Some(json!({"sessionUpdate": "plan", "entries": Value::from_iter(entries)}))
}

fn title_of(call: &Call, effects: &[Effect]) -> String {
    let describe = |effect: &Effect| match effect {
        Effect::Shell { command, .. } => Some(format!("Run {command}")),
        Effect::Search { pattern, .. } => Some(format!("Search {pattern}")),
        Effect::Glob { pattern, .. } => Some(format!("Find {pattern}")),
        Effect::Mcp { server, tool } => Some(format!("{server} {tool}")),
        Effect::Delegate { prompt, description, .. } => {
            Some(format!("Subagent: {}", description.as_ref().unwrap_or(prompt)))
        }
        _ => effect.changed_paths().last().map(|path| format!("Change {path}")),
    };
    let steps: Vec<_> = effects.iter().filter_map(describe).collect();
    if steps.is_empty() { format!("{} {}", call.name, call.input.as_str()) } else { steps.join("; ") }
}

fn command_output<'a>(
    call: &Call,
    command: &str,
    mut output: Cow<'a, str>,
    workspace: &Utf8Path,
) -> CommandOutput<'a> {
    let fields = json!({
        "type": "Bash",
        "exit_code": call.exit_code().unwrap_or(call.failed().into()),
        "command": command,
        "truncated": false,
        "timed_out": false,
        "current_dir": workspace,
        "output_file": "",
        "total_bytes": output.len(),
    });
    if let Cow::Owned(cut) = keep_ends(&output, MOST_OUTPUT_BYTES, |_| "\n…\n".into()) {
        output = cut.into();
    }
    CommandOutput { fields, output }
}

fn file_diff(effect: &Effect, path: &Utf8Path) -> Value {
    let details: Vec<_> = diff::hunks_of(effect).iter().map(change).collect();
    let estimated = !matches!(effect, Effect::Edit { diff: Some(_), .. });
    json!({"type": "diff", "path": path, "oldText": "", "newText": "", "_meta": {"details": details, "estimated": estimated}})
}

fn change(hunk: &Hunk<'_>) -> Change {
    let is_context = |line: &&(char, &str)| line.0 == ' ';
    let (before, rest) = hunk.lines.split_at(hunk.lines.iter().take_while(is_context).count());
    let (changed, after) = rest.split_at(rest.len() - rest.iter().rev().take_while(is_context).count());
    let without = |lines: &[(char, &str)], sign: char| {
        lines.iter().filter(|(each, _)| *each != sign).flat_map(|(_, text)| [text, "\n"]).collect()
    };
    Change {
        old_string: without(changed, '+'),
        old_line: hunk.old_start.max(1).saturating_add(before.len()),
        new_string: without(changed, '-'),
        new_line: hunk.new_start.saturating_add(before.len()),
        context_before: without(before, '+'),
        context_after: without(after, '+'),
        line_prefix: String::new(),
    }
}
