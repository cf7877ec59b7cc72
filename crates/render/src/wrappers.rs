//! Taking off the markup in which agents wrap text for their models or their own windows.

/// A notice or a tool's output that starts with one of these tags is made of tagged fields.
const NOTICES: [&str; 5] =
    ["task-notification", "subagent_notification", "retrieval_status", "tool_use_error", "persisted-output"];
/// Fields that only an agent has a use for.
const BOOKKEEPING: [&str; 7] =
    ["task-id", "task_id", "task_type", "tool-use-id", "output-file", "usage", "retrieval_status"];
/// Fields whose text speaks for itself.
const UNLABELLED: [&str; 5] = ["summary", "result", "output", "tool_use_error", "persisted-output"];

/// A notice as plain lines. Any other text is returned as it is.
pub(crate) fn unwrapped(text: String) -> String {
    let Some((name, body, rest)) = element(&text).filter(|(name, ..)| NOTICES.contains(name)) else {
        return text;
    };
    let mut lines = Vec::new();
    if name.ends_with("notification") {
        add_fields(body, &mut lines);
        add_fields(rest, &mut lines);
    } else {
        add_fields(&text, &mut lines);
    }
    lines.join("\n")
}

fn add_fields(mut text: &str, lines: &mut Vec<String>) {
    while let Some((name, body, rest)) = element(text) {
        match body.trim() {
            _ if BOOKKEEPING.contains(&name) => {}
            body if UNLABELLED.contains(&name) => lines.push(body.into()),
            body => lines.push(format!("{name}: {body}")),
        }
        text = rest;
    }
    lines.extend(Some(text.trim().to_owned()).filter(|text| !text.is_empty()));
}

/// The name and the body of the element that `text` starts with, and the text after it.
fn element(text: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) = text.trim_start().strip_prefix('<')?.split_once('>')?;
    let is_name = name.len() < 32 && name.chars().all(|c| c.is_ascii_lowercase() || matches!(c, '-' | '_'));
    let (body, rest) = is_name.then(|| rest.split_once(&format!("</{name}>")))??;
    Some((name, body, rest))
}

/// A reply with a heading in place of the tags around a plan, and without lines such as `::git-push{…}`, from
/// which an agent's window makes buttons.
pub(crate) fn plain_reply(text: String) -> String {
    if !text.contains("<proposed_plan>") && !text.contains("::git-") {
        return text;
    }
    let mut is_fenced = false;
    let lines = text.lines().filter_map(|line| {
        is_fenced ^= line.trim_start().starts_with("```");
        match line.trim_end() {
            _ if is_fenced => Some(line),
            "<proposed_plan>" => Some("**Proposed plan**\n"),
            "</proposed_plan>" => None,
            directive if directive.starts_with("::git-") && directive.ends_with('}') => None,
            _ => Some(line),
        }
    });
    lines.collect::<Vec<_>>().join("\n").trim_end().into()
}
