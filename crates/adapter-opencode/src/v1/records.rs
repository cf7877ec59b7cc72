//! One message and its parts.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use session_core::kit::*;

use super::cards;
use crate::message::{Compaction, Message, Projection, Role};
use crate::source::{self, Stored};
use crate::tools::Details;

const COMMAND_FOLLOWS: &str = "The following tool was executed by the user";
const PRUNED: &str = "[Old tool result content cleared]";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    role: String,
    #[serde(rename = "parentID")]
    parent: String,
    #[serde(rename = "modelID")]
    model: Option<String>,
    finish: Option<IgnoredAny>,
    error: Option<Failure>,
    /// `true` on a compaction's summary; on a prompt, the diffs of its turn.
    summary: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    text: Option<String>,
    synthetic: Option<bool>,
    ignored: Option<bool>,
    metadata: Option<Extra<'a>>,
    mime: Word<'a>,
    url: Word<'a>,
    tool: Option<String>,
    #[serde(rename = "callID")]
    call: Option<String>,
    state: Option<State<'a>>,
    prompt: Option<String>,
    tail_start_id: Option<String>,
    projection: Option<Projection>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Extra<'a> {
    #[serde(borrow)]
    segue: Option<&'a RawValue>,
    compaction_continue: Option<IgnoredAny>,
    /// Set on what an editor adds, such as the selection.
    kind: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    #[serde(borrow)]
    status: Word<'a>,
    input: Option<&'a RawValue>,
    output: Option<String>,
    error: Option<String>,
    metadata: Option<&'a RawValue>,
    time: Times,
    attachments: Option<Vec<Record<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Times {
    compacted: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Interruption {
    interrupted: Option<bool>,
    output: Shape,
}

/// A part, translated.
enum Item {
    Text { text: String, is_synthetic: bool, is_ignored: bool },
    Reasoning(String),
    File(Part),
    Call(Box<Call>),
    Compaction(Compaction),
    StepStart,
    Other,
}

pub fn parse(stored: &Stored, tools: &Toolbox, message: &mut Message) {
    let mut report = std::mem::take(&mut message.report);
    let info =
        source::parse(&stored.id, &stored.data, &mut report, |json, _| serde_json::from_str::<Info>(json));
    let items = stored.parts.iter().filter_map(|part| {
        source::parse(&part.id, &part.data, &mut report, |json, report| {
            let record: Record = serde_json::from_str(json)?;
            message.take_marks(record.metadata.as_ref().and_then(|extra| extra.segue));
            Ok(record.into_item(tools).unwrap_or_else(|unknown| {
                report.note_unknown(&unknown, json);
                Item::Other
            }))
        })
    });
    let items: Vec<_> = items.collect();
    message.report = report;
    match info {
        Some(info) if info.role == "user" => user(items, message),
        Some(info) if info.role == "assistant" => assistant(info, items, message),
        Some(info) => message.report.note(Loss::UnknownRecord, info.role),
        None => {}
    }
}

impl Record<'_> {
    /// The error is a type that is not known.
    fn into_item(self, tools: &Toolbox) -> Result<Item, String> {
        Ok(match &*self.r#type {
            "text" if self.is_boilerplate() => Item::Other,
            "text" => Item::Text {
                text: self.text.unwrap_or_default(),
                is_synthetic: self.synthetic == Some(true),
                is_ignored: self.ignored == Some(true),
            },
            // A command that runs in a sub-agent. As with any other, its expansion is the prompt.
            "subtask" => {
                Item::Text { text: self.prompt.unwrap_or_default(), is_synthetic: false, is_ignored: false }
            }
            "reasoning" => Item::Reasoning(self.text.unwrap_or_default()),
            "file" => self.file().map_or(Item::Other, Item::File),
            "tool" => {
                let (id, name) = (self.call.unwrap_or_default(), self.tool.unwrap_or_default());
                let state = self.state.unwrap_or_default();
                Item::Call(Box::new(state.answer(|input| tools.call(id, name, input))))
            }
            "compaction" | "checkpoint" => Item::Compaction(Compaction {
                tail: self.tail_start_id,
                projection: self.projection,
                is_sealed: false,
            }),
            "step-start" => Item::StepStart,
            "step-finish" | "patch" | "snapshot" | "agent" | "retry" => Item::Other,
            unknown => return Err(unknown.into()),
        })
    }

    /// Whether it is a line that the agent says to its own model.
    fn is_boilerplate(&self) -> bool {
        let (text, extra) = (self.text.as_deref().unwrap_or_default().trim_start(), self.metadata.as_ref());
        self.synthetic == Some(true)
            && extra.is_none_or(|extra| extra.segue.is_none() && extra.kind.is_none())
            && (extra.is_some_and(|extra| extra.compaction_continue.is_some())
                || text.contains("Skills available in this session:")
                || [
                    "<system-reminder>",
                    "Summarize the task tool output above",
                    "Summarize the actor tool output above",
                    "Continue if you have next steps",
                ]
                .iter()
                .any(|start| text.starts_with(start)))
    }

    /// The content of a text file or a folder is in the text parts beside it.
    fn file(&self) -> Option<Part> {
        (!matches!(&*self.mime, "text/plain" | "application/x-directory")).then(|| Part::from_url(&self.url))
    }
}

