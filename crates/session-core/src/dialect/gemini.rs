//! Content as Gemini's API has it: a list of parts, each known by the one key that it has.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::pieces::{self, Invocation, Piece, Pieces};
use crate::read::lenient::{Flag, Shape};
use crate::{Call, Input, Outcome, Part};

/// Content to read: a string, one part or a list of either. A part of an unknown kind is reported.
///
/// ```
/// use session_core::kit::{Loss, Report, gemini::Parts};
/// let Parts(content) = serde_json::from_str(r#"[{"text":"Hi"},{"executableCode":{"code":"1"}}]"#)?;
/// let mut report = Report::default();
/// assert_eq!(content.into_parts(&mut report).len(), 1);
/// assert_eq!(report.examples(Loss::UnknownBlock), ["executableCode"]);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Parts(pub Pieces);

impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Pieces::deserialize_as::<StoredPart, D>(from).map(Self)
    }
}

/// What pairs a call with its response. Gemini CLI stores an id with its tool's name in front, and sends it without.
pub fn invocation(id: &str, name: &str) -> Invocation {
    let bare = id.strip_prefix(name).and_then(|rest| rest.strip_prefix("__"));
    Invocation { id: bare.unwrap_or(id).into(), name: name.into() }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct StoredPart<'a> {
    text: Option<Shape>,
    thought: Flag,
    inline_data: Shape<File>,
    file_data: Shape<File>,
    #[serde(borrow)]
    function_call: Shape<Function<'a>>,
    function_response: Shape<Function<'a>>,
    /// The keys that name a part of any other kind.
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct File {
    mime_type: Shape,
    data: Shape,
    file_uri: Shape,
}

/// A call, or the response to one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Function<'a> {
    id: Shape,
    name: Shape,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    response: Shape<Map<String, Value>>,
    parts: Parts,
}

impl<'de> pieces::Block<'de> for StoredPart<'de> {
    fn add_to(self, pieces: &mut Pieces) {
        let text = |field: Shape| field.text().unwrap_or_default();
        if let Shape::Object(call) = self.function_call {
            pieces
                .push(Piece::Call(invocation(&text(call.id), &text(call.name)), Input::from_raw(call.args)));
        } else if let Shape::Object(response) = self.function_response {
            let outcome = outcome(response.response, pieces.parts_within(response.parts.0));
            pieces.push(Piece::Result(invocation(&text(response.id), &text(response.name)), outcome));
        } else if let Shape::Object(file) = self.inline_data {
            pieces.push(Piece::Part(Part::media(text(file.mime_type), text(file.data))));
        } else if let Shape::Object(file) = self.file_data {
            pieces.push(Piece::Part(Part::from_url(&text(file.file_uri))));
        } else {
            match (self.text, self.others.keys().find(|key| *key != "thoughtSignature")) {
                (Some(Shape::Text(text)), _) if text.is_empty() => {}
                (Some(Shape::Text(text)), _) if self.thought.0 => pieces.push(Piece::Reasoning(text)),
                (Some(Shape::Text(text)), _) => pieces.push_text(text),
                (Some(_), _) => pieces.push_unknown("text"),
                (None, Some(kind)) => pieces.push_unknown(kind),
                (None, None) => {}
            }
        }
    }
}

fn outcome(response: Shape<Map<String, Value>>, attachments: Vec<Part>) -> Outcome {
    let (text, failed) = match response {
        Shape::Object(mut fields) => {
            let mut take = |key: &str| fields.shift_remove(key).filter(|value| !value.is_null());
            // This is a recording in base64, which is not sent on resume.
            take("__binary_injection__");
            let (output, error) = (take("output"), take("error"));
            let failed = error.is_some();
            let others = (!fields.is_empty()).then_some(Value::Object(fields));
            let texts = [output, error, others].into_iter().flatten().map(|value| match value {
                Value::String(text) => text,
                other => other.to_string(),
            });
            (texts.reduce(|text, more| text + "\n" + &more).unwrap_or_default(), failed)
        }
        other => (other.text().unwrap_or_default(), false),
    };
    let text = (attachments.is_empty() || !text.is_empty()).then_some(Part::Text(text));
    Outcome { parts: text.into_iter().chain(attachments).collect(), failed }
}

/// One part to write.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "the names are those of Gemini's API")]
pub enum NewPart<'a> {
    Text(Cow<'a, str>),
    InlineData {
        mime_type: &'a str,
        data: &'a str,
    },
    FunctionCall {
        id: &'a str,
        name: &'a str,
        args: &'a Input,
    },
    FunctionResponse {
        id: &'a str,
        name: &'a str,
        response: BTreeMap<&'a str, Cow<'a, str>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        parts: Vec<NewPart<'a>>,
    },
}

impl<'a> NewPart<'a> {
    /// The part for a text or an attachment.
    pub fn of(part: &'a Part) -> Self {
        match part {
            Part::Text(text) => Self::Text(text.into()),
            Part::Media(media) => Self::InlineData { mime_type: &media.mime, data: &media.data },
        }
    }

    /// The parts of a model's step: its text, if it has any, then its calls.
    pub fn of_step(text: &'a str, calls: &'a [Call]) -> impl Iterator<Item = Self> {
        let text = (!text.is_empty()).then(|| Self::Text(text.into()));
        let calls =
            calls.iter().map(|call| Self::FunctionCall { id: &call.id, name: &call.name, args: &call.input });
        text.into_iter().chain(calls)
    }

    /// The response to `call`: `text`, and the call's attachments.
    pub fn response(call: &'a Call, text: Cow<'a, str>) -> Self {
        Self::FunctionResponse {
            id: &call.id,
            name: &call.name,
            response: [(if call.failed() { "error" } else { "output" }, text)].into(),
            parts: call.parts().iter().filter(|part| part.as_media().is_some()).map(Self::of).collect(),
        }
    }
}
