//! `segue wait`: the process that stays behind an agent.
//!
//! Each stay gets a fresh image of this program under the same process id. Whatever the picker or a large hand-off
//! has loaded is thereby gone, and waiting takes a few megabytes.

use std::io::{IsTerminal, stdin, stdout};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::Context as _;
use segue::{Env, Segue};
use switch::Stay;
use switch::wait::End;

use crate::commands::{Outcome, setup};
use crate::{hand_off, launch, output};

const COMMAND: &str = "wait";

/// Whether there is a terminal to put another agent on.
pub fn is_possible() -> bool {
    stdin().is_terminal() && stdout().is_terminal()
}

/// Replaces this process with one that starts the agent and waits behind it.
pub fn begin(segue: &Segue, stay: &Stay) -> Outcome {
    let mut image = Command::new(std::env::current_exe()?);
    image
        .arg0("segue")
        .arg(COMMAND)
        .env(Stay::VARIABLE, serde_json::to_string(stay)?)
        .current_dir(stay.workspace());
    // It fails if segue has been updated or removed meanwhile. This image then does the waiting.
    let _ = image.exec();
    wait(segue, stay.clone())
}

/// Does the waiting if [`begin`] started this process.
pub fn resume() -> Option<Outcome> {
    let stay = std::env::var(Stay::VARIABLE).ok().filter(|_| std::env::args_os().skip(1).eq([COMMAND]))?;
    let run = || {
        let stay = serde_json::from_str(&stay).context("segue was updated meanwhile; run it again")?;
        wait(&interchange::extend(Segue::new(Env::from_process()?)), stay)
    };
    Some(run())
}

fn wait(segue: &Segue, stay: Stay) -> Outcome {
    let program = setup::program(segue.env())?;
    match switch::wait::wait(segue, stay.clone(), &program, &mut output::before_agent) {
        Ok(End::Exited { status, notes }) => {
            notes.into_iter().for_each(output::note);
            Ok(end_like(status))
        }
        Ok(End::Moved { next, done, why }) => {
            if let Some(why) = why {
                output::note(why);
            }
            if let Some(done) = done {
                hand_off::summarise(&done);
            }
            launch::start(segue, &next)
        }
        Ok(End::Failed { back, why }) => {
            output::before_agent(format_args!("{why}. Going back to {}.", back.installation(segue)?.name()));
            launch::start(segue, &back)
        }
        Err(error @ switch::Error::Wait(_)) => {
            output::warning(error);
            launch::become_agent(segue, &stay)
        }
        Err(error) => Err(error.into()),
    }
}

/// A shell tells a signal from an exit code, so segue dies of the signal that the agent died of.
fn end_like(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        signal_hook::low_level::emulate_default_handler(signal).ok();
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1).into()
}
