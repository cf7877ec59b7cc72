//! Entries as Gemini's own messages.

use std::borrow::Cow;
use std::io;

use camino::Utf8Path;
use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::gemini::NewPart;
use session_core::kit::*;

use crate::cards::{self, Card};
use crate::log::End;
use crate::message::CONTEXT_REPLY;
use crate::{Gemini, names, project, prompts, tools};

/// Gemini cuts old output and images from 256 KiB on. It counts its own context and the thoughts too.
const TRIMS_ABOVE: usize = 208 << 10;
/// In place of `content`, which the scrollback would spell out part by part.
const DRAW_NOTHING: &str = " ";

pub const ENCODER: Encoder = Encoder {
    profile: || Profile { trims_above: Some(TRIMS_ABOVE), takes_pdf: true, ..Profile::for_model(None) },
    ..Encoder::new(|batch, out| write(&batch, out))
};

impl Writer for Gemini {
    fn profile(&self, env: &Env, workspace: &Utf8Path) -> Profile {
        let window = crate::config::window(env, workspace);
        Profile { window, trims_above: Some(TRIMS_ABOVE), takes_pdf: true, ..Profile::for_model(None) }
    }

    /// Gemini deletes all files whose ids share their first eight characters together.
    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        loop {
            let id = Tag::put_on(tag, env.uuid_v4());
            if names::files_of(env, IdQuery::Prefix(&id.as_str()[..8])).unwrap_or_default().is_empty() {
                return id;
            }
        }
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let content = Content::new(move |out| write(&batch, out));
        match batch.after.zip(batch.cursor::<End>()) {
            Some(((session, _), end)) => Ok(Plan::file(session.clone(), Some(end.length), content)),
            None => create(env, batch.workspace, batch.id, content),
        }
    }
}

/// The plan that makes a session's file, in a folder that Gemini knows as the workspace's.
pub fn create<'a>(env: &Env, workspace: &Utf8Path, id: &SessionId, content: Content<'a>) -> Result<Plan<'a>> {
    let (folder, steps) = project::claim(env, workspace)?;
    let file = Plan::file(names::new_session(&folder, id, env.now()), None, content);
    Ok(Plan { session: file.session.clone(), steps }.followed_by(file))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    id: String,
    timestamp: Iso,
    r#type: &'static str,
    content: Vec<NewPart<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    display_content: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thoughts: Option<[Thought<'a>; 1]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    segue: Option<EntryMark<'a>>,
}

#[derive(Serialize)]
struct Thought<'a> {
    subject: &'a str,
    description: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall<'a> {
    id: &'a str,
    name: &'a str,
    args: &'a Input,
    result: [NewPart<'a>; 1],
    #[serde(flatten)]
    card: Option<Card<'a>>,
    /// All that is read back of a card that is never drawn.
    #[serde(rename = "resultDisplay", skip_serializing_if = "Option::is_none")]
    diff: Option<Value>,
}

fn write(batch: &Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    let (hidden, end, now) = (batch.hidden(), batch.entries.len(), Iso(batch.now));
    if batch.after.is_none() {
        let start = batch.entries.first().map_or(batch.now, |first| batch.time_of(first));
        let header = json!({
            "sessionId": batch.id,
            "projectHash": project::hash_of(batch.workspace),
            "startTime": Iso(start),
            "lastUpdated": now,
            "kind": "main",
            "summary": batch.title,
            "segue": batch.origin,
        });
        Lines::write_one(out, &header)?;
    }
    // Trimming merges the first user messages into Gemini's own context, which each resume replaces.
    // A reply between them keeps the first prompt, or the digest.
    let is_near_trimming = batch.after.is_none() && Cost::of_view(batch.entries).bytes > TRIMS_ABOVE / 4;
    write_each(out, end, |index, lines| {
        if is_near_trimming && index == hidden {
            let (id, time) = (message_id(batch, end, 1), Iso(batch.time_of(&batch.entries[index])));
            lines.push(&json!({
                "id": id, "timestamp": time, "type": "gemini", "content": CONTEXT_REPLY, "displayContent": DRAW_NOTHING
            }))?;
        }
        write_entry(batch, index, lines)?;
        if index + 1 == hidden {
            let ids: Vec<_> = (0..hidden).map(|index| message_id(batch, index, 0)).collect();
            lines.push(&json!({"$patch": {"removeIds": ids}, "segue": "compacted"}))?;
        }
        Ok(())
    })?;
    let mut lines = Lines::default();
    lines.push(
        &json!({"id": message_id(batch, end, 0), "timestamp": now, "type": "info", "content": batch.notice}),
    )?;
    lines.push(&json!({"segue": batch.receipt}))?;
    // Gemini deletes a session by the age of this.
    lines.push(&json!({"$set": {"lastUpdated": now}}))?;
    out.write_all(lines.as_ref())
}

