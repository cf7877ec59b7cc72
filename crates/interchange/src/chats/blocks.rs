//! Content blocks, as claude.ai and the model APIs have them.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::read::lenient::{Blocks, Shape, parse_raw};
use session_core::{Call, Input, Loss, Outcome, Part, Report};

use super::{Block, absent};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Content {
    r#type: Option<String>,
    text: Option<String>,
    thinking: Option<String>,
    id: Option<String>,
    name: Option<String>,
    input: Option<Box<RawValue>>,
    tool_use_id: Option<String>,
    content: Box<Blocks<Content>>,
    is_error: Option<bool>,
    source: Shape<Inline>,
    image_url: Shape<Address>,
    title: Option<String>,
    url: Option<String>,
}

#[derive(Deserialize)]
struct Inline {
    media_type: Option<String>,
    data: Option<String>,
}

#[derive(Deserialize)]
struct Address {
    url: String,
}

/// The blocks of content that is a string, one block or a list.
pub fn read(content: Blocks<Content>, report: &mut Report) -> Vec<Block> {
    let blocks = content.into_blocks(|text| Content { text: Some(text), ..Content::default() });
    blocks.into_iter().filter_map(|block| block.read(report)).collect()
}

/// A call's arguments, without the indentation of a file that was saved for reading.
pub fn input(raw: Option<&RawValue>) -> Input {
    let object = parse_raw::<serde_json::Map<String, serde_json::Value>>(raw);
    object.map_or_else(|| Input::from_raw(raw), |object| Input::of(&object))
}

/// A tool's result that consists of these blocks.
pub fn outcome(blocks: Vec<Block>, failed: bool, report: &mut Report) -> Outcome {
    let part = |block| match block {
        Block::Part(part) => Some(part),
        Block::Absent(name) => Some(Part::Text(absent(&name, report))),
        _ => None,
    };
    Outcome { parts: blocks.into_iter().filter_map(part).collect(), failed }
}

impl Content {
    fn read(self, report: &mut Report) -> Option<Block> {
        Some(match self.r#type.as_deref().unwrap_or_default() {
            "thinking" => Block::Thinking(self.thinking?),
            "tool_use" => Block::Call(Call::opaque(
                self.id.unwrap_or_default(),
                self.name.unwrap_or_else(|| "tool".into()),
                input(self.input.as_deref()),
            )),
            "tool_result" => {
                let blocks = read(*self.content, report);
                Block::Result(self.tool_use_id, outcome(blocks, self.is_error == Some(true), report))
            }
            kind @ ("image" | "image_url" | "input_image" | "document") => {
                match (self.source, self.image_url) {
                    (Shape::Object(Inline { media_type: Some(mime), data: Some(data) }), _) => {
                        Block::Part(if mime == "text/plain" {
                            Part::Text(data)
                        } else {
                            Part::media(mime, data)
                        })
                    }
                    (_, Shape::Text(url) | Shape::Object(Address { url })) => {
                        Block::Part(Part::from_url(&url))
                    }
                    _ => Block::Absent(kind.into()),
                }
            }
            kind => {
                // A search result has a title and an address, and perhaps text.
                let lines: Vec<_> = [self.title, self.url, self.text].into_iter().flatten().collect();
                if lines.is_empty() {
                    report.note(Loss::UnknownRecord, session_core::text::one_line(kind, 40));
                    return None;
                }
                Block::text(lines.join("\n"))
            }
        })
    }
}
