//! The `segue` command: parse arguments, call a library, print.

mod args;
mod changes;
mod commands;
mod hand_off;
mod help;
mod launch;
mod output;
mod pager;
mod remote;
mod table;
#[cfg(unix)]
mod waiting;

use std::io::ErrorKind;
use std::process::ExitCode;

fn main() -> ExitCode {
    if let [_, command, agent] = &std::env::args_os().collect::<Vec<_>>()[..]
        && command == "hook"
    {
        return commands::inside::hook(&agent.to_string_lossy());
    }
    #[cfg(unix)]
    if let Some(outcome) = waiting::resume() {
        return exit_code(outcome);
    }
    let cli = args::Cli::from_process();
    exit_code(commands::run(cli))
}

fn exit_code(outcome: commands::Outcome) -> ExitCode {
    match outcome {
        Ok(code) => code,
        // Whoever closed the pipe has all that they want.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            output::error(&error);
            ExitCode::FAILURE
        }
    }
}
