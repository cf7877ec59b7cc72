//! Pi's tools, and the wrapping that it puts on their results.

use session_core::kit::Field::*;
use session_core::kit::*;

use crate::{Flavor, Omp, Pi, omp};

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("bash", Kind::Shell, &[(Command, "command")]).with_local_options(&["timeout"]),
    Tool::new("read", Kind::Read, &[(Path, "path"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("write", Kind::Write, &[(Path, "path"), (Content, "content")]),
    Tool::new(
        "edit",
        Kind::Edit,
        &[(Path, "path"), (Replacements, "edits"), (Old, "oldText"), (New, "newText")],
    ),
    Tool::new("grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "glob")]),
    Tool::new("ls", Kind::List, &[(Path, "path")]),
    Tool::new("find", Kind::Glob, &[(Pattern, "pattern"), (Path, "path")]),
]);

impl Flavor {
    pub(crate) fn call(self, id: String, name: String, input: Input) -> Call {
        match self {
            Pi => TOOLS.call(id, name, input),
            Omp => omp::tools::call(id, name, input),
        }
    }
}

pub const EXIT_CODE: &str = "\n\nCommand exited with code ";

/// Moves a failed command's exit code out of its output.
pub fn unwrap_exit_code(call: &mut Call) {
    if call.failed() {
        call.take_exit_code(EXIT_CODE);
    }
}
