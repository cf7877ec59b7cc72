//! Entries as lines of the two logs.

use std::io;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use session_core::kit::*;

use super::cells::{self, Cells};
use super::records::{Cell, Content, Event, Extra, Header, Item, Line, Metadata, Output, Shown, Typed};
use crate::read::events::IN_SCRIPT;
use crate::read::lines::RECEIPT;
use crate::rollouts::End;
use crate::script::PATCH;
use crate::tools::{EXIT_CODE, OUTPUT, SCRIPT};

/// Nobody scrolls back through more than this. Beyond it, compacted cells do not repeat whole outputs.
const MOST_HIDDEN_IN_FULL: usize = 2000;
/// Safely under the size at which Codex cuts an output.
const UNCUT_OUTPUT: usize = 32_000;

pub struct Encoder<'a> {
    batch: Batch<'a>,
    cells: Cells,
    hidden: usize,
    /// For each entry and for the end: its first ordinal, counted from the batch's, and its turn's first entry.
    places: Vec<(u64, usize)>,
    /// `None` in a legacy rollout.
    first_ordinal: Option<u64>,
}

impl<'a> Encoder<'a> {
    pub fn new(batch: Batch<'a>) -> Self {
        let first_ordinal = batch.cursor::<End>().map_or(Some(1), |end| end.next_ordinal);
        let mut encoder = Self {
            batch,
            cells: Cells::new(batch.workspace),
            hidden: batch.hidden(),
            places: Vec::new(),
            first_ordinal,
        };
        // The receipt and the start of the first turn come first.
        let (mut ordinal, mut turn, mut has_prompt) = (2, 0, false);
        for (index, entry) in batch.entries.iter().enumerate() {
            if entry.is_prompt() && std::mem::replace(&mut has_prompt, true) {
                turn = index;
            }
            encoder.places.push((ordinal, turn));
            ordinal += 2 * u64::from(encoder.starts_turn(index))
                + u64::from(encoder.compacts(index))
                + lines_of(entry) as u64;
        }
        encoder.places.push((ordinal, turn));
        encoder
    }

    fn starts_turn(&self, index: usize) -> bool {
        index > 0 && self.places[index].1 == index
    }

    fn compacts(&self, index: usize) -> bool {
        index > 0 && index == self.hidden
    }

    fn turn_id(&self, turn: usize) -> String {
        uuid::Builder::from_random_bytes(self.batch.line_id(turn, 0).to_le_bytes()).into_uuid().to_string()
    }

    fn log<'b>(&'b self, lines: &'b mut Lines, (ordinal, turn): (u64, usize), time: Timestamp) -> Log<'b> {
        let ordinal = self.first_ordinal.map(|first| first.saturating_add(ordinal));
        Log {
            lines,
            thread: self.batch.id,
            turn: self.turn_id(turn),
            time: Iso(time).to_string(),
            ordinal,
            mark: None,
        }
    }

    pub fn write(&self, out: Sink<'_>, header: Option<Header<'_>>) -> io::Result<()> {
        let Batch { entries, receipt, notice, now, .. } = self.batch;
        let mut lines = Lines::default();
        if let Some(payload) = header {
            lines.push(&Line {
                timestamp: &Iso(now).to_string(),
                ordinal: Some(0),
                r#type: "session_meta",
                payload,
                extra: Extra::default(),
            })?;
        }
        // The receipt is before the first turn, where a rewind spares it.
        let mut log =
            self.log(&mut lines, (0, 0), entries.first().map_or(now, |first| self.batch.time_of(first)));
        log.push(RECEIPT, receipt, Extra::default())?;
        log.event(Event::TaskStarted { turn_id: &self.turn_id(0) })?;
        out.write_all(std::mem::take(&mut lines).as_ref())?;

        write_each(out, entries.len(), |index, lines| self.entry(index, lines))?;

        // Codex folds all but a turn's last message, so the notice is a turn of its own.
        let ((ordinal, last_turn), own_turn) = (self.places[entries.len()], entries.len());
        let mut log = self.log(&mut lines, (ordinal, own_turn), now);
        if own_turn > 0 {
            log.event(Event::TaskComplete { turn_id: &self.turn_id(last_turn) })?;
            log.event(Event::TaskStarted { turn_id: &self.turn_id(own_turn) })?;
        }
        log.show(said(&format!("_{notice}_")), None)?;
        log.event(Event::TaskComplete { turn_id: &self.turn_id(own_turn) })?;
        out.write_all(lines.as_ref())
    }

