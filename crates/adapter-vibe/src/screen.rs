//! The list of what the screen shows. It has the ids and times of the messages, and the turns that were compacted.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::generation::{Generation, List};
use crate::messages::{self, Block};
use crate::tools::{self, TOOLS};

/// One entry of the list.
pub struct Shown {
    pub id: String,
    pub time: Option<jiff::Timestamp>,
    pub item: Item,
}

pub enum Item {
    User(Vec<Part>, Option<NoteKind>),
    Reasoning(String),
    Text(String),
    Call(Box<Call>),
    Rewind,
    Other,
}

pub struct Screen {
    pub entries: Vec<Shown>,
    /// How many of the entries were saved with the model's list. The rest are only in the journal so far.
    pub saved: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stored {
    id: String,
    r#type: String,
    created_at: Time,
    role: String,
    content: Vec<Block>,
    text: String,
    outcome: Shape<Kinded>,
    kind: String,
    output: Option<String>,
    tool_call_id: Option<String>,
    detail: Detail,
    details: Shape<Output>,
    state: State,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Kinded {
    r#type: String,
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Detail {
    kind: String,
    tool_name: String,
    input: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    status: String,
    output: Shape<Output>,
    error: Shape<Kinded>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Output {
    content: Shape<(), Block>,
    structured_content: Option<Box<RawValue>>,
}

/// A change to the list, in the journal.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Change {
    op: String,
    id: String,
    entry: Stored,
    entries: Vec<Stored>,
}

impl Screen {
    pub fn read(generation: &Generation, report: &mut Report) -> Result<Self> {
        let mut entries = Vec::new();
        generation.for_each(List::Screen, |item, path| {
            let stored = serde_json::from_str::<Stored>(item.get());
            entries.push(
                stored
                    .inspect_err(|_| report.note(Loss::DamagedRecord, path.as_str()))
                    .unwrap_or_default()
                    .shown(report),
            );
        })?;
        let (mut screen, journal) = (Self { saved: entries.len(), entries }, generation.journal()?);
        if journal.exists() {
            let records = jsonl::read(files::open(&journal)?, &journal, report, |line, _| changes(line))?;
            records
                .into_iter()
                .flat_map(|(_, changes)| changes)
                .for_each(|change| screen.apply(change, report));
        }
        Ok(screen)
    }

    fn apply(&mut self, change: Change, report: &mut Report) {
        match change.op.as_str() {
            "append_entry" => self.entries.push(change.entry.shown(report)),
            "replace_entry" | "remove_entry" => {
                if let Some(old) = self.entries.iter_mut().rfind(|old| old.id == change.id) {
                    *old = change.entry.shown(report);
                }
            }
            "set_history_entries" => {
                self.entries = change.entries.into_iter().map(|entry| entry.shown(report)).collect()
            }
            _ => {}
        }
    }
}

fn changes(line: &str) -> serde_json::Result<Option<Vec<Change>>> {
    #[derive(Deserialize)]
    struct Record<'a> {
        r#type: &'a str,
        payload: &'a RawValue,
    }
    #[derive(Deserialize)]
    struct Payload {
        delta: Vec<Change>,
    }
    let record: Record = serde_json::from_str(line)?;
    (record.r#type == "projection_delta")
        .then(|| Ok(serde_json::from_str::<Payload>(record.payload.get())?.delta))
        .transpose()
}

impl Output {
    fn into_parts(self, report: &mut Report) -> Vec<Part> {
        match self.content {
            Shape::List(blocks) if !blocks.is_empty() => messages::parts(blocks, report),
            _ => self.structured_content.map(|json| Part::text(json.get())).into_iter().collect(),
        }
    }
}

impl Stored {
    fn shown(self, report: &mut Report) -> Shown {
        let is_discarded = self.outcome.object().is_some_and(|outcome| outcome.r#type == "discarded");
        let item = match (self.r#type.as_str(), self.role.as_str(), self.kind.as_str()) {
            _ if is_discarded => Item::Other,
            ("message", "user", _) => Item::User(messages::parts(self.content, report), None),
            ("message", "assistant", _) => {
                Item::Text(Part::join(&messages::parts(self.content, report)).into())
            }
            ("reasoning", ..) => Item::Reasoning(self.text),
            ("agent_result", ..) => {
                Item::User(self.output.map(Part::Text).into_iter().collect(), Some(NoteKind::Report))
            }
            ("checkpoint", _, "rewind") => Item::Rewind,
            ("checkpoint", _, "segue") => Item::User(
                self.details.object().unwrap_or_default().into_parts(report),
                Some(NoteKind::Context),
            ),
            // An effect of the kind `shell` is a command that the person typed, and no call.
            ("effect", ..) if self.detail.kind != "shell" => {
                let (id, name) = (
                    self.tool_call_id.unwrap_or_else(|| self.id.clone()),
                    tools::name_for_model(&self.detail.tool_name),
                );
                let mut call = TOOLS.call(id, name, Input::from_raw(self.detail.input.as_deref()));
                let State { status, output, error } = self.state;
                call.outcome = match status.as_str() {
                    "completed" => Some(Outcome {
                        parts: output.object().unwrap_or_default().into_parts(report),
                        failed: false,
                    }),
                    "failed" => Some(Outcome::error(error.object().unwrap_or_default().message)),
                    _ => None,
                };
                tools::unwrap(&mut call);
                Item::Call(Box::new(call))
            }
            _ => Item::Other,
        };
        Shown { id: self.id, time: self.created_at.0, item }
    }
}
