//! One line of a transcript, of version 3 or older.

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::marks::{Mark, Origin, Receipt};
use session_core::read::lenient::{Blocks, Shape, Time};
use session_core::{Input, Outcome, Part, Reply};

use crate::tools;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    /// Older transcripts have none: each line is a message, and they are in order.
    pub r#type: String,
    pub id: String,
    pub parent_id: Option<String>,
    pub timestamp: Time,
    pub cwd: Option<Utf8PathBuf>,
    pub name: Option<String>,
    pub model: Option<String>,
    pub summary: String,
    pub first_kept_entry_id: Option<String>,
    pub display: Option<bool>,
    pub segue: Marks,
    message: Option<Message>,
    role: String,
    content: Blocks<Block>,
    metadata: Option<Flags>,
}

/// What segue stores on a line.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Marks {
    pub entry: Option<Mark>,
    pub origin: Option<Origin>,
    pub receipt: Option<Receipt>,
    /// The calls that failed, as a result cannot say so.
    pub failed: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub role: String,
    content: Blocks<Block>,
    pub meta: Option<Flags>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Flags {
    pub source: Option<String>,
    pub is_meta: bool,
    pub is_automated: bool,
    pub is_summary: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    r#type: String,
    #[serde(alias = "thinking")]
    text: String,
    #[serde(alias = "tool_use_id", alias = "toolCallId")]
    id: String,
    #[serde(alias = "toolName")]
    name: String,
    input: Option<Box<RawValue>>,
    content: Shape<serde::de::IgnoredAny, Block>,
    output: Option<Payload>,
    source: Option<Payload>,
    /// A `data:` URL.
    image: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    r#type: String,
    media_type: String,
    #[serde(alias = "data")]
    value: Shape,
}

impl Line {
    /// The message, wherever its version keeps it.
    pub fn take_message(&mut self) -> Message {
        let (role, content) = (std::mem::take(&mut self.role), std::mem::take(&mut self.content));
        self.message.take().unwrap_or(Message { role, content, meta: self.metadata.take() })
    }
}

impl Message {
    fn blocks(self) -> Vec<Block> {
        self.content.into_blocks(|text| Block { r#type: "text".into(), text, ..Block::default() })
    }

    pub fn into_reply(self, model: Option<String>) -> Reply {
        let mut reply = Reply { model, ..Reply::default() };
        for Block { r#type, text, id, name, input, .. } in self.blocks() {
            match r#type.as_str() {
                "tool_use" | "tool-call" => {
                    reply.calls.push(tools::call(id, name, Input::from_raw(input.as_deref())))
                }
                "thinking" | "reasoning" => reply.think(text),
                _ => reply.say(text),
            }
        }
        reply
    }

    /// The results that it holds, each with the id of its call, and the rest.
    pub fn into_results_and_parts(self) -> (Vec<(String, Outcome)>, Vec<Part>) {
        let (results, rest): (Vec<_>, Vec<_>) = self
            .blocks()
            .into_iter()
            .partition(|block| matches!(block.r#type.as_str(), "tool_result" | "tool-result"));
        (
            results.into_iter().map(Block::into_result).collect(),
            rest.into_iter().map(Block::into_part).collect(),
        )
    }
}

impl Block {
    fn into_part(self) -> Part {
        match self.source {
            Some(source) => Part::media(source.media_type, source.value.text().unwrap_or_default()),
            None if self.r#type == "image" => Part::from_url(&self.image),
            None => Part::Text(self.text),
        }
    }

    fn into_result(self) -> (String, Outcome) {
        let failed = self.output.as_ref().is_some_and(|output| output.r#type.starts_with("error"));
        let parts = match self.content {
            Shape::List(blocks) => blocks.into_iter().map(Self::into_part).collect(),
            other => other.text().or_else(|| self.output?.value.text()).map(Part::Text).into_iter().collect(),
        };
        (self.id, Outcome { parts, failed })
    }
}
