//! Entries as Grok's two logs, and its summary.

use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::text::one_line;
use session_core::kit::*;

use crate::chat::{CHAT, NOTE_REASON, PREAMBLE, QUERY_END, QUERY_START};
use crate::model::Model;
use crate::read::End;
use crate::records::{self, Block, Update};
use crate::summary::{self, SUMMARY};
use crate::updates::{OWN_KIND, TYPED_COMMAND, UPDATES};
use crate::{Grok, cards, store, tools};

impl Writer for Grok {
    fn profile(&self, env: &Env, _: &Utf8Path) -> Profile {
        Profile {
            window: Model::chosen(env).window,
            images: Images::DroppedBelow(512),
            reserved_ids: Some(TYPED_COMMAND),
            ..Profile::for_model(None)
        }
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        Tag::put_on(tag, env.uuid_v7())
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let updates = Content::new(move |out| write_updates(&batch, out));
        let chat = Content::new(move |out| write_chat(&batch, out));
        let Some(((session, _), end)) = batch.after.zip(batch.cursor::<End>()) else {
            let summary = Content::bytes(new_summary(&batch, &Model::chosen(env).id).to_string());
            let files = [(UPDATES, updates), (CHAT, chat), (SUMMARY, summary)];
            let files = files.map(|(name, content)| (name.into(), content)).into();
            return Ok(store::create(env, batch.workspace, batch.id, files));
        };
        // The screen's log goes first: the reader passes over entries that only it has.
        let mut steps = vec![
            Step::Append {
                path: session.path.with_file_name(UPDATES),
                length: end.updates_length,
                content: updates,
            },
            Step::Append { path: session.path.clone(), length: end.chat_length, content: chat },
        ];
        let path = session.path.with_file_name(SUMMARY);
        // A fork's summary is still to be written, with the time.
        if path.exists() {
            steps.push(Step::Replace {
                content: summary::edited(&path, |it| summary::set_time(it, batch.now))?,
                path,
            });
        }
        Ok(Plan { session: session.clone(), steps })
    }
}

fn new_summary(batch: &Batch<'_>, model: &str) -> Value {
    json!({
        "info": {"id": batch.id, "cwd": batch.workspace},
        "session_summary": batch.title,
        "generated_title": batch.title,
        "title_is_manual": true,
        "created_at": batch.now,
        "updated_at": batch.now,
        "last_active_at": batch.now,
        "num_messages": batch.entries.len(),
        "current_model_id": model,
        "chat_format_version": 1,
        "head_branch": batch.git_branch,
    })
}

/// For each entry, the index of the next prompt. `/rewind` needs the same numbers in both logs.
fn prompt_indexes(batch: &Batch<'_>) -> Vec<u64> {
    let first = batch.cursor::<End>().map_or(0, |end| end.next_prompt_index);
    let number = |next: &mut u64, entry: &Entry| {
        Some(std::mem::replace(next, next.saturating_add(entry.is_prompt().into())))
    };
    batch.entries.iter().scan(first, number).collect()
}

/// No system prompt is written, or Grok would use it in place of its own, nor reasoning, which it would send.
fn write_chat(batch: &Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let (hidden, indexes) = (batch.hidden(), prompt_indexes(batch));
    // Grok tells its model where it is only when a session begins.
    if batch.after.is_none() {
        let text = format!("{PREAMBLE}\nWorkspace Path: {}\n</user_info>", batch.workspace);
        Lines::write_one(out, &json!({"type": "user", "content": [{"type": "text", "text": text}]}))?;
    }
    write_each(out, batch.entries.len() - hidden, |index, lines| {
        let entry = &batch.entries[hidden + index];
        let user = |text: String| {
            let text = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
            Value::from_iter(text.into_iter().chain(images(entry.parts())))
        };
        match &entry.body {
            Body::Prompt(_) => {
                let content = user(format!("{QUERY_START}{}{QUERY_END}", entry.text()));
                lines.push(&json!({"type": "user", "content": content, "prompt_index": indexes[hidden + index]}))
            }
            Body::Note(_) => {
                lines.push(&json!({"type": "user", "content": user(entry.text().into()), "synthetic_reason": NOTE_REASON}))
            }
            Body::Reply(reply) => {
                let calls = Value::from_iter(reply.calls.iter().map(invocation));
                lines.push(&json!({"type": "assistant", "content": reply.text, "tool_calls": calls}))?;
                reply.calls.iter().try_for_each(|call| {
                    let (text, images) = (tools::result_text(call), Value::from_iter(images(call.parts())));
                    lines.push(&json!({"type": "tool_result", "tool_call_id": call.id, "content": text, "images": images}))
                })
            }
        }
    })
}

fn images(parts: &[Part]) -> impl Iterator<Item = Value> {
    parts.iter().filter_map(Part::as_media).map(|image| json!({"type": "image", "url": DataUrl(image)}))
}

