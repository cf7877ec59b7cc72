//! The agent's process: starting it, stopping with it at Ctrl-Z, and closing it.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, raise};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use segue::core::env::Host;
use segue::{Env, Installation, Launch};

use super::Event;
use super::family::Family;
use crate::signals::Relay;
use crate::{Error, Result, Stay, line};

/// Agents end within about a second of being asked. One that has not after this long is killed.
const QUIT_PATIENCE: Duration = Duration::from_secs(10);

pub struct Running {
    child: Child,
    relay: Relay,
}

impl Running {
    /// Starts the agent, which finds `socket` in its environment. Its end is sent to `events`.
    pub fn start(
        agent: &Installation,
        launch: &Launch,
        socket: &Path,
        events: Sender<Event>,
    ) -> Result<Self> {
        let cannot_start = |cause| Error::Start { agent: agent.name(), command: launch.to_string(), cause };
        let mut process = Host::process(&agent.env, &launch.0).map_err(cannot_start)?;
        let child =
            process.env(line::SOCKET, socket).env_remove(Stay::VARIABLE).spawn().map_err(cannot_start)?;
        let (relay, pid) =
            (Relay::to(&child).map_err(cannot_start)?, Pid::from_raw(child.id().cast_signed()));
        std::thread::spawn(move || events.send(Event::Ended(follow(pid))).ok());
        Ok(Self { child, relay })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Whether someone has told segue to end, so that no other agent may follow this one.
    pub fn must_end(&self) -> bool {
        self.relay.must_end()
    }

    /// Asks the agent to end, and waits until it has.
    pub fn close(&mut self, env: &Env, events: &Receiver<Event>) -> ExitStatus {
        self.relay.terminate(&mut self.child);
        let mut deadline = Instant::now() + QUIT_PATIENCE;
        loop {
            match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Event::Ended(status)) => return status,
                Ok(_) => {}
                // The program that was started may be a launcher, with the agent itself below it.
                Err(_) => {
                    for pid in Family::of(env, self.pid()).on_terminal() {
                        kill(pid, Signal::SIGKILL).ok();
                    }
                    self.child.kill().ok();
                    deadline += QUIT_PATIENCE;
                }
            }
        }
    }
}

/// Waits for the process to end. When it stops itself, segue stops too, as that is what the shell is waiting for.
fn follow(agent: Pid) -> ExitStatus {
    loop {
        match waitpid(agent, Some(WaitPidFlag::WUNTRACED)) {
            Ok(WaitStatus::Exited(_, code)) => return ExitStatus::from_raw(code << 8),
            Ok(WaitStatus::Signaled(_, signal, _)) => return ExitStatus::from_raw(signal as i32),
            // `raise` returns only once segue has been continued.
            Ok(WaitStatus::Stopped(_, signal)) => {
                _ = raise(signal).and_then(|()| kill(agent, Signal::SIGCONT))
            }
            Ok(_) | Err(Errno::EINTR) => {}
            Err(_) => return ExitStatus::from_raw(1 << 8),
        }
    }
}
