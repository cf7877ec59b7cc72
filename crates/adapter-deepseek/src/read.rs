//! From a log's events to what the harness sends on resume.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::paths;
use crate::paths::VERSION;
use crate::tools::{self, TOOLS};

/// The log's first line.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    r#type: String,
    version: u32,
    pub id: String,
    /// Pi's header has the fields above too, and not this one.
    #[serde(rename = "createdAt")]
    _created_at: f64,
    cwd: Option<Utf8PathBuf>,
    origin: Option<String>,
    pub parent_session: Option<String>,
}

impl Header {
    pub fn parse(head: &str) -> Option<Self> {
        let line = head.trim_start_matches('\u{feff}').trim_start().lines().next()?;
        serde_json::from_str(line).ok().filter(|header: &Self| header.r#type == "session")
    }

    pub fn is_subagent(&self) -> bool {
        self.origin.as_deref() == Some("subagent")
    }
}

/// Where more events would go.
#[derive(Debug, Clone, Copy, Default)]
pub struct End {
    /// The compressed file's length.
    pub length: u64,
    /// The number of the next event.
    pub seq: u64,
    /// How many turns there have been.
    pub turns: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    seq: u64,
    time: Time,
    data: Option<&'a RawValue>,
    surface_op: Shape<Replace>,
}

/// A run of messages that a later one replaces.
#[derive(Deserialize)]
struct Replace {
    #[serde(rename = "startSeq", alias = "start")]
    start: u64,
    #[serde(rename = "endSeq", alias = "end")]
    end: u64,
}

/// An event's data. A prompt's data is its message, and other events hold theirs under `message`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    message: Option<Box<Data>>,
    id: String,
    source: Sender,
    content: Pieces,
    tool_call_id: String,
    is_error: Flag,
    title: Option<String>,
    turn: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sender {
    kind: String,
    /// Up to version 3, the kind of all that nobody typed is `plugin`.
    plugin: String,
    form: String,
    /// A reply has its model's name here, and a title an object.
    model: Shape,
}

enum Event {
    Header(Header),
    Message(Box<Node>, Option<Replace>),
    Title(Option<String>),
    TurnStart(u64),
    TurnEnd,
    Other,
}

/// A message in the list that the model gets.
struct Node {
    id: String,
    time: Time,
    seq: u64,
    /// `None` for the harness's own prompt and reminders.
    item: Option<Item>,
}

enum Item {
    User(UserMessage),
    Reply(Reply),
}

/// The first words of the types of events that never reach the model.
const BOOKKEEPING: [&str; 29] = [
    "agent",
    "agent-preset",
    "approval",
    "assistant",
    "command",
    "compaction",
    "deliverables",
    "feedback",
    "goal",
    "hook",
    "image",
    "job",
    "llm",
    "model",
    "permission",
    "plan",
    "request",
    "sandbox",
    "schedule",
    "session",
    "session-log-deepseek",
    "step",
    "subagent",
    "team",
    "todo",
    "tool",
    "web",
    "working-directory",
    "workspace",
];

fn parse(json: &str, report: &mut Report) -> serde_json::Result<Option<(u64, Event)>> {
    let line: Line = serde_json::from_str(json)?;
    let data = || serde_json::from_str::<Data>(line.data.map_or("{}", RawValue::get));
    let event = match &*line.r#type {
        "session" => Event::Header(serde_json::from_str(json)?),
        "session/title" => Event::Title(data()?.title),
        "turn/start" => Event::TurnStart(data()?.turn),
        "turn/end" => Event::TurnEnd,
        kind @ ("user/message" | "assistant/message" | "tool/result" | "system/message"
        | "developer/message") => {
            let mut message = data()?;
            message = message.message.take().map_or(message, |inner| *inner);
            let (id, item) = (std::mem::take(&mut message.id), message.into_item(kind, report));
            Event::Message(Node { id, time: line.time, seq: line.seq, item }.into(), line.surface_op.object())
        }
        kind => {
            let family = kind.split('/').next().unwrap_or_default();
            let is_known =
                BOOKKEEPING.contains(&family) || family == "tool-workflow" || kind.ends_with("-chunks");
            if !is_known || !matches!(line.surface_op, Shape::Other) {
                report.note_unknown(kind, json);
            }
            Event::Other
        }
    };
    Ok(Some((line.seq, event)))
}

