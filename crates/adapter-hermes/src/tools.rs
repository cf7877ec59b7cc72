//! Hermes' tools, and the JSON in which it wraps their results.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("terminal", Kind::Shell, &[(Command, "command"), (Cwd, "workdir")]).with_local_options(&[
        "timeout",
        "pty",
        "notify_on_complete",
        "watch_patterns",
    ]),
    Tool::new("read_file", Kind::Read, &[(Path, "path"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("write_file", Kind::Write, &[(Path, "path"), (Content, "content")]),
    Tool::new(
        "patch",
        Kind::Edit,
        &[(Path, "path"), (Old, "old_string"), (New, "new_string"), (All, "replace_all")],
    )
    .with_defaults(&[("mode", "replace")]),
    Tool::new("search_files", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "file_glob")])
        .with_defaults(&[("target", "content")]),
    Tool::new("search_files", Kind::Glob, &[(Pattern, "pattern"), (Path, "path")])
        .with_defaults(&[("target", "files")]),
    Tool::new("web_search", Kind::WebSearch, &[(Query, "query")]),
    Tool::new("todo", Kind::Plan, &[(Steps, "todos"), (StepText, "content")]),
    Tool::new("delegate_task", Kind::Delegate, &[(Prompt, "goal")]),
]);

/// A call with its effects. Two tools each do one of two things, as an argument says.
pub fn call(id: String, name: String, input: Input) -> Call {
    #[derive(Deserialize)]
    struct Choice {
        target: Option<String>,
        patch: Option<String>,
    }
    let mut call = TOOLS.call(id, name, input);
    let has_modes = matches!(call.name.as_str(), "patch" | "search_files");
    let choice = has_modes.then(|| serde_json::from_str::<Choice>(call.input.as_str()).ok()).flatten();
    match (choice, call.effects.as_mut_slice()) {
        (Some(Choice { patch: Some(text), .. }), []) => {
            call.effects = patch::parse(&text).unwrap_or_default();
            call.extras = (!call.effects.is_empty()).then(Default::default);
        }
        (Some(Choice { target: Some(target), .. }), [Effect::Search { pattern, path, glob: None }])
            if target == "files" =>
        {
            call.effects = vec![Effect::Glob { pattern: std::mem::take(pattern), path: path.take() }];
            if let Some(extras) = &mut call.extras {
                extras.arguments.retain(|(key, _)| key != "target");
            }
        }
        _ => {}
    }
    call
}

/// A command's result, and all that segue writes of any other.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Cow<'a, str>>,
}

fn envelope(text: &str) -> Option<Envelope<'_>> {
    text.starts_with('{').then(|| serde_json::from_str(text).ok())?
}

/// The text of a result: bare, unless it has more to tell or could be mistaken for an envelope.
pub fn result_text(call: &Call) -> Cow<'_, str> {
    let (text, exit_code) = (call.output(), call.exit_code());
    let (output, error) = match (call.failed(), exit_code) {
        (false, None) if text.is_empty() || envelope(&text).is_none() => return text,
        (true, None | Some(0)) => (None, Some(text)),
        _ => (Some(text), None),
    };
    serde_json::to_string(&Envelope { output, exit_code, error }).unwrap_or_default().into()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    output: Shape,
    content: Shape,
    diff: Shape,
    error: Option<serde_json::Value>,
    exit_code: Option<i32>,
    success: Option<bool>,
    hint: Shape,
}

/// Takes a command's output or a file's text out of its JSON, and sees whether the call failed.
pub fn unwrap_result(call: &mut Call, is_copied: bool) {
    let (is_shell, is_read) = (call.is_shell(), call.name == "read_file");
    let Some(outcome) = &mut call.outcome else { return };
    let Some(Part::Text(text)) = outcome.parts.first_mut() else { return };
    if !text.starts_with('{') || is_copied && envelope(text).is_none() {
        return;
    }
    // Hermes may put advice after the JSON.
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Fields>();
    let Some(Ok(fields)) = values.next() else { return };
    let advice = text[values.byte_offset()..].trim();

    let error = fields.error.filter(|error| *error != false && error != "");
    outcome.failed = error.is_some() || fields.success == Some(false);
    let error = error.as_ref().and_then(|error| error.as_str()).map(str::to_owned);
    let body =
        if is_shell || is_copied { fields.output.text() } else { fields.content.text().filter(|_| is_read) };
    if body.is_some() || error.is_some() && (is_shell || is_read || is_copied) {
        let texts = [body, error, fields.hint.text(), Some(advice.into())].into_iter().flatten();
        *text = texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n");
    }
    if let Some(code) = fields.exit_code.filter(|_| is_shell) {
        call.set_exit_code(code);
    }
    if let Some(diff) = fields.diff.text() {
        call.set_diff(diff);
    }
}
