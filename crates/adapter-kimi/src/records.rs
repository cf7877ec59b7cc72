//! One line of `wire.jsonl`, translated as far as it can be without the others.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::tools::TOOLS;

/// The families of records that the model never gets, each named by what precedes the dot in its types.
const BOOKKEEPING: [&str; 29] = [
    "agent",
    "auto_review",
    "changeNotifier",
    "compaction",
    "config",
    "cron",
    "environment",
    "file_history",
    "forked",
    "full_compaction",
    "goal",
    "interaction",
    "interruptionReminder",
    "llm",
    "mcp",
    "permission",
    "plan",
    "plan_mode",
    "plugin",
    "profile",
    "prompt",
    "swarm_mode",
    "task",
    "token_counting",
    "tool_select",
    "tools",
    "tower_mode",
    "turn",
    "usage",
];

pub enum Record {
    Opening {
        protocol: String,
        head: Option<Box<Head>>,
    },
    /// The record that repeats a prompt, just before its message.
    TurnStart,
    User(UserMessage),
    /// A message of Kimi Code's own, such as a reminder. It counts as a message, but is not conversation.
    Injected,
    /// What the person typed after `!`. Its output is the next message.
    ShellInput(String),
    ShellOutput(String),
    Reply(Reply),
    StepStart,
    /// More of the step that is open.
    StepPart(Reply),
    CompactionStart,
    Compaction(Box<Compaction>),
    Cleared,
    /// An undo. The history goes on from the line with this number, counted from 1.
    Switch {
        base_line: usize,
        has_undo_record: bool,
    },
    /// An undo of this many turns, unless it only repeats a switch for older readers.
    Undo(usize),
    Receipt(Receipt),
}

/// What segue stores on the first line of a copy.
#[derive(Serialize, Deserialize)]
pub struct Head {
    pub id: SessionId,
    pub origin: Origin,
    pub title: String,
    pub cwd: Utf8PathBuf,
}

