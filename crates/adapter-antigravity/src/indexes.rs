//! A conversation's title and workspace. Its transcript has neither, and no one index has them all.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use rusqlite::{Connection, Row};
use serde_json::Value;
use session_core::kit::*;

const MOST_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub struct Summary {
    pub title: Option<String>,
    pub workspace: Option<Utf8PathBuf>,
    pub has_parent: bool,
}

impl Summary {
    /// From the best index that knows the conversation.
    pub fn of(root: &Utf8Path, id: &str) -> Self {
        let mut summary = in_database(root, id).unwrap_or_default();
        let indexes = [in_protobuf, in_last_conversations, in_metadata, in_history];
        summary.workspace = summary.workspace.or_else(|| indexes.iter().find_map(|index| index(root, id)));
        summary
    }
}

fn in_database(root: &Utf8Path, id: &str) -> Option<Summary> {
    let summary = |row: &Row<'_>| {
        let text = |column: &str| row.get::<_, String>(column).ok().filter(|text| !text.is_empty());
        let uris: Option<Vec<String>> =
            text("workspace_uris").and_then(|list| serde_json::from_str(&list).ok());
        let workspace = uris.and_then(|uris| folder(uris.first()?));
        Ok(Summary { title: text("title"), workspace, has_parent: text("parent_conversation_id").is_some() })
    };
    let query = "SELECT * FROM conversation_summaries WHERE conversation_id = ?";
    sqlite::read(&root.join("conversation_summaries.db"), |database: &Connection| {
        database.query_row(query, [id], summary)
    })
    .ok()
}

fn in_protobuf(root: &Utf8Path, id: &str) -> Option<Utf8PathBuf> {
    let path = root.join("jetbox_summaries_proto.pb");
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MOST_BYTES)?;
    let bytes = std::fs::read(path).ok()?;
    let entry = fields(&bytes, 1).find(|entry| fields(entry, 1).next() == Some(id.as_bytes()))?;
    let uri = [2, 9, 1].into_iter().try_fold(entry, |message, number| fields(message, number).next())?;
    folder(str::from_utf8(uri).ok()?)
}

/// The strings or messages that a protobuf message has under `number`.
fn fields(mut rest: &[u8], number: usize) -> impl Iterator<Item = &[u8]> {
    fn varint(rest: &mut &[u8]) -> Option<usize> {
        let digits = rest.split_off(..=rest.iter().position(|byte| byte & 0x80 == 0)?)?;
        Some(digits.iter().rfold(0, |value, byte| value << 7 | usize::from(byte & 0x7f)))
    }
    let next = move || {
        let key = varint(&mut rest)?;
        let length = match key & 7 {
            0 => varint(&mut rest).map(|_| 0)?,
            1 => 8,
            2 => varint(&mut rest)?,
            5 => 4,
            _ => return None,
        };
        Some((key, rest.split_off(..length)?))
    };
    std::iter::from_fn(next).filter(move |(key, _)| *key == number << 3 | 2).map(|(_, value)| value)
}

fn in_last_conversations(root: &Utf8Path, id: &str) -> Option<Utf8PathBuf> {
    let latest: BTreeMap<Utf8PathBuf, String> =
        files::read_settings(&root.join("cache/last_conversations.json"))?;
    latest.into_iter().find_map(|(folder, latest)| (latest == id).then_some(folder))
}

fn in_metadata(root: &Utf8Path, id: &str) -> Option<Utf8PathBuf> {
    let text = files::read_text(&root.join("cache/conversation_metadata.json"), MOST_BYTES).ok();
    let metadata: Value = serde_json::from_str(&text.filter(|text| text.contains(id))?).ok()?;
    folder(metadata["conversations"][id]["summary"]["WorkspaceURIs"][0].as_str()?)
}

fn in_history(root: &Utf8Path, id: &str) -> Option<Utf8PathBuf> {
    let history = files::read_text(&root.join("history.jsonl"), MOST_BYTES).ok()?;
    let mut prompts = history
        .lines()
        .filter(|line| line.contains(id))
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    prompts.find(|prompt| prompt["conversationId"] == id)?["workspace"].as_str().map(Into::into)
}

fn folder(uri: &str) -> Option<Utf8PathBuf> {
    files::path_in_url(uri).map(Into::into)
}
