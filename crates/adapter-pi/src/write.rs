//! Entries as Pi's own records.

use std::fmt::Write;
use std::io;

use camino::Utf8Path;
use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::linked::Chain;
use session_core::kit::*;

use crate::store;
use crate::{Flavor, Omp, Pi, omp, tools};

/// Pi draws every entry at start. Beyond this many, compacted ones are left to `/tree`.
const MOST_HIDDEN_IN_SCROLLBACK: usize = 1000;

impl Writer for Flavor {
    fn profile(&self, env: &Env, workspace: &Utf8Path) -> Profile {
        match self {
            Pi => crate::window::profile(env, workspace),
            Omp => omp::settings::profile(env),
        }
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let flavor = *self;
        let model =
            (flavor == Omp && batch.after.is_none()).then(|| omp::settings::default_model(env)).flatten();
        let new_session = || store::new_session(flavor, env, batch.workspace, batch.id, batch.now);
        Ok(linked::plan(batch, new_session, move |batch, out| write(flavor, model, batch, out)))
    }
}

/// `model` is the one that oh-my-pi is to resume on. Without it, that agent would try the last reply's.
pub fn write(flavor: Flavor, model: Option<String>, batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    Encoder { flavor, batch, hidden: batch.hidden() }.write(model, out)
}