    fn entry(&self, index: usize, lines: &mut Lines) -> io::Result<()> {
        let entry = &self.batch.entries[index];
        let mut log = self.log(lines, self.places[index], self.batch.time_of(entry));
        if self.starts_turn(index) {
            log.event(Event::TaskComplete { turn_id: &self.turn_id(self.places[index - 1].1) })?;
            log.event(Event::TaskStarted { turn_id: &self.turn_id(index) })?;
        }
        if self.compacts(index) {
            log.push("compacted", json!({"message": "", "replacement_history": []}), Extra::default())?;
        }
        log.mark = Some(EntryMark::of(entry));
        match &entry.body {
            Body::Prompt(prompt) => {
                log.item(
                    Item::Message { role: "user", content: Content::of(&prompt.parts) },
                    Extra::default(),
                )?;
                log.show(Cell::UserMessage { content: prompt.parts.iter().map(typed).collect() }, None)
            }
            Body::Note(note) => {
                log.item(
                    Item::Message { role: "user", content: Content::of(&note.parts) },
                    Extra::default(),
                )?;
                self.show_note(&mut log, note)
            }
            Body::Reply(reply) => self.reply(&mut log, entry, reply),
        }
    }

    fn show_note(&self, log: &mut Log<'_>, note: &Note) -> io::Result<()> {
        match (note.kind, note.command_and_output()) {
            (_, Some((command, output))) if note.kind.is_shown() => {
                log.show(self.cells.typed_command(command, output), None)
            }
            (NoteKind::Summary | NoteKind::Digest, _) => log.show(Cell::ContextCompaction {}, None),
            (kind, _) if kind.is_shown() => log.show(said(&Part::join(&note.parts)), None),
            _ => Ok(()),
        }
    }

    fn reply(&self, log: &mut Log<'_>, entry: &Entry, reply: &Reply) -> io::Result<()> {
        if !reply.reasoning.is_empty() {
            log.show(Cell::Reasoning { summary_text: [&reply.reasoning] }, None)?;
        }
        if !reply.text.is_empty() {
            log.item(
                Item::Message { role: "assistant", content: vec![Content::OutputText { text: &reply.text }] },
                Extra::default(),
            )?;
            log.show(said(&reply.text), None)?;
        }
        let is_brief = !entry.is_sent() && self.hidden > MOST_HIDDEN_IN_FULL;
        for call in &reply.calls {
            let (name, call_id) = (call.name.as_str(), call.id.as_str());
            let item = match free_text(call) {
                Some(input) => Item::CustomToolCall { name, input, call_id },
                None => Item::FunctionCall { name, arguments: arguments(&call.input)?, call_id },
            };
            log.item(item, Extra::default())?;
            let is_script = call.name == SCRIPT;
            for (index, cell) in self.cells.of(call, &entry.trace.agent, is_brief).into_iter().enumerate() {
                let own_id = (is_script || index > 0).then(|| format!("{IN_SCRIPT}{call_id}-{index}"));
                log.show(cell, Some(own_id.as_deref().unwrap_or(call_id)))?;
            }
        }
        reply.calls.iter().try_for_each(|call| log.output(call))
    }
}

/// How many lines [`Encoder::entry`] writes for the entry itself.
fn lines_of(entry: &Entry) -> usize {
    entry.reply().map_or(1 + usize::from(entry.is_shown()), |reply| {
        let calls: usize = reply.calls.iter().map(|call| 2 + cells::count(call)).sum();
        usize::from(!reply.reasoning.is_empty()) + 2 * usize::from(!reply.text.is_empty()) + calls
    })
}

