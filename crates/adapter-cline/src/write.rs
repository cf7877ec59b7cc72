//! Entries as Cline's messages.

use std::borrow::Cow;
use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use session_core::kit::*;

use crate::store::{self, End};
use crate::{Cline, compaction, config, manifest, message, tools};

impl Writer for Cline {
    fn profile(&self, env: &Env, _: &Utf8Path) -> Profile {
        config::profile(env)
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        let seed = IdSeed::new(env, tag);
        seed.hex(&format!("{}_", seed.now.as_millisecond()))
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let Some(((session, _), end)) = batch.after.zip(batch.cursor::<End>()) else {
            return Ok(create(env, batch));
        };
        let earlier = Earlier::read(end)?;
        let content = Content::new(move |out| write(batch.id, batch.now, &earlier, Some(batch), out));
        let steps = vec![
            Step::Replace { path: session.path.clone(), content },
            manifest::touch(env, batch.id, batch.now),
        ];
        Ok(Plan { session: session.clone(), steps })
    }
}

fn create<'a>(env: &Env, batch: Batch<'a>) -> Plan<'a> {
    let Batch { id, workspace, title, origin, now, .. } = batch;
    let session = store::new_session(env, id);
    let compaction = batch.summary().map(|_| Content::new(move |out| write_compaction(batch, out)));
    let messages = Content::new(move |out| write(id, now, &Earlier::default(), Some(batch), out));
    manifest::New { session, workspace, title, origin, now }.plan(env, messages, compaction)
}

/// The messages that a session has already. They keep their bytes, as a compaction holds a hash of them.
#[derive(Default)]
pub struct Earlier {
    fields: serde_json::Map<String, Value>,
    messages: Vec<Box<RawValue>>,
}

impl Earlier {
    /// How many of them a compaction can stand for.
    pub fn sendable(&self) -> usize {
        let parsed =
            self.messages.iter().map(|raw| parse_raw::<message::Message>(Some(raw)).unwrap_or_default());
        parsed.filter(|message| !message.is_display_only()).count()
    }

    pub fn read(End { file, length, messages: count }: &End) -> Result<Self> {
        let (mut fields, messages): (serde_json::Map<_, _>, Vec<_>) =
            document::read(files::open(file)?, file, &mut Report::default())?;
        fields.shift_remove("messages");
        let is_unchanged = file.metadata().at("read", file)?.len() == *length;
        let messages = messages.into_iter().take(*count).collect::<Option<_>>().filter(|_| is_unchanged);
        Ok(Self { fields, messages: messages.ok_or_else(|| Error::Changed { path: file.clone() })? })
    }
}

/// Writes the file of messages: the earlier ones, then those of the batch.
pub fn write(
    id: &SessionId,
    now: Timestamp,
    earlier: &Earlier,
    batch: Option<Batch<'_>>,
    out: Sink<'_>,
) -> io::Result<()> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Item<'a> {
        Earlier(&'a RawValue),
        New(Box<Message<'a>>),
    }
    let mut fields = json!({"version": 1, "updated_at": Iso(now), "agent": "lead", "sessionId": id});
    for (key, value) in &earlier.fields {
        if fields.get(key).is_none() {
            fields[key] = value.clone();
        }
    }
    let count = earlier.messages.len();
    write_with_list(out, &fields, "messages", count + batch.map_or(0, |batch| batch.entries.len()), |index| {
        match batch.zip(index.checked_sub(count)) {
            None => vec![Item::Earlier(&earlier.messages[index])],
            // The summary is in the compaction's file.
            Some((batch, index)) if index > 0 && index == batch.hidden() => Vec::new(),
            Some((batch, index)) => {
                messages(batch, index).into_iter().map(|new| Item::New(new.into())).collect()
            }
        }
    })
}

/// It names the last hidden message by its id. A hash would depend on how JavaScript prints each of them.
fn write_compaction(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let hidden = &batch.entries[..batch.hidden()];
    let count: usize = hidden.iter().map(|entry| 1 + entry.calls().len()).sum();
    let last = hidden.last().map(|last| compaction::key_of(&message_id(last, last.calls().len())));
    let fields = json!({
        "version": 1, "updated_at": Iso(batch.now), "conversation_id": batch.id, "source_message_count": count,
        "source_last_message_key": last,
    });
    write_with_list(out, &fields, "messages", 1, |_| messages(batch, hidden.len()))
}

/// The id of an entry's own message if `result` is 0, else that of its result of this number.
fn message_id(entry: &Entry, result: usize) -> String {
    format!("segue_{}_{result}", entry.id)
}

