//! One line of `events.jsonl`, translated as far as it can be without the others.

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::tools::TOOLS;

/// The starts of the types of events that the model never gets, and that change nothing it gets.
const BOOKKEEPING: [&str; 15] = [
    "abort",
    "assistant.fusion_",
    "assistant.reasoning",
    "assistant.turn_",
    "external_tool.",
    "hook.",
    "human_response.",
    "mcp.",
    "model.",
    "permission.",
    "session.",
    "subagent.",
    "system.message",
    "tool.execution_start",
    "tool_search.",
];

pub enum Event {
    Start(Box<Start>),
    Moved(Context),
    /// A prompt or a note. Its attachments are resolved later, as their bytes may be in an earlier event.
    User(UserMessage, Vec<Attachment>),
    Reply(Reply),
    Result(ToolResult, Vec<Attachment>),
    /// A command that the person typed after `!`, with the id under which its output follows.
    TypedCommand {
        id: String,
        command: String,
    },
    Asset {
        id: String,
        file: Part,
    },
    SkillInvoked(Skill),
    /// The model gets the text of the skill that `source` names, between a prefix and a suffix.
    SkillSent(Skill),
    CompactionStart,
    Compaction(String),
    Cleared,
    /// The person rewound, and Copilot CLI erased the turns.
    Rewind,
    Receipt(Receipt),
}

#[derive(Deserialize)]
pub struct Start {
    pub data: StartData,
    pub segue: Option<Head>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StartData {
    pub session_id: Option<SessionId>,
    pub copilot_version: String,
    pub context: Context,
}

/// What segue stores on the first event of a copy.
#[derive(Deserialize, serde::Serialize)]
pub struct Head {
    pub origin: Origin,
    pub title: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Context {
    pub cwd: Option<Utf8PathBuf>,
    pub branch: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Skill {
    pub name: String,
    /// Its text, unless an earlier event has the same.
    pub content: Option<String>,
    pub source: Option<String>,
    pub prefix: Option<String>,
    pub suffix: Option<String>,
}

/// A file in a prompt or a result. It has its bytes, names an asset, or only refers to something.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attachment {
    pub asset_id: Option<String>,
    pub mime_type: Option<String>,
    pub data: Option<String>,
    /// The lines that were selected in an editor.
    pub text: Option<String>,
    pub path: Option<String>,
    pub file_path: Option<String>,
    pub url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow, default)]
    r#type: Word<'a>,
    #[serde(default)]
    id: Word<'a>,
    #[serde(default)]
    timestamp: Time,
    agent_id: Option<&'a RawValue>,
    data: Option<&'a RawValue>,
    segue: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data<'a> {
    content: Pieces,
    transformed_content: Shape,
    source: Shape,
    is_autopilot_continuation: Flag,
    attachments: Option<Vec<Attachment>>,

    model: Shape,
    reasoning_text: Shape,
    #[serde(borrow)]
    tool_requests: Option<Vec<Request<'a>>>,
    /// Earlier releases mark a sub-agent's events so.
    parent_tool_call_id: Option<&'a RawValue>,

    tool_call_id: Shape,
    arguments: Shape<TypedArguments>,
    success: Flag,
    result: Shape<Output>,
    error: Shape<Failure>,

