//! Putting `/segue` and the MCP server into agents, and taking exactly that out again.

mod entries;
mod hook_line;
mod plugins;
mod receipt;

use camino::{Utf8Path, Utf8PathBuf};
pub use plugins::{install_plugins, remove_plugins};
use segue::core::{AgentId, Error, Result};
use segue::{Env, Installation, Segue};

use self::entries::Entries;
pub(crate) use self::entries::is_our_hook;
use self::receipt::Receipt;
use crate::edit::{Edits, Order};
use crate::{Change, Kind, Proposal, Status};

/// The name of all that segue installs.
pub(crate) const NAME: &str = "segue";

/// Which agents, and which parts of segue, to install or remove. The default is all of both.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Only these agents, unless the list is empty.
    pub agents: Vec<AgentId>,
    /// Only this part.
    pub part: Option<Part>,
}

/// A part of what `setup` installs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// `/segue`, with the hooks that it needs.
    Command,
    /// The MCP server.
    Mcp,
}

impl Selection {
    /// The selected agents among those that segue can be installed into. Naming any other is an error.
    fn agents<'a>(&self, segue: &'a Segue) -> Result<Vec<&'a Installation>> {
        let all: Vec<_> = agents(segue).collect();
        if let Some(other) = self.agents.iter().find(|id| all.iter().all(|each| each.id() != **id)) {
            let names: Vec<_> = all.iter().map(|each| each.id().to_string()).collect();
            return Err(Error::Refused(format!(
                "segue cannot be set up in {other}; choose from {}",
                names.join(", ")
            )));
        }
        Ok(all.into_iter().filter(|each| self.includes(each)).collect())
    }

    fn includes(&self, agent: &Installation) -> bool {
        self.agents.is_empty() || self.agents.contains(&agent.id())
    }
}

/// The path by which agents should start `running`: the one on the `PATH` if that leads to it, as a package
/// manager's link outlives upgrades.
pub fn program_path(env: &Env, running: Utf8PathBuf) -> Utf8PathBuf {
    let is_same = |found: &Utf8PathBuf| found.canonicalize_utf8().ok() == running.canonicalize_utf8().ok();
    env.system().find_program(env, NAME).filter(is_same).unwrap_or(running)
}

/// What installing would change. An agent that is not on the `PATH` is set up only if it is named. `program` is
/// segue itself.
pub fn propose(segue: &Segue, program: &Utf8Path, selection: &Selection) -> Result<Proposal> {
    let mut receipt = Receipt::load(segue.env());
    let agents = selection
        .agents(segue)?
        .into_iter()
        .filter(|each| !selection.agents.is_empty() || each.is_installed());
    let mut proposal = each_agent(segue, agents, |entries, edits| {
        let changes = entries.install(edits, program, selection.part)?;
        receipt.record(edits, |undone| entries.remove(undone, None).map(drop))?;
        Ok(changes)
    });
    receipt.save(segue.env(), &mut proposal.edits, Order::First)?;
    Ok(proposal)
}

/// What taking segue out of the agents would change, whether they are installed or not.
pub fn propose_removal(segue: &Segue, selection: &Selection) -> Result<Proposal> {
    let mut receipt = Receipt::load(segue.env());
    let mut proposal = each_agent(segue, selection.agents(segue)?.into_iter(), |entries, edits| {
        let changes = entries.remove(edits, selection.part)?;
        // A file that still holds the other part is restored when that part goes too.
        let rest = entries.remove(&mut edits.copy()?, None).unwrap_or_default();
        receipt.restore(edits, |path| rest.iter().all(|change| change.path != path))?;
        Ok(changes)
    });
    let is_last = proposal.problems.is_empty() && selection.agents.is_empty() && selection.part.is_none();
    receipt.release_folders(&mut proposal.edits, is_last);
    receipt.save(segue.env(), &mut proposal.edits, Order::Last)?;
    Ok(proposal)
}

/// Whether the agent has a part of segue, and each part that it has is whole and up to date. `None` if segue
/// cannot be installed into it.
pub(crate) fn is_set_up(segue: &Segue, agent: &Installation, program: &Utf8Path) -> Option<bool> {
    agents(segue).find(|main| std::ptr::eq(*main, agent))?;
    let changes =
        Entries::of(segue, agent)?.install(&mut Edits::default(), program, None).unwrap_or_default();
    let (server, command): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.kind == Kind::Mcp);
    let present: Vec<_> = [server, command]
        .into_iter()
        .filter(|part| part.iter().any(|change| change.status != Status::Add))
        .collect();
    Some(!present.is_empty() && present.iter().flatten().all(|change| !change.status.writes()))
}

/// Whether this store of an agent has `/segue` and all of its hooks, and they lead to `program`.
pub fn has_hooks(segue: &Segue, agent: &Installation, program: &Utf8Path) -> bool {
    let install =
        |entries: Entries| entries.install(&mut Edits::default(), program, Some(Part::Command)).ok();
    let changes = Entries::of(segue, agent).and_then(install);
    changes.is_some_and(|changes| changes.iter().all(|change| !change.status.writes()))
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
