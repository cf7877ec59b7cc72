use serde::{Deserialize, Serialize};

/// What a call did, in no agent's words, with what a card shows of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the field names say it all")]
pub enum Effect {
    /// Ran a command. `output` is set only where the call's outcome is not that output.
    Shell { command: String, cwd: Option<String>, exit_code: Option<i32>, output: Option<String> },
    /// Read a file, perhaps `limit` lines from line `offset`.
    Read { path: String, offset: Option<u64>, limit: Option<u64> },
    /// Created or overwrote a file.
    Write { path: String, content: String },
    /// Replaced text in a file, everywhere if `all`. `diff` holds the unified hunks as applied.
    Edit { path: String, replacements: Vec<Replacement>, all: bool, diff: Option<String> },
    /// Renamed a file.
    Move { from: String, to: String },
    /// Removed a file.
    Delete { path: String },
    /// Searched the contents of files.
    Search { pattern: String, path: Option<String>, glob: Option<String> },
    /// Searched for files by name.
    Glob { pattern: String, path: Option<String> },
    /// Searched the web.
    WebSearch { query: String },
    /// Fetched a page.
    WebFetch { url: String },
    /// Set the to-do list.
    Plan { steps: Vec<PlanStep> },
    /// Gave a task to a sub-agent.
    Delegate { prompt: String, description: Option<String>, role: Option<String> },
    /// Called a tool of an MCP server.
    Mcp { server: String, tool: String },
}

impl Effect {
    /// A command whose result is not known yet.
    pub fn shell(command: impl Into<String>) -> Self {
        Self::Shell { command: command.into(), cwd: None, exit_code: None, output: None }
    }

    /// The files that this changes.
    ///
    /// ```
    /// let effect = session_core::Effect::Delete { path: "old.txt".into() };
    /// assert_eq!(effect.changed_paths().collect::<Vec<_>>(), ["old.txt"]);
    /// ```
    pub fn changed_paths(&self) -> impl Iterator<Item = &str> {
        let paths = match self {
            Self::Write { path, .. } | Self::Edit { path, .. } | Self::Delete { path } => [Some(path), None],
            Self::Move { from, to } => [Some(from), Some(to)],
            _ => [None, None],
        };
        paths.into_iter().flatten().map(String::as_str)
    }

    /// Whether this changes a file.
    pub fn changes_files(&self) -> bool {
        self.changed_paths().next().is_some()
    }

    /// Visits every string.
    pub fn for_each_text(&mut self, visit: &mut impl FnMut(&mut String)) {
        match self {
            Self::Shell { command: a, cwd: b, output: c, .. }
            | Self::Search { pattern: a, path: b, glob: c }
            | Self::Delegate { prompt: a, description: b, role: c } => {
                [a].into_iter().chain(b).chain(c).for_each(visit);
            }
            Self::Read { path: a, .. }
            | Self::Delete { path: a }
            | Self::WebSearch { query: a }
            | Self::WebFetch { url: a } => visit(a),
            Self::Write { path: a, content: b }
            | Self::Move { from: a, to: b }
            | Self::Mcp { server: a, tool: b } => {
                [a, b].into_iter().for_each(visit);
            }
            Self::Edit { path, replacements, diff, .. } => {
                let replaced = replacements.iter_mut().flat_map(|each| [&mut each.old, &mut each.new]);
                [path].into_iter().chain(diff).chain(replaced).for_each(visit);
            }
            Self::Glob { pattern, path } => [pattern].into_iter().chain(path).for_each(visit),
            Self::Plan { steps } => steps.iter_mut().for_each(|step| visit(&mut step.text)),
        }
    }
}

/// One piece of text swapped for another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    /// What was there.
    pub old: String,
    /// What is there now.
    pub new: String,
}

/// One line of a to-do list.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlanStep {
    /// What is to be done.
    pub text: String,
    /// How far it has come.
    pub status: StepStatus,
}

/// How far a step of a plan has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum StepStatus {
    Pending,
    InProgress,
    #[serde(alias = "done")]
    Completed,
    Cancelled,
    Blocked,
}

impl std::fmt::Display for PlanStep {
    /// A Markdown task.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (tick, remark) = match self.status {
            StepStatus::Pending => (' ', ""),
            StepStatus::InProgress => (' ', " (in progress)"),
            StepStatus::Completed => ('x', ""),
            StepStatus::Cancelled => (' ', " (cancelled)"),
            StepStatus::Blocked => (' ', " (blocked)"),
        };
        write!(f, "- [{tick}] {}{remark}", self.text)
    }
}
