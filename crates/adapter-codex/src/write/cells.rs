//! The cells that draw a call. They are apart from what the model gets, so any call can have Codex's own.

use std::borrow::Cow;
use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use session_core::kit::text::{keep_ends, shell_word};
use session_core::kit::*;

use super::records::{Cell, Change, Parsed, Status, Typed};

const URL_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b':');
/// More than a folded cell shows.
const BRIEF_OUTPUT: usize = 400;

pub struct Cells {
    workspace: Utf8PathBuf,
    workspace_url: String,
}

/// How many cells [`Cells::of`] gives.
pub fn count(call: &Call) -> usize {
    let others = call.effects.iter().filter(|effect| !effect.changes_files()).count();
    (others + usize::from(others < call.effects.len())).max(1)
}

fn file_url(path: &Utf8Path) -> String {
    format!(
        "file:///{}",
        utf8_percent_encode(path.as_str().replace('\\', "/").trim_start_matches('/'), URL_PATH)
    )
}

impl Cells {
    pub fn new(workspace: &Utf8Path) -> Self {
        Self { workspace: workspace.to_owned(), workspace_url: file_url(workspace) }
    }

    /// A command that the person typed.
    pub fn typed_command<'a>(&'a self, command: &'a str, output: &'a str) -> Cell<'a> {
        self.command(command.into(), None, "user_shell", 0, output.into())
    }

    fn command<'a>(
        &'a self,
        line: Cow<'a, str>,
        parsed: Option<Parsed<'a>>,
        source: &'a str,
        exit_code: i32,
        output: Cow<'a, str>,
    ) -> Cell<'a> {
        Cell::CommandExecution {
            command: ["bash".into(), "-lc".into(), line],
            cwd: &self.workspace_url,
            parsed_cmd: parsed.into_iter().collect(),
            source,
            status: if exit_code == 0 { Status::Completed } else { Status::Failed },
            aggregated_output: output,
            exit_code,
        }
    }

    /// With `is_brief`, outputs keep only their ends.
    pub fn of<'a>(&'a self, call: &'a Call, author: &'a AgentId, is_brief: bool) -> Vec<Cell<'a>> {
        let status = if call.failed() { Status::Failed } else { Status::Completed };
        let output = || match call.output() {
            Cow::Borrowed(text) if is_brief => keep_ends(text, BRIEF_OUTPUT, |_| "\n…\n".into()),
            whole => whole,
        };
        let explore = |line: String, parsed| {
            self.command(line.into(), Some(parsed), "agent", call.failed().into(), output())
        };
        let tool = |server, tool| Cell::McpToolCall {
            server,
            tool,
            arguments: &call.input,
            status,
            result: [("content", [Typed::Text { text: output() }])].into(),
        };

        let changes = self.changes(&call.effects);
        let mut cells = Vec::from_iter((!changes.is_empty()).then_some(Cell::FileChange { status, changes }));
        cells.extend(call.effects.iter().filter(|effect| !effect.changes_files()).map(
            |effect| match effect {
                Effect::Shell { command, exit_code, output: own, .. } => {
                    let output = own.as_deref().map_or_else(output, Into::into);
                    self.command(
                        command.into(),
                        None,
                        "agent",
                        exit_code.unwrap_or(call.failed().into()),
                        output,
                    )
                }
                Effect::Read { path, .. } if call.parts().iter().any(|part| part.as_media().is_some()) => {
                    Cell::ImageView { path: file_url(&self.workspace.join(path)) }
                }
                Effect::Read { path, .. } => {
                    let name = Utf8Path::new(path).file_name().unwrap_or(path);
                    explore(format!("cat {}", shell_word(path)), Parsed::Read { cmd: "cat", name, path })
                }
                Effect::Search { pattern, path, .. } => explore(
                    format!("rg {}", shell_word(pattern)),
                    Parsed::Search { cmd: "rg", query: pattern, path: path.as_deref() },
                ),
                Effect::Glob { pattern, .. } => explore(
                    format!("rg --files -g {}", shell_word(pattern)),
                    Parsed::ListFiles { cmd: "rg", path: pattern },
                ),
                Effect::WebSearch { query } => {
                    Cell::WebSearch { query, action: Parsed::Search { cmd: "", query, path: None } }
                }
                Effect::Plan { steps } => {
                    Cell::Plan { text: steps.iter().map(|step| format!("{step}\n")).collect() }
                }
                Effect::Mcp { server, tool: name } => tool(server, name),
                _ => tool(author.as_str(), &call.name),
            },
        ));
        if cells.is_empty() {
            cells.push(tool(author.as_str(), &call.name));
        }
        cells
    }

    fn changes<'a>(&self, effects: &'a [Effect]) -> BTreeMap<String, Change<'a>> {
        let absolute = |path: &str| self.workspace.join(path).into_string();
        let mut changes = BTreeMap::new();
        for effect in effects {
            let (path, change) = match effect {
                Effect::Write { path, content } => (path, Change::Add { content }),
                Effect::Delete { path } => (path, Change::Delete { content: "" }),
                Effect::Edit { path, .. } => (
                    path,
                    Change::Update {
                        unified_diff: diff::to_unified(&diff::hunks_of(effect)),
                        move_path: None,
                    },
                ),
                Effect::Move { from, to } => {
                    let unified_diff = match changes.remove(&absolute(from)) {
                        Some(Change::Update { unified_diff, .. }) => unified_diff,
                        _ => String::new(),
                    };
                    (from, Change::Update { unified_diff, move_path: Some(absolute(to)) })
                }
                _ => continue,
            };
            changes.insert(absolute(path), change);
        }
        changes
    }
}
