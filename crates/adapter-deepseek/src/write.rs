//! Entries as the harness's events. It refuses a log whose turns, steps and calls do not nest exactly.

use std::collections::BTreeMap;
use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use camino::Utf8Path;
use jiff::Timestamp;
use serde_json::{Value, json};
use session_core::kit::*;
use sha2::{Digest, Sha256};

use crate::paths::VERSION;
use crate::read::End;
use crate::{DeepSeek, config, paths, tools};

impl Writer for DeepSeek {
    fn profile(&self, env: &Env, _: &Utf8Path) -> Profile {
        config::profile(env)
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        let uuid = IdSeed::new(env, tag).uuid_v4();
        format!("session-{uuid}").parse().unwrap_or(uuid)
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let new = || paths::new_session(env, batch.workspace, batch.id);
        let session = batch.after.map_or_else(new, |(session, _)| session.clone());
        let log = match batch.cursor::<End>() {
            Some(end) => append(&session, *end, move |log| log.entries(batch))?,
            None => Step::Create {
                path: session.path.clone(),
                content: Content::new(move |out| create(batch, out)),
            },
        };
        let mut steps = image_files(batch, &session);
        steps.extend([Sidecar::step(batch, &paths::marks(&session)), log]);
        Ok(Plan { session, steps })
    }
}

fn create(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    // The header must be alone in the first frame, and any other key in it hides the session.
    let header = json!({
        "type": "session", "version": VERSION, "id": batch.id, "createdAt": batch.now.as_millisecond(),
        "cwd": batch.workspace, "isSeeded": false, "delegationDepth": 0,
    });
    out.write_all(&zstd::encode_all(format!("{header}\n").as_bytes(), 1)?)?;
    write_frame(out, End::default(), |log| {
        log.entries(batch)?;
        log.title(batch.title, batch.now)
    })
}

/// The step that adds one frame of events to a log. [`Step::Append`] would put a line break before it.
pub fn append<'a>(
    session: &Locator,
    end: End,
    events: impl FnOnce(&mut Log<'_>) -> io::Result<()> + 'a,
) -> Result<Step<'a>> {
    let (path, earlier) = (session.path.clone(), files::open(&session.path)?);
    if earlier.metadata().at("read", &path)?.len() != end.length {
        return Err(Error::Changed { path });
    }
    let content = Content::new(move |out| {
        io::copy(&mut earlier.take(end.length), out)?;
        write_frame(out, end, events)
    });
    Ok(Step::Replace { path, content })
}

fn write_frame(
    out: Sink<'_>,
    end: End,
    events: impl FnOnce(&mut Log<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let mut frame = zstd::Encoder::new(out, 1)?;
    frame.include_checksum(true)?;
    events(&mut Log { out: &mut frame, end, time: 0, step: 0, is_in_turn: false, is_in_step: false })?;
    frame.finish().map(drop)
}

/// Writes events, numbering them and the turns and steps that they are in.
pub struct Log<'a> {
    out: Sink<'a>,
    end: End,
    /// The time of the next event, in milliseconds.
    time: i64,
    step: u64,
    is_in_turn: bool,
    is_in_step: bool,
}

