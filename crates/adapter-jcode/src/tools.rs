//! jcode's tools.

use session_core::kit::Field::*;
use session_core::kit::*;

const EDIT: &[(Field, &str)] =
    &[(Path, "file_path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")];

/// Nearly every call has an `intent`, a label for jcode's screen that is no part of what the call does.
const fn tool(name: &'static str, kind: Kind, keys: &'static [(Field, &'static str)]) -> Tool {
    Tool::new(name, kind, keys).with_local_options(&["intent", "accept_large_output"])
}

pub static TOOLS: Toolbox = Toolbox::new(&[
    tool("bash", Kind::Shell, &[(Command, "command")]).with_local_options(&[
        "intent",
        "accept_large_output",
        "timeout",
        "run_in_background",
    ]),
    tool("read", Kind::Read, &[(Path, "file_path"), (Offset, "start_line"), (Limit, "limit")]),
    tool("write", Kind::Write, &[(Path, "file_path"), (Content, "content")]),
    tool("edit", Kind::Edit, EDIT),
    tool(
        "multiedit",
        Kind::Edit,
        &[(Path, "file_path"), (Replacements, "edits"), (Old, "old_string"), (New, "new_string")],
    ),
    tool("apply_patch", Kind::Patch, &[(Content, "patch_text")]),
    tool("agentgrep", Kind::Search, &[(Pattern, "query"), (Path, "path"), (Glob, "glob")])
        .with_defaults(&[("mode", "grep")]),
    tool("ls", Kind::List, &[(Path, "path")]),
    tool("webfetch", Kind::WebFetch, &[(Url, "url")]),
    tool("websearch", Kind::WebSearch, &[(Query, "query")]),
    tool("todo", Kind::Plan, &[(Steps, "todos"), (StepText, "content")])
        .with_defaults(&[("priority", "medium")]),
]);

/// What stands between a failed command's output and its exit code.
pub const EXIT_CODE: &str = "\n\nExit code: ";

/// Moves the lines with which jcode ends a command's output to the command's exit code.
pub fn unwrap_result(call: &mut Call) {
    call.take_exit_code(EXIT_CODE);
    let is_shell = call.is_shell();
    let Some(text) = call.outcome.as_mut().filter(|_| is_shell).and_then(|it| it.first_text_mut()) else {
        return;
    };
    if let Some((output, rest)) = text.rsplit_once("--- Command finished with exit code: ")
        && let Some(Ok(code)) = rest.trim_end().strip_suffix(" ---").map(str::parse)
    {
        text.truncate(output.strip_suffix('\n').unwrap_or(output).len());
        call.set_exit_code(code);
    }
}
