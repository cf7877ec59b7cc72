//! Kimi Code's tools, and the wrapping that it puts on a failed command's output.

use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("Bash", Kind::Shell, &[(Command, "command"), (Cwd, "cwd")])
        .with_local_options(&["timeout", "run_in_background"]),
    Tool::new("Read", Kind::Read, &[(Path, "path"), (Offset, "line_offset"), (Limit, "n_lines")]),
    Tool::new("ReadMediaFile", Kind::Read, &[(Path, "path")]),
    Tool::new("Write", Kind::Write, &[(Path, "path"), (Content, "content")]),
    Tool::new(
        "Edit",
        Kind::Edit,
        &[(Path, "path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    ),
    Tool::new("Grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "glob")]),
    Tool::new("Glob", Kind::Glob, &[(Pattern, "pattern"), (Path, "path")]),
    Tool::new("TodoList", Kind::Plan, &[(Steps, "todos"), (StepText, "title")]),
    Tool::new("FetchURL", Kind::WebFetch, &[(Url, "url")]),
    Tool::new("WebSearch", Kind::WebSearch, &[(Query, "query")]),
    Tool::new(
        "Agent",
        Kind::Delegate,
        &[(Prompt, "prompt"), (Description, "description"), (Role, "subagent_type")],
    ),
])
.with_other_tools(&["Skill", "AskUserQuestion", "AgentSwarm"]);

const EXIT_CODE: &str = "Command failed with exit code: ";

/// A failed command's output as the model gets it; `None` for any other call.
pub fn with_exit_code(call: &Call) -> Option<String> {
    let code = call.exit_code().filter(|code| *code != 0 && call.failed())?;
    Some(format!("{}\n{EXIT_CODE}{code}.", call.output()))
}

/// Moves a failed command's exit code out of its output.
pub fn unwrap_exit_code(call: &mut Call) {
    let has_code = call.is_shell() && call.failed();
    let text = call.outcome.as_mut().filter(|_| has_code).and_then(Outcome::first_text_mut);
    if let Some(text) = text
        && let Some((output, code)) = text.strip_suffix('.').and_then(|text| text.rsplit_once(EXIT_CODE))
        && let Ok(code) = code.parse()
    {
        text.truncate(output.strip_suffix('\n').unwrap_or(output).len());
        call.set_exit_code(code);
    }
}
