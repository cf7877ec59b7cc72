use std::borrow::Borrow;
use std::io;
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use anyhow::anyhow;
use search::{Catalog, Index};
use segue::core::AgentId;
use segue::core::text::counted;
use segue::{Error, Filter, Listed, Listing, RowJson, Segue};

use super::{Context, Outcome};
use crate::args::FilterArgs;
use crate::{output, table};

#[derive(Debug, Default, clap::Args)]
pub struct Args {
    /// Also each copy of a conversation, and sub-agent, headless and empty sessions
    #[arg(long, short)]
    all: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

const MOST_WARNINGS: usize = 3;

pub fn run(context: &Context, args: Args) -> Outcome {
    let segue = &context.segue;
    if !args.filter.hosts.is_empty() {
        return crate::remote::find(
            context,
            &args.filter.hosts,
            &args.filter.to_remote_query(segue.env(), args.all)?,
        );
    }
    let query = args.filter.into_query(segue.env(), args.all)?;
    // Freeing every row would only delay the exit.
    let catalog = ManuallyDrop::new(Catalog::current(segue));
    let is_empty = match query.file {
        None => print(context, &catalog, &Listing::borrowing(catalog.sessions(), &query.filter))?,
        Some(_) => {
            let found = super::search::find(&Index::open(segue.env()), &catalog, &query)?;
            print(context, &catalog, &Listing::from(found))?
        }
    };
    if !is_empty {
        return Ok(ExitCode::SUCCESS);
    }
    let of_agents =
        Filter { agents: query.filter.agents.clone(), all: query.filter.all, ..Filter::default() };
    match Listing::borrowing(catalog.sessions(), &of_agents).sessions.len() {
        0 => Err(no_sessions(segue, &catalog, &query.filter)),
        others => Err(anyhow!(
            "no session matches the filters; widen them, as they leave out {}",
            counted(others, "session")
        )),
    }
}

/// Prints the listing, and returns whether it is empty.
fn print(context: &Context, catalog: &Catalog, listing: &Listing<impl Borrow<Listed>>) -> io::Result<bool> {
    let rows: Vec<_> = listing.sessions.iter().map(|each| &each.borrow().row).collect();
    if context.json {
        output::json(&rows.iter().copied().map(RowJson::from).collect::<Vec<_>>())?;
    } else if !rows.is_empty() {
        output::print(&table::sessions(context.segue.env(), &rows))?;
    }
    let errors = catalog.errors().iter().chain(&listing.errors);
    footer(errors, listing.hidden_runs, listing.hidden_copies, listing.over_limit);
    Ok(rows.is_empty())
}

/// Names the folders that were searched, or the reason why the agent's were not.
pub fn no_sessions(segue: &Segue, catalog: &Catalog, filter: &Filter) -> anyhow::Error {
    let is_shown = |agent: &AgentId| segue.installations().iter().any(|each| each.id() == *agent);
    match filter.agents.iter().find(|agent| !is_shown(agent)) {
        Some(agent) => {
            anyhow!("no sessions found; {agent} is hidden in {}", Segue::settings_path(segue.env()))
        }
        None => Error::NoSessions { searched: catalog.searched(filter) }.into(),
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
    lines.into_iter().flatten().for_each(output::hint);
}
