//! `toolUseResult`: what a card's body is drawn from. It is blank if any field is missing, and never sent.

use serde_json::{Value, json};
use session_core::tools::diff;
use session_core::{Call, Effect};

/// `None` where the result's own text is shown.
pub fn card(call: &Call) -> Option<Value> {
    if call.failed() {
        return None;
    }
    let output = call.output();
    let lines = || output.lines().count();
    if call.name.starts_with("mcp__") {
        return Some(json!([{"type": "text", "text": output}]));
    }
    Some(match call.only_effect()? {
        Effect::Shell { .. } => json!({"stdout": output, "stderr": "", "interrupted": false}),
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
    })
}

fn structured_patch(edit: &Effect) -> Vec<Value> {
    let hunk = |hunk: &diff::Hunk<'_>| {
        let lines: Vec<_> = hunk.lines.iter().map(|(sign, text)| format!("{sign}{text}")).collect();
        let (old, new) = hunk.lengths();
        json!({"oldStart": hunk.old_start, "oldLines": old, "newStart": hunk.new_start, "newLines": new, "lines": lines})
    };
    diff::hunks_of(edit).iter().map(hunk).collect()
}
