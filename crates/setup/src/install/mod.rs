//! Putting `/segue` and the MCP server into agents, and taking exactly that out again.

mod entries;
mod plugins;
mod receipt;

use camino::{Utf8Path, Utf8PathBuf};
pub use plugins::{install_plugins, remove_plugins};
use segue::core::Result;
use segue::{Env, Installation, Segue};

use self::entries::Entries;
use self::receipt::Receipt;
use crate::edit::{Edits, Order};
use crate::{Change, Proposal};

/// The name of all that segue installs.
pub(crate) const NAME: &str = "segue";

/// The path by which agents should start `running`: the one on the `PATH` if that leads to it, as a package
/// manager's link outlives upgrades.
pub fn program_path(env: &Env, running: Utf8PathBuf) -> Utf8PathBuf {
    let is_same = |found: &Utf8PathBuf| found.canonicalize_utf8().ok() == running.canonicalize_utf8().ok();
    env.system().find_program(env, NAME).filter(is_same).unwrap_or(running)
}

/// What installing into every installed agent would change. `program` is segue itself.
pub fn propose(segue: &Segue, program: &Utf8Path) -> Result<Proposal> {
    let mut receipt = Receipt::load(segue.env());
    let mut proposal =
        each_agent(segue, agents(segue).filter(|each| each.is_installed()), |entries, edits| {
            let changes = entries.install(edits, program)?;
            receipt.record(edits, |undone| entries.remove(undone).map(drop))?;
            Ok(changes)
        });
    receipt.save(segue.env(), &mut proposal.edits, Order::First)?;
    Ok(proposal)
}

/// What taking segue out of every agent would change, installed or not.
pub fn propose_removal(segue: &Segue) -> Result<Proposal> {
    let mut receipt = Receipt::load(segue.env());
    let mut proposal = each_agent(segue, agents(segue), |entries, edits| {
        let changes = entries.remove(edits)?;
        receipt.restore(edits)?;
        Ok(changes)
    });
    receipt.release_folders(&mut proposal.edits, proposal.problems.is_empty());
    receipt.save(segue.env(), &mut proposal.edits, Order::Last)?;
    Ok(proposal)
}

/// Whether installing would change nothing in this agent. `None` if segue cannot be installed into it.
pub(crate) fn is_set_up(segue: &Segue, agent: &Installation, program: &Utf8Path) -> Option<bool> {
    agents(segue).find(|main| std::ptr::eq(*main, agent))?;
    let changes = Entries::of(segue, agent)?.install(&mut Edits::default(), program);
    Some(changes.is_ok_and(|changes| changes.iter().all(|change| !change.status.writes())))
}

/// The agents that describe their set-up, each once, in its main store.
pub fn agents(segue: &Segue) -> impl Iterator<Item = &Installation> {
    let mut seen = std::collections::HashSet::new();
    segue
        .installations()
        .iter()
        .filter(move |each| seen.insert(each.id()) && each.agent.config(&each.env).is_some())
}

/// An agent with a file that does not parse is left wholly alone, and does not hold the others up.
fn each_agent<'a>(
    segue: &Segue,
    agents: impl Iterator<Item = &'a Installation>,
    mut work: impl FnMut(&Entries, &mut Edits) -> Result<Vec<Change>>,
) -> Proposal {
    let mut proposal = Proposal::default();
    for entries in agents.filter_map(|agent| Entries::of(segue, agent)) {
        let mut edits = Edits::default();
        match work(&entries, &mut edits) {
            Ok(changes) => {
                proposal.changes.extend(changes);
                proposal.edits.extend(edits);
            }
            Err(problem) => proposal.problems.push(problem),
        }
    }
    proposal
}
