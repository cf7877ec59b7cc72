//! Telling the person's words from all else that Codex sends as a user message.

use camino::Utf8PathBuf;
use session_core::text::between;
use session_core::{Note, NoteKind, Part};

const SUMMARY_PREAMBLE: &str = "Another language model started";
const EDITOR_REQUEST: &str = "## My request for Codex:";
const BOILERPLATE_TAGS: &[&str] = &[
    "environment_context",
    "user_instructions",
    "turn_aborted",
    "recommended_plugins",
    "codex_internal_context",
    "permissions instructions",
];

#[derive(Default)]
pub struct UserMessage {
    pub typed: Vec<Part>,
    pub notes: Vec<Note>,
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
        let note = |kind, text: &str| Some(Note::new(kind, text));
        let note = match wrapping_tag(&text).filter(|_| !is_typed) {
            _ if text == "</image>"
                || text.starts_with("<image") && text.ends_with('>') && !text.contains('\n') =>
            {
                None
            }
            Some(("user_shell_command", inner)) => Some(shell_command(inner)),
            Some(("subagent_notification", inner)) => note(NoteKind::Report, inner),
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
                let split = text
                    .split_once(EDITOR_REQUEST)
                    .filter(|(context, _)| context.trim_start().starts_with("# "));
                let context = split.and_then(|(context, _)| note(NoteKind::Context, context));
                message
                    .typed
                    .push(Part::Text(split.map(|(_, typed)| typed.trim_start().to_owned()).unwrap_or(text)));
                context
            }
        };
        message.notes.extend(note);
    }
    message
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