impl State<'_> {
    fn answer(self, call: impl FnOnce(Input) -> Call) -> Call {
        let mut call = call(Input::from_raw(self.input));
        let details: Details = parse_raw(self.metadata).unwrap_or_default();
        call.outcome = match &*self.status {
            "completed" if self.time.compacted.is_some() => Some(Outcome::ok(PRUNED)),
            "completed" => {
                let files: Vec<_> =
                    self.attachments.iter().flatten().map(|file| Part::from_url(&file.url)).collect();
                let output =
                    cards::unwrap(self.output.unwrap_or_default(), details.exit_code(), !files.is_empty());
                Some(Outcome {
                    parts: output.map(Part::Text).into_iter().chain(files).collect(),
                    failed: false,
                })
            }
            "error" => {
                let stopped =
                    parse_raw::<Interruption>(self.metadata).filter(|it| it.interrupted == Some(true));
                Some(Outcome::error(
                    stopped.and_then(|it| it.output.text()).or(self.error).unwrap_or_default(),
                ))
            }
            _ => None,
        };
        details.apply(&mut call);
        call
    }
}

fn user(items: Vec<Item>, message: &mut Message) {
    let (mut typed, mut added) = (Vec::new(), Vec::new());
    for item in items {
        match item {
            Item::Text { is_ignored: true, .. } => {}
            Item::Text { text, is_synthetic: true, .. } if message.mark.is_none() => match text.as_str() {
                COMMAND_FOLLOWS => message.role = Role::CommandFollows,
                _ => added.push(Part::Text(text)),
            },
            Item::Text { text, .. } => typed.push(Part::Text(text)),
            Item::File(file) => typed.push(file),
            Item::Compaction(compaction) => message.role = Role::Compaction(compaction.into()),
            _ => {}
        }
    }
    let is_report = |text: &str| text.starts_with("<task ") || text.starts_with("<actor");
    let kind = match message.role {
        Role::Compaction(_) => NoteKind::Summary,
        _ if added.first().and_then(Part::as_text).is_some_and(is_report) => NoteKind::Report,
        _ => NoteKind::Context,
    };
    message.bodies.extend((!typed.is_empty()).then_some(Body::Prompt(Prompt { parts: typed })));
    message.bodies.extend((!added.is_empty()).then_some(Body::Note(Note { kind, parts: added })));
}

fn assistant(info: Info, items: Vec<Item>, message: &mut Message) {
    let is_summary = info.summary.is_some_and(|summary| summary.get() == "true");
    if is_summary {
        message.role =
            Role::Summary { of: info.parent, is_complete: info.finish.is_some() && info.error.is_none() };
    }
    // Older releases put every step of a turn in one message.
    let mut steps = Vec::new();
    let mut step = Reply::default();
    for item in items {
        match item {
            Item::StepStart if !step.calls.is_empty() => steps.push(std::mem::take(&mut step)),
            Item::Text { text, .. } => step.say(text),
            Item::Reasoning(text) => step.think(text),
            Item::Call(call) => step.calls.push(*call),
            _ => {}
        }
    }
    steps.push(step);
    if info.error.is_some_and(|error| error.name != "MessageAbortedError" || steps[0].is_silent()) {
        return message.report.add(Loss::UnsentMessage, 1);
    }
    let body = |step: Reply| match is_summary {
        true => Body::Note(Note::new(NoteKind::Summary, step.text)),
        false => Body::Reply(Reply { model: info.model.clone(), ..step }),
    };
    message.bodies = steps.into_iter().map(body).collect();
}
