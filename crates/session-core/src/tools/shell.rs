//! Reads and searches as shell commands, for an agent that has no tool for them.

use crate::text::shell_word;
use crate::{Effect, Extras};

/// The options of agents' search tools that are on or off, with ripgrep's flag for each.
const SWITCHES: [(&str, &str); 7] = [
    ("-i", "-i"),
    ("ignoreCase", "-i"),
    ("multiline", "-U"),
    ("literal", "-F"),
    ("fixed_strings", "-F"),
    ("names_only", "-l"),
    ("-o", "-o"),
];
/// The options that take a number or a name.
const SETTINGS: [(&str, &str); 7] = [
    ("-A", "-A"),
    ("after", "-A"),
    ("-B", "-B"),
    ("before", "-B"),
    ("-C", "-C"),
    ("context", "-C"),
    ("type", "-t"),
];

/// The command that has this effect and prints something like `output`; `None` for other kinds of effect.
///
/// The options that the command expresses are taken out of `extras`.
pub(super) fn command_for(effect: &Effect, output: &str, extras: &mut Extras) -> Option<String> {
    match effect {
        Effect::Read { path, offset, limit } => Some(read(&operand(path), *offset, *limit, output)),
        Effect::Search { pattern, path, glob } => {
            let mut words = vec!["rg".to_owned()];
            words.extend(search_flags(extras));
            words.extend(glob.iter().map(|glob| format!("-g {}", shell_word(glob))));
            let separator = if pattern.starts_with('-') { "-- " } else { "" };
            words.push(format!("{separator}{}", shell_word(pattern)));
            words.extend(path.as_deref().map(operand));
            Some(words.join(" ") + &paging(extras))
        }
        Effect::Glob { pattern, path } => {
            let folder = path.as_deref().map(|path| format!(" {}", operand(path))).unwrap_or_default();
            Some(format!("rg --files -g {}{folder}{}", shell_word(pattern), paging(extras)))
        }
        _ => None,
    }
}

/// A path as one word that no program takes for an option.
pub(super) fn operand(path: &str) -> String {
    match path.strip_prefix("~/") {
        Some(rest) => format!("~/{}", shell_word(rest)),
        None if path.starts_with('-') => shell_word(&format!("./{path}")).into(),
        None => shell_word(path).into(),
    }
}

fn read(file: &str, offset: Option<u64>, limit: Option<u64>, output: &str) -> String {
    let first = offset.unwrap_or(1).max(1);
    let range = match limit {
        Some(limit) => Some(format!("{first},{}", first.saturating_add(limit.saturating_sub(1)))),
        None => (first > 1).then(|| format!("{first},$")),
    };
    let after_number = output.trim_start_matches(' ').strip_prefix(&first.to_string());
    let is_numbered = after_number.is_some_and(|rest| rest.starts_with(['\t', '→']));
    match (is_numbered, range) {
        (true, Some(range)) => format!("nl -ba {file} | sed -n '{range}p'"),
        (true, None) => format!("nl -ba {file}"),
        (false, Some(range)) => format!("sed -n '{range}p' {file}"),
        (false, None) => format!("cat {file}"),
    }
}

fn search_flags(extras: &mut Extras) -> Vec<String> {
    let has_numbers = take(extras, "-n").is_none_or(|value| value == "true");
    let mode = match take(extras, "output_mode").as_deref() {
        Some("files_with_matches") => Some("-l"),
        Some("count") => Some("-c"),
        _ => has_numbers.then_some("-n"),
    };
    let mut flags = Vec::from_iter(mode.map(String::from));
    for (key, flag) in SWITCHES {
        flags.extend(take(extras, key).filter(|value| value == "true").map(|_| flag.to_owned()));
    }
    for (key, flag) in SETTINGS {
        flags.extend(take(extras, key).map(|value| format!("{flag} {}", shell_word(&value))));
    }
    flags
}

/// The pipeline that skips and limits lines as the options ask.
fn paging(extras: &mut Extras) -> String {
    let mut count = |key| take(extras, key)?.parse::<u32>().ok().filter(|count| *count > 0);
    let skip = count("offset").map(|lines| format!(" | tail -n +{}", u64::from(lines) + 1));
    let limit = count("head_limit").or(count("limit")).map(|lines| format!(" | head -n {lines}"));
    skip.into_iter().chain(limit).collect()
}

/// Takes an option out of `extras`, as text.
fn take(extras: &mut Extras, key: &str) -> Option<String> {
    let index = extras.arguments.iter().position(|(each, _)| each == key)?;
    let (_, value) = extras.arguments.remove(index);
    Some(serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned()))
}
