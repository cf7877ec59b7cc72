use std::process::ExitCode;

use camino::Utf8PathBuf;
use segue::{Action, CopyOptions, Options};

use super::{Context, Outcome};
use crate::args::positive;
use crate::{hand_off, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// Make the history fit in this many tokens
    #[arg(long, value_name = "TOKENS", value_parser = positive())]
    budget: Option<usize>,
    /// Go on in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<Utf8PathBuf>,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(context: &Context, Args { session, budget, cwd, dry_run }: Args) -> Outcome {
    let session = context.segue.select(&session)?;
    let options = Options::default()
        .with_copy(CopyOptions::default().with_budget(budget))
        .with_cwd(cwd)
        .with_dry_run(dry_run);
    let done = context.segue.repair(&session, &options)?;
    if !context.json && done.action == Action::Reused && done.row.session == session.reference() {
        output::note(format_args!("{} is healthy; nothing was written.", done.row.session));
        return Ok(ExitCode::SUCCESS);
    }
    hand_off::print(context, &done)
}
