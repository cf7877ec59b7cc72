//! The content blocks of the Anthropic Messages API.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use session_core::read::lenient::{Blocks, Shape, Word, packed};
use session_core::read::tree::Key;
use session_core::tools::Toolbox;
use session_core::{AgentId, Call, Input, Loss, Outcome, Part, Report};

use crate::tools::TOOLS;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    #[serde(alias = "thinking", alias = "tool_name", alias = "title")]
    text: Option<String>,
    #[serde(alias = "tool_use_id")]
    id: Option<String>,
    #[serde(alias = "url")]
    name: Option<String>,
    input: Option<&'a RawValue>,
    content: Shape<Box<Value>, Block<'a>>,
    is_error: Option<bool>,
    source: Shape<Box<Source>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Source {
    r#type: String,
    media_type: String,
    data: Option<String>,
    url: String,
}

/// One block of a reply.
pub enum Piece {
    Text(String),
    Reasoning(String),
    Call(Box<Call>),
    /// The result of a tool that the API ran itself.
    Result(String, Outcome),
}

impl Piece {
    pub fn call(&self) -> Option<Key> {
        if let Self::Call(call) = self { Some(Key::of(&call.id)) } else { None }
    }
}

pub fn blocks(content: Blocks<Block<'_>>) -> Vec<Block<'_>> {
    content.into_blocks(|text| Block { text: Some(text), ..Block::default() })
}

impl Block<'_> {
    /// `author` is where a copied reply was made.
    pub fn into_piece(self, author: Option<AgentId>, report: &mut Report) -> Option<Piece> {
        Some(match &*self.r#type {
            "thinking" | "redacted_thinking" if self.text.as_deref().is_none_or(str::is_empty) => {
                report.add(Loss::SealedReasoning, 1);
                return None;
            }
            "thinking" => Piece::Reasoning(self.text?),
            kind if kind.ends_with("tool_use") => {
                let name = self.name.unwrap_or_default();
                let bare = author.map(|author| Toolbox::unprefixed(&name, author).to_owned());
                Piece::Call(Box::new(TOOLS.call(
                    self.id.unwrap_or_default(),
                    bare.unwrap_or(name),
                    Input::from_raw(self.input),
                )))
            }
            _ if self.is_result() => {
                let (id, outcome) = self.into_result();
                Piece::Result(id, outcome)
            }
            _ => Piece::Text(self.text?),
        })
    }

    pub fn is_result(&self) -> bool {
        self.r#type.ends_with("tool_result")
    }

    /// The call's id, and its outcome.
    pub fn into_result(self) -> (String, Outcome) {
        let parts = match self.content {
            Shape::Text(text) => vec![Part::Text(text)],
            Shape::List(blocks) => packed(blocks.into_iter().filter_map(Block::into_part)),
            Shape::Object(object) => vec![Part::Text(readable(*object))],
            Shape::Other => Vec::new(),
        };
        (self.id.unwrap_or_default(), Outcome { parts, failed: self.is_error == Some(true) })
    }

    pub fn into_part(self) -> Option<Part> {
        match (self.source.object().map(|source| *source), self.text, self.name) {
            (Some(Source { r#type, data: Some(text), .. }), ..) if r#type == "text" => Some(Part::Text(text)),
            (Some(Source { media_type, data: Some(data), .. }), ..) => Some(Part::media(media_type, data)),
            (Some(source), ..) => Some(Part::from_url(&source.url)),
            (None, Some(title), Some(url)) => Some(Part::Text(format!("{title}: {url}"))),
            (None, text, url) => text.or(url).map(Part::Text),
        }
    }
}

/// A server tool's result, without what only the API can read.
fn readable(mut result: Value) -> String {
    fn unseal(value: &mut Value) {
        if let Value::Object(object) = value {
            object.retain(|key, value| !key.starts_with("encrypted_") && value != "base64");
            if object.contains_key("media_type") && !object.contains_key("type") {
                object.shift_remove("data");
            }
            object.values_mut().for_each(unseal);
        }
        value.as_array_mut().into_iter().flatten().for_each(unseal);
    }
    unseal(&mut result);
    result["text"].as_str().map_or_else(|| result.to_string(), Into::into)
}
