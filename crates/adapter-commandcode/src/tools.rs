//! Command Code's tools.

use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("shell_command", Kind::Shell, &[(Command, "command"), (Cwd, "cwd")])
        .with_local_options(&["timeout", "run_in_background"]),
    Tool::new("read_file", Kind::Read, &[(Path, "file_path"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("write_file", Kind::Write, &[(Path, "file_path"), (Content, "content")]),
    Tool::new(
        "edit_file",
        Kind::Edit,
        &[(Path, "file_path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    ),
    Tool::new("grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "glob")]),
    Tool::new("glob", Kind::Glob, &[(Pattern, "pattern"), (Path, "path")]),
    Tool::new("todo_write", Kind::Plan, &[(Steps, "todos"), (StepText, "content")]),
    Tool::new("web_search", Kind::WebSearch, &[(Query, "query")]),
    Tool::new("web_fetch", Kind::WebFetch, &[(Url, "url")]),
    Tool::new(
        "agent",
        Kind::Delegate,
        &[(Description, "description"), (Prompt, "prompt"), (Role, "subagent_type")],
    ),
])
.with_absolute_paths();

/// What a line with a failed command's exit code starts with. A copy has it last.
pub const EXIT_CODE: &str = "\n\nExit code: ";

/// A call, whose command takes in the words of `args`.
pub fn call(id: String, name: String, input: Input) -> Call {
    let mut call = TOOLS.call(id, name, input);
    if let ([Effect::Shell { command, .. }], Some(extras)) = (call.effects.as_mut_slice(), &mut call.extras) {
        extras.arguments.retain(|(key, value)| {
            let words = serde_json::from_str::<Vec<String>>(value.get()).ok().filter(|_| key == "args");
            words.iter().flatten().for_each(|word| command.extend([" ", &text::shell_word(word)]));
            words.is_none()
        });
    }
    call
}

/// Results have no error flag, so only the text tells of a command that failed.
pub fn find_exit_code(call: &mut Call) {
    let code =
        call.output().strip_prefix(EXIT_CODE.trim_start()).and_then(|rest| rest.lines().next()?.parse().ok());
    match code.filter(|_| call.is_shell()) {
        Some(code) => call.set_exit_code(code),
        None => call.take_exit_code(EXIT_CODE),
    }
}
