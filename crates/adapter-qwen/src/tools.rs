//! Qwen Code's tools, and the wrapping that it puts on a command's output.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("run_shell_command", Kind::Shell, &[(Command, "command"), (Cwd, "directory")])
        .with_local_options(&["timeout", "is_background"]),
    Tool::new(
        "read_file",
        Kind::Read,
        &[(Path, "file_path"), (Path, "absolute_path"), (Offset, "offset"), (Limit, "limit")],
    ),
    Tool::new("write_file", Kind::Write, &[(Path, "file_path"), (Content, "content")]),
    Tool::new(
        "edit",
        Kind::Edit,
        &[(Path, "file_path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    ),
    Tool::new("grep_search", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "glob")]),
    Tool::new("glob", Kind::Glob, &[(Pattern, "pattern"), (Path, "path")]),
    Tool::new("list_directory", Kind::List, &[(Path, "path")]).read_only(),
    Tool::new("web_fetch", Kind::WebFetch, &[(Url, "url")]),
    Tool::new("web_search", Kind::WebSearch, &[(Query, "query")]),
    Tool::new("todo_write", Kind::Plan, &[(Steps, "todos"), (StepText, "content")]),
    Tool::new(
        "agent",
        Kind::Delegate,
        &[(Prompt, "prompt"), (Description, "description"), (Role, "subagent_type")],
    ),
])
.with_absolute_paths()
.with_other_tools(&["skill", "tool_call", "tool_search"]);

/// A call with its effects. Qwen Code reaches its rarer tools, and all of MCP's, through `tool_call`.
pub fn call(id: String, name: String, input: Input) -> Call {
    #[derive(Deserialize)]
    struct Inner<'a> {
        name: &'a str,
        arguments: Option<&'a RawValue>,
    }
    let mut call = TOOLS.call(id, name, input);
    if call.name == "tool_call"
        && let Ok(inner) = serde_json::from_str::<Inner>(call.input.as_str())
        && let Some((effects, extras)) = TOOLS.meaning(inner.name, &Input::from_raw(inner.arguments))
    {
        (call.effects, call.extras) = (effects, Some(extras));
    }
    call
}

/// A command's result as the model gets it; `None` if the call is no command, or its exit code is not known.
pub fn wrapped(call: &Call) -> Option<String> {
    let Effect::Shell { command, cwd, exit_code: Some(code), .. } = call.only_effect()? else { return None };
    let (folder, output) = (cwd.as_deref().unwrap_or("(root)"), call.output());
    Some(format!(
        "Command: {command}\nDirectory: {folder}\nOutput: {output}\nError: (none)\nExit Code: {code}\nSignal: (none)\n\
         Process Group PGID: (none)"
    ))
}

/// Leaves only the output of a command that ended by itself, and moves the exit code to its effect.
pub fn unwrap(call: &mut Call) {
    let Some(Effect::Shell { command, .. }) = call.only_effect() else { return };
    let text = call.parts().first().and_then(|part| part.as_text()).unwrap_or_default();
    let Some((output, code)) = output_and_code(text, command) else { return };
    let output = if output == "(empty)" { String::new() } else { output.to_owned() };
    if let Some(text) = call.outcome.as_mut().and_then(Outcome::first_text_mut) {
        *text = output;
    }
    call.set_exit_code(code);
}

fn output_and_code<'a>(text: &'a str, command: &str) -> Option<(&'a str, i32)> {
    let rest = text.strip_prefix("Command: ")?;
    let (_, rest) = rest.strip_prefix(command).unwrap_or(rest).split_once("\nOutput: ")?;
    let (output, end) = rest.rsplit_once("\nError: (none)\nExit Code: ")?;
    let (code, last_line) = end.split_once("\nSignal: (none)\n")?;
    // Qwen Code may add remarks for the model below its last line.
    (!last_line.contains('\n')).then_some((output, code.parse().ok()?))
}
