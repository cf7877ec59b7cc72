//! The attachments that are conversation: queued prompts, and files that the person pointed at.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use super::item::{Item, is_from_agent, strict};
use super::user::{self, Flags};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Attachment<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    prompt: Option<&'a RawValue>,
    is_meta: Option<bool>,
    origin: Option<&'a RawValue>,
    filename: Option<&'a RawValue>,
    path: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
}

const QUEUED: &str = "queued_command";
const FILES: [&str; 3] = ["file", "directory", "selected_lines_in_ide"];

/// The attachments in which Claude Code tells its model of the environment. A target adds its own.
const BOILERPLATE: &str = "agent_mention already_read_file budget_usd command_permissions context_efficiency \
    current_session_memory date date_change diagnostics dynamic_skill edited_image_file edited_text_file \
    environment goal_status instructions invoked_skills max_turns_reached model nested_memory \
    opened_file_in_ide output_style prompt_snapshot relevant_memories remote_session_change session_context \
    skill_discovery task_progress task_status team_context todo ultramemory ultrathink_effort";
/// How the names of whole families of such attachments start and end.
const BOILERPLATE_STARTS: [&str; 6] =
    ["hook_", "async_hook_", "plan_mode", "auto_mode", "ultra_effort", "deferred_tools"];
const BOILERPLATE_ENDS: [&str; 5] = ["_delta", "_reminder", "_listing", "_reference", "_usage"];

impl Attachment<'_> {
    pub fn is_queued(&self) -> bool {
        &*self.r#type == QUEUED
    }

    /// The attachment's type, if it is known neither as conversation nor as boilerplate.
    pub fn unknown_type(&self) -> Option<&str> {
        let kind = &*self.r#type;
        let is_known = self.is_queued()
            || FILES.contains(&kind)
            || BOILERPLATE_STARTS.iter().any(|start| kind.starts_with(start))
            || BOILERPLATE_ENDS.iter().any(|end| kind.ends_with(end))
            || BOILERPLATE.split(' ').any(|known| known == kind);
        (!is_known).then_some(kind)
    }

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
            QUEUED => {
                let (is_meta, is_report) = (self.is_meta == Some(true), is_from_agent(self.origin));
                let flags = Flags { is_meta, is_report, is_summary: false };
                user::classify(strict::<Pieces>(self.prompt)?.unwrap_or_default().into_parts(report), flags)
            }
            kind if FILES.contains(&kind) => {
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
                    parse_raw::<String>(self.filename.or(self.path)).unwrap_or_default()
                ));
                Item::Note(Note { kind: NoteKind::Context, parts: vec![heading, content] })
            }
            _ => Item::Link,
        })
    }
}
