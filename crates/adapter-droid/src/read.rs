//! From a session's log to its conversation.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("Execute", Kind::Shell, &[(Command, "command")]).with_local_options(&[
        "summary",
        "timeout",
        "fireAndForget",
        "riskLevel",
        "riskLevelReason",
    ]),
    Tool::new("Read", Kind::Read, &[(Path, "file_path"), (Offset, "offset"), (Limit, "limit")]),
    Tool::new("Create", Kind::Write, &[(Path, "file_path"), (Content, "content")]),
    Tool::new(
        "Edit",
        Kind::Edit,
        &[(Path, "file_path"), (Old, "old_str"), (New, "new_str"), (All, "change_all")],
    ),
    Tool::new("LS", Kind::List, &[(Path, "directory_path")]),
    Tool::new("Grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path"), (Glob, "glob_pattern")]),
    Tool::new("WebSearch", Kind::WebSearch, &[(Query, "query")]),
    Tool::new("FetchUrl", Kind::WebFetch, &[(Url, "url")]),
    Tool::new(
        "Task",
        Kind::Delegate,
        &[(Prompt, "prompt"), (Description, "description"), (Role, "subagent_type")],
    ),
]);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    r#type: String,
    id: Option<String>,
    timestamp: Time,
    message: Shape<Message>,
    title: Option<String>,
    session_title: Option<String>,
    cwd: Option<Utf8PathBuf>,
    calling_session_id: Option<String>,
    summary_text: Option<String>,
    anchor_message: Shape<Anchor>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    role: String,
    content: Pieces,
    model_id: Option<String>,
    visibility: Option<String>,
}

/// The last message that a summary stands for.
#[derive(Deserialize)]
struct Anchor {
    id: Option<String>,
}

pub fn recognise(_: &Utf8Path, head: &str) -> Option<SessionId> {
    let header: Record = serde_json::from_str(head.trim_start().lines().next()?).ok()?;
    header.id.filter(|_| header.r#type == "session_start")?.parse().ok()
}

pub fn decode(source: Source<'_>) -> Result<Transcript> {
    let (mut history, mut meta) = (source.history(), Meta::default());
    let parse = |line: &str, _: &mut Report| serde_json::from_str::<Record>(line).map(Some);
    // For each message, how many entries there were once it had been added, not counting summaries.
    let (mut ends, mut summaries) = (HashMap::new(), 0);
    for (offset, record) in jsonl::read(source.bytes, source.name, &mut history.report, parse)? {
        let id = record.id.unwrap_or_else(|| format!("{}#{offset}", source.session.id));
        let at = At::key(&id).with(record.timestamp.0, offset, None);
        match (record.r#type.as_str(), record.message) {
            ("session_start", _) => {
                (meta.title, meta.workspace) = (record.session_title.or(record.title), record.cwd);
                if record.calling_session_id.is_some() {
                    meta.kind = RunKind::Subagent;
                }
            }
            ("message", Shape::Object(message)) => {
                message.add_to(&mut history, at);
                ends.insert(id, history.entries().len() - summaries);
            }
            ("compaction_state", _) => {
                let Some(summary) = record.summary_text else { continue };
                let anchor = record.anchor_message.object().and_then(|anchor| ends.get(&anchor.id?));
                let kept = anchor.map_or(usize::MAX, |end| end + summaries);
                history.compact(kept, Vec::new(), at, Note::new(NoteKind::Summary, summary));
                summaries += 1;
            }
            ("agent_turn_outcome" | "todo_state" | "session_end", _) => {}
            (unknown, _) => history.report.note(Loss::UnknownRecord, unknown.to_owned()),
        }
    }
    Ok(history.into_transcript(meta))
}

impl Message {
    fn add_to(self, history: &mut History, at: At) {
        let visibility = self.visibility.as_deref();
        match self.role.as_str() {
            _ if visibility == Some("user_only") => history.report.add(Loss::UnsentMessage, 1),
            "assistant" => {
                let reply = self
                    .content
                    .into_reply(|id, name, input| TOOLS.call(id, name, input), &mut history.report);
                history.reply(at, Reply { model: self.model_id, ..reply });
            }
            "user" => {
                let is_reminder = |text: &str| {
                    text.trim_start().starts_with("<system-reminder>")
                        && text.trim_end().ends_with("</system-reminder>")
                };
                let mut message =
                    self.content.without_texts(is_reminder).into_user_message(&mut history.report);
                message.note = (visibility == Some("llm_only")).then_some(NoteKind::Context);
                message.add_to(history, at, take_exit_code);
            }
            unknown => history.report.note(Loss::UnknownRecord, format!("message from {unknown}")),
        }
    }
}

fn take_exit_code(call: &mut Call) {
    let is_shell = call.is_shell();
    let Some(text) = call.outcome.as_mut().filter(|_| is_shell).and_then(Outcome::first_text_mut) else {
        return;
    };
    let Some((output, rest)) = text.rsplit_once("\n\n[Process exited with code ") else { return };
    if let Some(code) = rest.strip_suffix(']').and_then(|code| code.parse().ok()) {
        text.truncate(output.len());
        call.set_exit_code(code);
    }
}
