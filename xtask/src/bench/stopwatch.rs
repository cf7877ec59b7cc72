//! Times one process. This runs as a small process of its own, because the system tells peak memory only
//! for all of a process's children together, and counts what they inherited.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::pty::{Winsize, openpty};
use nix::sys::resource::{UsageWho, getrusage};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const WARM_CALLS: usize = 9;
const SCREEN_PATIENCE: Duration = Duration::from_secs(60);

/// What stops the clock.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Finish {
    /// It exits with success, having printed this to a pipe.
    Exit { printing: String },
    /// Its terminal shows this word.
    Screen { showing: String },
    /// It answers an MCP call that it has answered before. The clock starts at the call.
    Answer { tool: String, arguments: Value },
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Reading {
    pub time: Duration,
    pub peak_bytes: u64,
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A `Finish`, as JSON
    finish: String,
    program: String,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut command = Command::new(&args.program);
    command.args(&args.arguments);
    let time = match serde_json::from_str(&args.finish)? {
        Finish::Exit { printing } => until_exit(command, &printing),
        Finish::Screen { showing } => until_shown(command, showing),
        Finish::Answer { tool, arguments } => {
            warm_call(command, &json!({"name": tool, "arguments": arguments}))
        }
    }?;
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let peak_bytes = u64::try_from(getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss())? * unit;
    println!("{}", serde_json::to_string(&Reading { time, peak_bytes })?);
    Ok(())
}

fn until_exit(mut command: Command, printing: &str) -> Result<Duration> {
    let (start, mut head) = (Instant::now(), Vec::new());
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut stdout = child.stdout.take().context("no stdout")?;
    (&mut stdout).take(1 << 20).read_to_end(&mut head)?;
    std::io::copy(&mut stdout, &mut File::create("/dev/null")?)?;
    let (status, time) = (child.wait()?, start.elapsed());
    ensure!(status.success(), "{status}");
    ensure!(String::from_utf8_lossy(&head).contains(printing), "it did not print {printing}");
    Ok(time)
}

fn until_shown(mut command: Command, word: String) -> Result<Duration> {
    // Otherwise /dev/tty would still be the user's terminal.
    nix::unistd::setsid()?;
    let pty = openpty(&Winsize { ws_row: 50, ws_col: 160, ws_xpixel: 0, ws_ypixel: 0 }, None)?;
    command.stdin(pty.slave.try_clone()?).stdout(pty.slave.try_clone()?).stderr(pty.slave);
    let (mut screen, (shown, wait)) = (File::from(pty.master), mpsc::channel());
    std::thread::spawn(move || {
        let (mut drawn, mut chunk) = (Vec::new(), [0; 4096]);
        while let Ok(size @ 1..) = screen.read(&mut chunk) {
            drawn.extend(&chunk[..size]);
            if String::from_utf8_lossy(&drawn).contains(&word) {
                shown.send(Instant::now()).ok();
            }
        }
    });
    let (start, child) = (Instant::now(), command.spawn()?);
    drop(command);
    let end = wait.recv_timeout(SCREEN_PATIENCE);
    stop(child)?;
    Ok(end.context("the screen never showed a session")? - start)
}

fn warm_call(mut command: Command, call: &Value) -> Result<Duration> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
    let mut answers = BufReader::new(stdout).lines();
    let mut ask = |id: Option<usize>, method: &str, params: &Value| {
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        id.inspect(|id| message["id"] = (*id).into());
        let (line, start) = (format!("{message}\n"), Instant::now());
        stdin.write_all(line.as_bytes())?;
        let answer = id.map(|_| answers.next().context("the server ended")).transpose()?.transpose()?;
        let time = start.elapsed();
        if let Some(answer) = answer {
            let result = &serde_json::from_str::<Value>(&answer)?["result"];
            ensure!(result.is_object() && result["isError"] != true, "{method} failed: {answer}");
        }
        Ok(time)
    };
    let client = json!({"name": "bench", "version": "1"});
    ask(
        Some(0),
        "initialize",
        &json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    )?;
    ask(None, "notifications/initialized", &json!({}))?;
    ask(Some(1), "tools/call", call)?;
    let times = (0..WARM_CALLS).map(|round| ask(Some(round + 2), "tools/call", call)).collect::<Result<_>>();
    stop(child)?;
    Ok(median(times?))
}

fn stop(mut child: Child) -> std::io::Result<()> {
    child.kill()?;
    child.wait().map(drop)
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2
}
