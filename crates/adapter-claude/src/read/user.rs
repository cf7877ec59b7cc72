//! Telling the person's words from all else that Claude Code stores as a user message.

use session_core::kit::text::{between, is_blank, leading_tag, printable};
use session_core::kit::*;

use super::item::Item;

const REMINDER: (&str, &str) = ("<system-reminder>", "</system-reminder>");
/// The tags in which a background task tells of its end.
const NOTIFICATIONS: [&str; 3] = ["task-notification", "agent-notification", "bash-notification"];
/// The tags in which another agent's message arrives.
const MESSAGES: [&str; 3] = ["teammate-message", "cross-session-message", "agent-message"];
/// The arguments of `/goal` that end the goal. Any other sets it.
const GOAL_ENDINGS: [&str; 6] = ["clear", "stop", "off", "reset", "none", "cancel"];

/// How a user line is flagged.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    /// Claude Code or a hook added the line.
    pub is_meta: bool,
    pub is_summary: bool,
    /// The line's origin is a background task or another agent.
    pub is_report: bool,
}

pub fn classify(mut parts: Vec<Part>, flags: Flags) -> Item {
    if flags.is_summary {
        return Item::Note(Note::new(NoteKind::Summary, without_reminder(&Part::join(&parts))));
    }
    parts.retain_mut(|part| match part {
        Part::Text(text) => {
            remove_reminders(text);
            !is_blank(text) && !is_caveat(text)
        }
        Part::Media(_) => true,
    });
    let text = parts.first().and_then(Part::as_text).unwrap_or_default().trim_start();
    let output = |names: [&str; 2]| {
        let outputs = names.into_iter().filter_map(|name| inside(text, name));
        outputs.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    };
    if let Some(report) = report(text) {
        parts[0] = Part::Text(report);
        return Item::Note(Note { kind: NoteKind::Report, parts });
    }
    match text.strip_prefix('<').and_then(|rest| rest.split_once('>')).map(|(name, _)| name) {
        _ if parts.is_empty() => Item::Link,
        // A custom command or a skill, which starts a turn. A built-in one has these tags in the other order.
        Some("command-message") if !flags.is_meta => {
            parts[0] = Part::Text(command_line(text));
            Item::Prompt(parts, Vec::new())
        }
        Some("command-name") => built_in_command(&command_line(text)),
        Some("local-command-stdout" | "local-command-stderr") => {
            let output = output(["local-command-stdout", "local-command-stderr"]);
            Item::Note(Note::new(NoteKind::Context, printable(&output)))
        }
        Some("bash-input") => Item::ShellInput(inside(text, "bash-input").unwrap_or_default().into()),
        Some("bash-stdout" | "bash-stderr") => Item::ShellOutput(output(["bash-stdout", "bash-stderr"])),
        _ if text.starts_with("[Request interrupted by user") && parts.len() == 1 => {
            Item::Interruption(parts)
        }
        _ if flags.is_report => Item::Note(Note { kind: NoteKind::Report, parts }),
        _ if flags.is_meta => Item::Note(Note { kind: NoteKind::Context, parts }),
        _ => prompt(parts),
    }
}

/// Whether the parts beside a result are what the person typed when they allowed the call.
pub fn is_typed_beside_result(parts: &[Part]) -> bool {
    const ADDED: [&str; 5] = ["<", "[", "Tool loaded", "PreToolUse", "PostToolUse"];
    let text = parts.first().and_then(Part::as_text);
    text.is_some_and(|text| !ADDED.iter().any(|start| text.trim_start().starts_with(start)))
}

/// Whether a word has the form `/name`. A path with a second slash does not.
pub fn is_command(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
    word.strip_prefix('/').is_some_and(is_name)
}

/// Whether a prompt is only a command's name. If the person stops it at once, it was a slip and no task.
pub fn is_bare_command(parts: &[Part]) -> bool {
    matches!(parts, [Part::Text(text)] if is_command(text.trim()))
}

fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    between(text, &format!("<{tag}>"), &format!("</{tag}>"))
}

/// A command as the person typed it.
fn command_line(text: &str) -> String {
    let name = inside(text, "command-name").or(inside(text, "command-message")).unwrap_or_default();
    let arguments = inside(text, "command-args").unwrap_or_default().trim();
    format!("/{} {arguments}", name.trim_start_matches('/')).trim_end().to_owned()
}

/// `/goal` and `/plan` give the model a task. The other built-in commands only steer Claude Code.
fn built_in_command(line: &str) -> Item {
    let task = match line.split_once(' ').map(|(name, arguments)| (name, arguments.trim())) {
        Some(("/goal", goal)) if !GOAL_ENDINGS.contains(&&*goal.to_lowercase()) => goal,
        Some(("/plan", task)) if task != "open" => task,
        _ => {
            return Item::Command(Note::new(
                NoteKind::Context,
                format!("I ran the Claude Code command {line}"),
            ));
        }
    };
    Item::Prompt(vec![Part::text(without_paste_tags(task.into()))], Vec::new())
}