pub fn title_record(flavor: Flavor, title: &str) -> Value {
    match flavor {
        Pi => json!({"type": "session_info", "name": title}),
        Omp => json!({"type": "title_change", "title": title, "source": "user"}),
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Record<'a> {
    Message { message: Message<'a> },
    CustomMessage { custom_type: AgentId, content: Vec<Block<'a>>, display: bool },
    Compaction { summary: &'a str, first_kept_entry_id: &'a str, tokens_before: usize },
    ContextEdit { target_id: &'a str, replacement: () },
    Custom { custom_type: AgentId, data: &'a Receipt },
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Message<'a> {
    User {
        content: Vec<Block<'a>>,
        timestamp: i64,
    },
    Assistant {
        content: Vec<Block<'a>>,
        api: &'a str,
        provider: AgentId,
        model: &'a str,
        usage: Usage,
        stop_reason: &'a str,
        timestamp: i64,
    },
    ToolResult {
        tool_call_id: &'a str,
        tool_name: &'a str,
        content: Vec<Block<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        details: Option<Details>,
        is_error: bool,
        timestamp: i64,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Block<'a> {
    Text {
        #[serde(serialize_with = "as_text")]
        text: std::borrow::Cow<'a, str>,
    },
    Image {
        mime_type: &'a str,
        #[serde(serialize_with = "as_text")]
        data: &'a str,
    },
    Thinking {
        #[serde(serialize_with = "as_text")]
        thinking: &'a str,
    },
    ToolCall {
        id: &'a str,
        name: &'a str,
        arguments: &'a Input,
    },
}

/// Pi crashes on a reply without it.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    #[serde(flatten)]
    tokens: Counts,
    total_tokens: u8,
    cost: Cost,
}

#[derive(Default, Serialize)]
struct Cost {
    #[serde(flatten)]
    parts: Counts,
    total: u8,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    input: u8,
    output: u8,
    cache_read: u8,
    cache_write: u8,
}

#[derive(Serialize)]
pub struct Details {
    #[serde(serialize_with = "as_text")]
    diff: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
}

struct Encoder<'a> {
    flavor: Flavor,
    batch: Batch<'a>,
    hidden: usize,
}

impl Encoder<'_> {
    /// Lines are counted back from an entry's last, which is 0.
    fn id(&self, index: usize, line: usize) -> String {
        format!("{:016x}", self.batch.line_id(index, line) as u64)
    }

    fn write(&self, model: Option<String>, out: Sink<'_>) -> io::Result<()> {
        let Batch { id, workspace, origin, now, entries, after, .. } = self.batch;
        let end = entries.len();
        let mut lines = Lines::default();
        if after.is_none() && self.flavor == Omp {
            out.write_all(omp::title::title_slot(self.batch.title, now).as_bytes())?;
        }
        if after.is_none() {
            lines.push(&json!({"type": "session", "version": 3, "id": id, "timestamp": Iso(now), "cwd": workspace, "segue": origin}))?;
        }
        let leaf = self.batch.cursor::<LogEnd>().and_then(|end| end.leaf.clone());
        let mut ids = (0..).map(|line| self.id(end, line));
        let mut chain = Chain { lines: &mut lines, ids: &mut ids, leaf, time: now };
        chain.push(Record::Custom { custom_type: AgentId::SEGUE, data: self.batch.receipt })?;
        out.write_all(std::mem::take(chain.lines).as_ref())?;

        write_each(out, end, |index, lines| self.entry(index, lines))?;

        chain.leaf = Some(self.id(end.saturating_sub(1), 0));
        if self.flavor == Pi {
            // Pi has no line that is drawn and never sent, so the notice is a message that an edit hides.
            let content = vec![Block::Text { text: self.batch.notice.into() }];
            chain.push(Record::CustomMessage { custom_type: AgentId::SEGUE, content, display: true })?;
            chain.push(Record::ContextEdit { target_id: &self.id(end, 1), replacement: () })?;
        }
        if let Some(model) = model {
            chain.push(json!({"type": "model_change", "model": model}))?;
        }
        if after.is_none() {
            chain.push(title_record(self.flavor, self.batch.title))?;
        }
        out.write_all(lines.as_ref())
    }

    fn entry(&self, index: usize, lines: &mut Lines) -> io::Result<()> {
        let entry: &Entry = &self.batch.entries[index];
        let (time, mark) = (self.batch.time_of(entry), Some(EntryMark::of(entry)));
        // oh-my-pi ignores `context_edit`, and would send the entries that it hides.
        let compacts = self.hidden > if self.flavor == Omp { 0 } else { MOST_HIDDEN_IN_SCROLLBACK };
        let messages = 1 + entry.calls().len();
        let edits = if entry.is_sent() || compacts { 0 } else { messages };
        let mut ids = (0..messages + edits).rev().map(|line| self.id(index, line));
        let leaf = Some(self.id(index.checked_sub(1).unwrap_or(self.batch.entries.len()), 0));
        let mut chain = Chain { lines, ids: &mut ids, leaf, time };

        let timestamp = time.as_millisecond();
        match &entry.body {
            // The view starts with a note. An id that names no earlier entry keeps none of them.
            _ if compacts && index == self.hidden => {
                let (summary, own) = (entry.text(), self.id(index, 0));
                chain.push_marked(
                    Record::Compaction { summary: &summary, first_kept_entry_id: &own, tokens_before: 0 },
                    mark,
                )?;
            }
            Body::Prompt(prompt) => {
                chain.push_marked(
                    Record::Message { message: Message::User { content: blocks(&prompt.parts), timestamp } },
                    mark,
                )?;
            }
            Body::Note(note) => {
                let (content, display) = (blocks(&note.parts), note.kind.is_shown());
                chain.push_marked(
                    Record::CustomMessage { custom_type: AgentId::SEGUE, content, display },
                    mark,
                )?;
            }
            Body::Reply(reply) => {
                chain.push_marked(
                    Record::Message { message: assistant(reply, entry.trace.agent, timestamp) },
                    mark,
                )?;
                for call in &reply.calls {
                    chain.push(Record::Message { message: result(self.flavor, call, timestamp) })?;
                }
            }
        }
        (edits..2 * edits).try_for_each(|line| {
            chain.push(Record::ContextEdit { target_id: &self.id(index, line), replacement: () })
        })
    }
}

fn blocks(parts: &[Part]) -> Vec<Block<'_>> {
    parts
        .iter()
        .map(|part| match part {
            Part::Text(text) => Block::Text { text: text.into() },
            Part::Media(media) => Block::Image { mime_type: &media.mime, data: &media.data },
        })
        .collect()
}

fn assistant(reply: &Reply, provider: AgentId, timestamp: i64) -> Message<'_> {
    let thinking =
        Some(Block::Thinking { thinking: &reply.reasoning }).filter(|_| !reply.reasoning.is_empty());
    let text = Some(Block::Text { text: reply.text.as_str().into() }).filter(|_| !reply.text.is_empty());
    let calls = reply.calls.iter().map(|call| Block::ToolCall {
        id: &call.id,
        name: &call.name,
        arguments: &call.input,
    });
    Message::Assistant {
        content: thinking.into_iter().chain(text).chain(calls).collect(),
        // Pi passes such replies over when it picks the model to resume on, and never sends their thinking.
        api: "pi-virtual",
        provider,
        model: reply.model.as_deref().unwrap_or("unknown"),
        usage: Usage::default(),
        stop_reason: if reply.calls.is_empty() { "stop" } else { "toolUse" },
        timestamp,
    }
}

fn result(flavor: Flavor, call: &Call, timestamp: i64) -> Message<'_> {
    let mut content = blocks(call.parts());
    if let (Some(code), Some(Block::Text { text })) =
        (call.exit_code().filter(|_| call.failed()), content.first_mut())
    {
        *text = format!("{text}{}{code}", tools::EXIT_CODE).into();
    }
    let details = match call.only_effect() {
        Some(edit @ Effect::Edit { diff: patch, .. }) if !call.failed() => {
            let (mut diff, bar) = (String::new(), if flavor == Omp { '|' } else { ' ' });
            for (sign, number, text) in diff::hunks_of(edit).iter().flat_map(diff::Hunk::numbered) {
                writeln!(diff, "{sign}{number}{bar}{text}").ok();
            }
            diff.pop();
            Some(Details { diff, patch: patch.clone() })
        }
        _ => None,
    };
    Message::ToolResult {
        tool_call_id: &call.id,
        tool_name: &call.name,
        content,
        details,
        is_error: call.failed(),
        timestamp,
    }
}
