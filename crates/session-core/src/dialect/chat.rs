//! Messages as OpenAI's Chat Completions API has them: a role, content, and tool calls beside the content.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Invocation, Pieces, ToolResult};
use crate::read::lenient::Shape;
use crate::read::{At, History};
use crate::tools::Toolbox;
use crate::{Call, Input, Loss, Outcome, Part};

/// One message of any role.
///
/// ```
/// use session_core::kit::{At, History, Toolbox, chat};
/// let mut history = History::new("demo:1".parse()?);
/// for (number, json) in [
///     r#"{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"ls","arguments":"{}"}}]}"#,
///     r#"{"role":"tool","tool_call_id":"c","content":"a.py"}"#,
/// ].into_iter().enumerate() {
///     let message: chat::Message = serde_json::from_str(json)?;
///     message.add_to(&mut history, At::key(number.to_string()), &Toolbox::new(&[]));
/// }
/// assert_eq!(history.entries()[0].calls()[0].output(), "a.py");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Message {
    role: Shape,
    content: Pieces,
    reasoning_content: Shape,
    tool_calls: Option<Vec<ToolCall>>,
    tool_call_id: Shape,
}

impl Message {
    /// Adds the message to a history. A system message is the agent's own, and is left out.
    pub fn add_to(self, history: &mut History, at: At, tools: &Toolbox) {
        let report = &mut history.report;
        match self.role.text().unwrap_or_default().as_str() {
            "system" | "developer" => {}
            "user" => self.content.into_user_message(report).add_to(history, at, |_| {}),
            "assistant" => {
                let mut reply =
                    self.content.into_reply(|id, name, input| tools.call(id, name, input), report);
                reply.think(self.reasoning_content.text().unwrap_or_default());
                let calls = self.tool_calls.into_iter().flatten();
                reply.calls.extend(calls.map(|ToolCall(call, input)| tools.call(call.id, call.name, input)));
                history.reply(at, reply);
            }
            "tool" => {
                let outcome = Outcome { parts: self.content.into_parts(report), failed: false };
                ToolResult::new(self.tool_call_id.text().unwrap_or_default(), outcome)
                    .add_to(history, |_| {});
            }
            unknown => report.note(Loss::UnknownRecord, format!("message from {unknown}")),
        }
    }
}

/// An item of `tool_calls`. Its name and arguments may be under `function`, or beside its id.
#[derive(Debug, Deserialize)]
#[serde(from = "StoredCall")]
pub struct ToolCall(pub Invocation, pub Input);

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredCall {
    id: Shape,
    name: Shape,
    arguments: Option<Box<RawValue>>,
    function: Shape<Box<StoredCall>>,
}

impl From<StoredCall> for ToolCall {
    fn from(mut call: StoredCall) -> Self {
        let id = std::mem::take(&mut call.id).text().unwrap_or_default();
        let function = std::mem::take(&mut call.function).object().map_or(call, |function| *function);
        let name = function.name.text().unwrap_or_default();
        Self(Invocation { id, name }, Input::from_raw(function.arguments.as_deref()))
    }
}

/// A call's arguments as this API has them: JSON inside a string.
pub fn arguments(call: &Call) -> String {
    serde_json::to_string(&call.input).unwrap_or_default()
}

/// The item of `tool_calls` to write for `call`.
pub fn tool_call(call: &Call) -> Value {
    json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments(call)}})
}

/// A list of content parts to write: `text` unless it is empty, then the attachments among `parts`.
pub fn content(text: &str, parts: &[Part]) -> Value {
    let text = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
    let urls = parts.iter().filter_map(Part::as_media).map(|media| media.url().to_string());
    text.into_iter().chain(urls.map(|url| json!({"type": "image_url", "image_url": {"url": url}}))).collect()
}
