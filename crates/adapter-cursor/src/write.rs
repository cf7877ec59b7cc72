//! Entries as a session of the CLI.
//!
//! The root lists the conversation twice: as the model's messages, and as the turns that are drawn. It is not known
//! which of the two the model gets, so the drawn turns tell of every call and result too, in words.

use std::borrow::Cow;
use std::io;

use camino::Utf8Path;
use md5::Md5;
use rusqlite::{Connection, MAIN_DB};
use serde::Serialize;
use serde_json::json;
use session_core::kit::*;
use sha2::{Digest, Sha256};

use crate::CursorAgent;
use crate::cli::{self, EXIT_CODE, MESSAGES, QUERY, TURNS};
use crate::protobuf::field;

impl Writer for CursorAgent {
    fn profile(&self, _: &Env, _: &Utf8Path) -> Profile {
        Profile { shows_reasoning: false, ..Profile::for_model(None) }
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let folder =
            cli::chats(env).join(hex::encode(Md5::digest(batch.workspace.as_str()))).join(batch.id.as_str());
        let (session, now) =
            (Locator::new(batch.id.clone(), folder.join(cli::DATABASE)), batch.now.as_millisecond());
        let summary = json!({
            "schemaVersion": 1, "createdAtMs": now, "updatedAtMs": now, "hasConversation": true,
            "title": batch.title, "cwd": batch.workspace,
        });
        let summary =
            Step::Create { path: folder.join(cli::SUMMARY), content: Content::bytes(summary.to_string()) };
        let database = Content::new(move |out| {
            let mut database = Connection::open_in_memory().map_err(io::Error::other)?;
            Blobs(&database).write(batch)?;
            out.write_all(&database.serialize(MAIN_DB).map_err(io::Error::other)?)
        });
        Ok(Plan { session: session.clone(), steps: vec![summary] }
            .followed_by(Sidecar::plan(batch, session, database)))
    }
}

#[derive(Serialize)]
struct Message<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    role: &'a str,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
enum Block<'a> {
    Text {
        text: Cow<'a, str>,
    },
    Image {
        image: DataUrl<'a>,
    },
    ToolCall {
        tool_call_id: &'a str,
        tool_name: &'a str,
        args: &'a Input,
    },
    ToolResult {
        tool_call_id: &'a str,
        tool_name: &'a str,
        result: Cow<'a, str>,
        #[serde(rename = "experimental_content", skip_serializing_if = "Option::is_none")]
        with_images: Option<Vec<Block<'a>>>,
        #[serde(skip_serializing_if = "is_false")]
        is_error: bool,
    },
}

/// The database of a new session.
struct Blobs<'a>(&'a Connection);

impl Blobs<'_> {
    fn write(&self, batch: Batch<'_>) -> io::Result<()> {
        const SCHEMA: &str = "PRAGMA user_version = 1;
            CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB); CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT)";
        self.0.execute_batch(SCHEMA).map_err(io::Error::other)?;
        let (mut root, mut compacted) = (Vec::new(), Vec::new());
        for entry in batch.entries {
            for message in messages(entry) {
                let id = self.add(&serde_json::to_vec(&message)?)?;
                if entry.is_sent() {
                    root.extend(field(MESSAGES, id))
                } else {
                    compacted.push(hex::encode(id))
                }
            }
        }
        let view = &batch.entries[batch.hidden()..];
        for (number, turn) in view.chunk_by(|_, next| next.reply().is_some()).enumerate() {
            root.extend(field(TURNS, self.add_turn(turn, &batch.line_uuid(number, 0))?));
        }
        let header = json!({
            "agentId": batch.id, "latestRootBlobId": hex::encode(self.add(&root)?), "name": batch.title,
            "mode": "default", "createdAt": batch.now.as_millisecond(),
        });
        let rows = ["0", &hex::encode(header.to_string()), cli::COMPACTED, &compacted.join(" ")];
        self.0.execute("INSERT INTO meta VALUES (?, ?), (?, ?)", rows).map(drop).map_err(io::Error::other)
    }

    /// `turn` is a prompt or a note, and then replies.
    fn add_turn(&self, turn: &[Entry], message_id: &str) -> io::Result<[u8; 32]> {
        let said = turn.first().map(Entry::text).unwrap_or_default();
        let mut fields = field(1, self.add(&[field(1, &*said), field(2, message_id)].concat())?);
        for reply in turn.iter().filter_map(Entry::reply) {
            let calls = reply
                .calls
                .iter()
                .map(|call| format!("{} {}\n\n{}", call.name, call.input.as_str(), result(call)));
            for text in [reply.text.clone()].into_iter().chain(calls).filter(|text| !text.is_empty()) {
                fields.extend(field(2, self.add(&field(1, field(1, text)))?));
            }
        }
        self.add(&field(1, fields))
    }

    /// Stores a blob under its hash, and gives that.
    fn add(&self, data: &[u8]) -> io::Result<[u8; 32]> {
        let id: [u8; 32] = Sha256::digest(data).into();
        let insert = self.0.prepare_cached("INSERT OR IGNORE INTO blobs VALUES (?, ?)");
        insert.and_then(|mut insert| insert.execute((hex::encode(id), data))).map_err(io::Error::other)?;
        Ok(id)
    }
}

fn messages(entry: &Entry) -> Vec<Message<'_>> {
    let id = Some(Sidecar::message_id(entry));
    let Some(reply) = entry.reply() else {
        let mut content = blocks(entry.parts());
        for block in content.iter_mut().filter(|_| entry.is_prompt()) {
            if let Block::Text { text } = block {
                *text = [QUERY[0], text, QUERY[1]].concat().into();
            }
        }
        return vec![Message { id, role: "user", content }];
    };
    let said = (!reply.text.is_empty()).then(|| Block::Text { text: reply.text.as_str().into() });
    let calls = reply.calls.iter().map(|call| Block::ToolCall {
        tool_call_id: &call.id,
        tool_name: &call.name,
        args: &call.input,
    });
    let step = Message { id, role: "assistant", content: said.into_iter().chain(calls).collect() };
    let results =
        reply.calls.iter().map(|call| Message { id: None, role: "tool", content: vec![result_block(call)] });
    [step].into_iter().chain(results).collect()
}

fn result_block(call: &Call) -> Block<'_> {
    let images: Vec<_> = call.parts().iter().filter_map(Part::as_media).map(image).collect();
    let with_text = || [Block::Text { text: result(call) }].into_iter().filter(|_| !result(call).is_empty());
    Block::ToolResult {
        tool_call_id: &call.id,
        tool_name: &call.name,
        result: result(call),
        with_images: (!images.is_empty()).then(|| with_text().chain(images).collect()),
        is_error: call.failed(),
    }
}

fn result(call: &Call) -> Cow<'_, str> {
    call.exit_code()
        .map_or_else(|| call.output(), |code| format!("{EXIT_CODE}{code}\n\n{}", call.output()).into())
}

fn blocks(parts: &[Part]) -> Vec<Block<'_>> {
    let blocks = parts.iter().map(|part| match part {
        Part::Text(text) => Block::Text { text: text.into() },
        Part::Media(media) => image(media),
    });
    blocks.collect()
}

fn image(media: &Media) -> Block<'_> {
    Block::Image { image: DataUrl(media) }
}
