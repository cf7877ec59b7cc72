use std::process::ExitCode;

use segue::core::text::counted;
use segue::{Error, Filter, Listing, RowJson};

use super::{Context, Outcome};
use crate::args::FilterArgs;
use crate::output::{self, DIM};
use crate::table;

#[derive(Debug, Default, clap::Args)]
pub struct Args {
    /// Also each copy of a conversation, and sub-agent, headless and empty sessions
    #[arg(long, short)]
    all: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

const MOST_WARNINGS: usize = 3;

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let listing = segue.list(&Filter { all: args.all, ..args.filter.into_filter(segue.env())? });
    listing.errors.iter().take(MOST_WARNINGS).for_each(output::warning);
    let rows: Vec<_> = listing.sessions.iter().map(|each| &each.row).collect();
    if *json {
        output::json(&rows.iter().copied().map(RowJson::from).collect::<Vec<_>>())?;
    } else if !rows.is_empty() {
        output::print(&table::sessions(segue.env(), &rows))?;
    }
    footer(&listing);
    if rows.is_empty() {
        Err(Error::NoSessions { searched: segue.roots() }.into())
    } else {
        Ok(ExitCode::SUCCESS)
    }
}

fn footer(listing: &Listing) {
    let hidden = [
        (listing.hidden_runs, "sub-agent, headless or empty session"),
        (listing.hidden_copies, "earlier session"),
    ];
    let hidden: Vec<_> = hidden
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count, noun))
        .collect();
    let more_errors = listing.errors.len().saturating_sub(MOST_WARNINGS);
    let lines = [
        (!hidden.is_empty()).then(|| format!("{} hidden; --all shows them.", hidden.join(" and "))),
        (listing.over_limit > 0).then(|| format!("{} more beyond --limit.", listing.over_limit)),
        (more_errors > 0).then(|| format!("{more_errors} more could not be read.")),
    ];
    lines.into_iter().flatten().for_each(|line| output::note(format_args!("{DIM}{line}{DIM:#}")));
}
