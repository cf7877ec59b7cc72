//! Antigravity's tools, of every release.

use session_core::kit::Field::*;
use session_core::kit::*;

const fn tool(name: &'static str, kind: Kind, keys: &'static [(Field, &'static str)]) -> Tool {
    Tool::new(name, kind, keys).with_local_options(&[
        "toolAction",
        "toolSummary",
        "WaitMsBeforeAsync",
        "Overwrite",
    ])
}

pub static TOOLS: Toolbox = Toolbox::new(&[
    tool("run_command", Kind::Shell, &[(Command, "CommandLine"), (Cwd, "Cwd")]),
    tool("view_file", Kind::Read, &[(Path, "AbsolutePath")]),
    tool("read_file", Kind::Read, &[(Path, "Path")]),
    tool("write_to_file", Kind::Write, &[(Path, "TargetFile"), (Content, "CodeContent")]),
    tool("write_file", Kind::Write, &[(Path, "Path"), (Content, "Content")]),
    tool(
        "replace_file_content",
        Kind::Edit,
        &[(Path, "TargetFile"), (Old, "TargetContent"), (New, "ReplacementContent"), (All, "AllowMultiple")],
    ),
    tool(
        "multi_replace_file_content",
        Kind::Edit,
        &[
            (Path, "TargetFile"),
            (Replacements, "ReplacementChunks"),
            (Old, "TargetContent"),
            (New, "ReplacementContent"),
        ],
    ),
    tool("edit_file", Kind::Edit, &[(Path, "Path"), (Old, "Target"), (New, "Replacement")]),
    tool("grep_search", Kind::Search, &[(Pattern, "Query"), (Path, "SearchPath")]),
    tool("search_web", Kind::WebSearch, &[(Query, "query")]),
    tool("read_url_content", Kind::WebFetch, &[(Url, "Url")]),
]);
