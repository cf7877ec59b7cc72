use std::borrow::Cow;

use serde::Serialize;

use crate::marks::is_false;
use crate::write::json::as_text;
use crate::{Call, Input, Part};

/// A message's or a result's content, to be written with [`Lines`](crate::kit::Lines).
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Content<'a> {
    /// A bare string.
    Text(#[serde(serialize_with = "as_text")] Cow<'a, str>),
    /// A list of blocks.
    Blocks(Vec<Block<'a>>),
}

/// One block, to be written with [`Lines`](crate::kit::Lines).
///
/// ```
/// use session_core::kit::{Lines, anthropic::Block};
/// let mut lines = Lines::default();
/// lines.push(&Block::of_step("Hi", &[]).collect::<Vec<_>>())?;
/// assert_eq!(lines.as_ref(), b"[{\"type\":\"text\",\"text\":\"Hi\"}]\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are those of Anthropic's API")]
pub enum Block<'a> {
    Text {
        #[serde(serialize_with = "as_text")]
        text: Cow<'a, str>,
    },
    Image {
        source: Source<'a>,
    },
    Document {
        source: Source<'a>,
    },
    Thinking {
        #[serde(serialize_with = "as_text")]
        thinking: &'a str,
        signature: &'a str,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a Input,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: Content<'a>,
        #[serde(skip_serializing_if = "is_false")]
        is_error: bool,
    },
}

/// The bytes of an image or a document.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "base64")]
pub struct Source<'a> {
    media_type: &'a str,
    #[serde(serialize_with = "as_text")]
    data: &'a str,
}

impl<'a> Content<'a> {
    /// A bare string if `parts` is one text, and otherwise blocks.
    pub fn of(parts: &'a [Part]) -> Self {
        match parts {
            [Part::Text(only)] => Self::Text(only.into()),
            _ => Self::Blocks(parts.iter().map(Block::of).collect()),
        }
    }
}

impl<'a> Block<'a> {
    /// The block for a text or an attachment.
    pub fn of(part: &'a Part) -> Self {
        match part {
            Part::Text(text) => Self::Text { text: text.into() },
            Part::Media(media) => {
                let source = Source { media_type: &media.mime, data: &media.data };
                if media.is_image() { Self::Image { source } } else { Self::Document { source } }
            }
        }
    }

    /// The blocks of a model's step: its text, if it has any, then its calls.
    pub fn of_step(text: &'a str, calls: &'a [Call]) -> impl Iterator<Item = Self> {
        let text = (!text.is_empty()).then(|| Self::Text { text: text.into() });
        let calls =
            calls.iter().map(|call| Self::ToolUse { id: &call.id, name: &call.name, input: &call.input });
        text.into_iter().chain(calls)
    }

    /// The result of `call`, with this content.
    pub fn result(call: &'a Call, content: Content<'a>) -> Self {
        Self::ToolResult { tool_use_id: &call.id, content, is_error: call.failed() }
    }
}
