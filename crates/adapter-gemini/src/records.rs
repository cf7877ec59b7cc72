//! One line of a session file, translated as far as it can be without the others.

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::gemini::Parts;
use session_core::kit::repair::without_lone_surrogates;
use session_core::kit::*;

use crate::message::{Logged, Message, Role, key_of};

pub enum Record {
    /// The header, or a later `$set`.
    Settings(Box<Settings>),
    Message(Box<Message>),
    Patch(Box<Patch>),
    RewindTo(String),
    Receipt(Receipt),
}

#[derive(Default)]
pub struct Settings {
    pub project_hash: Option<String>,
    pub last_updated: Option<Timestamp>,
    pub title: Option<String>,
    pub is_subagent: bool,
    pub origin: Option<Origin>,
    /// Older versions store the whole conversation at once.
    pub messages: Option<Vec<Message>>,
}

#[derive(Default)]
pub struct Patch {
    pub updates: Vec<Update>,
    pub remove: Vec<String>,
    pub order: Vec<String>,
    /// Whether segue wrote it, to keep compacted turns from the model.
    pub hides: bool,
}

pub struct Update {
    pub id: String,
    pub content: Option<Vec<Piece>>,
    pub calls: Vec<Logged>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Line<'a> {
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<String>,
    #[serde(rename = "$patch")]
    patch: Option<Box<Line<'a>>>,
    #[serde(rename = "$set")]
    set: Option<Box<Line<'a>>>,
    updates: Option<Vec<Line<'a>>>,
    remove_ids: Option<Vec<String>>,
    order_ids: Option<Vec<String>>,

    id: Shape,
    #[serde(borrow)]
    r#type: Word<'a>,
    timestamp: Time,
    content: Option<Parts>,
    display_content: Parts,
    thoughts: Option<Vec<Thought<'a>>>,
    model: Option<String>,
    tool_calls: Option<Vec<WireCall<'a>>>,

    project_hash: Option<String>,
    last_updated: Time,
    summary: Option<String>,
    kind: Word<'a>,
    messages: Option<Vec<Line<'a>>>,
    segue: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Thought<'a> {
    #[serde(borrow)]
    subject: Word<'a>,
    description: Word<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct WireCall<'a> {
    #[serde(borrow)]
    id: Word<'a>,
    name: Word<'a>,
    args: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    result_display: Option<&'a RawValue>,
}

pub fn parse(json: &str, report: &mut Report) -> serde_json::Result<Option<Record>> {
    let mut line: Line = serde_json::from_str(json)?;
    Ok(if let Some(id) = line.rewind_to {
        Some(Record::RewindTo(id))
    } else if let Some(patch) = line.patch {
        Some(Record::Patch(Box::new(Patch { hides: line.segue.is_some(), ..patch.into_patch(report) })))
    } else if matches!(line.id, Shape::Text(_)) {
        line.into_message(report).map(Box::new).map(Record::Message)
    } else if let Some(set) = line.set.take() {
        Some(set.into_settings(report))
    } else if line.project_hash.is_some() {
        Some(line.into_settings(report))
    } else {
        let receipt = parse_raw(line.segue).map(Record::Receipt);
        if receipt.is_none() {
            report.note_unknown(&line.r#type, json);
        }
        receipt
    })
}

impl Line<'_> {
    fn into_settings(self, report: &mut Report) -> Record {
        let messages =
            |lines: Vec<Self>| lines.into_iter().filter_map(|line| line.into_message(report)).collect();
        Record::Settings(Box::new(Settings {
            project_hash: self.project_hash,
            last_updated: self.last_updated.0,
            title: self.summary,
            is_subagent: &*self.kind == "subagent",
            origin: parse_raw(self.segue),
            messages: self.messages.map(messages),
        }))
    }

    fn into_patch(mut self, report: &mut Report) -> Patch {
        let (remove, order) = (self.remove_ids.take(), self.order_ids.take());
        let updates = self.updates.take().into_iter().flatten();
        let update = |line: Self| {
            Some(Update {
                id: line.id.text()?,
                content: line.content.map(|Parts(content)| content.into_vec(report)),
                calls: logged(line.tool_calls),
            })
        };
        Patch {
            updates: [self].into_iter().chain(updates).filter_map(update).collect(),
            remove: remove.unwrap_or_default(),
            order: order.unwrap_or_default(),
            hides: false,
        }
    }

    fn into_message(self, report: &mut Report) -> Option<Message> {
        let role = match &*self.r#type {
            "user" => Role::User,
            "gemini" => Role::Model,
            "info" | "warning" | "error" => Role::Remark,
            unknown => {
                report.note(Loss::UnknownRecord, unknown);
                Role::Remark
            }
        };
        let thought = |thought: &Thought| match thought.subject.some() {
            Some(subject) => format!("**{subject}**\n\n{}", &*thought.description),
            None => thought.description.to_string(),
        };
        let typed = self.display_content.0.into_vec(&mut Report::default());
        Some(Message {
            id: self.id.text()?,
            role,
            time: self.timestamp.0,
            position: 0,
            mark: parse_raw(self.segue),
            content: self.content.filter(|_| role != Role::Remark).unwrap_or_default().0.into_vec(report),
            typed: (role == Role::User && !typed.is_empty())
                .then(|| typed.iter().filter_map(Piece::text).collect()),
            thoughts: self.thoughts.iter().flatten().map(thought).collect(),
            model: self.model,
            calls: logged(self.tool_calls),
        })
    }
}

fn logged(calls: Option<Vec<WireCall<'_>>>) -> Vec<Logged> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Display {
        file_diff: String,
    }
    let logged = |call: WireCall| Logged {
        id: call.id.to_string(),
        name: call.name.to_string(),
        input: Some(Input::from_raw(call.args)),
        result: call.result(),
        diff: parse_raw(call.result_display.filter(|_| &*call.name == "replace"))
            .map(|it: Display| it.file_diff),
    };
    packed(calls.unwrap_or_default().into_iter().map(logged))
}

impl WireCall<'_> {
    /// A patch puts the responses of all calls that ran together in each one's result.
    fn result(&self) -> Option<Outcome> {
        let json = without_lone_surrogates(self.result?.get());
        if json.starts_with('"') {
            return serde_json::from_str::<String>(&json).ok().map(Outcome::ok);
        }
        // The message that repeats this result reports what is not understood in it.
        let Parts(content) = serde_json::from_str(&json).ok()?;
        // A patch names the call by its id alone.
        let is_own = |of: &Invocation| {
            key_of(of) == key_of(&gemini::invocation(&self.id, self.name.some().unwrap_or(&of.name)))
        };
        content.with_images_in_results().into_vec(&mut Report::default()).into_iter().find_map(|piece| {
            match piece {
                Piece::Result(of, outcome) if is_own(&of) => Some(outcome),
                _ => None,
            }
        })
    }
}

/// Whether the file is in the old format: one JSON object, which takes no append.
pub fn is_document(path: &Utf8Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// The contents of a file in the old format; `None` if it is not in that format after all.
pub fn read_document(path: &Utf8Path, report: &mut Report) -> Result<Option<Box<Settings>>> {
    if !is_document(path) {
        return Ok(None);
    }
    Ok(parse_document(&files::read_document(path)?, report))
}

pub fn parse_document(text: &str, report: &mut Report) -> Option<Box<Settings>> {
    match parse(text, report) {
        Ok(Some(Record::Settings(settings))) => Some(settings),
        _ => None,
    }
}
