//! Telling the person's words from all else that Gemini sends in their name.

use std::borrow::Cow;

use session_core::kit::*;

use crate::message::Message;

const SESSION_CONTEXT: &str = "<session_context>";
const HOOK_CONTEXT: &str = "<hook_context>";
const BOILERPLATE: [&str; 7] = [
    SESSION_CONTEXT,
    HOOK_CONTEXT,
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Potential loop detected",
    "System: Please continue.",
    "[System: You ",
];
const REFERENCED_FILES: &str = "--- Content from referenced files ---";
/// Invisible, and no white space to JavaScript.
const SHIELD: char = '\u{200b}';

/// What a user message holds besides responses.
#[derive(Default)]
pub struct Said {
    pub prompt: Vec<Part>,
    pub notes: Vec<Note>,
    /// Whether it was a prompt, but one that Gemini leaves out on resume.
    pub is_unsent: bool,
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

/// Whether Gemini drops a message that starts with this text.
fn is_ignored(text: &str) -> bool {
    let text = text.trim_start_matches(is_space);
    text.starts_with(['/', '?']) || text.starts_with(SESSION_CONTEXT) || text.starts_with(HOOK_CONTEXT)
}

fn needs_shield(text: &str) -> bool {
    is_ignored(text.trim_start_matches(SHIELD))
}

/// The first text of a message in a form that Gemini sends. Reading undoes it.
pub fn shielded(text: &str) -> Cow<'_, str> {
    if needs_shield(text) { format!("{SHIELD}{text}").into() } else { text.into() }
}

/// Takes the text and attachments out of a user message.
pub fn take_said(message: &mut Message) -> Said {
    let had_responses = message.content.iter().any(|piece| matches!(piece, Piece::Result(..)));
    let mut parts: Vec<_> = message.content.drain(..).filter_map(Piece::into_part).collect();
    if let Some(Part::Text(first)) = parts.first_mut().filter(|_| !had_responses) {
        if is_ignored(first) {
            return Said { is_unsent: !first.trim_start().starts_with('<'), ..Said::default() };
        }
        if needs_shield(first) {
            first.remove(0);
        }
    }
    if message.mark.is_some() {
        return Said { prompt: parts, ..Said::default() };
    }

    let starts =
        |part: &Part, start: &str| part.as_text().is_some_and(|text| text.trim_start().starts_with(start));
    let files = parts.iter().position(|part| starts(part, REFERENCED_FILES)).map(|at| parts.split_off(at));
    parts.retain(|part| !BOILERPLATE.iter().any(|start| starts(part, start)));
    let mut notes = Vec::new();
    while let Some(note) = parts.first().and_then(Part::as_text).and_then(shell_command) {
        notes.push(note);
        parts.remove(0);
    }
    let command = message.typed.take().filter(|typed| typed.starts_with('/') && *typed != Part::join(&parts));
    if had_responses || command.is_some() {
        let expansion = std::mem::replace(&mut parts, command.into_iter().map(Part::Text).collect());
        notes.push(context(expansion));
    }
    notes.extend(files.map(context));
    Said { prompt: parts, notes, is_unsent: false }
}

/// Gemini cuts one text into many parts, each with its own line breaks.
fn context(mut parts: Vec<Part>) -> Note {
    parts.dedup_by(|next, previous| match (previous, next) {
        (Part::Text(previous), Part::Text(next)) => {
            previous.push_str(next);
            true
        }
        _ => false,
    });
    Note { kind: NoteKind::Context, parts }
}

/// What the person ran after `!`.
fn shell_command(text: &str) -> Option<Note> {
    let rest = text.strip_prefix("I ran the following shell command:\n```sh\n")?;
    let (command, output) = rest.split_once("\n```\n\nThis produced the following result:\n```\n")?;
    let unescaped =
        |text: &str| text.split("\\\\").map(|run| run.replace("\\`", "`")).collect::<Vec<_>>().join("\\");
    let output = unescaped(output.strip_suffix("\n```").unwrap_or(output));
    let failure = output.strip_prefix("Command exited with code ").and_then(|rest| {
        let (code, output) = rest.split_once(".\n")?;
        Some((output, Some(code.parse().ok()?)))
    });
    let (output, code) = failure.unwrap_or((&output, None));
    Some(Note::command(&unescaped(command), output, code))
}
