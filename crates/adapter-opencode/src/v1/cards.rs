//! A call's result as the agent stores it: what the model gets, and what the card draws.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::*;

use crate::tools::{self, Change};

/// Stands for the text of a result that has only images. Some providers get those apart from the result.
const ONLY_IMAGES: &str = "(see the attachment)";

/// The agent does not tell its model how a command ended, but the model of the source knew.
fn exit_note(code: i32) -> String {
    format!("\n\n<shell_metadata>\nExited with code {code}\n</shell_metadata>")
}

/// The text of a call that completed.
pub fn wrap(call: &Call) -> Cow<'_, str> {
    match (call.output(), call.exit_code().filter(|code| *code != 0)) {
        (output, Some(code)) => format!("{output}{}", exit_note(code)).into(),
        (output, None) if output.is_empty() => ONLY_IMAGES.into(),
        (output, None) => output,
    }
}

/// Undoes [`wrap`].
pub fn unwrap(mut output: String, exit_code: Option<i32>, has_files: bool) -> Option<String> {
    let bare = exit_code.filter(|code| *code != 0).and_then(|code| output.strip_suffix(&exit_note(code)));
    output.truncate(bare.unwrap_or(&output).len());
    Some(output).filter(|output| !has_files || !matches!(output.as_str(), "" | ONLY_IMAGES))
}

/// A tool's `state.metadata`.
#[derive(Default, Serialize)]
pub struct Card<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit: Option<i32>,
    #[serde(flatten)]
    more: Option<Value>,
}

impl<'a> Card<'a> {
    pub fn of(call: &'a Call) -> Self {
        let mut changes = tools::changes(call);
        let more = match (call.name.as_str(), call.only_effect()) {
            ("bash", _) => return Self { output: Some(call.output()), exit: call.exit_code(), more: None },
            ("edit" | "write", Some(_)) => {
                changes.next().map(|change| json!({"diff": change.patch, "diagnostics": {}}))
            }
            ("apply_patch", _) => Some(json!({"files": changes.map(patched_file).collect::<Vec<_>>()})),
            ("todowrite", Some(Effect::Plan { .. })) => serde_json::to_value(&call.input).ok(),
            _ => None,
        };
        Self { more, ..Self::default() }
    }
}

fn patched_file(change: Change<'_>) -> Value {
    let Change { path, patch, additions, deletions, effect } = change;
    let (kind, shown) = match effect {
        Effect::Write { .. } => ("add", path),
        Effect::Delete { .. } => ("delete", path),
        Effect::Move { to, .. } => ("move", to.as_str()),
        _ => ("update", path),
    };
    json!({"type": kind, "filePath": path, "relativePath": shown, "patch": patch, "additions": additions, "deletions": deletions})
}
