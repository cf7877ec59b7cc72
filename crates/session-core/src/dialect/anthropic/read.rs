use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::dialect::pieces::{self, Invocation, Piece, Pieces};
use crate::read::lenient::{Flag, Shape};
use crate::{Input, Outcome, Part};

impl<'de> Deserialize<'de> for Pieces {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::deserialize_as::<Fields, D>(from)
    }
}

/// The keys of every kind of block.
///
/// Each key has a field of its own, as serde refuses a block that has a key and its alias. Each field takes any
/// JSON value, as a new kind of block may use a key for something else.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields<'a> {
    r#type: Shape,
    text: Shape,
    refusal: Shape,
    title: Shape,
    tool_name: Shape,

    thinking: Shape,
    think: Shape,
    summary: Shape<IgnoredAny, Pieces>,
    redacted: Flag,

    id: Shape,
    tool_use_id: Shape,
    #[serde(rename = "toolCallId")]
    tool_call_id: Shape,
    name: Shape,
    #[serde(rename = "toolName")]
    called_tool: Shape,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    arguments: Option<&'a RawValue>,
    args: Option<&'a RawValue>,
    content: Shape<Box<Value>, Pieces>,
    output: Shape<Box<Value>>,
    is_error: Flag,
    #[serde(rename = "isError")]
    has_failed: Flag,

    source: Shape<Box<Fields<'a>>>,
    data: Shape,
    media_type: Shape,
    #[serde(rename = "mimeType")]
    mime_type: Shape,
    #[serde(rename = "mediaType")]
    type_of_media: Shape,
    attachment: Shape<Box<Fields<'a>>>,
    #[serde(rename = "attachmentId")]
    attachment_id: Shape,
    url: Shape,
    image: Shape,
    image_url: Shape<Box<Fields<'a>>>,
    #[serde(rename = "imageUrl")]
    camel_image_url: Shape<Box<Fields<'a>>>,
}

impl<'de> pieces::Block<'de> for Fields<'de> {
    fn add_to(mut self, pieces: &mut Pieces) {
        let kind = std::mem::take(&mut self.r#type).text().unwrap_or_default();
        match kind.as_str() {
            "tool-call" | "toolCall" | "tool_call" => self.add_call(pieces),
            "tool-result" => self.add_result(pieces),
            _ if kind.ends_with("tool_use") => self.add_call(pieces),
            _ if kind.ends_with("tool_result") => self.add_result(pieces),
            _ if kind.contains("think") || kind.contains("reasoning") => self.add_reasoning(pieces),
            _ => self.add_part(&kind, pieces),
        }
    }
}

