//! `toolUseResult`: what a card's body is drawn from. It is blank if any field is missing, and never sent.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::*;

/// The body of a card. Commands are most of a session's bytes, so theirs is not built as a tree.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Card<'a> {
    Command {
        #[serde(serialize_with = "as_text")]
        stdout: Cow<'a, str>,
        stderr: &'static str,
        interrupted: bool,
    },
    Other(Value),
}

/// `None` where the result's own text is shown.
pub fn card(call: &Call) -> Option<Card<'_>> {
    if call.failed() {
        return None;
    }
    let output = call.output();
    let lines = || output.lines().count();
    if call.name.starts_with("mcp__") {
        return Some(Card::Other(json!([{"type": "text", "text": output}])));
    }
    Some(Card::Other(match call.only_effect()? {
        Effect::Shell { .. } => {
            return Some(Card::Command { stdout: output, stderr: "", interrupted: false });
        }
        Effect::Read { path, offset, .. } => json!({"type": "text", "file": {
            // The card shows only the count.
            "filePath": path, "content": "", "numLines": lines(), "startLine": offset.unwrap_or(1), "totalLines": lines(),
        }}),
        edit @ Effect::Edit { path, replacements, all, .. } => json!({
            "filePath": path, "oldString": replacements.first()?.old, "newString": replacements.first()?.new,
            "originalFile": null, "structuredPatch": structured_patch(edit), "userModified": false, "replaceAll": all,
        }),
        Effect::Write { path, content } => {
            json!({"type": "create", "filePath": path, "content": content, "structuredPatch": [], "originalFile": null})
        }
        Effect::Search { .. } => {
            json!({"mode": "content", "numFiles": 0, "filenames": [], "content": output, "numLines": lines()})
        }
        Effect::Glob { .. } => {
            json!({"filenames": output.lines().collect::<Vec<_>>(), "durationMs": 0, "numFiles": lines(), "truncated": false})
        }
        _ => return None,
    }))
}

fn structured_patch(edit: &Effect) -> Vec<Value> {
    let hunk = |hunk: &diff::Hunk<'_>| {
        let lines: Vec<_> = hunk.lines.iter().map(|(sign, text)| format!("{sign}{text}")).collect();
        let (old, new) = hunk.lengths();
        json!({"oldStart": hunk.old_start, "oldLines": old, "newStart": hunk.new_start, "newLines": new, "lines": lines})
    };
    diff::hunks_of(edit).iter().map(hunk).collect()
}
