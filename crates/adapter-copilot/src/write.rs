//! Entries as Copilot CLI's own events.

use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::linked::Chain;
use session_core::kit::*;

use crate::events::Head;
use crate::store::{self, RECEIPTS, WORKSPACE};
use crate::{Copilot, config, tools};

impl Writer for Copilot {
    fn profile(&self, env: &Env, _: &Utf8Path) -> Profile {
        Profile { window: config::window(env), ..Profile::for_model(None) }
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let plan = linked::plan(batch, || store::locate(env, batch.id), write);
        if batch.after.is_none() {
            return Ok(with_workspace_file(plan, batch.workspace, batch.title, batch.now));
        }
        let receipts = store::folder(&plan.session).join(RECEIPTS);
        Ok(plan
            .then(Step::create_or_append(receipts, Content::new(|out| Lines::write_one(out, batch.receipt)))))
    }
}

/// Adds the file without which Copilot CLI's list shows no folder and no title. It appears before the log.
pub fn with_workspace_file<'a>(mut plan: Plan<'a>, cwd: &Utf8Path, title: &str, now: Timestamp) -> Plan<'a> {
    // A JSON string is a YAML string too.
    let (id, cwd, title, now) = (&plan.session.id, json!(cwd), json!(title), Iso(now));
    let text = format!(
        "id: {id}\ncwd: {cwd}\nname: {title}\nuser_named: true\ncreated_at: {now}\nupdated_at: {now}\n"
    );
    let path = store::folder(&plan.session).join(WORKSPACE);
    plan.steps.insert(0, Step::Create { path, content: Content::bytes(text) });
    plan
}

#[derive(Serialize)]
#[serde(tag = "type", content = "data", rename_all_fields = "camelCase")]
enum Event<'a> {
    #[serde(rename = "session.start")]
    Start(Value),
    #[serde(rename = "user.message")]
    User {
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<Binary<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        source: Option<&'a str>,
    },
    #[serde(rename = "assistant.message")]
    Assistant {
        message_id: String,
        #[serde(serialize_with = "as_text")]
        content: &'a str,
        #[serde(skip_serializing_if = "str::is_empty")]
        reasoning_text: &'a str,
        tool_requests: Vec<Request<'a>>,
    },
    #[serde(rename = "tool.execution_complete")]
    Result {
        tool_call_id: &'a str,
        success: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        shell_execution: Option<Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<Output<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Value>,
    },
    /// A line on the screen, which is never sent.
    #[serde(rename = "session.info")]
    Info { info_type: &'a str, message: &'a str },
    #[serde(rename = "assistant.turn_end")]
    TurnEnd { turn_id: &'a str },
    #[serde(rename = "session.context_cleared")]
    Cleared { messages_cleared: usize },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Binary<'a> {
    r#type: &'a str,
    mime_type: &'a str,
    #[serde(serialize_with = "as_text")]
    data: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    tool_call_id: &'a str,
    name: &'a str,
    arguments: &'a Input,
    #[serde(skip_serializing_if = "Option::is_none")]
    mcp_server_name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mcp_tool_name: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Output<'a> {
    #[serde(serialize_with = "as_text")]
    content: std::borrow::Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detailed_content: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    binary_results_for_llm: Vec<Binary<'a>>,
}

