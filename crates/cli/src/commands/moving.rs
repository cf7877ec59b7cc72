use std::process::ExitCode;

use camino::Utf8PathBuf;
use segue::core::text::counted;

use super::{Context, Outcome};
use crate::{hand_off, output, table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder that the project was in
    old: Utf8PathBuf,
    /// The folder that it is in now
    new: Utf8PathBuf,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(Context { segue, json, .. }: &Context, Args { old, new, dry_run }: Args) -> Outcome {
    let moved = segue.move_sessions(&old, &new, dry_run)?;
    if *json {
        output::json(&moved.written)?;
    } else if !moved.written.is_empty() {
        output::print(&table::sessions(
            segue.env(),
            &moved.written.iter().rev().map(|done| &done.row).collect::<Vec<_>>(),
        ))?;
    }
    moved.written.iter().for_each(hand_off::explain);
    moved.errors.iter().for_each(output::warning);
    let count = counted(moved.written.len(), "session");
    match dry_run {
        true => output::note(format_args!("Dry run: {count} would go on in {new}. Nothing was written.")),
        false => output::note(format_args!("{count} moved to {new}.")),
    }
    if moved.already_there > 0 {
        output::hint(format_args!("{} had moved already.", counted(moved.already_there, "session")));
    }
    Ok(if moved.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