/// Splits what was typed from what an editor put before it.
fn prompt(parts: Vec<Part>) -> Item {
    let (mut typed, mut from_editor) = (Vec::new(), Vec::new());
    for part in parts {
        let Part::Text(mut text) = part else {
            typed.push(part);
            continue;
        };
        let mut rest = text.as_str();
        while let Some(tag) = leading_tag(rest).filter(|tag| tag.name.starts_with("ide_")) {
            rest = tag.rest;
        }
        if rest.len() < text.len() {
            let context: String = text.drain(..text.len() - rest.len()).collect();
            from_editor.push(Part::text(context.trim_end()));
        }
        if !is_blank(&text) {
            typed.push(Part::Text(without_paste_tags(text)));
        }
    }
    if typed.is_empty() {
        return Item::Note(Note { kind: NoteKind::Context, parts: from_editor });
    }
    Item::Prompt(typed, from_editor)
}

/// A long paste stands between `<pasted_content id="N">` and `</pasted_content id="N">`.
fn without_paste_tags(text: String) -> String {
    const NAME: &str = "pasted_content id=\"";
    if !text.contains(NAME) {
        return text;
    }
    let mut pieces = text.split('<');
    let mut bare = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let tag = piece.trim_start_matches('/').strip_prefix(NAME).and_then(|rest| rest.split_once("\">"));
        match tag {
            Some((_, after)) if bare.ends_with('\n') => bare += after.strip_prefix('\n').unwrap_or(after),
            Some((_, after)) => bare += after,
            None => bare.extend(["<", piece]),
        }
    }
    bare.trim().to_owned()
}

/// What a background task or another agent says in `text`, without the tags; `None` if it is neither.
fn report(text: &str) -> Option<String> {
    let heading = text.split_once(":\n").filter(|(heading, _)| {
        heading.starts_with("Another Claude session sent a message")
            || heading.starts_with("A peer session sent a message")
    });
    let mut rest = heading.map_or(text, |(_, rest)| rest);
    let mut reports = Vec::new();
    while let Some(tag) = leading_tag(rest) {
        if NOTIFICATIONS.contains(&tag.name) {
            reports.push(notification(tag.inner));
        } else if MESSAGES.contains(&tag.name) {
            let sender = tag.attributes.split('"').nth(1).unwrap_or("another agent");
            reports.push(format!("A message from {sender}:\n{}", tag.inner.trim()));
        } else if tag.name == "system-reminder" && tag.inner.contains("<task-notification>") {
            reports.push(notification(tag.inner));
        } else {
            break;
        }
        rest = tag.rest;
    }
    if !rest.is_empty() && (heading.is_some() || !reports.is_empty()) {
        reports.push(rest.to_owned());
    }
    reports.into_iter().reduce(|all, next| all + "\n\n" + &next)
}

fn notification(fields: &str) -> String {
    let summary = inside(fields, "summary").unwrap_or("A background task ended.");
    match (inside(fields, "result").or(inside(fields, "event")), inside(fields, "output-file")) {
        (Some(result), _) => format!("{summary}\n\n{result}"),
        (None, Some(file)) => format!("{summary}\nIts output is in {file}"),
        (None, None) if !fields.contains("<summary>") => fields.trim().to_owned(),
        (None, None) => summary.to_owned(),
    }
}

/// Removes the reminders at either end of a text, except one that holds a background task's report.
fn remove_reminders(text: &mut String) {
    let mut rest = text.as_str();
    while let Some(tag) = leading_tag(rest)
        .filter(|tag| tag.name == "system-reminder" && !tag.inner.contains("<task-notification>"))
    {
        rest = tag.rest;
    }
    let start = text.len() - rest.len();
    while let Some((before, reminder)) =
        rest.trim_end().strip_suffix(REMINDER.1).and_then(|open| open.rsplit_once(REMINDER.0))
        && before.ends_with('\n')
        && !reminder.contains(REMINDER.1)
    {
        rest = before.trim_end();
    }
    text.truncate(start + rest.len());
    text.drain(..start);
}

fn without_reminder(summary: &str) -> String {
    let bare = summary
        .split_once(REMINDER.0)
        .and_then(|(before, rest)| Some([before, rest.split_once(REMINDER.1)?.1.trim_start()].concat()));
    bare.unwrap_or_else(|| summary.into())
}

fn is_caveat(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with("<local-command-caveat>")
        || text.starts_with("Caveat: The messages below were generated by the user")
}
