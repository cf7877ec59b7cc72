//! agentty's tools. It stores arguments as the model spelled them.

use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("bash", Kind::Shell, &[(Command, "command")]).with_local_options(&["timeout"]),
    Tool::new(
        "read",
        Kind::Read,
        &[(Path, "path"), (Path, "file_path"), (Offset, "offset"), (Limit, "limit")],
    ),
    Tool::new("write", Kind::Write, &[(Path, "path"), (Path, "file_path"), (Content, "content")]),
    Tool::new(
        "edit",
        Kind::Edit,
        &[
            (Path, "path"),
            (Path, "file_path"),
            (Replacements, "edits"),
            (Old, "old_text"),
            (Old, "old_string"),
            (New, "new_text"),
            (New, "new_string"),
        ],
    ),
    Tool::new("grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "glob")]),
    Tool::new("glob", Kind::Glob, &[(Pattern, "pattern"), (Path, "path")]),
    Tool::new("web_fetch", Kind::WebFetch, &[(Url, "url")]),
    Tool::new("web_search", Kind::WebSearch, &[(Query, "query")]),
    Tool::new("todo", Kind::Plan, &[(Steps, "todos"), (StepText, "content")]),
    Tool::new(
        "task",
        Kind::Delegate,
        &[(Prompt, "prompt"), (Description, "description"), (Role, "agent_type")],
    ),
]);

/// What stands between a failed command's output and its exit code, in a copy.
pub const EXIT_CODE: &str = "\n\nCommand failed with exit code ";

/// A result holds no images, so a copy puts them in a user message whose id is this and that of the call.
pub const IMAGES_OF: &str = "segue_images_";
