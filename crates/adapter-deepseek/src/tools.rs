//! The harness's tools, and the wrapping that it puts on their results.

use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("bash", Kind::Shell, &[(Command, "command"), (Cwd, "workdir")])
        .with_defaults(&[("description", "Run a command")])
        .with_local_options(&["timeoutMs", "run_in_background", "sandbox_permissions", "justification"]),
    Tool::new("read", Kind::Read, &[(Path, "file_path"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("read_image", Kind::Read, &[(Path, "file_path")]),
    Tool::new("write", Kind::Write, &[(Path, "file_path"), (Content, "content")]),
    Tool::new(
        "edit",
        Kind::Edit,
        &[(Path, "file_path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    ),
    Tool::new("glob", Kind::Glob, &[(Pattern, "pattern"), (Path, "path")]),
    Tool::new("grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "include")]),
    Tool::new("todo_write", Kind::Plan, &[(Steps, "todos"), (StepText, "content")]),
    Tool::new("subagent", Kind::Delegate, &[(Description, "description"), (Prompt, "prompt")])
        .with_defaults(&[("description", "Task")]),
    Tool::new("web_fetch", Kind::WebFetch, &[(Url, "url")]),
    Tool::new("web_search", Kind::WebSearch, &[(Query, "queries")]).taking_a_list("queries"),
]);

/// What stands between a failed command's output and its exit code, which `]` follows.
pub const EXIT_CODE: &str = "\n[exit code: ";

/// Moves a failed command's exit code out of its output. The harness does not count that as an error.
pub fn unwrap_result(call: &mut Call) {
    let is_shell = call.is_shell();
    if let Some(text) = call.outcome.as_mut().filter(|_| is_shell).and_then(Outcome::first_text_mut)
        && let Some((output, code)) = text.strip_suffix(']').and_then(|text| text.rsplit_once(EXIT_CODE))
        && let Ok(code) = code.parse()
    {
        text.truncate(output.len());
        call.set_exit_code(code);
    }
}
