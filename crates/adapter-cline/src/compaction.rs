//! `<id>.compaction.json`: what the model gets in place of a session's first messages.

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use session_core::kit::*;
use sha2::{Digest, Sha256};

use crate::message::Message;
use crate::tags::as_typed;

#[derive(Deserialize)]
pub struct Compaction {
    /// How many of the session's messages it stands for.
    pub source_message_count: usize,
    source_prefix_hash: Option<String>,
    source_last_message_key: Option<String>,
    /// A summary, then the messages that are kept.
    pub messages: Vec<Message>,
}

impl Compaction {
    /// Cline passes over a file that it cannot parse, and sends every message.
    pub fn read(path: &Utf8Path) -> Option<Self> {
        serde_json::from_str(&files::read_document(path).ok()?).ok()
    }

    /// Whether the messages that it stands for are unchanged. If they are not, Cline ignores it.
    pub fn fits<'a>(&self, messages: impl Iterator<Item = Option<&'a Message>>) -> bool {
        let covered: Vec<_> = messages.take(self.source_message_count).collect();
        if covered.len() < self.source_message_count {
            return false;
        }
        if let Some(hash) = &self.source_prefix_hash {
            return *hash == hash_of(&covered);
        }
        let last = covered.last().and_then(|message| message.as_ref()?.id.as_deref());
        last.is_some_and(|id| self.source_last_message_key == Some(key_of(id)))
    }
}

/// How a compaction without a hash names the last message that it stands for.
pub fn key_of(message_id: &str) -> String {
    format!("id:{message_id}")
}

fn hash_of(messages: &[Option<&Message>]) -> String {
    let mut hash =
        Sha256::new_with_prefix(format!("cline-session-compaction-source-v2\n{}\n", messages.len()));
    for message in messages.iter().flatten() {
        let typed = message.content.as_deref().filter(|_| message.role == "user").and_then(without_tags);
        let fields = (
            ("role", &message.role),
            ("content", typed.as_ref().or(message.content.as_ref())),
            ("agent", &message.agent),
            ("sessionId", &message.session_id),
            ("metadata", &message.metadata),
            ("modelInfo", &message.model_info),
            ("metrics", &message.metrics),
        );
        hash.update(without_indentation(serde_json::to_vec(&fields).unwrap_or_default()));
        hash.update("\n");
    }
    format!("sha256:{:x}", hash.finalize())
}

fn without_tags(content: &RawValue) -> Option<Box<RawValue>> {
    if let Some(text) = parse_raw::<String>(Some(content)) {
        return to_raw_value(&as_typed(&text)).ok();
    }
    let mut blocks: Vec<Members> = parse_raw(Some(content))?;
    for block in blocks.iter_mut().filter(|block| block.get("type") == Some("text")) {
        block.set("text", as_typed(&block.get::<String>("text")?));
    }
    to_raw_value(&blocks).ok()
}

/// Removes the white space between tokens. Parsing and printing instead would spell numbers unlike JavaScript.
fn without_indentation(mut json: Vec<u8>) -> Vec<u8> {
    let (mut in_string, mut is_escaped) = (false, false);
    json.retain(|&byte| {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        in_string || !byte.is_ascii_whitespace()
    });
    json
}
