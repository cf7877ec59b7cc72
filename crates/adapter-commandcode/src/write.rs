//! Entries as a chain of lines.

use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use serde_json::{Value, json};
use session_core::agent::{Batch, Locator, LogEnd, Profile, Writer};
use session_core::marks::{EntryMark, Tag};
use session_core::write::json::Iso;
use session_core::write::{Content, Lines, Plan, Sink, write_each};
use session_core::{Call, Entry, Env, Part, Result, SessionId};

use crate::slug::slug;
use crate::tools::EXIT_CODE;
use crate::{CommandCode, store};

impl Writer for CommandCode {
    fn profile(&self, _: &Env, _: &Utf8Path) -> Profile {
        Profile { shows_reasoning: false, ..Profile::for_model(None) }
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        Tag::put_on(tag, env.uuid_v4())
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let path =
            store::home(env).join(format!("projects/{}/{}.jsonl", slug(batch.workspace.as_str()), batch.id));
        let session =
            batch.after.map_or_else(|| Locator::new(batch.id.clone(), path), |(session, _)| session.clone());
        let length = batch.cursor::<LogEnd>().map(|end| end.length);
        Ok(Plan::file(session, length, Content::new(move |out| write(batch, out))))
    }
}

/// `record` as an entry of the tree.
pub fn line(mut record: Value, id: &str, parent: Option<&str>, time: Timestamp) -> Value {
    (record["id"], record["parentId"], record["timestamp"]) = (json!(id), json!(parent), json!(Iso(time)));
    record
}

fn write(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    // Ids have only eight digits. They are counted, as random ones would repeat in a long session.
    let first = batch.line_id(0, 0) as u32;
    let id = |number: usize| format!("{:08x}", first.wrapping_add(number as u32));
    let (Batch { entries, now, after, .. }, hidden) = (batch, batch.hidden());
    if after.is_none() {
        let segue = json!({"origin": batch.origin});
        let header = json!({"type": "session", "version": 3, "id": batch.id, "timestamp": Iso(now), "cwd": batch.workspace, "segue": segue});
        Lines::write_one(out, &header)?;
    }
    let receipt = json!({"type": "custom", "customType": "segue", "segue": {"receipt": batch.receipt}});
    Lines::write_one(
        out,
        &line(receipt, &id(0), batch.cursor::<LogEnd>().and_then(|end| end.leaf.as_deref()), now),
    )?;

    // Each entry has two numbers, and its last line takes the second.
    write_each(out, entries.len(), |index, lines| {
        let (entry, [parent, inner, last]) = (&entries[index], [0, 1, 2].map(|step| id(2 * index + step)));
        let mut record = match index == hidden && hidden > 0 {
            // An id that names no earlier entry keeps none of them.
            true => {
                json!({"type": "compaction", "summary": entry.text(), "firstKeptEntryId": last, "tokensBefore": 0})
            }
            false => message(entry),
        };
        record["segue"] = json!({"entry": EntryMark::of(entry)});
        let time = batch.time_of(entry);
        if entry.calls().is_empty() {
            return lines.push(&line(record, &last, Some(&parent), time));
        }
        lines.push(&line(record, &inner, Some(&parent), time))?;
        lines.push(&line(results(entry.calls()), &last, Some(&inner), time))
    })?;

    let (title, end) = (json!({"type": "session_info", "name": batch.title}), 2 * entries.len());
    if after.is_some() {
        Ok(())
    } else {
        Lines::write_one(out, &line(title, &id(end + 1), Some(&id(end)), now))
    }
}

/// A reply names no model, or Command Code would adopt it.
fn message(entry: &Entry) -> Value {
    let Some(reply) = entry.reply() else {
        let (content, meta) =
            (entry.parts().iter().map(block), json!({"source": "user", "isMeta": !entry.is_shown()}));
        return json!({"type": "message", "message": {"role": "user", "content": content.collect::<Value>(), "meta": meta}});
    };
    let text = (!reply.text.is_empty()).then(|| json!({"type": "text", "text": reply.text}));
    let calls = reply.calls.iter().map(
        |call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.input.to_value()}),
    );
    let content: Value = text.into_iter().chain(calls).collect();
    json!({"type": "message", "message": {"role": "assistant", "content": content, "meta": {"source": "model"}}})
}

fn results(calls: &[Call]) -> Value {
    let result = |call: &Call| {
        let text = Some(call.output_with_exit_code(EXIT_CODE)).filter(|text| !text.is_empty());
        let images = call.parts().iter().filter(|part| part.as_media().is_some()).map(block);
        let content: Value =
            text.map(|text| json!({"type": "text", "text": text})).into_iter().chain(images).collect();
        json!({"type": "tool_result", "tool_use_id": call.id, "content": content})
    };
    let message = json!({"role": "user", "content": calls.iter().map(result).collect::<Value>(), "meta": {"source": "tool"}});
    let failed: Vec<_> = calls.iter().filter(|call| call.failed()).map(|call| &call.id).collect();
    json!({"type": "message", "message": message, "segue": {"failed": failed}})
}

fn block(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Media(media) => {
            json!({"type": "image", "source": {"type": "base64", "media_type": media.mime, "data": media.data}})
        }
    }
}