impl Fields<'_> {
    fn add_call(self, pieces: &mut Pieces) {
        let id = self.tool_call_id.text().or(self.id.text()).unwrap_or_default();
        let name = self.name.text().or(self.called_tool.text()).unwrap_or_default();
        let input = Input::from_raw(self.input.or(self.arguments).or(self.args));
        pieces.push(Piece::Call(Invocation { id, name }, input));
    }

    fn add_result(self, pieces: &mut Pieces) {
        let id = self.tool_use_id.text().or(self.tool_call_id.text()).or(self.id.text()).unwrap_or_default();
        let mut failed = self.is_error.0 || self.has_failed.0;
        let parts = match (self.content, self.output) {
            (Shape::Text(text), _) | (Shape::Other, Shape::Text(text)) => vec![Part::Text(text)],
            (Shape::List(blocks), _) => pieces.parts_within(joined(blocks)),
            (Shape::Object(result), _) => vec![Part::Text(readable(*result))],
            // Vercel's AI SDK stores `{"type": "error-text", "value": …}`.
            (Shape::Other, Shape::Object(mut output)) => {
                failed |= output["type"].as_str().is_some_and(|kind| kind.starts_with("error"));
                vec![Part::Text(readable(output.get_mut("value").map(Value::take).unwrap_or(*output)))]
            }
            (Shape::Other, Shape::List(_)) => {
                pieces.push_unknown("output of a tool result");
                Vec::new()
            }
            (Shape::Other, Shape::Other) => Vec::new(),
        };
        pieces.push(Piece::Result(Invocation { id, name: String::new() }, Outcome { parts, failed }));
    }

    fn add_reasoning(self, pieces: &mut Pieces) {
        let text =
            self.thinking.text().or(self.think.text()).or(self.text.text()).or_else(|| match self.summary {
                Shape::List(paragraphs) => {
                    let parts = pieces.parts_within(joined(paragraphs));
                    Some(parts.iter().filter_map(Part::as_text).collect::<Vec<_>>().join("\n\n"))
                }
                other => other.text(),
            });
        match text.filter(|text| !text.is_empty() && !self.redacted.0) {
            Some(text) => pieces.push(Piece::Reasoning(text)),
            None => pieces.sealed += 1,
        }
    }

    fn add_part(mut self, kind: &str, pieces: &mut Pieces) {
        let is_text = matches!(kind, "text" | "input_text" | "output_text" | "summary_text" | "refusal" | "");
        let text = std::mem::take(&mut self.text).text().or(std::mem::take(&mut self.refusal).text());
        let text = match text {
            Some(text) if is_text => return pieces.push_text(text),
            other => other,
        };
        if let Some(attachment) = self.attachment(kind) {
            return pieces.push(Piece::Part(attachment));
        }
        match (kind, self.content, self.tool_name) {
            ("tool_reference", _, Shape::Text(name)) => pieces.push_text(name),
            ("web_search_result", ..) => {
                let words: Vec<_> = [self.title, self.url].into_iter().filter_map(Shape::text).collect();
                pieces.push_text(words.join(": "));
            }
            // These only wrap other content.
            ("search_result" | "", Shape::List(blocks), _) => pieces.append(joined(blocks)),
            ("", Shape::Text(text), _) => pieces.push_text(text),
            _ => {
                pieces.push_unknown(kind);
                if let Some(text) = text {
                    pieces.push_text(text);
                }
            }
        }
    }

    /// The image or document in this block, or a line that gives its address.
    fn attachment(&mut self, kind: &str) -> Option<Part> {
        use std::mem::take;
        if let Shape::Object(mut inner) = take(&mut self.source) {
            return match take(&mut inner.r#type).text().as_deref() {
                Some("text") => inner.data.text().map(Part::Text),
                _ => inner.attachment("image"),
            };
        }
        if let Shape::Object(stored) = take(&mut self.attachment) {
            return Some(Part::media(
                stored.type_of_media.text().unwrap_or_default(),
                stored.attachment_id.text()?,
            ));
        }
        let is_file = matches!(kind, "image" | "document" | "file");
        let mime = [&mut self.media_type, &mut self.mime_type, &mut self.type_of_media]
            .into_iter()
            .find_map(|key| take(key).text());
        if let Some(data) = take(&mut self.data).text().filter(|_| is_file || mime.is_some()) {
            return Some(Part::media(mime.unwrap_or_default(), data));
        }
        let address = take(&mut self.camel_image_url).object().map(Shape::Object);
        let url = match address.unwrap_or(take(&mut self.image_url)) {
            Shape::Object(address) => address.url.text(),
            Shape::Text(url) => Some(url),
            _ if is_file || kind.is_empty() => take(&mut self.image).text().or(take(&mut self.url).text()),
            _ => None,
        };
        url.map(|url| Part::from_url(&url))
    }
}

fn joined(blocks: Vec<Pieces>) -> Pieces {
    let join = |mut all: Pieces, more| {
        all.append(more);
        all
    };
    blocks.into_iter().reduce(join).unwrap_or_default()
}

/// The text of a result that is stored as JSON, without what only the provider can read.
fn readable(mut result: Value) -> String {
    fn remove_sealed(value: &mut Value) {
        match value {
            Value::Object(object) => {
                object.retain(|key, value| !key.starts_with("encrypted_") && value != "base64");
                if object.contains_key("media_type") && !object.contains_key("type") {
                    object.shift_remove("data");
                }
                object.values_mut().for_each(remove_sealed);
            }
            Value::Array(items) => items.iter_mut().for_each(remove_sealed),
            _ => {}
        }
    }
    remove_sealed(&mut result);
    result.as_str().or(result["text"].as_str()).map_or_else(|| result.to_string(), Into::into)
}
