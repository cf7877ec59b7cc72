//! Codex's tools, and the wrapping that it puts on their results.

use serde::Deserialize;
use session_core::tools::Field::*;
use session_core::tools::{Kind, Tool, Toolbox};
use session_core::{Call, Effect, Outcome, Part};

/// The tool whose input is a script that calls the others.
pub const SCRIPT: &str = "exec";
pub const PATCH: &str = "apply_patch";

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
        .read_only(),
]);

/// How a command's result starts, before its exit code, in a copy.
pub const EXIT_CODE: &str = "Process exited with code ";
pub const OUTPUT: &str = "\nOutput:\n";

/// Gives a call its outcome without Codex's own lines about time and tokens.
pub fn unwrap_result(call: &mut Call) {
    let (is_script, is_understood) = (call.name == SCRIPT, call.extras.is_some());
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

/// Removes the lines up to `Output:` if they say nothing but the exit code, which it gives.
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
    let (mut length, mut exit_code) = (0, None);
    for line in text.split_inclusive('\n').take(6) {
        let is_first = length == 0;
        length += line.len();
        match line.trim_end_matches('\n') {
            "Output:" if !is_first => {
                text.drain(..length);
                outcome.parts.retain(|part| part.as_text() != Some(""));
                return Some(exit_code);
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
        wall_time_seconds: Option<f64>,
    }
    #[derive(Deserialize)]
    struct Status {
        exit_code: i32,
    }
    let wrapped: Wrapped = serde_json::from_str(text).ok()?;
    let code = if is_script {
        wrapped.wall_time_seconds.and(wrapped.exit_code)
    } else {
        wrapped.metadata.map(|status| status.exit_code)
    }?;
    *text = wrapped.output;
    Some(code)
}
