//! A slash command in another agent's syntax, or as a skill.

use segue::core::Result;
use segue::core::config::{CommandDialect, Format};
use serde_json::Value;

use super::files::Converted;
use super::prompt::Prompt;
use super::{Job, skills};

/// A skill has no placeholders, so they become words for the model.
const SKILL: CommandDialect = CommandDialect {
    format: Format::Markdown,
    is_nested: false,
    settings: &[],
    arguments: &[],
    first_position: None,
    shell: None,
    shell_needs_grant: false,
    file: None,
};

pub fn convert(job: &Job<'_>) -> Result<Converted> {
    let dialect = |side: &super::Side| side.config.commands.as_ref().map(|commands| commands.dialect);
    let (from, to) = (dialect(job.source).unwrap_or(SKILL), dialect(job.target));
    let (is_skill, to) = (to.is_none(), to.unwrap_or(SKILL));
    let (mut old, mut new, mut notes) =
        (Prompt::read(&job.item.path, from.format)?, Prompt::default(), Vec::new());
    old.settings.shift_remove("name");
    if is_skill {
        new.settings.insert("name".into(), job.name().into());
        new.settings.insert("description".into(), old.take_description().into());
        notes.push(format!("becomes a skill: type ${}", job.name()));
    }
    for key in to.settings {
        new.settings
            .extend(old.settings.shift_remove(*key).map(|value| (key.to_string(), as_text(value).into())));
    }
    new.body = translate(&old.body, &from, &to, &mut notes);
    notes.extend(old.lost_settings());
    Ok(Converted::single(is_skill.then_some(skills::MANIFEST), new.render(to.format)?, notes))
}

/// To YAML, the hint `[file]` is a list.
fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Array(list) => format!("[{}]", list.into_iter().map(as_text).collect::<Vec<_>>().join(", ")),
        other => other.to_string(),
    }
}

fn translate(body: &str, from: &CommandDialect, to: &CommandDialect, notes: &mut Vec<String>) -> String {
    let (mut text, mut prose, mut rest) = (String::new(), String::new(), body);
    while let Some(first) = rest.chars().next() {
        let note;
        if let Some((command, after)) = from.shell.and_then(|marks| enclosed(rest, marks)) {
            let inner = CommandDialect { shell: None, file: None, ..*from };
            let translated = translate(command, &inner, &CommandDialect { shell: None, ..*to }, notes);
            rest = after;
            note = Some(match to.shell.filter(|_| !to.shell_needs_grant) {
                // Agents differ in whether they quote an argument, so one in a command is left to the model.
                Some([open, close])
                    if translated == command && !command.contains('$') && !command.contains(close) =>
                {
                    text.extend([&inert(std::mem::take(&mut prose), to), open, command, close]);
                    "runs a shell command when it is used"
                }
                _ => {
                    prose += &format!("(run `{translated}` and use its output)");
                    "a shell command is left to the model to run"
                }
            });
        } else {
            let piece;
            (piece, rest, note) = placeholder(rest, from, to)
                .unwrap_or_else(|| (first.into(), &rest[first.len_utf8()..], None));
            prose += &piece;
        }
        notes.extend(note.map(String::from).filter(|note| !notes.contains(note)));
    }
    text + &inert(prose, to)
}

/// What is mere text in its own agent must not be run in the other, even if only translating has made it look so.
fn inert(prose: String, dialect: &CommandDialect) -> String {
    match dialect.shell {
        Some([open, _]) => prose.replace(open, &format!("{} {}", &open[..1], &open[1..])),
        None => prose,
    }
}

/// The translation of the placeholder that `text` starts with, the rest, and what was lost.
fn placeholder<'a>(
    text: &'a str,
    from: &CommandDialect,
    to: &CommandDialect,
) -> Option<(String, &'a str, Option<&'static str>)> {
    const IN_WORDS: Option<&str> = Some("its arguments are described to the model, not filled in");
    if let Some((path, rest)) = from.file.and_then(|marks| enclosed(text, marks)) {
        return Some((format!("@{path}"), rest, None));
    }
    if let Some((index, rest)) = from.first_position.and_then(|first| position(text, first)) {
        return Some(match (to.first_position, to.arguments.first()) {
            (Some(first), _) => (format!("${}", index + first), rest, None),
            (None, Some(all)) => (format!("(argument {} of: {all})", index + 1), rest, IN_WORDS),
            (None, None) => (format!("(argument {} of the request)", index + 1), rest, IN_WORDS),
        });
    }
    if let Some(rest) = from.arguments.iter().find_map(|all| text.strip_prefix(all)) {
        return Some(match to.arguments.first() {
            Some(all) => (all.to_string(), rest, None),
            None => ("(the arguments given with the request)".into(), rest, IN_WORDS),
        });
    }
    let is_own = text.strip_prefix("${")?.starts_with(|c: char| c == '@' || c.is_ascii_digit());
    is_own.then(|| ("${".into(), &text[2..], Some("a `${…}` placeholder stays as text")))
}

/// `$N`, or `$ARGUMENTS[N]`, which counts from 0.
fn position(text: &str, first: usize) -> Option<(usize, &str)> {
    if let Some((index, rest)) = enclosed(text, ["$ARGUMENTS[", "]"]) {
        return Some((index.parse::<u8>().ok()?.into(), rest));
    }
    let text = text.strip_prefix('$')?;
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((usize::from(digits.parse::<u8>().ok()?).checked_sub(first)?, rest))
}

/// What is between the marks that `text` starts with, and the rest. Brackets nest.
fn enclosed<'a>(text: &'a str, [open, close]: [&str; 2]) -> Option<(&'a str, &'a str)> {
    const LONGEST: usize = 4096;
    let (inner, mut depth) = (text.strip_prefix(open)?, 0usize);
    for (at, c) in inner.char_indices().take(LONGEST) {
        if close.starts_with(c) {
            match depth.checked_sub(1) {
                Some(less) => depth = less,
                None => return Some((&inner[..at], &inner[at + close.len()..])),
            }
        } else if open.ends_with(c) {
            depth += 1;
        }
    }
    None
}
