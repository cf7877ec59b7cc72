use std::process::ExitCode;

use super::{Context, Outcome, setup};
use crate::output;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Put one of these in your shell's start-up file:
  eval \"$(segue init bash)\"
  eval \"$(segue init zsh)\"
  segue init fish | source")]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: Shell,
    /// Do not bind Ctrl-G to the picker
    #[arg(long)]
    no_key: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(Context { segue, .. }: &Context, args: Args) -> Outcome {
    let shell = match args.shell {
        Shell::Bash => switch::Shell::Bash,
        Shell::Zsh => switch::Shell::Zsh,
        Shell::Fish => switch::Shell::Fish,
    };
    output::print(&shell.script(segue, &setup::program(segue.env())?, !args.no_key))?;
    Ok(ExitCode::SUCCESS)
}