impl Log<'_> {
    pub fn title(&mut self, title: &str, now: Timestamp) -> io::Result<()> {
        self.time = now.as_millisecond();
        self.event("session/title", json!({"title": title, "messageSeqs": [], "source": {"kind": "user"}}))
            .map(drop)
    }

    /// Writes an event, and returns its number.
    fn event(&mut self, kind: &str, data: Value) -> io::Result<u64> {
        self.event_with(kind, data, json!({}))
    }

    fn event_with(&mut self, kind: &str, data: Value, mut event: Value) -> io::Result<u64> {
        let seq = self.end.seq;
        (event["type"], event["seq"], event["time"], event["data"]) =
            (kind.into(), seq.into(), self.time.into(), data);
        self.end.seq = seq.saturating_add(1);
        Lines::write_one(self.out, &event).map(|()| seq)
    }

    /// Writes an event that adds a message to what the model gets.
    fn message(&mut self, kind: &str, data: Value) -> io::Result<u64> {
        self.event_with(kind, data, json!({"surfaceOp": "append"}))
    }

    /// `data`, with the numbers of the turn and the step.
    fn in_step(&self, mut data: Value) -> Value {
        (data["turn"], data["step"]) = (self.end.turns.into(), self.step.into());
        data
    }

    fn open_step(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_in_turn, true) {
            (self.end.turns, self.step) = (self.end.turns.saturating_add(1), 0);
            self.event("turn/start", json!({"turn": self.end.turns}))?;
        }
        if !std::mem::replace(&mut self.is_in_step, true) {
            self.step += 1;
            self.event("step/start", self.in_step(json!({})))?;
        }
        Ok(())
    }

    fn close_step(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_in_step) {
            self.event("step/end", self.in_step(json!({})))?;
        }
        Ok(())
    }

    fn close_turn(&mut self) -> io::Result<()> {
        self.close_step()?;
        if std::mem::take(&mut self.is_in_turn) {
            self.event("turn/end", json!({"turn": self.end.turns, "reason": {"kind": "completed"}}))?;
        }
        Ok(())
    }

    fn entries(&mut self, batch: Batch<'_>) -> io::Result<()> {
        let (summary, mut hidden) = (batch.summary().map(|_| batch.hidden()), Vec::new());
        for (index, entry) in batch.entries.iter().enumerate() {
            self.time = batch.time_of(entry).as_millisecond();
            if Some(index) == summary {
                self.compact(entry, &hidden)?;
                continue;
            }
            if entry.is_prompt() && !self.is_in_step {
                self.close_turn()?;
            }
            self.open_step()?;
            if index == 0 && batch.after.is_none() {
                // Without a system message at its head, the log is corrupt after the first resume.
                let message = json!({"id": "segue_system", "role": "system", "source": {"kind": "system-prompt"}, "content": []});
                self.message("system/message", self.in_step(json!({"message": message})))?;
            }
            let written = match entry.reply() {
                Some(reply) => self.reply(entry, reply)?,
                None => {
                    let sender = json!({"kind": if entry.is_prompt() { "user" } else { "segue" }});
                    vec![self.message("user/message", user_message(entry, sender))?]
                }
            };
            hidden.extend(written.into_iter().filter(|_| !entry.is_sent()));
        }
        self.close_turn()
    }

    /// Writes a step, and returns the numbers of its messages.
    fn reply(&mut self, entry: &Entry, reply: &Reply) -> io::Result<Vec<u64>> {
        let id = Sidecar::message_id(entry);
        let arguments = |call: &Call| serde_json::to_string(&call.input).unwrap_or_default();
        let text = (!reply.text.is_empty()).then(|| json!({"type": "text", "text": reply.text}));
        let calls = reply.calls.iter().map(|call| {
            json!({"type": "tool-call", "id": call.id, "name": call.name, "arguments": arguments(call)})
        });
        let sender = json!({"kind": "model", "provider": entry.trace.agent, "model": reply.model.as_deref().unwrap_or("unknown")});
        let content: Value = text.into_iter().chain(calls).collect();
        let message = json!({"id": id, "role": "assistant", "source": sender, "content": content});
        let mut written =
            vec![self.message("assistant/message", self.in_step(json!({"stream": [], "message": message})))?];
        for (index, call) in reply.calls.iter().enumerate() {
            let started = json!({"callId": call.id, "name": call.name, "arguments": arguments(call)});
            self.event("tool/call", self.in_step(started))?;
            written.push(self.message("tool/result", self.in_step(result(call, format!("{id}_{index}"))))?);
        }
        self.close_step().map(|()| written)
    }

    /// Puts `summary` in the place of the messages with these numbers.
    fn compact(&mut self, summary: &Entry, hidden: &[u64]) -> io::Result<()> {
        self.close_step()?;
        let (id, first, last) = (Sidecar::message_id(summary), hidden.first(), hidden.last());
        let bracket = json!({"compactionId": id, "turn": self.end.turns});
        let started = self.event("compaction/start", bracket.clone())?;
        let summarised = self.event(
            "compaction/summary",
            json!({
                "compactionId": id, "summary": [{"type": "text", "text": summary.text()}],
                "shadowedRange": {"start": first, "end": last}, "shadowedSeqs": hidden, "shadowedTokenCount": 0,
                "provider": AgentId::SEGUE, "model": "none",
            }),
        )?;
        let message = user_message(summary, json!({"kind": "compact-checkpoint", "compactionId": id}));
        let sources = [&[started, summarised], hidden].concat();
        let replace = json!({"sourceEventSeqs": sources, "surfaceOp": {"op": "replace", "startSeq": first, "endSeq": last}});
        self.event_with("user/message", message, replace)?;
        self.event("compaction/end", bracket).map(drop)
    }
}