/// No event names a model: Copilot CLI would send that name to its provider unchecked.
pub fn write(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let (end, hidden, lines) = (batch.entries.len(), batch.hidden(), &mut Lines::default());
    let ids = &mut (0..).map(|line| batch.line_uuid(end, line));
    let mut chain = Chain { lines, ids, leaf: None, time: batch.now };
    if batch.after.is_none() {
        let mut context = json!({"cwd": batch.workspace});
        if let Some(branch) = batch.git_branch {
            context["branch"] = branch.into();
        }
        let start = json!({
            "sessionId": batch.id, "version": 1, "producer": "segue", "copilotVersion": "1.0.102",
            "startTime": Iso(batch.now), "context": context,
        });
        chain.push_marked(
            Event::Start(start),
            Some(Head { origin: batch.origin.clone(), title: batch.title.into() }),
        )?;
    }
    // The receipt needs an event that draws nothing, and whose type is known: a rewind deletes any other.
    chain.push_marked(Event::TurnEnd { turn_id: "0" }, Some(batch.receipt))?;
    out.write_all(std::mem::take(chain.lines).as_ref())?;

    write_each(out, end, |index, lines| {
        let (entry, ids) = (&batch.entries[index], &mut (1..).map(|line| batch.line_uuid(index, line)));
        let mut chain = Chain { lines, ids, leaf: None, time: batch.time_of(entry) };
        // A compaction would have Copilot CLI send every earlier prompt again, so the context is cleared instead.
        if index == hidden && hidden > 0 {
            chain.push(Event::Cleared { messages_cleared: hidden })?;
        }
        write_entry(&mut chain, entry, batch.line_uuid(index, 0))
    })?;

    chain.push(Event::Info { info_type: "segue", message: batch.notice })?;
    out.write_all(chain.lines.as_ref())
}

fn write_entry(chain: &mut Chain<'_>, entry: &Entry, message_id: String) -> io::Result<()> {
    let mark = Some(EntryMark::of(entry));
    let Some(reply) = entry.reply() else {
        // A message with this source is not drawn. A note is shown as information, so as not to pass for a prompt.
        let (content, source) = (&entry.text(), entry.note_kind().map(|_| "system"));
        chain.push_marked(
            Event::User { content, attachments: binaries(entry.parts(), "blob"), source },
            mark,
        )?;
        if !entry.is_prompt() && entry.is_shown() {
            chain.push(Event::Info { info_type: "segue", message: content })?;
        }
        return Ok(());
    };
    let (content, reasoning_text) = (&reply.text, &reply.reasoning);
    let tool_requests = reply.calls.iter().map(request).collect();
    chain.push_marked(Event::Assistant { message_id, content, reasoning_text, tool_requests }, mark)?;
    for call in &reply.calls {
        let has_made_up_diff = matches!(call.only_effect(), Some(Effect::Edit { diff: None, .. }));
        chain.push_marked(result(call), has_made_up_diff.then(|| json!({"made_up_diff": true})))?;
    }
    Ok(())
}

fn binaries<'a>(parts: &'a [Part], r#type: &'a str) -> Vec<Binary<'a>> {
    let files = parts.iter().filter_map(Part::as_media);
    files.map(|file| Binary { r#type, mime_type: &file.mime, data: &file.data }).collect()
}

fn request(call: &Call) -> Request<'_> {
    let (mcp_server_name, mcp_tool_name) = match call.only_effect() {
        Some(Effect::Mcp { server, tool }) => (Some(server.as_str()), Some(tool.as_str())),
        _ => (None, None),
    };
    Request {
        tool_call_id: &call.id,
        name: &call.name,
        arguments: &call.input,
        mcp_server_name,
        mcp_tool_name,
    }
}

/// To Copilot CLI a command that ran is a success, whatever its exit code.
fn result(call: &Call) -> Event<'_> {
    let code = call.exit_code().filter(|code| (*code != 0) == call.failed());
    let success = code.is_some() || !call.failed();
    let content =
        code.map_or_else(|| call.output(), |code| tools::with_exit_code(&call.output(), code).into());
    let detailed_content = match call.only_effect() {
        Some(change @ (Effect::Edit { path, .. } | Effect::Write { path, .. })) if success => {
            let (path, hunks) = (path.trim_start_matches('/'), diff::to_unified(&diff::hunks_of(change)));
            Some(format!("\ndiff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n{hunks}"))
        }
        _ => None,
    };
    let error = (!success).then(|| json!({"message": content, "code": "failure"}));
    let output =
        Output { content, detailed_content, binary_results_for_llm: binaries(call.parts(), "image") };
    Event::Result {
        tool_call_id: &call.id,
        success,
        shell_execution: code.map(|code| json!({"exitCode": code})),
        result: Some(output).filter(|output| success || !output.binary_results_for_llm.is_empty()),
        error,
    }
}
