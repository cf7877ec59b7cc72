//! jcode's tools.

use session_core::tools::Field::*;
use session_core::tools::{Field, Kind, Tool, Toolbox};

const EDIT: &[(Field, &str)] =
    &[(Path, "file_path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")];

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("bash", Kind::Shell, &[(Command, "command")])
        .with_local_options(&["timeout", "run_in_background"]),
    Tool::new("read", Kind::Read, &[(Path, "file_path"), (Offset, "start_line"), (Limit, "limit")]),
    Tool::new("write", Kind::Write, &[(Path, "file_path"), (Content, "content")]),
    Tool::new("edit", Kind::Edit, EDIT),
    Tool::new(
        "multiedit",
        Kind::Edit,
        &[(Path, "file_path"), (Replacements, "edits"), (Old, "old_string"), (New, "new_string")],
    ),
    Tool::new("apply_patch", Kind::Patch, &[(Content, "patch_text")]),
    Tool::new("agentgrep", Kind::Search, &[(Pattern, "query"), (Path, "path"), (Glob, "glob")])
        .with_defaults(&[("mode", "grep")]),
    Tool::new("webfetch", Kind::WebFetch, &[(Url, "url")]),
    Tool::new("websearch", Kind::WebSearch, &[(Query, "query")]),
    Tool::new("todo", Kind::Plan, &[(Steps, "todos"), (StepText, "content")])
        .with_defaults(&[("priority", "medium")]),
]);

/// What stands between a failed command's output and its exit code.
pub const EXIT_CODE: &str = "\n\nExit code: ";
