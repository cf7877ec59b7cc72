//! Claude Code's tools, and the wrapping that it puts on their results.

use serde_json::value::to_raw_value;
use session_core::kit::Field::*;
use session_core::kit::*;

const DELEGATE: &[(Field, &str)] =
    &[(Description, "description"), (Prompt, "prompt"), (Role, "subagent_type")];

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("Bash", Kind::Shell, &[(Command, "command")])
        .with_local_options(&["timeout", "dangerouslyDisableSandbox"]),
    Tool::new("Read", Kind::Read, &[(Path, "file_path"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("Write", Kind::Write, &[(Path, "file_path"), (Content, "content")]),
    Tool::new(
        "Edit",
        Kind::Edit,
        &[(Path, "file_path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    ),
    Tool::new(
        "MultiEdit",
        Kind::Edit,
        &[(Path, "file_path"), (Replacements, "edits"), (Old, "old_string"), (New, "new_string")],
    )
    .read_only(),
    Tool::new("Grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "glob")])
        .with_defaults(&[("output_mode", "content")]),
    Tool::new("LS", Kind::List, &[(Path, "path")]),
    Tool::new("Glob", Kind::Glob, &[(Pattern, "pattern"), (Path, "path")]),
    Tool::new("WebSearch", Kind::WebSearch, &[(Query, "query")]),
    Tool::new("web_search", Kind::WebSearch, &[(Query, "query")]).read_only(),
    Tool::new("WebFetch", Kind::WebFetch, &[(Url, "url")]).with_defaults(&[("prompt", "Read the page")]),
    // It is no longer offered, and a call to it is not drawn.
    Tool::new("TodoWrite", Kind::Plan, &[(Steps, "todos"), (StepText, "content")]).read_only(),
    Tool::new("Agent", Kind::Delegate, DELEGATE).with_defaults(&[("description", "Delegated task")]),
    Tool::new("Task", Kind::Delegate, DELEGATE).read_only(),
])
.with_other_tools(&["TaskCreate", "TaskUpdate", "TaskList"])
.with_absolute_paths()
.prefixing_foreign_tools();

pub const EXIT_CODE: &str = "Exit code ";

/// Takes Claude Code's own additions out of a call's result.
pub fn unwrap_result(call: &mut Call) {
    // Without an `output_mode`, Grep lists files where other agents' searches list lines.
    if call.name == "Grep"
        && !call.input.as_str().contains("\"output_mode\"")
        && let (Some(extras), Ok(mode)) = (&mut call.extras, to_raw_value("files_with_matches"))
    {
        extras.arguments.push(("output_mode".into(), mode));
    }
    let is_failed_command = call.is_shell() && call.failed();
    let is_read = matches!(call.only_effect(), Some(Effect::Read { .. }));
    let Some(text) = call.outcome.as_mut().and_then(|outcome| outcome.first_text_mut()) else { return };
    if is_read && text.trim_end().ends_with("</system-reminder>") {
        // Each line of the file has a number before it, so a tag at the start of one is not the file's.
        text.truncate(text.rfind("\n\n<system-reminder>").unwrap_or(text.len()));
    } else if is_failed_command
        && let Some(line) = text.split('\n').next()
        && let Some(Ok(code)) = line.strip_prefix(EXIT_CODE).map(str::parse)
    {
        text.drain(..text.len().min(line.len() + 1));
        call.set_exit_code(code);
    }
}
