//! The updates that are written.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::Value;
use session_core::kit::*;

/// A part, as a message or a card holds it.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Block<'a> {
    Text {
        #[serde(serialize_with = "as_text")]
        text: &'a str,
    },
    Image {
        data: &'a str,
        mime_type: &'a str,
    },
    Content {
        content: Box<Block<'a>>,
    },
    #[serde(untagged)]
    Other(Value),
}

impl<'a> Block<'a> {
    pub fn of(part: &'a Part) -> Self {
        match part {
            Part::Text(text) => Self::Text { text },
            Part::Media(media) => Self::Image { data: &media.data, mime_type: &media.mime },
        }
    }
}

/// Parts as the content of a card.
pub fn content(parts: &[Part]) -> Vec<Block<'_>> {
    parts.iter().map(|part| Block::Content { content: Block::of(part).into() }).collect()
}

/// An update: its small fields as a tree, and beside them those that hold most of a session's bytes.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Update<'a, C = ()> {
    #[serde(flatten)]
    pub fields: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<C>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw_output: Option<CommandOutput<'a>>,
}

impl Update<'_> {
    pub fn of(fields: Value) -> Self {
        Self { fields, content: None, raw_output: None }
    }
}

impl<C> Update<'_, C> {
    pub fn holding(fields: Value, content: C) -> Self {
        Self { fields, content: Some(content), raw_output: None }
    }
}

#[derive(Serialize)]
pub struct CommandOutput<'a> {
    #[serde(flatten)]
    pub fields: Value,
    #[serde(serialize_with = "as_numbers")]
    pub output: Cow<'a, str>,
}

fn as_numbers<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(text.as_bytes())
}
