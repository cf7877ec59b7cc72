//! The lines that say who speaks next.

use super::Role;

/// A line that could open a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label<'a> {
    /// Who speaks; `None` for a name that segue does not know.
    pub role: Option<Role>,
    /// The speaker's name, as it is written.
    pub name: &'a str,
    pub marks: Marks,
    /// The start of the message.
    pub rest: &'a str,
}

/// How a label is set off from other text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Marks {
    /// The number of `#` before it.
    pub heading: usize,
    pub is_bold: bool,
    /// As in `You said:`.
    pub has_verb: bool,
}

const PEOPLE: [&str; 4] = ["user", "human", "you", "me"];
const MODELS: [&str; 9] =
    ["assistant", "ai", "chatgpt", "gpt", "claude", "gemini", "copilot", "grok", "codex"];
/// These count only with a capital, as `cursor:` and `pi:` are common in code.
const CAPITALISED_MODELS: [&str; 16] = [
    "aider",
    "bard",
    "bot",
    "cascade",
    "cline",
    "cursor",
    "deepseek",
    "kimi",
    "llama",
    "mistral",
    "opencode",
    "perplexity",
    "phind",
    "pi",
    "qwen",
    "windsurf",
];
/// Words that may stand beside a model's name, as in `GitHub Copilot` and `Claude 4.5 Sonnet`.
const QUALIFIERS: [&str; 15] = [
    "agent",
    "chat",
    "cli",
    "code",
    "flash",
    "github",
    "google",
    "haiku",
    "meta",
    "microsoft",
    "mini",
    "openai",
    "opus",
    "pro",
    "sonnet",
];

/// Who goes by this name.
pub fn role(name: &str) -> Option<Role> {
    let lower = name.to_lowercase();
    if PEOPLE.contains(&lower.as_str()) {
        return Some(Role::User);
    }
    // What is in brackets is the model's version, as in `ChatGPT (GPT-4o)`.
    let outside =
        lower.split_once('(').filter(|_| lower.ends_with(')')).map_or(&*lower, |(outside, _)| outside);
    let is_version = |word: &str| word.len() <= 5 && word.contains(|c: char| c.is_ascii_digit());
    let words = outside.split([' ', '-']).filter(|word| !word.is_empty() && !QUALIFIERS.contains(word));
    let words: Vec<_> = words.collect();
    let (first, versions) = words.split_first()?;
    let is_model =
        MODELS.contains(first) || CAPITALISED_MODELS.contains(first) && name.starts_with(char::is_uppercase);
    (is_model && versions.iter().all(|word| is_version(word))).then_some(Role::Assistant)
}

/// `Name:`, `Name said:`, `## Name` or `**Name:**` at the start of `line`.
pub fn parse(line: &str) -> Option<Label<'_>> {
    const LONGEST_NAME: usize = 40;
    let heading = line.len() - line.trim_start_matches('#').len();
    let line = if heading > 0 { line[heading..].trim_start() } else { line };
    let bold = ["**", "__"].into_iter().find(|bold| line.starts_with(bold));
    let line = &line[bold.map_or(0, str::len)..];
    let (words, rest) = line.split_at(line.find([':', '：', '*', '_', '#']).unwrap_or(line.len()));
    if words.len() > LONGEST_NAME || !words.starts_with(char::is_alphanumeric) {
        return None;
    }
    let words = words.trim_end();
    let is_verb = |word: &str| word.eq_ignore_ascii_case("said") || word.eq_ignore_ascii_case("responded");
    let name =
        words.rsplit_once(' ').filter(|(_, last)| is_verb(last)).map_or(words, |(name, _)| name.trim_end());
    let (rest, colon_inside) = after_colon(rest);
    let (rest, colon_outside) = match bold {
        Some(bold) if colon_inside => (rest.trim_start().strip_prefix(bold)?, false),
        Some(bold) => after_colon(rest.strip_prefix(bold)?),
        None => (rest, false),
    };
    let is_set_off = heading > 0 || bold.is_some();
    let rest = if heading > 0 && rest.trim_matches(['#', ' ']).is_empty() { "" } else { rest.trim_start() };
    let is_path = !is_set_off && rest.starts_with(':');
    let is_label = !is_path && (colon_inside || colon_outside || is_set_off && rest.is_empty());
    let marks = Marks { heading, is_bold: bold.is_some(), has_verb: name.len() < words.len() };
    is_label.then(|| Label { role: role(name), name, marks, rest })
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
            assert_eq!(
                parse(line).map(|label| (label.role, label.rest)),
                Some((Some(Role::User), "hi")),
                "{line}"
            );
        }
        for line in
            "## Assistant|# **Claude** #|**ChatGPT**|ChatGPT said:|###### ChatGPT said:|AI:  |GitHub Copilot:|**Cursor**|DeepSeek-R1:|## Claude 4.5 Sonnet|ChatGPT (GPT-4o):".split('|')
        {
            assert_eq!(
                parse(line).map(|label| (label.role, label.rest)),
                Some((Some(Role::Assistant), "")),
                "{line}"
            );
        }
    }

    #[test]
    fn prose_and_code_are_no_labels() {
        let others = "User|  user: root|> User: hi|## User guide|**User** input is bad|User::new()|user_id: 3|Users: 3|cursor: pointer|## Claude Code settings|Code: 3";
        others
            .split('|')
            .for_each(|line| assert_eq!(parse(line).and_then(|label| label.role), None, "{line}"));
    }
}
