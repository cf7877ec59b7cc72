//! Each agent's tools, and what their cards need.

use serde::Deserialize;
use session_core::kit::Field::*;
use session_core::kit::diff::Hunk;
use session_core::kit::*;

use crate::{Flavor, Kilo, MimoCode, OpenCode, Version};

const BASH: Tool = Tool::new("bash", Kind::Shell, &[(Command, "command"), (Cwd, "workdir")])
    .with_local_options(&["timeout"]);
const PATCH: Tool = Tool::new("apply_patch", Kind::Patch, &[(Content, "patchText")]);
const GREP: Tool =
    Tool::new("grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "include")]);
const GLOB: Tool = Tool::new("glob", Kind::Glob, &[(Pattern, "pattern"), (Path, "path")]);
const FETCH: Tool =
    Tool::new("webfetch", Kind::WebFetch, &[(Url, "url")]).with_local_options(&["format", "timeout"]);
const SEARCH: Tool = Tool::new("websearch", Kind::WebSearch, &[(Query, "query")]);
const TODO: Tool = Tool::new("todowrite", Kind::Plan, &[(Steps, "todos"), (StepText, "content")])
    .with_defaults(&[("priority", "medium")]);
const TASK: Tool = Tool::new(
    "task",
    Kind::Delegate,
    &[(Description, "description"), (Prompt, "prompt"), (Role, "subagent_type")],
)
.with_defaults(&[("description", "Task"), ("subagent_type", "general")]);

pub static ONE: Toolbox = Toolbox::new(&[
    BASH,
    Tool::new("read", Kind::Read, &[(Path, "filePath"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("write", Kind::Write, &[(Path, "filePath"), (Content, "content")]),
    Tool::new(
        "edit",
        Kind::Edit,
        &[(Path, "filePath"), (Old, "oldString"), (New, "newString"), (All, "replaceAll")],
    ),
    PATCH,
    GREP,
    GLOB,
    FETCH,
    SEARCH,
    TODO,
    TASK,
    Tool::new("list", Kind::List, &[(Path, "path")]),
])
.with_absolute_paths();

/// Sessions that version 2 took over keep the calls of version 1.
pub static TWO: Toolbox = Toolbox::new(&[
    Tool::new("shell", Kind::Shell, &[(Command, "command"), (Cwd, "workdir")])
        .with_local_options(&["timeout"]),
    Tool::new(
        "read",
        Kind::Read,
        &[(Path, "path"), (Path, "filePath"), (Offset, "offset"), (Limit, "limit")],
    ),
    Tool::new("write", Kind::Write, &[(Path, "path"), (Path, "filePath"), (Content, "content")]),
    Tool::new(
        "edit",
        Kind::Edit,
        &[(Path, "path"), (Path, "filePath"), (Old, "oldString"), (New, "newString"), (All, "replaceAll")],
    ),
    Tool::new("patch", Kind::Patch, &[(Content, "patchText")]),
    Tool::new(
        "subagent",
        Kind::Delegate,
        &[(Description, "description"), (Prompt, "prompt"), (Role, "agent")],
    )
    .with_defaults(&[("description", "Task"), ("agent", "general")]),
    GREP,
    GLOB,
    FETCH,
    SEARCH,
    BASH.read_only(),
    PATCH.read_only(),
    TODO.read_only(),
    TASK.read_only(),
]);

pub static MIMO: Toolbox = Toolbox::new(&[
    BASH.with_defaults(&[("description", "Shell")]),
    Tool::new(
        "read",
        Kind::Read,
        &[(Path, "file_path"), (Path, "filePath"), (Offset, "offset"), (Limit, "limit")],
    ),
    Tool::new("write", Kind::Write, &[(Path, "file_path"), (Path, "filePath"), (Content, "content")]),
    Tool::new(
        "edit",
        Kind::Edit,
        &[(Path, "file_path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    ),
    PATCH,
    GREP,
    GLOB,
    FETCH,
    SEARCH,
])
.with_absolute_paths();

impl Flavor {
    pub(crate) fn toolbox(self, version: Version) -> &'static Toolbox {
        match (self, version) {
            (MimoCode, _) => &MIMO,
            (OpenCode, Version::One) | (Kilo, _) => &ONE,
            (OpenCode, Version::Two) => &TWO,
        }
    }
}

/// What a tool stores beside its result. Any tool may use these names for something else.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Details {
    exit: Option<serde_json::Value>,
    diff: Shape,
    /// Kilo stores an edit's diff only here.
    filediff: Shape<ChangedFile>,
    files: Shape<serde::de::IgnoredAny, Shape<ChangedFile>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ChangedFile {
    file: Shape,
    #[serde(rename = "relativePath")]
    relative_path: Shape,
    patch: Shape,
    diff: Shape,
}

impl Details {
    pub fn exit_code(&self) -> Option<i32> {
        self.exit.as_ref()?.as_i64()?.try_into().ok()
    }

    /// Gives the call its exit code, and each edit its diff as applied.
    pub fn apply(self, call: &mut Call) {
        if let Some(code) = self.exit_code().filter(|_| call.is_shell()) {
            call.set_exit_code(code);
        }
        let files = if let Shape::List(files) = self.files { files } else { Vec::new() };
        let files: Vec<_> = files
            .into_iter()
            .filter_map(Shape::object)
            .filter_map(|each| {
                each.file.text().or(each.relative_path.text()).zip(each.patch.text().or(each.diff.text()))
            })
            .collect();
        for effect in &mut call.effects {
            if let Effect::Edit { path, diff, .. } = effect {
                let is_it = |file: &str| files.len() == 1 || camino::Utf8Path::new(path).ends_with(file);
                let patch = files.iter().find(|(file, _)| is_it(file));
                *diff = patch.and_then(|(_, patch)| diff::without_header(patch)).map(Into::into);
            }
        }
        if let Some(diff) = self.diff.text().or_else(|| self.filediff.object()?.patch.text()) {
            call.set_diff(diff);
        }
    }
}

/// A change to one file, as a card draws it.
pub struct Change<'a> {
    pub path: &'a str,
    /// The card's parser insists on the header, and on exact counts.
    pub patch: String,
    pub additions: usize,
    pub deletions: usize,
    pub effect: &'a Effect,
}

/// The changes that a call made.
pub fn changes(call: &Call) -> impl Iterator<Item = Change<'_>> {
    call.effects.iter().filter(|_| !call.failed()).filter_map(|effect| {
        let (path, hunks) = (effect.changed_paths().next()?, diff::hunks_of(effect));
        let count = |sign| hunks.iter().map(|hunk: &Hunk| hunk.count(sign)).sum();
        let name = path.replace('\n', " ");
        let patch = format!("--- {name}\n+++ {name}\n{}", diff::to_unified(&hunks));
        Some(Change { path, patch, additions: count('+'), deletions: count('-'), effect })
    })
}