pub struct Compaction {
    pub summary: Vec<Part>,
    /// How many of the model's messages it replaces.
    pub replaced: usize,
    /// How many messages there were when it began.
    pub began_with: Option<usize>,
    /// How many of the first prompts it repeats, and how many in all.
    pub first_prompts: usize,
    pub prompts: usize,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Line<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    time: Time,
    #[serde(rename = "protocol_version")]
    protocol_version: Shape,
    message: Shape<Message>,
    event: Shape<Event<'a>>,
    base: Shape<Base>,
    legacy_undo_line: Option<usize>,
    count: Option<&'a RawValue>,
    summary: Shape<Message>,
    context_summary: Shape,
    compacted_count: Option<usize>,
    protected_tail_start: Option<usize>,
    kept_user_message_count: Option<usize>,
    kept_head_user_message_count: Option<usize>,
    segue: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Base {
    line: usize,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Message {
    id: Option<String>,
    role: String,
    content: Pieces,
    tool_calls: Option<Vec<chat::ToolCall>>,
    tool_call_id: Option<String>,
    is_error: Flag,
    origin: Shape<Sender>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Sender {
    kind: String,
    phase: Shape,
    trigger: Shape,
    skill_name: Shape,
    skill_args: Shape,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Event<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    uuid: Option<String>,
    part: Pieces,
    tool_call_id: Option<String>,
    name: Option<String>,
    args: Option<&'a RawValue>,
    result: Shape<Output>,
    model: Shape,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Output {
    output: Pieces,
    is_error: Flag,
}

/// A record, with what the line says of its place.
pub struct Parsed {
    /// Its own id. A record without one is known by its line's number.
    pub id: Option<String>,
    pub time: Option<jiff::Timestamp>,
    pub mark: Option<Mark>,
    pub record: Record,
}

pub fn parse(json: &str, report: &mut Report) -> serde_json::Result<Option<Parsed>> {
    let line: Line = serde_json::from_str(json)?;
    let (mut id, count) = (None, parse_raw(line.count));
    let record = match &*line.r#type {
        "metadata" => Record::Opening {
            protocol: line.protocol_version.text().unwrap_or_default(),
            head: parse_raw(line.segue),
        },
        "turn.prompt" => Record::TurnStart,
        "context.append_message" => {
            let mut message = line.message.object().unwrap_or_default();
            id = message.id.take();
            message.into_record(line.segue.is_some(), report)
        }
        "context.append_loop_event" => {
            let mut event = line.event.object().unwrap_or_default();
            id = event.uuid.take();
            let Some(record) = event.into_record(json, report) else { return Ok(None) };
            record
        }
        "full_compaction.begin" => Record::CompactionStart,
        "context.apply_compaction" => Record::Compaction(Box::new(Compaction {
            summary: match line.summary {
                Shape::Object(message) => message.content.into_parts(report),
                text => text.text().or(line.context_summary.text()).map(Part::Text).into_iter().collect(),
            },
            replaced: line.compacted_count.or(count).unwrap_or(usize::MAX),
            began_with: line.protected_tail_start,
            first_prompts: line.kept_head_user_message_count.unwrap_or(0),
            prompts: line.kept_user_message_count.unwrap_or(0),
        })),
        "context.clear" => Record::Cleared,
        "agent.switched" => match line.base.object() {
            Some(base) => {
                Record::Switch { base_line: base.line, has_undo_record: line.legacy_undo_line.is_some() }
            }
            None => return Ok(None),
        },
        "context.undo" => Record::Undo(count.unwrap_or(1)),
        "segue.receipt" => Record::Receipt(serde_json::from_str(line.segue.map_or("", RawValue::get))?),
        kind => {
            let family = kind.split('.').next().unwrap_or_default();
            if !BOOKKEEPING.contains(&family) && kind != "context.undone" {
                report.note_unknown(kind, json);
            }
            return Ok(None);
        }
    };
    Ok(Some(Parsed { id, time: line.time.0, mark: parse_raw(line.segue), record }))
}

fn result(id: Option<String>, content: Pieces, failed: Flag, report: &mut Report) -> Record {
    let wraps_image =
        |text: &str| text == "</image>" || text.starts_with("<image path=\"") && text.ends_with("\">");
    let outcome = Outcome { parts: content.without_texts(wraps_image).into_parts(report), failed: failed.0 };
    Record::User(ToolResult::new(id.unwrap_or_default(), outcome).into())
}

impl Message {
    fn into_record(self, is_copy: bool, report: &mut Report) -> Record {
        match self.role.as_str() {
            "user" if is_copy => Record::User(self.content.into_user_message(report)),
            "user" => self.origin.object().unwrap_or_default().sent(self.content.into_parts(report)),
            "assistant" => {
                let mut reply =
                    self.content.into_reply(|id, name, input| TOOLS.call(id, name, input), report);
                let calls = self.tool_calls.into_iter().flatten();
                reply
                    .calls
                    .extend(calls.map(|chat::ToolCall(call, input)| TOOLS.call(call.id, call.name, input)));
                Record::Reply(reply)
            }
            "tool" => result(self.tool_call_id, self.content, self.is_error, report),
            "system" => Record::Injected,
            unknown => {
                report.note(Loss::UnknownRecord, format!("message from {unknown}"));
                Record::Injected
            }
        }
    }
}

impl Sender {
    /// The record for a message in the user's role that this sender sent.
    fn sent(self, mut parts: Vec<Part>) -> Record {
        let is_typed = self.trigger.text().as_deref() == Some("user-slash");
        let note = match (self.kind.as_str(), self.skill_name.text()) {
            ("injection", _) => return Record::Injected,
            ("shell_command", _) if self.phase.text().as_deref() == Some("input") => {
                return Record::ShellInput(within(&Part::join(&parts), "bash-input"));
            }
            ("shell_command", _) => {
                return Record::ShellOutput(
                    ["bash-stdout", "bash-stderr"].map(|tag| within(&Part::join(&parts), tag)).concat(),
                );
            }
            ("skill_activation", Some(name)) if is_typed => {
                let typed = format!("/skill:{name} {}", self.skill_args.text().unwrap_or_default());
                let message = UserMessage {
                    parts: vec![Part::text(typed.trim_end())],
                    attached: parts,
                    ..UserMessage::default()
                };
                return Record::User(message);
            }
            ("" | "user", _) => None,
            _ if is_typed => None,
            ("task" | "background_task", _) => Some(NoteKind::Report),
            ("compaction_summary", _) => Some(NoteKind::Summary),
            _ => Some(NoteKind::Context),
        };
        let is_from_hook =
            |part: &mut Part| part.as_text().is_some_and(|text| text.starts_with("<hook_result"));
        let attached = parts.extract_if(.., is_from_hook).collect();
        Record::User(UserMessage { parts, note, attached, results: Vec::new() })
    }
}

/// The text in an XML element, without its escapes.
fn within(xml: &str, tag: &str) -> String {
    let escaped = text::between(xml, &format!("<{tag}>"), &format!("</{tag}>")).unwrap_or_default();
    escaped.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}

impl Event<'_> {
    fn into_record(self, json: &str, report: &mut Report) -> Option<Record> {
        Some(match &*self.r#type {
            "step.begin" => Record::StepStart,
            "content.part" => {
                Record::StepPart(self.part.into_reply(|id, name, input| TOOLS.call(id, name, input), report))
            }
            "tool.call" => {
                let (id, name) = (self.tool_call_id.unwrap_or_default(), self.name.unwrap_or_default());
                Record::StepPart(Reply {
                    calls: vec![TOOLS.call(id, name, Input::from_raw(self.args))],
                    ..Reply::default()
                })
            }
            "step.end" => Record::StepPart(Reply { model: Some(self.model.text()?), ..Reply::default() }),
            "tool.result" => {
                let Output { output, is_error } = self.result.object().unwrap_or_default();
                result(self.tool_call_id, output, is_error, report)
            }
            unknown => {
                report.note_unknown(unknown, json);
                return None;
            }
        })
    }
}
