//! How the scrollback draws a call. Gemini never sends any of this.

use std::borrow::Cow;

use camino::Utf8Path;
use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::text::{counted, keep_ends, one_line, printable};
use session_core::kit::*;

use crate::tools::TOOLS;

const MOST_TITLE_CHARS: usize = 400;
const MOST_OUTPUT_BYTES: usize = 16 << 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Card<'a> {
    status: &'static str,
    display_name: Cow<'a, str>,
    description: String,
    result_display: Value,
    render_output_as_markdown: bool,
}

impl<'a> Card<'a> {
    pub fn of(call: &'a Call, workspace: &Utf8Path) -> Self {
        let own = call.only_effect().filter(|_| TOOLS.knows(&call.name));
        let title = |effect| describe(effect, workspace);
        let (display_name, description) = match (own, call.effects.as_slice()) {
            (_, [Effect::Mcp { server, tool }]) => {
                (format!("{tool} ({server} MCP Server)").into(), call.input.as_str().into())
            }
            _ if call.name == "list_directory" => ("ReadFolder".into(), call.input.as_str().into()),
            (_, [only]) => (title(only).0.into(), title(only).1),
            (_, []) => (call.name.as_str().into(), call.input.as_str().into()),
            (_, effects) => {
                let steps = effects.iter().map(title).map(|(tool, what)| format!("{tool} {what}"));
                (call.name.as_str().into(), steps.collect::<Vec<_>>().join("; "))
            }
        };
        // Gemini hides a card that is no success, and counts a command that ran as one.
        let is_error = call.failed() && own.is_some() && !call.is_shell();
        let result_display = match call.effects.as_slice() {
            _ if call.failed() => output(&call.output()),
            [only] => result(only, call),
            effects => output(&several_results(effects, call)),
        };
        Self {
            status: if is_error { "error" } else { "success" },
            display_name,
            description: one_line(&description, MOST_TITLE_CHARS),
            result_display,
            render_output_as_markdown: false,
        }
    }
}

/// The name of Gemini's card for an effect, and its title.
fn describe(effect: &Effect, workspace: &Utf8Path) -> (&'static str, String) {
    let short =
        |path: &str| Utf8Path::new(path).strip_prefix(workspace).map_or(path, Utf8Path::as_str).to_owned();
    let within = |path: &Option<String>| {
        let folder = path.as_deref().map(short).filter(|folder| !folder.is_empty());
        folder.map(|folder| format!(" within {folder}")).unwrap_or_default()
    };
    match effect {
        Effect::Shell { command, .. } => ("Shell", command.clone()),
        Effect::Read { path, .. } => ("ReadFile", short(path)),
        Effect::Write { path, .. } => ("WriteFile", format!("Writing to {}", short(path))),
        Effect::Edit { path, .. } => ("Edit", short(path)),
        Effect::Move { from, to } => ("Move", format!("{} to {}", short(from), short(to))),
        Effect::Delete { path } => ("Delete", short(path)),
        Effect::Search { pattern, path, .. } => ("SearchText", format!("'{pattern}'{}", within(path))),
        Effect::Glob { pattern, path } => ("FindFiles", format!("'{pattern}'{}", within(path))),
        Effect::WebSearch { query } => ("GoogleSearch", format!("Searching the web for: \"{query}\"")),
        Effect::WebFetch { url } => ("WebFetch", url.clone()),
        Effect::Plan { steps } => ("WriteTodos", format!("Set {}", counted(steps.len(), "todo"))),
        Effect::Delegate { prompt, description, .. } => {
            ("Agent", description.as_ref().unwrap_or(prompt).clone())
        }
        Effect::Mcp { server, tool } => ("MCP", format!("{server} {tool}")),
    }
}

fn result(effect: &Effect, call: &Call) -> Value {
    match effect {
        Effect::Read { .. } => "".into(),
        Effect::Write { path, .. } | Effect::Edit { path, .. } => file_diff(effect, path),
        Effect::Search { .. } | Effect::Glob { .. } | Effect::WebSearch { .. } | Effect::WebFetch { .. } => {
            one_line(&call.output(), 100).into()
        }
        Effect::Plan { steps } => {
            let todos =
                steps.iter().map(|step| json!({"description": printable(&step.text), "status": step.status}));
            json!({"todos": todos.collect::<Vec<_>>()})
        }
        Effect::Shell { output: Some(text), .. } => output(text),
        _ => output(&call.output()),
    }
}

/// The diffs and outputs of a script, or else what it gave back.
fn several_results<'a>(effects: &[Effect], call: &'a Call) -> Cow<'a, str> {
    let shown = |effect: &Effect| match effect {
        Effect::Shell { command, output: Some(output), .. } => {
            Some(format!("$ {command}\n{}", output.trim_end()))
        }
        Effect::Write { path, .. } | Effect::Edit { path, .. } => {
            Some(format!("{path}\n{}", diff::to_unified(&diff::hunks_of(effect)).trim_end()))
        }
        _ => None,
    };
    let mut texts: Vec<_> = effects.iter().filter_map(shown).collect();
    if texts.is_empty() {
        return call.output();
    }
    if texts.len() < effects.len() {
        texts.push(call.output().into());
    }
    texts.join("\n\n").into()
}

fn output(text: &str) -> Value {
    printable(&keep_ends(text.trim_end(), MOST_OUTPUT_BYTES, |_| "\n…\n".into())).into()
}

/// Only a diff as it was applied gets a header, by which the reader knows it.
pub fn file_diff(effect: &Effect, path: &str) -> Value {
    let hunks = diff::hunks_of(effect);
    let count = |sign| hunks.iter().map(|hunk| hunk.count(sign)).sum::<usize>();
    let name = one_line(Utf8Path::new(path).file_name().unwrap_or(path), MOST_TITLE_CHARS);
    let text = match effect {
        Effect::Edit { diff: Some(diff), .. } => format!("Index: {name}\n{diff}"),
        _ => diff::to_unified(&hunks),
    };
    json!({
        "fileDiff": text,
        "fileName": name,
        "filePath": path,
        "diffStat": {"model_added_lines": count('+'), "model_removed_lines": count('-')},
    })
}