impl Data {
    fn into_item(self, event: &str, report: &mut Report) -> Option<Item> {
        let Sender { kind, plugin, form, model } = self.source;
        let sender = if kind == "plugin" { &plugin } else { &kind };
        let note = match (event, sender.as_str(), form.as_str()) {
            ("assistant/message", ..) => {
                let reply = self.content.into_reply(|id, name, input| TOOLS.call(id, name, input), report);
                return Some(Item::Reply(Reply { model: model.text(), ..reply }));
            }
            ("tool/result", ..) if !self.tool_call_id.is_empty() => {
                let outcome = Outcome { parts: self.content.into_parts(report), failed: self.is_error.0 };
                return Some(Item::User(ToolResult::new(self.tool_call_id, outcome).into()));
            }
            ("system/message" | "developer/message", ..)
            | (_, "runtime-context" | "agent-instructions", _)
            | (_, _, "snapshot" | "catalog") => return None,
            ("tool/result", ..) | (_, "user", _) => None,
            (_, "compact-checkpoint" | "compact", _) => {
                let mut parts = self.content.into_parts(report);
                // The harness wraps its own summary in two more texts.
                if let [Part::Text(open), .., Part::Text(close)] = parts.as_slice()
                    && open.ends_with("<compacted-summary>")
                    && close == "</compacted-summary>"
                {
                    parts.pop();
                    parts.remove(0);
                }
                return Some(Item::User(Note { kind: NoteKind::Summary, parts }.into()));
            }
            (_, "subagent-settled" | "tool-jobs", _) | (_, _, "relay") => Some(NoteKind::Report),
            _ => Some(NoteKind::Context),
        };
        Some(Item::User(UserMessage { note, ..self.content.into_user_message(report) }))
    }
}

/// The list of messages that the model gets, as the events build it.
#[derive(Default)]
struct Surface {
    /// By place in the list. A message that replaces others takes the place of the first.
    sent: BTreeMap<usize, Node>,
    /// The place that each event's message took.
    places: BTreeMap<u64, usize>,
    compacted: Vec<Node>,
    /// How many messages there have been. It is the place of one that goes at the end.
    added: usize,
}

impl Surface {
    fn add(&mut self, node: Node, replace: Option<Replace>) {
        // Where a damaged line held an end of the run, the nearest message inside the run stands in for it.
        let run = replace.and_then(|Replace { start, end }| {
            let (first, last) = (self.places.range(start..).next()?, self.places.range(..=end).next_back()?);
            (first.1 <= last.1).then_some(*first.1..=*last.1)
        });
        self.added += 1;
        let place = run.as_ref().map_or(self.added, |run| *run.start());
        if let Some(run) = run {
            // A result is replaced by a shorter form of itself, and nothing is hidden then.
            let is_pruning = matches!(&node.item, Some(Item::User(message)) if !message.results.is_empty());
            let replaced = self.sent.extract_if(run, |_, _| true).map(|(_, node)| node);
            self.compacted.extend(replaced.filter(|_| !is_pruning));
        }
        self.places.insert(node.seq, place);
        self.sent.insert(place, node);
    }
}

/// `stored` is the session in its store, where its images are.
pub fn decode(
    source: Source<'_>,
    mut sidecar: Sidecar<'static>,
    stored: Option<&Locator>,
) -> Result<Transcript> {
    let (mut history, mut meta, mut surface) = (source.history(), Meta::default(), Surface::default());
    let (mut end, mut version, mut is_in_turn) = (End::default(), 0, false);
    jsonl::read_each(source.bytes, source.name, &mut history.report, parse, |_, (seq, event)| {
        end.seq = seq.saturating_add(1);
        match event {
            Event::Header(header) => {
                meta.kind = if header.is_subagent() { RunKind::Subagent } else { RunKind::Interactive };
                (meta.workspace, version, end.seq) = (header.cwd, header.version, 0);
            }
            Event::Message(node, replace) => surface.add(*node, replace),
            Event::Title(title) => meta.title = title,
            Event::TurnStart(turn) => (end.turns, is_in_turn) = (turn, true),
            Event::TurnEnd => is_in_turn = false,
            Event::Other => {}
        }
    })?;
    sidecar.give_receipts(&mut history);
    surface.compacted.sort_by_key(|node| node.seq);
    let mut add = |history: &mut History, Node { id, time, seq, item }| {
        let at = sidecar.at(&id, time.0, seq as usize);
        match item {
            Some(Item::User(message)) => message.add_to(history, at, tools::unwrap_result),
            Some(Item::Reply(reply)) => history.reply(at, reply),
            None => {}
        }
    };
    surface.compacted.into_iter().for_each(|node| add(&mut history, node));
    history.hide_all();
    surface.sent.into_values().for_each(|node| add(&mut history, node));
    // The harness has no rewind.
    history.lists_every_rewind();
    history.report.written_by(&format!("DeepSeek Harness in its format {version}"));
    // Only the harness knows how to close a turn that was cut short.
    meta.cursor = (version == VERSION && !is_in_turn).then(|| Cursor::new(end));
    let mut transcript = history.into_transcript(Meta { origin: sidecar.origin, ..meta });
    files::load_images(&mut transcript, "sha256:", |hash| paths::attachment(stored?, hash));
    Ok(transcript)
}
