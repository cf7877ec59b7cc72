//! Vibe's tools, and the JSON in which it wraps their results.

use serde::Deserialize;
use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("bash", Kind::Shell, &[(Command, "command")])
        .with_local_options(&["timeout_seconds", "timeout"]),
    Tool::new("read_file", Kind::Read, &[(Path, "path"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("write_file", Kind::Write, &[(Path, "path"), (Content, "content")]),
    Tool::new(
        "edit",
        Kind::Edit,
        &[(Path, "file_path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    ),
    Tool::new("todo", Kind::Plan, &[(Steps, "todos"), (StepText, "content")]).with_local_options(&["action"]),
    Tool::new("web_fetch", Kind::WebFetch, &[(Url, "url")]),
    Tool::new("web_search", Kind::WebSearch, &[(Query, "query")]),
    // Only version 2 has these.
    Tool::new("grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path")]).read_only(),
    Tool::new("task", Kind::Delegate, &[(Prompt, "task"), (Role, "agent")]).read_only(),
]);

/// The screen knows a tool by its group and its name, and the model by its name alone.
const GROUPS: [(&str, &[&str]); 2] = [
    ("file_system.", &["bash", "read_file", "write_file", "edit"]),
    ("vibe.", &["todo", "web_fetch", "web_search"]),
];

pub fn name_on_screen(name: &str) -> String {
    let group = GROUPS.iter().find(|(_, names)| names.contains(&name));
    format!("{}{name}", group.map_or("", |(group, _)| group))
}

pub fn name_for_model(on_screen: &str) -> &str {
    GROUPS.iter().find_map(|(group, _)| on_screen.strip_prefix(group)).unwrap_or(on_screen)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wrapped {
    returncode: Option<i32>,
    stdout: String,
    stderr: String,
    file_size_bytes: Option<u64>,
    content: String,
    timed_out: bool,
    was_truncated: bool,
}

/// Leaves only a command's output or a file's text. A result that says it is incomplete stays as it is.
pub fn unwrap(call: &mut Call) {
    let (is_shell, is_read) = (call.is_shell(), call.name == "read_file");
    let Some(text) = call.outcome.as_mut().filter(|_| is_shell || is_read).and_then(Outcome::first_text_mut)
    else {
        return;
    };
    let Ok(wrapped) = serde_json::from_str::<Wrapped>(text) else { return };
    let is_whole = !wrapped.timed_out && !wrapped.was_truncated;
    match wrapped.returncode.filter(|_| is_shell) {
        Some(code) => {
            if is_whole {
                let is_apart =
                    wrapped.stdout.is_empty() || wrapped.stderr.is_empty() || wrapped.stdout.ends_with('\n');
                *text = [wrapped.stdout, wrapped.stderr].join(if is_apart { "" } else { "\n" });
            }
            call.set_exit_code(code);
        }
        None if is_read && is_whole && wrapped.file_size_bytes.is_some() => *text = wrapped.content,
        None => {}
    }
}
