use anyhow::bail;
use camino::Utf8PathBuf;
use segue::Env;
use segue::core::AgentId;
use setup::install::{self, Part, Selection};

use super::{Context, Outcome};
use crate::{args, changes, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this agent; may be repeated [default: every installed one]
    #[arg(long, value_parser = args::agent(), hide_possible_values = true, value_delimiter = ',')]
    agent: Vec<AgentId>,
    /// Only this part [default: both]
    #[arg(long, value_name = "PART", ignore_case = true)]
    only: Option<Only>,
    /// Also install Every's compound-engineering plugin, through each agent's own command (uses the network)
    #[arg(long)]
    compound: bool,
    /// Take out what setup put in
    #[arg(long)]
    remove: bool,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Only {
    /// /segue, and its hooks
    Command,
    /// The MCP server
    Mcp,
}

/// The path by which agents start this program.
pub fn program(env: &Env) -> anyhow::Result<Utf8PathBuf> {
    Ok(install::program_path(env, std::env::current_exe()?.try_into()?))
}

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let env = segue.env();
    let part = args.only.map(|only| match only {
        Only::Command => Part::Command,
        Only::Mcp => Part::Mcp,
    });
    let selection = Selection { agents: args.agent, part };
    let mut proposal = if args.remove {
        install::propose_removal(segue, &selection)?
    } else {
        install::propose(segue, &program(env)?, &selection)?
    };
    if !args.remove && proposal.changes.is_empty() && proposal.problems.is_empty() {
        let programs: Vec<_> = install::agents(segue).map(|agent| agent.agent.program).collect();
        bail!("no agent to set up: none of {} is on PATH; install one", programs.join(", "));
    }
    if !args.dry_run {
        proposal.apply(env)?;
    }
    let plugins = match (args.remove, args.compound) {
        (true, _) if part.is_none() => install::remove_plugins(segue, &selection, args.dry_run),
        (false, true) => install::install_plugins(segue, &selection, args.dry_run),
        _ => setup::Proposal::default(),
    };
    proposal.changes.extend(plugins.changes);
    proposal.problems.extend(plugins.problems);

    if !json {
        output::print(&changes::describe(segue, &proposal.changes, args.dry_run))?;
        if args.remove && proposal.changes.is_empty() {
            output::note("Nothing of segue's is in any agent.");
        } else if !args.remove && !args.dry_run && part == Some(Part::Mcp) {
            output::note("\nRestart your agents.");
        } else if !args.remove && !args.dry_run && !proposal.changes.is_empty() {
            output::note("\nRestart your agents. Then, to go on in another:");
            let done = install::agents(segue)
                .filter(|agent| proposal.changes.iter().any(|change| change.agent == agent.id()));
            let usage = done
                .filter_map(|agent| Some((agent.name(), agent.agent.config(env)?.integration.usage.into())));
            output::note(output::fields(usage).trim_end());
        }
    }
    changes::finish(&proposal, *json, args.dry_run)
}