fn free_text(call: &Call) -> Option<std::borrow::Cow<'_, str>> {
    (call.name == SCRIPT || call.name == PATCH).then(|| call.input.free_text()).flatten()
}

fn arguments(input: &Input) -> io::Result<std::borrow::Cow<'_, str>> {
    Ok(match input {
        Input::Json(json) => json.get().into(),
        Input::Text(_) => serde_json::to_string(input)?.into(),
    })
}

fn said(text: &str) -> Cell<'_> {
    Cell::AgentMessage { content: [Typed::Said { text: text.into() }] }
}

fn typed(part: &Part) -> Typed<'_> {
    match part {
        Part::Text(text) => Typed::Text { text: text.into() },
        Part::Media(media) => Typed::Image { image_url: DataUrl(media) },
    }
}

/// Lines of one turn at one time, with ordinals that count up.
struct Log<'a> {
    lines: &'a mut Lines,
    thread: &'a SessionId,
    turn: String,
    time: String,
    ordinal: Option<u64>,
    /// Goes on the next line that the reader takes for the start of an entry.
    mark: Option<EntryMark<'a>>,
}

impl Log<'_> {
    fn push(&mut self, kind: &str, payload: impl Serialize, extra: Extra<'_>) -> io::Result<()> {
        self.lines.push(&Line {
            timestamp: &self.time,
            ordinal: self.ordinal,
            r#type: kind,
            payload,
            extra,
        })?;
        self.ordinal = self.ordinal.map(|ordinal| ordinal.saturating_add(1));
        Ok(())
    }

    fn event(&mut self, event: Event<'_>) -> io::Result<()> {
        self.push("event_msg", event, Extra::default())
    }

    fn item(&mut self, item: Item<'_>, extra: Extra<'_>) -> io::Result<()> {
        let segue = self.mark.take();
        self.push("response_item", item, Extra { segue, ..extra })
    }

    fn show(&mut self, cell: Cell<'_>, id: Option<&str>) -> io::Result<()> {
        let Some(ordinal) = self.ordinal else {
            return match &cell {
                Cell::AgentMessage { content: [Typed::Said { text }] } => {
                    self.event(Event::AgentMessage { message: text })
                }
                Cell::UserMessage { content } => {
                    let text = content
                        .iter()
                        .find_map(|part| if let Typed::Text { text } = part { Some(&**text) } else { None });
                    self.event(Event::UserMessage { message: text.unwrap_or_default() })
                }
                _ => Ok(()),
            };
        };
        let (numbered, turn) =
            (id.is_none().then(|| format!("item-{ordinal}")), std::mem::take(&mut self.turn));
        let item = Shown { cell, id: id.or(numbered.as_deref()).unwrap_or_default() };
        let extra = Extra { segue: self.mark.take(), ..Extra::default() };
        let pushed = self.push(
            "event_msg",
            Event::ItemCompleted { thread_id: self.thread, turn_id: &turn, item },
            extra,
        );
        self.turn = turn;
        pushed
    }

    fn output(&mut self, call: &Call) -> io::Result<()> {
        let output = match (call.parts(), call.exit_code()) {
            ([Part::Text(text)], Some(code)) => {
                Output::Text([EXIT_CODE, &code.to_string(), OUTPUT, text].concat().into())
            }
            ([Part::Text(text)], None) => Output::Text(text.into()),
            (parts, _) => Output::Parts(Content::of(parts)),
        };
        let bytes: usize = call.parts().iter().filter_map(Part::as_text).map(str::len).sum();
        let metadata = (bytes > UNCUT_OUTPUT).then_some(Metadata { fallback_token_limit_override: bytes });
        let call_id = &call.id;
        let item = match free_text(call) {
            Some(_) => Item::CustomToolCallOutput { call_id, output },
            None => Item::FunctionCallOutput { call_id, output },
        };
        self.item(item, Extra { metadata, failed: call.failed(), segue: None })
    }
}
