//! Cursor's tools: first the CLI's, then the editor's.

use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("Shell", Kind::Shell, &[(Command, "command"), (Cwd, "working_directory")]),
    Tool::new("Read", Kind::Read, &[(Path, "path"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("Write", Kind::Write, &[(Path, "path"), (Content, "contents")]),
    Tool::new(
        "StrReplace",
        Kind::Edit,
        &[(Path, "path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    ),
    Tool::new("Glob", Kind::Glob, &[(Pattern, "glob_pattern"), (Path, "target_directory")]),
    Tool::new("Grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "glob")]),
    Tool::new("run_terminal_command_v2", Kind::Shell, &[(Command, "command"), (Cwd, "cwd")]),
    Tool::new("read_file_v2", Kind::Read, &[(Path, "targetFile")]),
    Tool::new("glob_file_search", Kind::Glob, &[(Pattern, "globPattern"), (Path, "targetDirectory")]),
    Tool::new("ripgrep_raw_search", Kind::Search, &[(Pattern, "pattern"), (Path, "path")]),
    Tool::new("task_v2", Kind::Delegate, &[(Prompt, "prompt"), (Description, "description")]),
]);
