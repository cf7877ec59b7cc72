//! Codex's tools, and the wrapping that it puts on their results.

use serde::Deserialize;
use session_core::kit::Field::*;
use session_core::kit::text::shell_word;
use session_core::kit::*;

use crate::script::{self, PATCH};

/// The tool whose input is a script that calls the others.
pub const SCRIPT: &str = "exec";

const SHELL_OPTIONS: &[&str] = &[
    "yield_time_ms",
    "timeout_ms",
    "timeout",
    "max_output_tokens",
    "tty",
    "login",
    "sandbox_permissions",
    "with_escalated_permissions",
    "prefix_rule",
    "justification",
    "shell",
];

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("exec_command", Kind::Shell, &[(Command, "cmd"), (Cwd, "workdir")])
        .with_local_options(SHELL_OPTIONS),
    Tool::new("shell", Kind::Shell, &[(Command, "command"), (Cwd, "workdir"), (Cwd, "working_directory")])
        .with_local_options(SHELL_OPTIONS)
        .with_defaults(&[("type", "exec")]),
    Tool::new("shell_command", Kind::Shell, &[(Command, "command"), (Cwd, "workdir")])
        .with_local_options(SHELL_OPTIONS),
    Tool::new(PATCH, Kind::Patch, &[]),
    Tool::new("update_plan", Kind::Plan, &[(Steps, "plan"), (StepText, "step")]),
    Tool::new("view_image", Kind::Read, &[(Path, "path")]).with_local_options(&["detail"]).read_only(),
    Tool::new("web_search", Kind::WebSearch, &[(Query, "query")])
        .with_defaults(&[("type", "search")])
        .with_local_options(&["queries"])
        .read_only(),
    // Its result is an agent's id, where other agents' sub-agents return their report.
    Tool::new(
        "spawn_agent",
        Kind::Delegate,
        &[(Prompt, "message"), (Role, "agent_type"), (Description, "task_name")],
    )
    .with_local_options(&["model", "reasoning_effort", "fork_context", "fork_turns"])
    .read_only(),
])
.viewing_images_with("view_image")
.with_other_tools(&["write_stdin", "wait"]);

/// A call with the effects that its name and input imply. A plain script has those of what it calls.
pub fn call(id: &str, name: &str, input: Input) -> Call {
    let mut call = Call::opaque(id, name, input);
    let meaning = match name {
        SCRIPT => call.input.free_text().and_then(|script| script_meaning(&script)),
        "web_search" => page_opened(&call.input).or_else(|| meaning(name, &call.input)),
        _ => meaning(name, &call.input),
    };
    if let Some((effects, extras)) = meaning {
        (call.effects, call.extras) = (effects, Some(extras));
    }
    call
}

/// Codex's web search also opens pages.
fn page_opened(input: &Input) -> Option<(Vec<Effect>, Extras)> {
    #[derive(Deserialize)]
    struct Action {
        url: String,
        pattern: Option<Box<serde_json::value::RawValue>>,
    }
    let Action { url, pattern } = serde_json::from_str(input.as_str()).ok()?;
    let arguments = pattern.map(|pattern| ("prompt".into(), pattern)).into_iter().collect();
    Some((vec![Effect::WebFetch { url }], Extras { arguments, has_local_options: false }))
}

fn meaning(name: &str, input: &Input) -> Option<(Vec<Effect>, Extras)> {
    #[derive(Deserialize)]
    struct Poll {
        session_id: Option<u64>,
        cell_id: Option<String>,
        #[serde(default)]
        chars: String,
        #[serde(default)]
        terminate: bool,
    }
    if !matches!(name, "write_stdin" | "wait") {
        return TOOLS.meaning(name, input);
    }
    // Codex polls a command that is still running. In any other agent's shell, that is waiting for a job.
    let poll: Poll = serde_json::from_str(input.as_str()).ok()?;
    let job = match poll.session_id {
        Some(session) => format!("session {session}"),
        None => format!("cell {}", poll.cell_id?.parse::<u64>().ok()?),
    };
    let command = match (poll.chars.as_str(), poll.terminate) {
        ("", false) => format!("wait # for more output of {job}"),
        ("\u{3}", _) | ("", true) => format!("kill -INT %1 # stops {job}"),
        _ => return None,
    };
    Some((vec![Effect::shell(command)], Extras::default()))
}

