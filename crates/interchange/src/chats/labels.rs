//! The lines that say who speaks next.

use super::Role;

/// A line that opens a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label<'a> {
    pub role: Role,
    /// Whether it is no more than `Name:`, which a line of YAML or of a log can also be.
    pub is_bare: bool,
    /// The start of the message.
    pub rest: &'a str,
}

/// Who goes by this name, which is in lower case.
pub fn role(name: &str) -> Option<Role> {
    match name {
        "user" | "human" | "you" | "me" => Some(Role::User),
        "assistant" | "ai" | "chatgpt" | "gpt" | "claude" | "gemini" | "copilot" | "grok" | "codex" => {
            Some(Role::Assistant)
        }
        _ => None,
    }
}

/// `User:`, `You said:`, `## User` or `**User:**`, in any letter case, at the start of `line`.
pub fn parse(line: &str) -> Option<Label<'_>> {
    let unhashed = line.trim_start_matches('#');
    let is_heading = unhashed.len() < line.len();
    let line = if is_heading { unhashed.trim_start() } else { line };
    let bold = ["**", "__"].into_iter().find(|bold| line.starts_with(bold));
    let line = &line[bold.map_or(0, str::len)..];
    let (words, rest) = line.split_at(line.find([':', '：', '*', '_', '#']).unwrap_or(line.len()));
    if words.len() > 32 || words.starts_with(char::is_whitespace) {
        return None;
    }
    let words = words.to_lowercase();
    let (name, has_verb) = match words.split_whitespace().collect::<Vec<_>>()[..] {
        [name] => (name, false),
        [name, "said" | "responded"] => (name, true),
        _ => return None,
    };
    let (rest, colon_inside) = after_colon(rest);
    let (rest, colon_outside) = match bold {
        Some(bold) if colon_inside => (rest.trim_start().strip_prefix(bold)?, false),
        Some(bold) => after_colon(rest.strip_prefix(bold)?),
        None => (rest, false),
    };
    let is_set_off = is_heading || bold.is_some();
    let rest = if is_heading && rest.trim_matches(['#', ' ']).is_empty() { "" } else { rest.trim_start() };
    let is_path = !is_set_off && rest.starts_with(':');
    (!is_path && (colon_inside || colon_outside || is_set_off && rest.is_empty())).then_some(())?;
    Some(Label { role: role(name)?, is_bare: !is_set_off && !has_verb, rest })
}

fn after_colon(text: &str) -> (&str, bool) {
    text.strip_prefix([':', '：']).map_or((text, false), |rest| (rest, true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_each_way_of_writing_a_label() {
        let labels = "User: hi|HUMAN:hi|user : hi|You said: hi|**User:** hi|**User**: hi|__You:__ hi|### Me: hi|User： hi";
        for line in labels.split('|') {
            assert_eq!(parse(line).map(|label| (label.role, label.rest)), Some((Role::User, "hi")), "{line}");
        }
        for line in
            "## Assistant|# **Claude** #|**ChatGPT**|ChatGPT said:|###### ChatGPT said:|AI:  ".split('|')
        {
            assert_eq!(
                parse(line).map(|label| (label.role, label.rest)),
                Some((Role::Assistant, "")),
                "{line}"
            );
        }
    }

    #[test]
    fn prose_and_code_are_no_labels() {
        let others = "User|  user: root|> User: hi|## User guide|**User** input is bad|User::new()|user_id: 3|Users: 3";
        others.split('|').for_each(|line| assert_eq!(parse(line), None, "{line}"));
    }
}
