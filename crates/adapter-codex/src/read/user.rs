//! Telling the person's words from all else that Codex sends as a user message.

use camino::Utf8PathBuf;
use session_core::kit::text::{between, is_blank, leading_tag};
use session_core::kit::*;

const SUMMARY_PREAMBLE: &str = "Another language model started";
/// The headings after which an editor or Codex Desktop puts what was typed.
const REQUEST_HEADINGS: [&str; 2] = ["## My request for Codex:", "## My request:"];
const GOAL_SET: &str = "User set the goal: ";
const BOILERPLATE_TAGS: &[&str] = &[
    "environment_context",
    "user_instructions",
    "turn_aborted",
    "recommended_plugins",
    "permissions instructions",
];

#[derive(Default)]
pub struct UserMessage {
    pub typed: Vec<Part>,
    pub notes: Vec<Note>,
    /// The goal that Codex reminds its model of. Some versions record a goal in no other way.
    pub goal: Option<String>,
    /// The oldest rollouts name their folder only in the injected context.
    pub cwd: Option<Utf8PathBuf>,
}

/// Each part comes with the kind that Codex labelled it with, in newer files.
pub fn sort_out<'a>(parts: impl Iterator<Item = (Part, Option<&'a str>)>) -> UserMessage {
    let mut message = UserMessage::default();
    for (part, kind) in parts {
        let Part::Text(text) = part else {
            message.typed.push(part);
            continue;
        };
        let kind = kind.filter(|kind| *kind != "unknown");
        let is_typed = kind.is_some_and(|kind| kind.starts_with("user."));
        if let Some(("codex_internal_context", inner)) = wrapping_tag(&text) {
            message.typed.extend(new_goal(inner).map(Part::Text));
            message.goal = between(inner, "<objective>", "</objective>").map(|goal| goal.trim().into());
            continue;
        }
        let note = |kind, text: &str| Some(Note::new(kind, text));
        let note = match wrapping_tag(&text).filter(|_| !is_typed) {
            _ if text == "</image>"
                || text.starts_with("<image") && text.ends_with('>') && !text.contains('\n') =>
            {
                None
            }
            Some(("user_shell_command", inner)) => Some(shell_command(inner)),
            Some(("subagent_notification", inner)) => note(NoteKind::Report, &subagent_report(inner)),
            Some(("skill" | "user_action" | "hook_prompt", _)) => note(NoteKind::Context, &text),
            Some((tag, inner)) if BOILERPLATE_TAGS.contains(&tag) => {
                message.cwd = between(inner, "<cwd>", "</cwd>").map(Into::into).or(message.cwd);
                None
            }
            _ if !is_typed && text.starts_with("# AGENTS.md instructions") => None,
            _ if kind == Some("compaction.summary") || !is_typed && text.starts_with(SUMMARY_PREAMBLE) => {
                note(NoteKind::Summary, &text)
            }
            _ if kind.is_some() && !is_typed => None,
            _ => {
                let (context, typed) = split_request(&text);
                message.typed.extend((!is_blank(typed)).then(|| Part::text(typed)));
                note(NoteKind::Context, context).filter(|_| !context.is_empty())
            }
        };
        message.notes.extend(note);
    }
    message
}

/// Splits a text into the context that a client put first, and what the person typed.
fn split_request(text: &str) -> (&str, &str) {
    let mut rest = text;
    while let Some(tag) = leading_tag(rest).filter(|tag| BOILERPLATE_TAGS.contains(&tag.name)) {
        rest = tag.rest;
    }
    let is_wrapped = rest.trim_start().starts_with("# ") || leading_tag(rest).is_some();
    let split = REQUEST_HEADINGS.iter().find_map(|heading| rest.split_once(heading)).filter(|_| is_wrapped);
    split.map_or(("", rest), |(context, typed)| (context, typed.trim_start()))
}

/// The goal in the message that `/goal` adds. It stands there as a JSON string.
fn new_goal(context: &str) -> Option<String> {
    let quoted = context.trim_start().strip_prefix(GOAL_SET)?;
    let as_json = serde_json::Deserializer::from_str(quoted).into_iter().next().and_then(Result::ok);
    as_json.or_else(|| Some(quoted.split("\nUser set goal status").next()?.trim().trim_matches('"').into()))
}

/// A sub-agent's notification is JSON, with its answer or its error under `status`.
fn subagent_report(json: &str) -> String {
    #[derive(serde::Deserialize)]
    struct Notification {
        agent_path: String,
        status: std::collections::BTreeMap<String, String>,
    }
    let worded = serde_json::from_str(json).ok().and_then(|Notification { agent_path, mut status }| {
        let (state, text) = status.pop_first()?;
        Some(format!("Sub-agent {agent_path} {state}.\n\n{text}"))
    });
    worded.unwrap_or_else(|| json.trim().into())
}

/// The tag that the whole text is in, and what is inside it.
fn wrapping_tag(text: &str) -> Option<(&str, &str)> {
    let (open, rest) = text.trim().strip_prefix('<')?.split_once('>')?;
    let (inner, close) = rest.strip_suffix('>')?.rsplit_once("</")?;
    (open == close || open.split(' ').next() == Some(close)).then_some((close, inner))
}

fn shell_command(inner: &str) -> Note {
    let command = inner.split_once("</command>").and_then(|(start, _)| start.split_once("<command>"));
    let result = between(inner, "<result>\n", "</result>").unwrap_or(inner);
    let exit_code = result.strip_prefix("Exit code: ").and_then(|rest| rest.lines().next()?.parse().ok());
    Note::command(
        command.map_or("", |(_, command)| command),
        result.split_once("Output:\n").map_or(result, |(_, output)| output),
        exit_code,
    )
}
