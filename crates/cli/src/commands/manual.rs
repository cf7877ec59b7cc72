//! Shell completions and the man page, both made from the argument definitions.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Outcome;
use crate::args::Cli;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn completions(args: Args) -> Outcome {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "segue", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

pub fn man() -> Outcome {
    let (out, mut command) = (&mut io::stdout().lock(), Cli::command().disable_help_subcommand(true));
    command.build();
    clap_mangen::Man::new(command.clone()).render(out)?;
    writeln!(out, ".SH AGENTS")?;
    for agent in segue::registry::AGENTS {
        writeln!(out, ".TP\n{}\n{}", agent.id, agent.name)?;
    }
    for subcommand in command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()) {
        writeln!(out, ".SH \"SEGUE {}\"", subcommand.get_name().to_uppercase())?;
        let (page, mut sections) = (clap_mangen::Man::new(subcommand.clone()), Vec::new());
        page.render_synopsis_section(&mut sections)
            .and_then(|()| page.render_options_section(&mut sections))?;
        out.write_all(String::from_utf8_lossy(&sections).replace("\n.SH", "\n.SS").as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}
