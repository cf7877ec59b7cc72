//! Copilot CLI's tools, and the wrapping that it puts on a command's output.

use session_core::kit::Field::*;
use session_core::kit::*;

const SHELL_OPTIONS: &[&str] = &["mode", "initial_wait", "shellId", "detach"];

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("bash", Kind::Shell, &[(Command, "command")]).with_local_options(SHELL_OPTIONS),
    Tool::new("powershell", Kind::Shell, &[(Command, "command")]).with_local_options(SHELL_OPTIONS),
    Tool::new("view", Kind::Read, &[(Path, "path")]),
    Tool::new("create", Kind::Write, &[(Path, "path"), (Content, "file_text")]),
    Tool::new("edit", Kind::Edit, &[(Path, "path"), (Old, "old_str"), (New, "new_str")]),
    Tool::new("apply_patch", Kind::Patch, &[]).read_only(),
    Tool::new("grep", Kind::Search, &[(Pattern, "pattern"), (Path, "paths"), (Path, "path"), (Glob, "glob")]),
    Tool::new("rg", Kind::Search, &[(Pattern, "pattern"), (Path, "paths"), (Path, "path"), (Glob, "glob")]),
    Tool::new("glob", Kind::Glob, &[(Pattern, "pattern"), (Path, "paths"), (Path, "path")]),
    Tool::new("web_fetch", Kind::WebFetch, &[(Url, "url")]),
    Tool::new("web_search", Kind::WebSearch, &[(Query, "query")]),
    Tool::new(
        "task",
        Kind::Delegate,
        &[(Prompt, "prompt"), (Description, "description"), (Role, "agent_type")],
    ),
])
.with_absolute_paths()
.with_other_tools(&["skill", "sql"]);

/// A command's output as the model gets it.
pub fn with_exit_code(output: &str, code: i32) -> String {
    format!("{output}\n<shellId: 0 completed with exit code {code}>")
}

/// Splits the last line, which has the exit code, off a command's output.
pub fn split_exit_code(text: &str) -> Option<(&str, i32)> {
    let (output, last_line) = text.rsplit_once('\n').unwrap_or(("", text));
    let (start, code) = last_line.strip_suffix('>')?.rsplit_once(" with exit code ")?;
    (start.starts_with("<shellId: ") || start == "<exited").then_some((output, code.parse().ok()?))
}

/// Moves a command's exit code out of its output.
pub fn unwrap_exit_code(call: &mut Call) {
    let is_shell = call.is_shell();
    let text = call.outcome.as_mut().filter(|_| is_shell).and_then(Outcome::first_text_mut);
    if let Some(text) = text
        && let Some((output, code)) = split_exit_code(text)
    {
        text.truncate(output.len());
        call.set_exit_code(code);
    }
}
