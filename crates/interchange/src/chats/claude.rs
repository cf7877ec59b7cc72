//! A claude.ai conversation, from a share's snapshot or an account export.

use serde::Deserialize;
use session_core::Report;
use session_core::read::lenient::{Blocks, Time};
use session_core::text::is_blank;

use super::blocks::{self, Content};
use super::json::branch;
use super::{Block, Message, Role};

#[derive(Deserialize)]
pub struct Record {
    uuid: Option<String>,
    parent_message_uuid: Option<String>,
    sender: String,
    #[serde(default)]
    created_at: Time,
    text: Option<String>,
    #[serde(default)]
    content: Blocks<Content>,
    attachments: Option<Vec<File>>,
    files: Option<Vec<File>>,
}

#[derive(Deserialize)]
struct File {
    file_name: Option<String>,
    extracted_content: Option<String>,
}

/// The messages that lead to `leaf`, or to the newest.
pub fn read(mut records: Vec<Record>, leaf: Option<&str>, report: &mut Report) -> Vec<Message> {
    // Where messages name their parents, the list includes retries.
    if records.iter().any(|record| record.parent_message_uuid.is_some()) {
        records = branch(records, leaf, report, |each| {
            (each.uuid.as_deref().unwrap_or_default(), each.parent_message_uuid.as_deref(), each.created_at.0)
        });
    }
    records.into_iter().map(|record| record.read(report)).collect()
}

impl Record {
    fn read(self, report: &mut Report) -> Message {
        let mut blocks = blocks::read(self.content, report);
        // `text` has notices in place of the blocks that are not text.
        if blocks.is_empty() {
            blocks.extend(self.text.map(Block::text));
        }
        let mut named = std::collections::HashSet::new();
        for file in self.attachments.into_iter().chain(self.files).flatten() {
            let name = file.file_name.filter(|name| !name.is_empty()).unwrap_or_else(|| "pasted text".into());
            let is_new = named.insert(name.clone());
            match file.extracted_content.filter(|text| !is_blank(text)) {
                Some(text) => blocks.push(Block::text(format!("[Attachment: {name}]\n{text}"))),
                None if is_new => blocks.push(Block::Absent(name)),
                None => {}
            }
        }
        let role = if self.sender.eq_ignore_ascii_case("assistant") { Role::Assistant } else { Role::User };
        Message { id: self.uuid, role, time: self.created_at.0, model: None, blocks }
    }
}
