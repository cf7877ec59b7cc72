use std::fmt::Write;

use anyhow::bail;
use segue::core::AgentId;
use segue::core::config::Scope;
use segue::core::text::{counted, one_line};
use setup::Kind;
use setup::carry::{self, Item, Options};

use super::{Context, Outcome};
use crate::output::{self, BOLD, DIM, short_path};
use crate::{args, changes};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this kind [default: all]
    #[arg(ignore_case = true)]
    what: Option<What>,
    /// The agent to carry from [default: every other]
    #[arg(long, value_name = "AGENT", value_parser = args::agent(), hide_possible_values = true)]
    from: Option<AgentId>,
    /// The agent to carry to; without it, what each agent has is shown
    #[arg(long, value_name = "AGENT", value_parser = args::agent(), hide_possible_values = true)]
    to: Option<AgentId>,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Also replace entries of the same name that you wrote or edited
    #[arg(long, requires = "to")]
    force: bool,
    /// Copy literal secrets without asking; they never go into a project's files
    #[arg(long, requires = "to")]
    allow_secrets: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum What {
    Mcp,
    Skills,
    Commands,
    Agents,
    Instructions,
    Rules,
    Memory,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let Args { what, from, to, dry_run, force, allow_secrets } = args;
    let kind = what.map(|what| match what {
        What::Mcp => Kind::Mcp,
        What::Skills => Kind::Skill,
        What::Commands => Kind::Command,
        What::Agents => Kind::Subagent,
        What::Instructions => Kind::Instructions,
        What::Rules => Kind::Rule,
        What::Memory => Kind::Memory,
    });
    let (Context { segue, json }, options) = (context, Options { kind, from, force, allow_secrets });
    let Some(target) = to else { return show(context, &options) };
    let target = segue.agent(target.as_str())?;
    let asks = output::is_interactive() && !dry_run;

    let mut proposal = carry::propose(segue, target, &options)?;
    let held = proposal.changes.iter().filter(|change| change.withholds_secret);
    let held: Vec<_> = held.map(|change| format!("{} {}", change.kind, one_line(&change.name, 60))).collect();
    if asks && !held.is_empty() {
        output::note(format_args!("These have a secret written out in them: {}.", held.join(", ")));
        if output::confirm_or(false, format_args!("Copy the secrets into {}'s own files?", target.name()))? {
            proposal = carry::propose(segue, target, &Options { allow_secrets: true, ..options })?;
        }
    }
    let description = changes::describe(segue, &proposal.changes, true);
    if !json {
        output::print(&description)?;
    } else if asks {
        output::note(description);
    }
    let count = counted(proposal.changes.iter().filter(|change| change.status.writes()).count(), "change");
    if !proposal.writes() {
        output::note(format_args!("Nothing to carry to {}.", target.name()));
    } else if asks && !output::confirm(format_args!("Make {count}?"))? {
        bail!("nothing was written");
    } else if !dry_run {
        proposal.apply(segue.env())?;
        output::note(format_args!("Made {count}, for {}'s next start.", target.name()));
    }
    changes::finish(&proposal, *json, dry_run)
}

fn show(Context { segue, json }: &Context, options: &Options) -> Outcome {
    let inventory = carry::inventory(segue, options)?;
    if *json {
        output::json(&inventory)?;
        return Ok(changes::report(&inventory.problems));
    }
    let name = |item: &Item| match (item.kind, item.scope) {
        (Kind::Instructions, _) => short_path(segue.env(), &item.path),
        (_, Scope::User) => one_line(&item.name, 60),
        (_, Scope::Project) => format!("{} {DIM}(project){DIM:#}", one_line(&item.name, 60)),
    };
    let mut text = String::new();
    for items in inventory.items.chunk_by(|a, b| a.agent == b.agent) {
        writeln!(text, "{BOLD}{}{BOLD:#}", segue.name_of(items[0].agent))?;
        for items in items.chunk_by(|a, b| a.kind == b.kind) {
            writeln!(
                text,
                "  {DIM}{:<14}{DIM:#}{}",
                items[0].kind,
                items.iter().map(name).collect::<Vec<_>>().join(", ")
            )?;
        }
    }
    output::print(&text)?;
    output::note(if text.is_empty() {
        "Nothing to carry was found."
    } else {
        "Add --to AGENT to carry these over."
    });
    Ok(changes::report(&inventory.problems))
}
