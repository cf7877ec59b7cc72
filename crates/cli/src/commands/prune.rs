use std::process::ExitCode;

use anyhow::{bail, ensure};
use interchange::archive::Pruning;
use search::When;
use segue::RowJson;
use segue::core::text::counted;

use super::{Context, Outcome};
use crate::{output, table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Also archive and remove the conversations that have been idle since then: a date, or an age such as 90d
    #[arg(long, value_name = "WHEN")]
    older_than: Option<When>,
    /// Show what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let env = segue.env();
    let mut pruning = Pruning::plan(segue, args.older_than.map(|when| when.start(env.now())).transpose()?);
    pruning.errors.drain(..).for_each(output::warning);
    if pruning.sessions.is_empty() {
        output::note("Nothing to prune.");
    } else {
        if !json {
            output::print(&table::sessions(
                env,
                &pruning.sessions.iter().map(|each| &each.row).collect::<Vec<_>>(),
            ))?;
        }
        let what = describe(&pruning);
        if args.dry_run {
            output::note(format_args!("Dry run: {what} would go to the trash."));
        } else {
            if !args.yes {
                ensure!(output::is_interactive(), "{what} can go to the trash; pass --yes to remove them");
                if !output::confirm_or(false, format_args!("Move {what} to the trash?"))? {
                    bail!("nothing was removed");
                }
            }
            pruning = pruning.apply(segue)?;
            pruning.errors.iter().for_each(output::warning);
            output::note(format_args!("Moved {} to the trash.", describe(&pruning)));
        }
    }
    if *json {
        output::json(&pruning.sessions.iter().map(|each| RowJson::from(&each.row)).collect::<Vec<_>>())?;
    }
    Ok(if pruning.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe(Pruning { sessions, .. }: &Pruning) -> String {
    let megabytes = sessions.iter().map(|each| each.bytes).sum::<u64>().div_ceil(100_000) as f64 / 10.0;
    let archived = match sessions.iter().filter(|each| each.is_old).count() {
        0 => String::new(),
        old => format!("; {old} archived first"),
    };
    format!("{} ({megabytes:.1} MB{archived})", counted(sessions.len(), "session"))
}