fn user_message(entry: &Entry, sender: Value) -> Value {
    json!({"id": Sidecar::message_id(entry), "role": "user", "source": sender, "content": blocks(entry.parts())})
}

/// The data of a `tool/result` event. The card of an edit is drawn from its `meta`.
fn result(call: &Call, id: String) -> Value {
    let exit_code = call.exit_code().filter(|code| *code != 0 && call.failed());
    let content = match exit_code {
        Some(code) => blocks(&[Part::Text(format!("{}{}{code}]", call.output(), tools::EXIT_CODE))]),
        None => blocks(call.parts()),
    };
    let mut data = json!({"message": {
        "id": id, "role": "tool", "source": {"kind": "tool", "callId": call.id}, "toolCallId": call.id,
        "content": content, "isError": call.failed() && exit_code.is_none(),
    }});
    if let Some(Effect::Edit { path, replacements, .. }) = call.only_effect().filter(|_| !call.failed()) {
        let diffs =
            replacements.iter().map(|each| json!({"path": path, "oldText": each.old, "newText": each.new}));
        data["meta"] = json!({"path": path, "diffs": diffs.collect::<Value>()});
    }
    data
}

fn blocks(parts: &[Part]) -> Value {
    let block = |part: &Part| match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Media(media) => {
            let (hash, bytes) = decoded(media);
            let (width, height) =
                imagesize::blob_size(&bytes).map_or((0, 0), |size| (size.width, size.height));
            json!({"type": "image", "attachment": {
                "attachmentId": format!("sha256:{hash}"), "mediaType": media.mime, "bytes": bytes.len(),
                "width": width, "height": height,
            }})
        }
    };
    parts.iter().map(block).collect()
}

/// An image's SHA-256, and its bytes.
fn decoded(media: &Media) -> (String, Vec<u8>) {
    let bytes = STANDARD.decode(&media.data).unwrap_or_default();
    (format!("{:x}", Sha256::digest(&bytes)), bytes)
}

/// The steps that store each of the batch's images that the harness does not have yet.
fn image_files<'a>(batch: Batch<'a>, session: &Locator) -> Vec<Step<'a>> {
    let parts = batch
        .entries
        .iter()
        .flat_map(|entry| entry.parts().iter().chain(entry.calls().iter().flat_map(Call::parts)));
    let by_path = |media| Some((paths::attachment(session, &decoded(media).0)?, media));
    let images: BTreeMap<_, _> = parts.filter_map(Part::as_media).filter_map(by_path).collect();
    let missing = images.into_iter().filter(|(path, _)| !path.exists());
    missing
        .map(|(path, media)| Step::Create {
            path,
            content: Content::new(move |out| out.write_all(&decoded(media).1)),
        })
        .collect()
}
