//! Grok's tools, and the line that it puts before a command's output.

use std::borrow::Cow;

use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("run_terminal_command", Kind::Shell, &[(Command, "command")]).with_local_options(&["timeout"]),
    Tool::new("read_file", Kind::Read, &[(Path, "target_file"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("write", Kind::Write, &[(Path, "file_path"), (Content, "content")]),
    Tool::new(
        "search_replace",
        Kind::Edit,
        &[(Path, "file_path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    ),
    Tool::new("grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "glob")]),
    Tool::new("web_search", Kind::WebSearch, &[(Query, "query")]),
    Tool::new("web_fetch", Kind::WebFetch, &[(Url, "url")]),
    Tool::new("todo_write", Kind::Plan, &[(Steps, "todos"), (StepText, "content")]),
    Tool::new(
        "spawn_subagent",
        Kind::Delegate,
        &[(Prompt, "prompt"), (Description, "description"), (Role, "subagent_type")],
    ),
]);

const EXIT_CODE: &str = "exit: ";

/// The text of a result, after a command's exit code if that is known or the output starts like one.
pub fn result_text(call: &Call) -> Cow<'_, str> {
    let text = call.output();
    let implied = (call.is_shell() && text.starts_with(EXIT_CODE)).then_some(call.failed().into());
    match call.exit_code().or(implied) {
        Some(code) => format!("{EXIT_CODE}{code}\n{text}").into(),
        None => text,
    }
}

/// Moves a command's exit code out of its output.
pub fn unwrap_exit_code(call: &mut Call) {
    let is_shell = call.is_shell();
    let Some(outcome) = call.outcome.as_mut().filter(|_| is_shell) else { return };
    let code = outcome.first_text_mut().and_then(|text| {
        let line = text.split_inclusive('\n').next()?;
        let (code, length) = (line.strip_prefix(EXIT_CODE)?.trim_end().parse().ok()?, line.len());
        text.drain(..length);
        Some(code)
    });
    if outcome.parts.len() > 1 {
        outcome.parts.retain(|part| part.as_text() != Some(""));
    }
    if let Some(code) = code {
        call.set_exit_code(code);
    }
}
