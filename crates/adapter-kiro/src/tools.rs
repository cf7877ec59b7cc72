//! Kiro's tools, and the JSON in which it wraps a command's output.

use serde_json::Value;
use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("shell", Kind::Shell, &[(Command, "command"), (Cwd, "working_dir")]),
    Tool::new("execute_bash", Kind::Shell, &[(Command, "command")]).with_local_options(&["summary"]),
]);

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A call without its caption, which is no argument of the tool.
pub fn call(id: &Value, name: &Value, input: &Value) -> Call {
    let mut input = input.as_object().cloned().unwrap_or_default();
    input.shift_remove("__tool_use_purpose");
    TOOLS.call(text(id), text(name), Input::of(&input))
}

/// Gives a call its result. Each of `contents` is a string or any other JSON.
pub fn answer<'a>(
    history: &mut History,
    id: &Value,
    status: &Value,
    contents: impl Iterator<Item = &'a Value>,
) {
    let (mut parts, mut exit_code) = (Vec::new(), None);
    for content in contents {
        if let Some(status) = content["exit_status"].as_str() {
            exit_code = status.rsplit(' ').next().and_then(|code| code.parse().ok());
            let streams = ["stdout", "stderr"].map(|stream| text(&content[stream]));
            parts.extend(streams.into_iter().filter(|text| !text.is_empty()).map(Part::Text));
        } else {
            parts.push(Part::Text(content.as_str().map_or_else(|| content.to_string(), Into::into)));
        }
    }
    let failed = text(status).eq_ignore_ascii_case("error");
    if let (Some(call), Some(code)) = (history.answer(&text(id), Outcome { parts, failed }), exit_code) {
        call.set_exit_code(code);
    }
}
