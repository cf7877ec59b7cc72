//! One turn over the Agent Client Protocol, for an agent that resumes no other way without a terminal.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::{Value, json};

/// Loads `session` in the agent that `command` starts, and sends it `prompt`.
pub fn turn(
    mut command: Command,
    workspace: &Utf8Path,
    session: &str,
    prompt: &str,
    patience: Duration,
) -> Result<()> {
    command.args(["--acp", "--auto-approve", "true"]).process_group(0);
    let mut agent = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (mut input, output) = agent.stdin.take().zip(agent.stdout.take()).context("no pipes")?;
    let (sender, messages) = mpsc::channel::<Value>();
    std::thread::spawn(move || {
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        lines.filter_map(|line| serde_json::from_str(&line).ok()).try_for_each(|message| sender.send(message))
    });
    let requests = [
        ("initialize", json!({"protocolVersion": 1})),
        ("session/load", json!({"cwd": workspace, "mcpServers": []})),
        ("session/set_model", json!({"modelId": "stand-in"})),
        ("session/prompt", json!({"prompt": [{"type": "text", "text": prompt}]})),
    ];
    let played = requests.into_iter().try_for_each(|(method, mut params)| {
        params["sessionId"] = session.into();
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}))?;
        let mut received = std::iter::from_fn(|| messages.recv_timeout(patience).ok());
        let answer = received
            .find(|message| message["id"] == method)
            .with_context(|| format!("{method} got no answer"))?;
        ensure!(answer["error"].is_null(), "{method} failed: {}", answer["error"]);
        Ok(())
    });
    // At the end of its input the agent saves the session and exits, which closes its output.
    drop(input);
    while messages.recv_timeout(Duration::from_secs(20)).is_ok() {}
    killpg(Pid::from_raw(agent.id().cast_signed()), Signal::SIGKILL).ok();
    agent.wait()?;
    played
}
