//! A real agent records a session, segue converts it, another real agent resumes it, and its request is judged.

mod acp;
mod agents;
mod api;
mod desk;
mod install;
mod judge;
mod model;
mod report;
mod rewind;
mod settings;
mod stage;
mod story;
mod switching;
mod travel;

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueEnum;
use rayon::prelude::*;

use self::agents::Agent;
use self::install::Cache;
use self::report::Outcome;
use self::stage::Programs;
use self::story::Plot;
use crate::{markdown, project};

/// Names the segue binary to the process that runs inside the network namespace.
const ISOLATED: &str = "XTASK_ISOLATED_SEGUE";

#[derive(Debug, clap::Args)]
#[command(after_help = "Agents are installed in $SEGUE_AGENTS, by default ~/.cache/segue-agents.")]
pub struct Args {
    /// Try each agent's newest release, to catch a change of format; writes no page
    #[arg(long)]
    latest: bool,
    /// Each main agent once as source and once as target; writes no page
    #[arg(long)]
    subset: bool,
    /// Only the pairs among these; writes no page
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    agents: Vec<Agent>,
    /// Only the checks of switching and limits, or those whose name holds WORD; needs tmux
    #[arg(long, value_name = "WORD", num_args = 0..=1, default_missing_value = "", conflicts_with_all = ["subset", "agents"])]
    switching: Option<String>,
    /// Only the checks of other machines and moved folders; needs sshd
    #[arg(long, conflicts_with_all = ["subset", "agents", "switching"])]
    travel: bool,
    /// Test this binary instead of building one
    #[arg(long, value_name = "PATH")]
    segue: Option<Utf8PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let everyone = if args.subset || args.travel || args.switching.is_some() {
        &Agent::MAIN
    } else {
        Agent::value_variants()
    };
    let chosen = if args.agents.is_empty() { everyone } else { &args.agents };
    let agents: Vec<_> =
        Agent::value_variants().iter().copied().filter(|agent| chosen.contains(agent)).collect();
    let mut pairs = pairs(&agents, args.subset);
    pairs.retain(|&(source, target)| are_paired(source, target));
    ensure!(!pairs.is_empty(), "these agents form no pair; name Claude Code or Codex too");

    let cache = Cache::open(args.latest)?;
    let segue = if let Ok(segue) = std::env::var(ISOLATED) {
        segue.into()
    } else {
        let segue = project::binary(args.segue.as_deref(), &["--package", "segue-cli"])?;
        cache.install(&agents)?;
        isolate(&segue)?;
        segue
    };
    let find = |agent: &Agent| cache.find(*agent).with_context(|| format!("{agent} is not installed"));
    let node = cache.node().context("Node.js is not installed")?;
    let programs = Programs { segue, node, agents: agents.iter().map(find).collect::<Result<_>>()? };

    if let Some(word) = &args.switching {
        return switching::run(&programs, word, word.is_empty() && !args.latest);
    }
    if args.travel {
        return travel::run(&programs, !args.latest);
    }
    let (scratch, folder) = project::scratch("segue-conformance-")?;
    let outcome = play(&programs, &folder, &pairs);
    let tables = outcome.tables(&programs.agents);
    println!("{tables}");
    if !args.latest && !args.subset && args.agents.is_empty() {
        markdown::publish("docs/compatibility.md", &tables)?;
    }
    let failed = pairs.len() - outcome.passed();
    ensure!(
        failed == 0,
        "{failed} of {} pairs failed; their files are in {}",
        pairs.len(),
        scratch.keep().display()
    );
    match args.agents.is_empty() {
        true if args.subset => {
            switching::run(&programs, switching::QUICK, false).and(travel::run(&programs, false))
        }
        true => switching::run(&programs, "", !args.latest).and(travel::run(&programs, !args.latest)),
        false => Ok(()),
    }
}

/// Every source with every target, or only with the next in a ring.
fn pairs(agents: &[Agent], ring: bool) -> Vec<(Agent, Agent)> {
    let targets = |index: usize| agents.iter().cycle().skip(index + 1).take(agents.len());
    let from = |(index, &source): (usize, &Agent)| {
        let others = targets(index).filter(move |target| target.id() != source.id());
        others.take(if ring { 1 } else { usize::MAX }).map(move |target| (source, *target))
    };
    agents.iter().enumerate().flat_map(from).collect()
}

fn are_paired(one: Agent, other: Agent) -> bool {
    match (one.partners(), other.partners()) {
        (None, None) => true,
        (Some(partners), _) => partners.contains(&other),
        (_, Some(partners)) => partners.contains(&one),
    }
}

/// Becomes this same command in a network namespace that has only loopback, if one can be made.
fn isolate(segue: &Utf8Path) -> Result<()> {
    const WITH_LOOPBACK: &str = r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@""#;
    for flags in [&["--net"][..], &["--map-root-user", "--net"]] {
        let unshare = || {
            let mut command = Command::new("unshare");
            command.args(flags).args(["sh", "-c", WITH_LOOPBACK, "sh"]);
            command
        };
        if project::stdout(unshare().arg("true")).is_ok() {
            eprintln!("Running in a network namespace that has only loopback.");
            bail!(
                unshare()
                    .arg(std::env::current_exe()?)
                    .args(std::env::args_os().skip(1))
                    .env(ISOLATED, segue)
                    .exec()
            );
        }
    }
    eprintln!("warning: `unshare` and `ip` cannot make a network namespace here; the agents are not cut off");
    Ok(())
}

fn play(programs: &Programs, scratch: &Utf8Path, pairs: &[(Agent, Agent)]) -> Outcome {
    fn announce<T>(what: String, result: Result<T>) -> Option<T> {
        match &result {
            Ok(_) => eprintln!("ok      {what}"),
            Err(error) => eprintln!("FAILED  {what}: {error:#}"),
        }
        result.ok()
    }
    let record =
        |plot: Plot| announce(format!("{} records", plot.agent), story::record(programs, scratch, plot));
    let plots = programs.agents.iter().flat_map(|found| Plot::all_of(found.agent));
    let recordings: Vec<_> = plots.par_bridge().filter_map(record).collect();
    let judge = |&(source, target): &(Agent, Agent)| {
        let own: Vec<_> = recordings.iter().filter(|recording| recording.agent == source).collect();
        let result = match own.len() == Plot::all_of(source).len() {
            true => own.into_iter().try_for_each(|recording| story::hand_off(programs, recording, target)),
            false => Err(anyhow::anyhow!("a recording is missing")),
        };
        (source, target, announce(format!("{source} → {target}"), result).is_some())
    };
    let verdicts = pairs.iter().par_bridge().map(judge).collect();
    Outcome { recordings, verdicts }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subset_has_each_main_agent_on_both_sides() {
        let (sources, mut targets): (Vec<_>, Vec<_>) = pairs(&Agent::MAIN, true).into_iter().unzip();
        targets.rotate_right(1);
        assert_eq!((sources, targets), (Agent::MAIN.into(), Agent::MAIN.into()));
        assert_eq!(pairs(&Agent::MAIN, false).len(), 20);
        assert_eq!(pairs(&[Agent::OpenCode, Agent::OpenCode2], false), []);
    }
}
