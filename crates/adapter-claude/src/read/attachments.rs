//! The attachments that are conversation: queued prompts, and files that the person pointed at.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use super::records::{Item, strict};
use super::user::{self, Flags};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Attachment<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    prompt: Option<&'a RawValue>,
    is_meta: Option<bool>,
    #[serde(alias = "path")]
    filename: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
}

impl Attachment<'_> {
    pub fn into_item(self, report: &mut Report) -> serde_json::Result<Item> {
        #[derive(Deserialize)]
        struct Read {
            file: File,
        }
        #[derive(Deserialize)]
        struct File {
            content: Option<String>,
            base64: Option<String>,
            r#type: Option<String>,
        }
        Ok(match &*self.r#type {
            "queued_command" => {
                let parts = strict::<Pieces>(self.prompt)?.unwrap_or_default().into_parts(report);
                user::classify(parts, Flags { is_meta: self.is_meta == Some(true), is_summary: false })
            }
            "file" | "directory" | "selected_lines_in_ide" => {
                let content = match strict::<Shape<Read>>(self.content)?.unwrap_or_default() {
                    Shape::Text(text) | Shape::Object(Read { file: File { content: Some(text), .. } }) => {
                        Part::Text(text)
                    }
                    Shape::Object(Read { file: File { base64: Some(data), r#type, .. } }) => {
                        Part::media(r#type.as_deref().unwrap_or("application/pdf"), data)
                    }
                    _ => Part::text(self.content.map_or("", RawValue::get)),
                };
                let heading = Part::Text(format!(
                    "Attached, from {}:",
                    parse_raw::<String>(self.filename).unwrap_or_default()
                ));
                Item::Note(Note { kind: NoteKind::Context, parts: vec![heading, content] })
            }
            _ => Item::Link,
        })
    }
}