fn invocation(call: &Call) -> Value {
    json!({"id": call.id, "name": call.name, "arguments": chat::arguments(call)})
}

/// Lines of the screen's log that belong together. The first takes the mark.
struct Updates<'a> {
    lines: &'a mut Lines,
    session: &'a SessionId,
    time: Timestamp,
    mark: Option<EntryMark<'a>>,
}

impl Updates<'_> {
    fn push(&mut self, update: Update<'_, impl Serialize>) -> io::Result<()> {
        #[derive(Serialize)]
        struct Line<'a, U> {
            timestamp: i64,
            method: &'a str,
            params: Params<'a, U>,
            #[serde(skip_serializing_if = "Option::is_none")]
            segue: Option<EntryMark<'a>>,
        }
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Params<'a, U> {
            session_id: &'a SessionId,
            #[serde(rename = "_meta")]
            meta: Value,
            update: U,
        }
        let method = if update.fields["sessionUpdate"] == OWN_KIND {
            "_x.ai/session/update"
        } else {
            "session/update"
        };
        let millis = self.time.as_millisecond();
        let meta = json!({"agentTimestampMs": millis, "streamStartMs": millis});
        let params = Params { session_id: self.session, meta, update };
        self.lines.push(&Line { timestamp: self.time.as_second(), method, params, segue: self.mark.take() })
    }

    fn chunk(&mut self, kind: &str, text: &str) -> io::Result<()> {
        match text {
            "" => Ok(()),
            _ => self.push(Update::holding(json!({"sessionUpdate": kind}), Block::Text { text })),
        }
    }

    /// A titled box. A user message in its place would shift Grok's count of turns.
    fn boxed(&mut self, id: u128, title: &str, parts: &[Part]) -> io::Result<()> {
        let fields = json!({
            "sessionUpdate": "tool_call",
            "toolCallId": format!("segue:{id:032x}"),
            "title": title,
            "kind": "other",
            "status": "completed",
        });
        self.push(Update::holding(fields, records::content(parts)))
    }
}

/// The line that opens a copy's log.
pub fn write_origin(out: Sink<'_>, session: &SessionId, origin: &Origin) -> io::Result<()> {
    let lines = &mut Lines::default();
    Updates { lines, session, time: origin.created, mark: None }
        .push(Update::of(json!({"sessionUpdate": OWN_KIND, "origin": origin})))?;
    out.write_all(lines.as_ref())
}

fn write_updates(batch: &Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let (hidden, end, indexes) = (batch.hidden(), batch.entries.len(), prompt_indexes(batch));
    if batch.after.is_none() {
        write_origin(out, batch.id, batch.origin)?;
    }
    write_each(out, end, |index, lines| {
        let entry = &batch.entries[index];
        let mut updates = Updates {
            lines,
            session: batch.id,
            time: batch.time_of(entry),
            mark: Some(EntryMark::of(entry)),
        };
        draw(batch, index, indexes[index], &mut updates)?;
        if index + 1 == hidden {
            updates.push(Update::of(json!({"sessionUpdate": OWN_KIND, "status": "compacted"})))
        } else {
            Ok(())
        }
    })?;
    let lines = &mut Lines::default();
    let mut updates = Updates { lines, session: batch.id, time: batch.now, mark: None };
    updates.boxed(batch.line_id(end, 0), batch.notice, &[])?;
    updates.push(Update::of(json!({"sessionUpdate": OWN_KIND, "receipt": batch.receipt})))?;
    out.write_all(lines.as_ref())
}

fn draw(batch: &Batch<'_>, index: usize, prompt_index: u64, updates: &mut Updates<'_>) -> io::Result<()> {
    match &batch.entries[index].body {
        Body::Prompt(prompt) => prompt.parts.iter().try_for_each(|part| {
            let fields =
                json!({"sessionUpdate": "user_message_chunk", "_meta": {"promptIndex": prompt_index}});
            updates.push(Update::holding(fields, Block::of(part)))
        }),
        Body::Note(note) if note.kind.is_shown() => {
            let title = match note.kind {
                NoteKind::Command => format!("Run (user) {}", note.typed_command().unwrap_or_default()),
                NoteKind::Report => "Report from a background task".into(),
                _ => "Summary of the turns above".into(),
            };
            updates.boxed(batch.line_id(index, 0), &one_line(&title, 300), &note.parts)
        }
        Body::Note(note) => {
            updates.push(Update::holding(json!({"sessionUpdate": OWN_KIND}), records::content(&note.parts)))
        }
        Body::Reply(reply) => {
            updates.chunk("agent_thought_chunk", &reply.reasoning)?;
            updates.chunk("agent_message_chunk", &reply.text)?;
            reply.calls.iter().try_for_each(|call| {
                updates.push(Update::of(cards::start(call)))?;
                updates.push(cards::end(call, batch.workspace))?;
                cards::plan(call).map_or(Ok(()), |plan| updates.push(Update::of(plan)))
            })
        }
    }
}
