//! Entries as a snapshot.

use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::json;
use session_core::kit::*;

use crate::store::End;
use crate::tools::EXIT_CODE;
use crate::{Jcode, config, store};

/// The word in an id, which jcode shows as the session's short name.
const NAME: &str = "swan";

pub const ENCODER: Encoder = Encoder {
    new_id: |seed| seed.hex(&format!("session_{NAME}_{}_", seed.now.as_millisecond())),
    ..Encoder::new(write)
};

impl Writer for Jcode {
    fn profile(&self, env: &Env, _: &Utf8Path) -> Profile {
        config::profile(env)
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        (ENCODER.new_id)(IdSeed::new(env, tag))
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        if let Some((session, _)) = batch.after {
            return append(batch, session);
        }
        let session =
            Locator::new(batch.id.clone(), store::home(env).join(format!("sessions/{}.json", batch.id)));
        Ok(Sidecar::plan(batch, session, Content::new(move |out| write(batch, out))))
    }
}

/// Adds the entries as one line of the journal, which must repeat all that the session says of itself.
fn append<'a>(batch: Batch<'a>, session: &Locator) -> Result<Plan<'a>> {
    #[derive(Serialize)]
    struct Line<'a> {
        meta: Members,
        append_messages: Vec<Message<'a>>,
    }
    let path = &session.path;
    let Some(end) = End::of(session).filter(|end| batch.cursor() == Some(end)) else {
        return Err(Error::Changed { path: path.clone() });
    };
    let mut meta = match store::journal_meta(session)? {
        Some(meta) => meta,
        None => document::read::<_, IgnoredAny>(files::open(path)?, path, &mut Report::default())?.0,
    };
    meta.remove("messages");
    meta.set("updated_at", batch.now);
    // A provider that keeps the history itself would go on without the new turns.
    meta.set("provider_session_id", ());
    let content = Content::new(move |out| {
        let added = batch.entries.iter().flat_map(|entry| messages(entry, batch.time_of(entry)));
        Lines::write_one(out, &Line { meta, append_messages: added.collect() })
    });
    Ok(Plan {
        session: session.clone(),
        steps: vec![Sidecar::step(batch, session), end.extend(session, content)],
    })
}

#[derive(Serialize)]
struct Message<'a> {
    id: String,
    role: &'a str,
    timestamp: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    display_role: Option<&'a str>,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Image {
        media_type: &'a str,
        data: &'a str,
    },
    /// jcode keeps this reasoning, and never sends it.
    ReasoningTrace {
        text: &'a str,
    },
    #[serde(untagged)]
    Standard(anthropic::Block<'a>),
}

fn write(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let (hidden, view) = batch.entries.split_at(batch.hidden());
    let count: usize = hidden.iter().map(|entry| 1 + usize::from(!entry.calls().is_empty())).sum();
    let compaction = batch.summary().map(|summary| {
        json!({"summary_text": summary.text(), "compacted_count": count, "covers_up_to_turn": count, "original_turn_count": count})
    });
    // It names no model, so the user's own applies. The default status is that of a crash.
    let fields = json!({
        "id": batch.id, "parent_id": null, "title": batch.title, "created_at": batch.now, "updated_at": batch.now,
        "working_dir": batch.workspace, "short_name": NAME, "status": "Closed", "compaction": compaction,
    });
    let entries: Vec<_> = hidden.iter().chain(&view[usize::from(compaction.is_some())..]).collect();
    write_with_list(out, &fields, "messages", entries.len(), |index| {
        messages(entries[index], batch.time_of(entries[index]))
    })
}

fn messages(entry: &Entry, timestamp: Timestamp) -> Vec<Message<'_>> {
    let id = Sidecar::message_id(entry);
    let Some(reply) = entry.reply() else {
        let display_role = entry.note_kind().map(|_| "system");
        return vec![Message {
            id,
            role: "user",
            timestamp,
            display_role,
            content: entry.parts().iter().map(block).collect(),
        }];
    };
    let reasoning = (!reply.reasoning.is_empty()).then_some(Block::ReasoningTrace { text: &reply.reasoning });
    let said = anthropic::Block::of_step(&reply.text, &reply.calls).map(Block::Standard);
    let message = |id, role, content| Message { id, role, timestamp, display_role: None, content };
    let results = message(format!("{id}_results"), "user", reply.calls.iter().flat_map(result).collect());
    let step = message(id, "assistant", reasoning.into_iter().chain(said).collect());
    [step].into_iter().chain((!reply.calls.is_empty()).then_some(results)).collect()
}

fn block(part: &Part) -> Block<'_> {
    match part {
        Part::Text(_) => Block::Standard(anthropic::Block::of(part)),
        Part::Media(media) => Block::Image { media_type: &media.mime, data: &media.data },
    }
}

fn result(call: &Call) -> impl Iterator<Item = Block<'_>> {
    let text = anthropic::Content::Text(call.output_with_exit_code(EXIT_CODE));
    let result = Block::Standard(anthropic::Block::result(call, text));
    [result].into_iter().chain(call.parts().iter().filter(|part| part.as_media().is_some()).map(block))
}
