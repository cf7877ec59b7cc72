//! Gemini's tools, and the wrapping that it puts on their results.

use std::borrow::Cow;

use session_core::kit::Field::*;
use session_core::kit::*;

const SEARCH: &[(Field, &str)] =
    &[(Pattern, "pattern"), (Path, "dir_path"), (Path, "path"), (Glob, "include_pattern"), (Glob, "include")];

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new(
        "run_shell_command",
        Kind::Shell,
        &[(Command, "command"), (Cwd, "dir_path"), (Cwd, "directory")],
    )
    .with_local_options(&["delay_ms", "wait_for_previous"]),
    Tool::new(
        "read_file",
        Kind::Read,
        &[
            (Path, "file_path"),
            (Path, "absolute_path"),
            (Offset, "start_line"),
            (Limit, "limit"),
            (LastLine, "end_line"),
        ],
    )
    .with_local_options(&["wait_for_previous"]),
    Tool::new("write_file", Kind::Write, &[(Path, "file_path"), (Content, "content")])
        .with_local_options(&["wait_for_previous"]),
    Tool::new(
        "replace",
        Kind::Edit,
        &[
            (Path, "file_path"),
            (Old, "old_string"),
            (New, "new_string"),
            (All, "allow_multiple"),
            (All, "expected_replacements"),
        ],
    )
    .with_defaults(&[("instruction", "Make this replacement.")])
    .with_local_options(&["wait_for_previous", "instruction"]),
    Tool::new("list_directory", Kind::List, &[(Path, "dir_path"), (Path, "path")])
        .with_local_options(&["wait_for_previous"]),
    Tool::new("grep_search", Kind::Search, SEARCH),
    Tool::new("search_file_content", Kind::Search, SEARCH).read_only(),
    Tool::new("glob", Kind::Glob, &[(Pattern, "pattern"), (Path, "dir_path"), (Path, "path")]),
    Tool::new("google_web_search", Kind::WebSearch, &[(Query, "query")]),
    Tool::new("web_fetch", Kind::WebFetch, &[(Url, "url")]),
    Tool::new("write_todos", Kind::Plan, &[(Steps, "todos"), (StepText, "description")]),
    Tool::new("invoke_agent", Kind::Delegate, &[(Prompt, "prompt"), (Role, "agent_name")]),
]);

const EXIT_CODE: &str = "\nExit Code: ";
const UNTRUSTED_END: &str = "</untrusted_context>";
const ESCAPED_END: &str = "&lt;/untrusted_context&gt;";

/// The text of a response: the output, and a failed command's exit code.
pub fn response_text(call: &Call) -> Cow<'_, str> {
    match call.exit_code().filter(|code| *code != 0 && call.failed()) {
        Some(code) => format!("{}{EXIT_CODE}{code}", call.output()).into(),
        None => call.output(),
    }
}

/// Takes Gemini's wrapping off a result, or only what [`response_text`] adds if segue wrote it.
pub fn unwrap_result(call: &mut Call, is_copied: bool) {
    let (is_shell, failed) = (call.is_shell(), call.failed());
    let Some(text) = call.outcome.as_mut().and_then(|outcome| outcome.first_text_mut()) else { return };
    let code = if is_copied {
        (is_shell && failed).then(|| take_last_line(text, EXIT_CODE)).flatten()
    } else {
        remove_untrusted_tags(text);
        is_shell.then(|| remove_shell_fields(text)).flatten()
    };
    if let Some(code) = code {
        call.set_exit_code(code);
    }
}

/// The end tag is missing from output that Gemini has since cut.
fn remove_untrusted_tags(text: &mut String) {
    let Some(start) = text.strip_prefix("<untrusted_context").and_then(|_| text.find(">\n")) else { return };
    text.drain(..start + 2);
    if let Some(inner) = text.strip_suffix(UNTRUSTED_END) {
        text.truncate(inner.strip_suffix('\n').unwrap_or(inner).len());
    }
    if text.contains(ESCAPED_END) {
        *text = text.replace(ESCAPED_END, UNTRUSTED_END);
    }
}

/// Leaves the output, and the fields that say something. Gives the exit code.
fn remove_shell_fields(text: &mut String) -> Option<i32> {
    const OUTPUT: &str = "Output: ";
    // Old versions repeat the command and its folder first.
    let start = match text.starts_with("Command: ") {
        true => text.find("\nOutput: ")? + 1,
        false => text.starts_with(OUTPUT).then_some(0)?,
    };
    text.drain(..start + OUTPUT.len());
    let has_ended = take_last_line::<String>(text, "\nProcess Group PGID: ").is_some();
    let field = |text: &mut String, label: &str| {
        take_last_line(text, label)
            .filter(|value: &String| value != "(none)")
            .map(|value| format!("{label}{value}"))
    };
    let (background, signal) = (field(text, "\nBackground PIDs: "), field(text, "\nSignal: "));
    let code = take_last_line(text, EXIT_CODE);
    let error = field(text, "\nError: ");
    let code = code.or((has_ended && signal.is_none()).then_some(0));
    text.extend([error, signal, background].into_iter().flatten());
    code
}

/// Removes the last line if it is `label` and a `T`.
fn take_last_line<T: std::str::FromStr>(text: &mut String, label: &str) -> Option<T> {
    let start = text.rfind('\n')?;
    let value = text[start..].strip_prefix(label)?.parse().ok()?;
    text.truncate(start);
    Some(value)
}
