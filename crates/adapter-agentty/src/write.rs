//! Entries as a thread.

use std::borrow::Cow;
use std::io;

use camino::Utf8Path;
use serde::Serialize;
use serde_json::json;
use session_core::kit::*;

use crate::tools::{EXIT_CODE, IMAGES_OF};
use crate::{Agentty, store};

pub const ENCODER: Encoder = Encoder {
    profile: || Profile { shows_reasoning: false, ..Profile::for_model(None) },
    new_id: |seed| seed.hex(""),
    write,
};

impl Writer for Agentty {
    fn profile(&self, _: &Env, _: &Utf8Path) -> Profile {
        (ENCODER.profile)()
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        // The tag leaves four digits, which are too few to trust to chance alone.
        let mut ids = std::iter::repeat_with(|| IdSeed::new(env, tag).hex("")).take(64);
        let unused = ids.find(|id| !store::threads(env).join(format!("{id}.json")).exists());
        unused.unwrap_or_else(|| Tag::put_on(tag, env.uuid_v4()))
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let session = Locator::new(batch.id.clone(), store::threads(env).join(format!("{}.json", batch.id)));
        Ok(Sidecar::plan(batch, session, Content::new(move |out| write(batch, out))))
    }
}

/// agentty refuses a whole thread for a null or a fraction.
#[derive(Serialize)]
struct Message<'a> {
    id: String,
    role: &'a str,
    text: Cow<'a, str>,
    timestamp: i64,
    tool_calls: Vec<ToolCall<'a>>,
    images: Vec<Image<'a>>,
}

#[derive(Serialize)]
struct ToolCall<'a> {
    id: &'a str,
    name: &'a str,
    args: &'a Input,
    output: Cow<'a, str>,
    status: &'a str,
}

#[derive(Serialize)]
struct Image<'a> {
    media_type: &'a str,
    data: &'a str,
}

fn write(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let (now, hidden) = (batch.now.as_second(), batch.hidden());
    let compaction = batch.summary().map(|summary| {
        let count: usize = batch.entries[..hidden].iter().map(|entry| messages(entry, now).len()).sum();
        json!({"up_to_index": count, "summary": summary.text(), "created_at": now})
    });
    let fields = json!({"id": batch.id, "title": batch.title, "created_at": now, "updated_at": now, "compactions": compaction.as_slice()});
    let skips = usize::from(compaction.is_some());
    write_with_list(out, &fields, "messages", batch.entries.len() - skips, |index| {
        let entry = &batch.entries[if index < hidden { index } else { index + skips }];
        messages(entry, batch.time_of(entry).as_second())
    })
}

fn messages<'a>(entry: &'a Entry, timestamp: i64) -> Vec<Message<'a>> {
    let user = |id, text, parts: &'a [Part]| {
        let images = parts
            .iter()
            .filter_map(Part::as_media)
            .map(|media| Image { media_type: &media.mime, data: &media.data });
        Message { id, role: "user", text, timestamp, tool_calls: Vec::new(), images: images.collect() }
    };
    let mut first = user(Sidecar::message_id(entry), entry.text(), entry.parts());
    if entry.reply().is_some() {
        (first.role, first.tool_calls) = ("assistant", entry.calls().iter().map(tool_call).collect());
    }
    let pictures =
        entry.calls().iter().map(|call| user(format!("{IMAGES_OF}{}", call.id), "".into(), call.parts()));
    [first].into_iter().chain(pictures.filter(|message| !message.images.is_empty())).collect()
}

fn tool_call(call: &Call) -> ToolCall<'_> {
    let (output, status) =
        (call.output_with_exit_code(EXIT_CODE), if call.failed() { "failed" } else { "done" });
    ToolCall { id: &call.id, name: &call.name, args: &call.input, output, status }
}