#[derive(Serialize)]
struct Message<'a> {
    id: String,
    role: &'a str,
    content: Vec<Block<'a>>,
    ts: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Metadata<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    segue: EntryMark<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    segue_receipt: Option<&'a Receipt>,
    /// `system` keeps a message off the screen.
    #[serde(skip_serializing_if = "Option::is_none")]
    display_role: Option<&'a str>,
    /// 0 keeps a note from counting as a prompt that `/undo` can go back to.
    #[serde(skip_serializing_if = "Option::is_none")]
    user_run_span: Option<u8>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Image {
        #[serde(serialize_with = "as_text")]
        data: &'a str,
        #[serde(rename = "mediaType")]
        media_type: &'a str,
    },
    ToolResult {
        tool_use_id: &'a str,
        name: &'a str,
        content: Output<'a>,
        #[serde(skip_serializing_if = "is_false")]
        is_error: bool,
    },
    #[serde(untagged)]
    Standard(anthropic::Block<'a>),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Output<'a> {
    Text(Cow<'a, str>),
    Blocks(Vec<Block<'a>>),
    Reports([Box<ItemReport<'a>>; 1]),
}

#[derive(Serialize)]
struct ItemReport<'a> {
    query: Cow<'a, str>,
    result: Output<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Cow<'a, str>>,
    success: bool,
}

/// An entry's own message, then one for each result.
fn messages<'a>(batch: Batch<'a>, index: usize) -> Vec<Message<'a>> {
    let entry = &batch.entries[index];
    let ts = batch.time_of(entry).as_millisecond();
    let (role, content) = match entry.reply() {
        Some(reply) => {
            ("assistant", anthropic::Block::of_step(&reply.text, &reply.calls).map(Block::Standard).collect())
        }
        None => ("user", entry.parts().iter().map(block).collect()),
    };
    let metadata = Some(Metadata {
        segue: EntryMark::of(entry),
        segue_receipt: (index == 0).then_some(batch.receipt),
        display_role: (!entry.is_shown()).then_some("system"),
        user_run_span: entry.note_kind().map(|_| 0),
    });
    let results = entry.calls().iter().zip(1..).map(|(call, number)| Message {
        id: message_id(entry, number),
        role: "user",
        content: vec![result(call)],
        ts,
        metadata: None,
    });
    [Message { id: message_id(entry, 0), role, content, ts, metadata }].into_iter().chain(results).collect()
}

fn block(part: &Part) -> Block<'_> {
    match part {
        Part::Text(_) => Block::Standard(anthropic::Block::of(part)),
        Part::Media(media) => Block::Image { data: &media.data, media_type: &media.mime },
    }
}

fn result(call: &Call) -> Block<'_> {
    let is_text = call.parts().iter().all(|part| part.as_text().is_some());
    let plain = || match is_text {
        true => Output::Text(call.output()),
        false => Output::Blocks(call.parts().iter().map(block).collect()),
    };
    let (content, is_error) = if tools::takes_list(&call.name) {
        (Output::Reports([report(call, plain).into()]), false)
    } else if tools::reports_in_string(&call.name) && is_text {
        (Output::Text(serde_json::to_string(&report(call, plain)).unwrap_or_default().into()), false)
    } else {
        (plain(), call.failed())
    };
    Block::ToolResult { tool_use_id: &call.id, name: &call.name, content, is_error }
}

/// A result in the form from which Cline draws the cards of its own tools.
fn report<'a>(call: &'a Call, output: impl Fn() -> Output<'a>) -> ItemReport<'a> {
    let query = match call.only_effect() {
        Some(Effect::Edit { path, .. } | Effect::Write { path, .. }) => format!("edit:{path}").into(),
        Some(
            Effect::Shell { command: subject, .. }
            | Effect::Read { path: subject, .. }
            | Effect::Search { pattern: subject, .. }
            | Effect::WebFetch { url: subject },
        ) => subject.into(),
        _ => call.name.as_str().into(),
    };
    let (result, error) = match call.exit_code().filter(|code| *code != 0) {
        _ if !call.failed() => (output(), None),
        Some(code) => (
            Output::Text(format!("{}{code}]\n{}", tools::EXIT_CODE, call.output()).into()),
            Some(format!("Command exited with code {code}").into()),
        ),
        None => (Output::Text("".into()), Some(call.output())),
    };
    ItemReport { query, result, error, success: !call.failed() }
}
