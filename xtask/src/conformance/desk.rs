//! A person's terminal: an interactive shell in a tmux server of its own.

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use camino::Utf8PathBuf;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::agents::Agent;
use super::stage::Stage;
use crate::project;

const PATIENCE: Duration = Duration::from_secs(90);
const TICK: Duration = Duration::from_millis(200);
/// Agents take fast typing that ends in Enter for a paste.
const TYPING_PAUSE: Duration = Duration::from_millis(700);
pub const SHELL_PROMPT: &str = "/shop $";

pub struct Desk<'a> {
    stage: &'a Stage<'a>,
    socket: Utf8PathBuf,
    shell: Pid,
}

impl<'a> Desk<'a> {
    pub fn open(stage: &'a Stage<'a>, columns: u16, rows: u16) -> Result<Self> {
        // A server that is still closing would take the next one with it, so each has its own socket.
        let socket = stage.folder.join(format!("tmux{}", fastrand::u32(..)));
        let mut desk = Self { stage, socket, shell: Pid::from_raw(0) };
        let (columns, rows) = (columns.to_string(), rows.to_string());
        let shell = r"PS1='\w $ ' exec bash --norc --noprofile";
        let pid =
            desk.tmux(&["new-session", "-dP", "-F", "#{pane_pid}", "-x", &columns, "-y", &rows, shell])?;
        desk.shell = Pid::from_raw(pid.trim().parse()?);
        desk.until_shown(SHELL_PROMPT)?;
        Ok(desk)
    }

    pub fn tmux(&self, arguments: &[&str]) -> Result<String> {
        let mut tmux = self.stage.command(&project::find_program("tmux").context("install tmux")?);
        project::stdout(tmux.args(["-f", "/dev/null", "-S"]).arg(&self.socket).args(arguments))
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-pJ"]).unwrap_or_default()
    }

    pub fn press(&self, key: &str) -> Result<()> {
        self.tmux(&["send-keys", key]).map(drop)
    }

    pub fn write(&self, text: &str) -> Result<()> {
        self.tmux(&["send-keys", "-l", text])?;
        sleep(TYPING_PAUSE);
        Ok(())
    }

    /// Types a line, and presses Enter.
    pub fn enter(&self, text: &str) -> Result<()> {
        self.write(text)?;
        self.press("Enter")
    }

    /// Waits until `holds` does. The error shows the screen.
    pub fn until(&self, what: &str, mut holds: impl FnMut() -> bool) -> Result<()> {
        let began = Instant::now();
        while !holds() {
            if began.elapsed() > PATIENCE {
                bail!("waited in vain for {what}; the screen has:\n{}", self.screen().trim_end());
            }
            sleep(TICK);
        }
        Ok(())
    }

    pub fn until_shown(&self, text: &str) -> Result<()> {
        self.until(&format!("{text:?}"), || self.screen().contains(text))
    }

    /// Waits until `agent` runs, shows `text`, and has stopped drawing.
    pub fn until_idle(&self, agent: Agent, text: &str) -> Result<()> {
        let sign = match agent {
            Agent::Claude => "shift+tab",
            Agent::Codex => "Ask Codex",
            Agent::Gemini => "Type your message",
            Agent::OpenCode => "ctrl+p",
            _ => "claude-opus-5-5",
        };
        self.until_still(&format!("{agent} to show {text:?}"), |screen| {
            self.runs(agent) && screen.contains(sign) && screen.contains(text)
        })
    }

    /// Waits until `holds` has been true of an unchanged screen for a while.
    pub fn until_still(&self, what: &str, holds: impl Fn(&str) -> bool) -> Result<()> {
        let (mut last, mut since) = (String::new(), Instant::now());
        self.until(what, || {
            let screen = self.screen();
            if screen != last || !holds(&screen) {
                (last, since) = (screen, Instant::now());
            }
            since.elapsed() > Duration::from_secs(2)
        })
    }

    /// The process that the shell has started, which is segue unless an agent was started by its own name.
    pub fn segue(&self) -> Option<Pid> {
        child_of(self.shell)
    }

    /// The process that segue has started.
    pub fn agent(&self) -> Option<Pid> {
        child_of(self.segue()?)
    }

    pub fn runs(&self, agent: Agent) -> bool {
        let is_agent = |line: String| {
            let mut words = line.split_whitespace().take(2);
            words.any(|word| word.rsplit('/').next() == Some(agent.release().program))
                && !line.starts_with("segue")
        };
        [self.agent(), self.segue()]
            .into_iter()
            .flatten()
            .filter_map(|pid| describe(pid, "args"))
            .any(is_agent)
    }
}

/// One column of `ps` for a process.
pub fn describe(pid: Pid, column: &str) -> Option<String> {
    let mut ps = Command::new("ps");
    Some(project::stdout(ps.args(["-o", &format!("{column}="), "-p", &pid.to_string()])).ok()?.trim().into())
}

/// The first child that is still running. A hand-off's helper may have ended before it.
fn child_of(parent: Pid) -> Option<Pid> {
    let children = project::stdout(Command::new("pgrep").args(["-P", &parent.to_string()])).ok()?;
    let mut children = children.lines().filter_map(|pid| pid.parse().ok()).map(Pid::from_raw);
    children.find(|child| describe(*child, "stat").is_some_and(|state| !state.starts_with('Z')))
}

impl Drop for Desk<'_> {
    fn drop(&mut self) {
        if let Some(job) = self.segue().filter(|_| self.shell.as_raw() > 0) {
            killpg(job, Signal::SIGKILL).ok();
        }
        self.tmux(&["kill-server"]).ok();
    }
}
