//! Entries as a chain of lines.

use std::io;

use camino::Utf8Path;
use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::anthropic::Block;
use session_core::kit::linked::Chain;
use session_core::kit::*;

use crate::slug::slug;
use crate::tools::EXIT_CODE;
use crate::{CommandCode, store};

pub const ENCODER: Encoder = Encoder {
    profile: || Profile { shows_reasoning: false, ..Profile::for_model(None) },
    ..Encoder::new(write)
};

impl Writer for CommandCode {
    fn profile(&self, _: &Env, _: &Utf8Path) -> Profile {
        (ENCODER.profile)()
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let path =
            store::home(env).join(format!("projects/{}/{}.jsonl", slug(batch.workspace.as_str()), batch.id));
        Ok(linked::plan(batch, || Locator::new(batch.id.clone(), path), write))
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "message")]
struct Record<'a> {
    message: Message<'a>,
}

/// A reply names no model, or Command Code would adopt it.
#[derive(Serialize)]
struct Message<'a> {
    role: &'a str,
    content: Vec<Block<'a>>,
    meta: Value,
}

fn record<'a>(role: &'a str, content: impl Iterator<Item = Block<'a>>, meta: Value) -> Record<'a> {
    Record { message: Message { role, content: content.collect(), meta } }
}

fn write(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    // Ids have only eight digits. They are counted, as random ones would repeat in a long session.
    let first = batch.line_id(0, 0) as u32;
    let id = |number: usize| format!("{:08x}", first.wrapping_add(number as u32));
    let (Batch { entries, now, .. }, hidden, end) = (batch, batch.hidden(), batch.cursor::<LogEnd>());
    let lines = &mut Lines::default();
    if end.is_none() {
        let segue = json!({"origin": batch.origin});
        lines.push(&json!({"type": "session", "version": 3, "id": batch.id, "timestamp": Iso(now), "cwd": batch.workspace, "segue": segue}))?;
    }
    let mut ids = [id(0), id(2 * entries.len() + 1)].into_iter();
    let mut chain = Chain { lines, ids: &mut ids, leaf: end.and_then(|end| end.leaf.clone()), time: now };
    chain.push(json!({"type": "custom", "customType": "segue", "segue": {"receipt": batch.receipt}}))?;
    out.write_all(std::mem::take(chain.lines).as_ref())?;

    // Each entry has two numbers, and its last line takes the second.
    write_each(out, entries.len(), |index, lines| {
        let (entry, last) = (&entries[index], 2 * index + 2);
        let ids = &mut (last - usize::from(!entry.calls().is_empty())..).map(id);
        let mut chain = Chain { lines, ids, leaf: Some(id(2 * index)), time: batch.time_of(entry) };
        if index == hidden && hidden > 0 {
            // An id that names no earlier entry keeps none of them.
            let compaction = json!({"type": "compaction", "summary": entry.text(), "firstKeptEntryId": id(last), "tokensBefore": 0});
            return chain.push_marked(compaction, Some(json!({"entry": EntryMark::of(entry)})));
        }
        write_entry(entry, &mut chain)
    })?;

    if end.is_none() {
        chain.leaf = Some(id(2 * entries.len()));
        chain.push(json!({"type": "session_info", "name": batch.title}))?;
    }
    out.write_all(lines.as_ref())
}

fn write_entry(entry: &Entry, chain: &mut Chain<'_>) -> io::Result<()> {
    let mark = Some(json!({"entry": EntryMark::of(entry)}));
    let Some(Reply { text, calls, .. }) = entry.reply() else {
        let meta = json!({"source": "user", "isMeta": !entry.is_shown()});
        return chain.push_marked(record("user", entry.parts().iter().map(Block::of), meta), mark);
    };
    chain.push_marked(record("assistant", Block::of_step(text, calls), json!({"source": "model"})), mark)?;
    if calls.is_empty() {
        return Ok(());
    }
    let failed: Vec<_> = calls.iter().filter(|call| call.failed()).map(|call| &call.id).collect();
    chain.push_marked(
        record("user", calls.iter().map(result), json!({"source": "tool"})),
        Some(json!({"failed": failed})),
    )
}

fn result(call: &Call) -> Block<'_> {
    let text = Some(call.output_with_exit_code(EXIT_CODE)).filter(|text| !text.is_empty());
    let images = call.parts().iter().filter(|part| part.as_media().is_some()).map(Block::of);
    let blocks = text.map(|text| Block::Text { text }).into_iter().chain(images).collect();
    Block::ToolResult { tool_use_id: &call.id, content: anthropic::Content::Blocks(blocks), is_error: false }
}
