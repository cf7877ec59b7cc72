//! Cline's tools, most of which take a list of things to do and give a list of reports.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::Field::*;
use session_core::kit::*;

/// The tools that take a list, each with the list's key.
const LISTS: [(&str, &str); 4] = [
    ("run_commands", "commands"),
    ("read_files", "files"),
    ("search_codebase", "queries"),
    ("fetch_web_content", "requests"),
];

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("run_commands", Kind::Shell, &[(Command, "commands")]).taking_a_list("commands"),
    Tool::new("read_files", Kind::Read, &[(Path, "path"), (Offset, "start_line"), (LastLine, "end_line")])
        .taking_a_list("files"),
    Tool::new("search_codebase", Kind::Search, &[(Pattern, "queries")]).taking_a_list("queries"),
    Tool::new("fetch_web_content", Kind::WebFetch, &[(Url, "url")])
        .taking_a_list("requests")
        .with_defaults(&[("prompt", "Read the page")]),
    Tool::new("editor", Kind::Edit, &[(Path, "path"), (Old, "old_text"), (New, "new_text")])
        .with_local_options(&["insert_line"]),
    Tool::new("editor", Kind::Write, &[(Path, "path"), (Content, "new_text")])
        .with_local_options(&["old_text", "insert_line"]),
    Tool::new("apply_patch", Kind::Patch, &[(Content, "input")]),
    Tool::new("spawn_agent", Kind::Delegate, &[(Prompt, "task")])
        .with_defaults(&[("systemPrompt", "Do the task.")]),
])
.with_absolute_paths();

/// How a failed command's output starts, before its exit code and `]`.
pub const EXIT_CODE: &str = "[Command exited with code ";

pub fn takes_list(tool: &str) -> bool {
    LISTS.iter().any(|(name, _)| *name == tool)
}

/// Whether the tool's result is one report, as JSON in a string.
pub fn reports_in_string(tool: &str) -> bool {
    matches!(tool, "editor" | "apply_patch")
}

pub fn call(id: String, name: String, input: Input) -> Call {
    // An insertion has the arguments of a write and one more, but leaves the rest of the file alone.
    let inserts = name == "editor" && input.to_value()["insert_line"].is_number();
    if inserts { Call::opaque(id, name, input) } else { TOOLS.call(id, name, input) }
}

/// The id of the call that [`split`] makes of the item at `index`.
fn item_id(call: &str, index: usize) -> String {
    if index == 0 { call.into() } else { format!("{call}_item{index}") }
}

/// Makes a call of each item in a call's list, so that every command and file has its own result.
pub fn split(whole: Call) -> Vec<Call> {
    let calls = || {
        let (_, key) = LISTS.iter().find(|(name, _)| *name == whole.name && whole.effects.is_empty())?;
        let mut arguments: Members = serde_json::from_str(whole.input.as_str()).ok()?;
        let items: Vec<Box<RawValue>> = arguments.get(key).filter(|items: &Vec<_>| items.len() > 1)?;
        let single = |(index, item)| {
            arguments.set(key, [item]);
            TOOLS.call(item_id(&whole.id, index), &whole.name, Input::of(&arguments))
        };
        Some(items.into_iter().enumerate().map(single).collect())
    };
    calls().unwrap_or_else(|| vec![whole])
}

/// What one of Cline's own tools says of one command, file or query.
#[derive(Deserialize)]
struct ItemReport {
    #[serde(default)]
    result: Pieces,
    error: Option<String>,
    success: bool,
}

impl ItemReport {
    fn into_outcome(self, report: &mut Report) -> Outcome {
        let mut parts = self.result.into_parts(report);
        if let Some(error) = self.error.filter(|error| !Part::join(&parts).contains(error)) {
            parts.retain(|part| part.as_text() != Some(""));
            parts.push(Part::Text(error));
        }
        Outcome { parts, failed: !self.success }
    }
}

/// Gives a stored result to the call with this id, and to the others that were split from it.
pub fn answer(history: &mut History, id: &str, content: Option<&RawValue>, is_error: bool) {
    let reports: Option<Vec<ItemReport>> = match history.call(id).map(|call| call.name.as_str()) {
        Some(tool) if takes_list(tool) => parse_raw(content),
        Some(tool) if reports_in_string(tool) => {
            let report = parse_raw::<String>(content).and_then(|json| serde_json::from_str(&json).ok());
            report.or_else(|| parse_raw(content)).map(|report| vec![report])
        }
        _ => None,
    };
    let report = &mut history.report;
    let mut outcomes: Vec<_> = match reports {
        Some(reports) => reports.into_iter().map(|each| each.into_outcome(report)).collect(),
        None => vec![Outcome { parts: parts_of(content, report), failed: is_error }],
    };
    let is_open = |id: &String| history.call(id).is_some_and(|call| call.outcome.is_none());
    let ids: Vec<_> =
        [id.into()].into_iter().chain((1..).map(|index| item_id(id, index)).take_while(is_open)).collect();
    if outcomes.len() != ids.len() {
        let failed = outcomes.iter().any(|outcome| outcome.failed);
        let whole =
            Outcome { parts: outcomes.into_iter().flat_map(|outcome| outcome.parts).collect(), failed };
        outcomes = vec![Outcome { parts: vec![Part::text("See the first result.")], failed }; ids.len()];
        outcomes[0] = whole;
    }
    for (id, outcome) in ids.iter().zip(outcomes) {
        if let Some(call) = history.answer(id, outcome) {
            take_exit_code(call);
        }
    }
}

/// Any other tool may return any JSON, which the model gets as text.
fn parts_of(content: Option<&RawValue>, report: &mut Report) -> Vec<Part> {
    let mut trial = Report::default();
    let parts = pieces(content, &mut trial).into_parts(&mut trial);
    match parse_raw::<serde_json::Value>(content.filter(|_| parts.is_empty())) {
        Some(json) => vec![Part::Text(json.to_string())],
        None => {
            report.merge(trial);
            parts
        }
    }
}

fn take_exit_code(call: &mut Call) {
    let is_failed_command = call.is_shell() && call.failed();
    if let Some(text) = call.outcome.as_mut().filter(|_| is_failed_command).and_then(Outcome::first_text_mut)
        && let Some((code, output)) = text.strip_prefix(EXIT_CODE).and_then(|rest| rest.split_once(']'))
        && let Ok(code) = code.parse()
    {
        *text = output.strip_prefix('\n').unwrap_or(output).into();
        call.set_exit_code(code);
    }
}

pub fn pieces(content: Option<&RawValue>, report: &mut Report) -> Pieces {
    let pieces = parse_raw(content);
    report.add(Loss::DamagedRecord, usize::from(pieces.is_none() && content.is_some()));
    pieces.unwrap_or_default()
}