    summary_content: Shape,
    info_type: Shape,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request<'a> {
    tool_call_id: String,
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    mcp_server_name: Option<String>,
    mcp_tool_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TypedArguments {
    command: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Output {
    content: Shape,
    detailed_content: Shape,
    binary_results_for_llm: Option<Vec<Attachment>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    message: String,
}

/// The event that opens a log, given the log's start.
pub fn start_in(head: &str) -> Option<Start> {
    match parse(head.trim_start().lines().next()?, &mut Report::default()) {
        Ok(Some((_, Event::Start(start)))) => Some(*start),
        _ => None,
    }
}

/// Gives `None` for bookkeeping, and for a sub-agent's events: its parent's model gets only the `task` call's result.
pub fn parse(json: &str, report: &mut Report) -> serde_json::Result<Option<(At, Event)>> {
    let line: Line = serde_json::from_str(json)?;
    if line.agent_id.is_some() {
        return Ok(None);
    }
    let raw = line.data.map_or("{}", RawValue::get);
    let data = || serde_json::from_str::<Data>(raw);
    let mut at = At::key(line.id.some().unwrap_or(json)).with(line.timestamp.0, 0, None);
    let event = match &*line.r#type {
        "session.start" => Event::Start(serde_json::from_str(json)?),
        "session.context_changed" => Event::Moved(serde_json::from_str(raw)?),
        kind @ ("user.message" | "assistant.message" | "tool.execution_complete") => {
            let data = data()?;
            at.mark = parse_raw(line.segue).filter(|_| kind.ends_with(".message"));
            match kind {
                _ if data.parent_tool_call_id.is_some() => return Ok(None),
                "user.message" => data.into_user_message(report),
                "assistant.message" => Event::Reply(data.into_reply(report)),
                _ => data.into_result(line.segue.is_some()),
            }
        }
        kind @ ("system.notification" | "skill.context_delivered") => {
            let kind = if kind == "system.notification" { NoteKind::Report } else { NoteKind::Context };
            Event::User(Note { kind, parts: data()?.content.into_parts(report) }.into(), Vec::new())
        }
        "skill.invoked" | "skill.invoked_ref" => Event::SkillInvoked(serde_json::from_str(raw)?),
        "skill.context_delivered_ref" => Event::SkillSent(serde_json::from_str(raw)?),
        "tool.user_requested" => {
            let data = data()?;
            let command = data.arguments.object().unwrap_or_default().command;
            Event::TypedCommand { id: data.tool_call_id.text().unwrap_or_default(), command }
        }
        "session.binary_asset" => {
            let Attachment { asset_id, mime_type, data, .. } = serde_json::from_str(raw)?;
            let file = Part::media(mime_type.unwrap_or_default(), data.unwrap_or_default());
            Event::Asset { id: asset_id.unwrap_or_default(), file }
        }
        "session.compaction_start" => Event::CompactionStart,
        "session.compaction_complete" => {
            let data = data()?;
            let Some(summary) = data.summary_content.text().filter(|_| data.success.0) else {
                return Ok(None);
            };
            Event::Compaction(summary)
        }
        "session.context_cleared" => Event::Cleared,
        "session.info" if data()?.info_type.text().as_deref() == Some("rewind") => Event::Rewind,
        kind if BOOKKEEPING.iter().any(|start| kind.starts_with(start)) => {
            let Some(receipt) = parse_raw(line.segue) else { return Ok(None) };
            Event::Receipt(receipt)
        }
        unknown => {
            report.note_unknown(unknown, json);
            return Ok(None);
        }
    };
    Ok(Some((at, event)))
}

impl Data<'_> {
    fn into_user_message(self, report: &mut Report) -> Event {
        let note = match self.source.text().as_deref() {
            _ if self.is_autopilot_continuation.0 => Some(NoteKind::Context),
            None | Some("user") => None,
            Some(source) if source.starts_with("agent-") => Some(NoteKind::Report),
            Some(_) => Some(NoteKind::Context),
        };
        let parts = self.content.without_texts(str::is_empty).into_parts(report);
        // What is sent is the typed text with the time and reminders around it, or else what a command expands to.
        let expansion =
            self.transformed_content.text().filter(|sent| !sent.contains(Part::join(&parts).trim()));
        let attached = expansion.iter().map(|sent| {
            Part::text(sent.split_once("</current_datetime>").map_or(sent.as_str(), |(_, rest)| rest.trim()))
        });
        let message = UserMessage { attached: attached.collect(), parts, note, results: Vec::new() };
        Event::User(message, self.attachments.unwrap_or_default())
    }

    fn into_reply(self, report: &mut Report) -> Reply {
        let mut reply = self.content.into_reply(|id, name, input| TOOLS.call(id, name, input), report);
        reply.think(self.reasoning_text.text().unwrap_or_default());
        for request in self.tool_requests.into_iter().flatten() {
            let mut call = TOOLS.call(request.tool_call_id, request.name, Input::from_raw(request.arguments));
            if let (Some(server), Some(tool)) = (request.mcp_server_name, request.mcp_tool_name)
                && let Some((effects, extras)) = TOOLS.meaning(&format!("mcp__{server}__{tool}"), &call.input)
            {
                (call.effects, call.extras) = (effects, Some(extras));
            }
            reply.calls.push(call);
        }
        Reply { model: self.model.text(), ..reply }
    }

    /// A diff that segue made up for a card has no true line numbers, so it is not read back.
    fn into_result(self, has_made_up_diff: bool) -> Event {
        let output = self.result.object().unwrap_or_default();
        let error = self.error.object().map(|error| error.message).filter(|_| !self.success.0);
        let text = error.or(output.content.text()).filter(|text| !text.is_empty());
        let result = ToolResult {
            call: self.tool_call_id.text().unwrap_or_default(),
            outcome: Outcome { parts: text.map(Part::Text).into_iter().collect(), failed: !self.success.0 },
            diff: output.detailed_content.text().filter(|_| !has_made_up_diff),
        };
        Event::Result(result, output.binary_results_for_llm.unwrap_or_default())
    }
}