fn message_id(batch: &Batch<'_>, index: usize, line: usize) -> String {
    format!("{:032x}", batch.line_id(index, line))
}

fn write_entry(batch: &Batch<'_>, index: usize, lines: &mut Lines) -> io::Result<()> {
    let entry = &batch.entries[index];
    let user = |line, content| Message {
        id: message_id(batch, index, line),
        timestamp: Iso(batch.time_of(entry)),
        r#type: "user",
        content,
        display_content: Some(DRAW_NOTHING.into()),
        thoughts: None,
        tool_calls: Vec::new(),
        segue: (line == 0).then(|| EntryMark::of(entry)),
    };
    let Some(reply) = entry.reply() else {
        let mut message = user(0, entry.parts().iter().map(NewPart::of).collect());
        let mut is_shielded = false;
        if let (Some(NewPart::Text(text)), Some(Part::Text(first))) =
            (message.content.first_mut(), entry.parts().first())
        {
            *text = prompts::shielded(first);
            is_shielded = text.len() > first.len();
        }
        // A user message would be drawn as the person's prompt, so a report is drawn by a remark after it.
        if let Some(report) = entry.report_text().filter(|_| entry.is_sent()) {
            lines.push(&message)?;
            let (id, time) = (message_id(batch, index, 1), Iso(batch.time_of(entry)));
            return lines.push(&json!({"id": id, "timestamp": time, "type": "info", "content": report}));
        }
        if entry.is_shown() {
            message.display_content = is_shielded.then(|| entry.text());
        }
        return lines.push(&message);
    };

    let is_drawn = entry.is_sent();
    let drawn_text = if reply.text.is_empty() { DRAW_NOTHING } else { &reply.text };
    lines.push(&Message {
        r#type: "gemini",
        display_content: is_drawn.then(|| drawn_text.into()),
        thoughts: thought(reply).map(|thought| [thought]),
        tool_calls: reply.calls.iter().map(|call| tool_call(call, entry, batch.workspace)).collect(),
        ..user(0, reply_content(reply, is_drawn))
    })?;
    // Gemini would make this message itself, but not so that it draws nothing.
    if is_drawn && !reply.calls.is_empty() {
        lines.push(&user(1, reply.calls.iter().map(response).collect()))?;
    }
    Ok(())
}

/// With the calls in the content, Gemini leaves the thoughts out of the history whose size it limits.
fn reply_content(reply: &Reply, with_calls: bool) -> Vec<NewPart<'_>> {
    NewPart::of_step(&reply.text, if with_calls { &reply.calls } else { &[] }).collect()
}

fn thought(reply: &Reply) -> Option<Thought<'_>> {
    let titled = reply.reasoning.strip_prefix("**").and_then(|rest| rest.split_once("**\n\n"));
    let (subject, description) = titled
        .filter(|(subject, _)| !subject.is_empty() && !subject.contains('\n'))
        .unwrap_or(("", &reply.reasoning));
    (!reply.reasoning.is_empty()).then_some(Thought { subject, description })
}

fn tool_call<'a>(call: &'a Call, entry: &Entry, workspace: &Utf8Path) -> ToolCall<'a> {
    let card = entry.is_sent().then(|| Card::of(call, workspace));
    let diff = match call.only_effect() {
        Some(edit @ Effect::Edit { path, diff: Some(_), .. }) if card.is_none() => {
            Some(cards::file_diff(edit, path))
        }
        _ => None,
    };
    ToolCall { id: &call.id, name: &call.name, args: &call.input, result: [response(call)], card, diff }
}

fn response(call: &Call) -> NewPart<'_> {
    NewPart::response(call, tools::response_text(call))
}
