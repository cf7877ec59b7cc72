//! A sub-agent definition in another agent's syntax, with the limits on its tools.

use segue::core::Result;
use segue::core::config::ToolLimit;
use segue::core::tools::Kind;
use serde_json::{Map, Value};
use wildmatch::WildMatch;

use super::files::Converted;
use super::prompt::Prompt;
use super::{Job, Side};
use crate::mcp::verdicts;

const CHANGES_FILES: [Kind; 3] = [Kind::Write, Kind::Edit, Kind::Patch];
const ALL: [Kind; 10] = {
    use Kind::*;
    [Shell, Read, Write, Edit, Search, Glob, WebSearch, WebFetch, Plan, Delegate]
};

pub fn convert(job: &Job<'_>) -> Result<Converted> {
    let (from, to) = (job.source.config.subagents.dialect, job.target.config.subagents.dialect);
    let (mut old, mut new, mut notes) =
        (Prompt::read(&job.item.path, from.format)?, Prompt::default(), Vec::new());
    old.settings.retain(|key, value| {
        let is_fixed = from.fixed.iter().any(|fixed| fixed.0 == key && *value == fixed.1);
        !is_fixed && key != "name" && !(key == "model" && *value == "inherit")
    });
    if to.is_named {
        new.settings.insert("name".into(), job.name().into());
    }
    new.settings.insert("description".into(), old.take_description().into());
    new.settings.extend(to.fixed.iter().map(|(key, value)| (key.to_string(), (*value).into())));
    if let Some(kinds) = allowed(&mut old.settings, job.source, &mut notes) {
        limit(&mut new.settings, &kinds, job.target, &mut notes);
    }
    notes.extend(old.lost_settings());
    notes.extend(
        to.needs.map(|extension| format!("needs the {extension} extension; see `segue setup --compound`")),
    );
    new.body = if to.has_placeholders { without_placeholders(&old.body) } else { old.body.clone() };
    notes.extend(
        (new.body != old.body)
            .then(|| "each ${word} is respelled, as it would be taken for a placeholder".into()),
    );
    Ok(Converted::single(None, new.render(to.format)?, notes))
}

/// Respells `${word}` so that it means the same in a shell, if it is in capitals, and otherwise in JavaScript.
fn without_placeholders(text: &str) -> String {
    let mut pieces = text.split("${");
    let mut respelled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        respelled += &match piece.split_once('}').filter(|(word, _)| is_word(word)) {
            Some((word, rest)) if word == word.to_uppercase() => format!("${{{word}:-}}{rest}"),
            Some((word, rest)) => format!("${{ {word} }}{rest}"),
            None => format!("${{{piece}"),
        };
    }
    respelled
}

fn names(value: Option<Value>) -> Option<Vec<String>> {
    Some(match value? {
        Value::String(text) => {
            text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect()
        }
        Value::Array(list) => list.iter().filter_map(Value::as_str).map(Into::into).collect(),
        _ => return None,
    })
}

/// The kinds of tool that it may use; `None` for any.
fn allowed(settings: &mut Map<String, Value>, side: &Side, notes: &mut Vec<String>) -> Option<Vec<Kind>> {
    let kind_of =
        |name: &str| side.tools.iter().find(|tool| tool.0.eq_ignore_ascii_case(name)).map(|tool| tool.1);
    let mut kinds = ALL.to_vec();
    match side.config.subagents.dialect.tool_limit {
        ToolLimit::Names { except, .. } => {
            let only =
                names(settings.shift_remove("tools")).filter(|names| !names.iter().any(|name| name == "*"));
            let except = names(except.and_then(|key| settings.shift_remove(key)));
            if let Some(only) = &only {
                kinds.retain(|kind| only.iter().any(|name| kind_of(name) == Some(*kind)));
                let unknown: Vec<_> =
                    only.iter().filter(|name| kind_of(name).is_none()).map(String::as_str).collect();
                notes
                    .extend((!unknown.is_empty()).then(|| format!("loses the tools {}", unknown.join(", "))));
            }
            // A rule for some of a tool's uses, such as `Bash(rm:*)`, takes the whole tool.
            let denied = except.iter().flatten().filter_map(|name| kind_of(name.split('(').next()?));
            denied.for_each(|denied| kinds.retain(|kind| *kind != denied));
            only.or(except)?;
        }
        ToolLimit::Verdicts => {
            let tables = ["tools", "permission"].map(|key| settings.shift_remove(key).unwrap_or_default());
            let mut rules: Vec<_> = tables.iter().flat_map(verdicts).collect();
            let partial = tables[1]
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, rule)| rule.is_object() || *rule == "ask");
            for (name, rule) in partial {
                let denies = verdicts(rule).iter().any(|(_, allows)| !allows);
                notes.push(format!(
                    "{} {name}",
                    if denies { "loses the partly denied tool" } else { "asks as usual before" }
                ));
                rules.extend(denies.then_some((name.as_str(), false)));
            }
            let allows = |name: &str| {
                rules.iter().rfind(|rule| WildMatch::new(rule.0).matches(name)).is_none_or(|rule| rule.1)
            };
            rules.iter().find(|(_, allows)| !allows)?;
            // One rule, named for the tool that edits, governs every change of a file.
            let governs = |kind: Kind| {
                [kind, if kind == Kind::Write { Kind::Edit } else { kind }].map(|kind| name_of(side, kind))
            };
            kinds.retain(|kind| governs(*kind).into_iter().all(|name| name.is_some_and(allows)));
        }
        ToolLimit::ReadOnly { key, value } => {
            settings.get(key).filter(|mode| *mode == value)?;
            settings.shift_remove(key);
            kinds = vec![Kind::Read, Kind::Search, Kind::Glob];
        }
    }
    Some(kinds)
}

fn name_of(side: &Side, kind: Kind) -> Option<&'static str> {
    side.tools.iter().find(|tool| tool.1 == kind).map(|tool| tool.0)
}

fn limit(settings: &mut Map<String, Value>, kinds: &[Kind], side: &Side, notes: &mut Vec<String>) {
    let changes_files = kinds.iter().any(|kind| CHANGES_FILES.contains(kind));
    match side.config.subagents.dialect.tool_limit {
        ToolLimit::Names { as_list, .. } => {
            let names: Vec<_> = kinds.iter().filter_map(|kind| name_of(side, *kind)).collect();
            let tools = if as_list || names.is_empty() { names.into() } else { names.join(", ").into() };
            settings.insert("tools".into(), tools);
        }
        ToolLimit::Verdicts => {
            let is_allowed =
                |kind: &Kind| kinds.contains(kind) || changes_files && CHANGES_FILES.contains(kind);
            let denied =
                ALL.into_iter().filter(|kind| !is_allowed(kind)).filter_map(|kind| name_of(side, kind));
            // Allowing the rest by name would lift the person's own rules. The pattern is every MCP tool.
            settings.insert("permission".into(), denied.chain(["*_*"]).map(|name| (name, "deny")).collect());
        }
        ToolLimit::ReadOnly { key, value } => {
            if !changes_files {
                settings.insert(key.into(), value.into());
            }
            let instead = if changes_files { "" } else { "; it is kept from changing files instead" };
            notes.push(format!("its list of tools cannot be expressed{instead}"));
        }
    }
}
