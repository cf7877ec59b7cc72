use std::process::ExitCode;

use search::Catalog;
use segue::core::text::counted;
use segue::{Error, Listed, Listing, RowJson};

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

pub fn run(Context { segue, json, .. }: &Context, args: Args) -> Outcome {
    let query = args.filter.into_query(segue.env(), args.all)?;
    let catalog = Catalog::current(segue);
    let Listing { sessions, hidden_runs, hidden_copies, over_limit, errors } = match query.file {
        None => catalog.list(&query.filter),
        Some(_) => super::search::find(segue, &catalog, &query)?.into(),
    };
    let rows: Vec<_> = sessions.iter().map(|Listed { row, .. }| row).collect();
    if *json {
        output::json(&rows.iter().copied().map(RowJson::from).collect::<Vec<_>>())?;
    } else if !rows.is_empty() {
        output::print(&table::sessions(segue.env(), &rows))?;
    }
    footer(catalog.errors().iter().chain(&errors), hidden_runs, hidden_copies, over_limit);
    if rows.is_empty() {
        Err(Error::NoSessions { searched: catalog.searched(&query.filter) }.into())
    } else {
        Ok(ExitCode::SUCCESS)
    }
}

/// Says what was left out.
pub fn footer<'a>(
    mut errors: impl Iterator<Item = &'a Error>,
    runs: usize,
    copies: usize,
    over_limit: usize,
) {
    errors.by_ref().take(MOST_WARNINGS).for_each(output::warning);
    let hidden: Vec<_> = [(runs, "sub-agent, headless or empty session"), (copies, "earlier session")]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count, noun))
        .collect();
    let more_errors = errors.count();
    let lines = [
        (more_errors > 0).then(|| format!("{more_errors} more could not be read.")),
        (!hidden.is_empty()).then(|| format!("{} hidden; --all shows them.", hidden.join(" and "))),
        (over_limit > 0).then(|| format!("{over_limit} more beyond --limit.")),
    ];
    lines.into_iter().flatten().for_each(|line| output::note(format_args!("{DIM}{line}{DIM:#}")));
}
