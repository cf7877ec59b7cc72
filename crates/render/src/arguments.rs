//! A call's arguments as lines that a person can read.

use segue::core::Input;
use serde_json::Value;

/// Each argument that is `wanted`, as `name: value`. A text of several lines follows its name, indented.
pub(crate) fn lines(input: &Input, wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let (Input::Json(_), Value::Object(arguments)) = (input, input.to_value()) else {
        return vec![input.as_str().trim_end().to_owned()];
    };
    let line = |(name, value): (String, Value)| match value {
        Value::String(text) if text.trim().contains('\n') => {
            format!("{name}:\n  {}", text.trim().replace('\n', "\n  "))
        }
        Value::String(text) => format!("{name}: {}", text.trim()),
        other => format!("{name}: {other}"),
    };
    arguments
        .into_iter()
        .filter(|(name, value)| wanted(name) && !value.is_null() && *value != "")
        .map(line)
        .collect()
}