/// Several commands in a script mean the same as one command of several lines, as they share one output.
fn script_meaning(script: &str) -> Option<(Vec<Effect>, Extras)> {
    let calls = script::plain_calls(script)?;
    if let [(tool, input)] = calls.as_slice() {
        return meaning(tool, input);
    }
    let command = |(tool, input): &(&str, Input)| match meaning(tool, input)?.0.pop()? {
        Effect::Shell { command, cwd, .. } => Some((command, cwd)),
        _ => None,
    };
    let commands: Vec<_> = calls.iter().map(command).collect::<Option<_>>()?;
    let cwd =
        commands[0].1.clone().filter(|first| commands.iter().all(|(_, cwd)| cwd.as_ref() == Some(first)));
    let line = |(command, own): (String, Option<String>)| match own.filter(|_| cwd.is_none()) {
        Some(folder) => format!("(cd {} && {command}\n)", shell_word(&folder)),
        // Each command had a shell of its own, so one that moves must not move the next.
        None if command.starts_with("cd ") => format!("({command}\n)"),
        None => command,
    };
    let command = commands.into_iter().map(line).collect::<Vec<_>>().join("\n");
    Some((vec![Effect::Shell { command, cwd, exit_code: None, output: None }], Extras::default()))
}

/// How a command's result starts, before its exit code, in a copy.
pub const EXIT_CODE: &str = "Process exited with code ";
const RUNNING: &str = "Process running with session ID ";
pub const OUTPUT: &str = "\nOutput:\n";

/// Gives a call its outcome without Codex's own lines about time and tokens.
pub fn unwrap_result(call: &mut Call) {
    let (is_script, is_understood) = (call.name == SCRIPT || call.name == "wait", call.extras.is_some());
    let (is_shell, is_patch) =
        (call.is_shell(), is_understood && call.effects.iter().all(Effect::changes_files));
    let Some(outcome) = &mut call.outcome else { return };
    let first = outcome.parts.first().and_then(Part::as_text).unwrap_or_default();
    let failures = [
        "Script failed",
        "aborted",
        "apply_patch verification failed",
        "patch rejected",
        "exec command rejected",
        "exec_command failed",
        "write_stdin failed",
        "collab spawn failed",
    ];
    outcome.failed |= failures.iter().any(|start| first.starts_with(start));

    let mut exit_code = strip_header(outcome).flatten();
    if is_shell
        && let [Part::Text(text)] = outcome.parts.as_mut_slice()
        && text.starts_with("{\"")
        && exit_code.is_none()
    {
        exit_code = unwrap_json(text, is_script);
    } else if is_patch && let [Part::Text(text)] = outcome.parts.as_mut_slice() {
        exit_code = exit_code.or_else(|| unwrap_json(text, false));
        if text == "{}" {
            *text = "Success.".into();
        }
    }
    if let Some(code) = exit_code {
        call.set_exit_code(code);
    }
}

/// Removes the lines up to `Output:` if they are Codex's header, and returns the exit code in it.
///
/// If the command is still running, the header stays from the line that says so.
fn strip_header(outcome: &mut Outcome) -> Option<Option<i32>> {
    let Part::Text(text) = outcome.parts.first_mut()? else { return None };
    let noise = [
        "Chunk ID: ",
        "Wall time",
        "Original token count: ",
        "Total output lines: ",
        "Script completed",
        "Script failed",
    ];
    // Some versions repeat the command first, on as many lines as it has.
    let start = text.strip_prefix("Command: ").and_then(|_| text.find("\nChunk ID: ")).map_or(0, |at| at + 1);
    let (mut length, mut exit_code) = (start, None);
    for line in text[start..].split_inclusive('\n').take(6) {
        let line_start = length;
        length += line.len();
        match line.trim_end_matches('\n') {
            "Output:" if line_start > 0 => {
                text.drain(..length);
                outcome.parts.retain(|part| part.as_text() != Some(""));
                return Some(exit_code);
            }
            line if line.starts_with(RUNNING) => {
                text.drain(..line_start);
                return Some(None);
            }
            line if noise.iter().any(|start| line.starts_with(start)) => {}
            line => {
                exit_code =
                    Some(line.strip_prefix(EXIT_CODE).or(line.strip_prefix("Exit code: "))?.parse().ok()?)
            }
        }
    }
    None
}

/// A command's result as the 2025 `shell` tool gave it, or as a script prints it whole.
fn unwrap_json(text: &mut String, is_script: bool) -> Option<i32> {
    #[derive(Deserialize)]
    struct Wrapped {
        output: String,
        metadata: Option<Status>,
        exit_code: Option<i32>,
        session_id: Option<u64>,
        wall_time_seconds: Option<f64>,
    }
    #[derive(Deserialize)]
    struct Status {
        exit_code: i32,
    }
    let wrapped: Wrapped = serde_json::from_str(text).ok()?;
    if let (true, None, Some(session)) =
        (is_script, wrapped.exit_code, wrapped.wall_time_seconds.and(wrapped.session_id))
    {
        *text = format!("{RUNNING}{session}\n{}", wrapped.output);
        return None;
    }
    let code = if is_script {
        wrapped.wall_time_seconds.and(wrapped.exit_code)
    } else {
        wrapped.metadata.map(|status| status.exit_code)
    }?;
    *text = wrapped.output;
    Some(code)
}
