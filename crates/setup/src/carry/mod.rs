//! Bringing one agent's set-up to another.
//!
//! ```no_run
//! let segue = segue::Segue::new(segue::Env::from_process()?);
//! let proposal = setup::carry::propose(&segue, segue.agent("codex")?, &Default::default())?;
//! proposal.apply(segue.env())?;
//! # Ok::<(), segue::Error>(())
//! ```

mod commands;
mod files;
mod instructions;
mod inventory;
mod ledger;
mod left_behind;
mod prompt;
mod rules;
mod secrets;
mod sections;
mod servers;
mod skills;
mod subagents;

use std::collections::BTreeMap;

pub use inventory::{Inventory, Item, inventory};
use segue::core::config::Scope;
use segue::core::secrets::Cleaner;
use segue::core::{AgentId, Error, Result};
use segue::{Installation, Segue};

use self::inventory::Side;
use self::ledger::Ledger;
use crate::edit::Edits;
use crate::{Change, Kind, Proposal, Status};

/// The kinds that can be carried.
const KINDS: [Kind; 7] =
    [Kind::Mcp, Kind::Skill, Kind::Command, Kind::Subagent, Kind::Instructions, Kind::Rule, Kind::Memory];

const EXISTS: &str = "a different one with this name is already there; --force replaces it";
const UPDATED: &str = "was carried before, and is brought up to date";

/// What to carry, and how.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Only this kind.
    pub kind: Option<Kind>,
    /// Only from this agent. Otherwise from every other, and the first to have a name wins.
    pub from: Option<AgentId>,
    /// Also replace entries of the same name that were not carried from that source, or were edited since.
    pub force: bool,
    /// Copy literal secrets into the user's own files. They never go into a project's.
    pub allow_secrets: bool,
}

impl Options {
    fn kinds(&self) -> impl Iterator<Item = Kind> {
        KINDS.into_iter().filter(|kind| self.kind.is_none_or(|wanted| wanted == *kind))
    }
}

/// One item that is being carried.
struct Job<'a> {
    item: &'a Item,
    source: &'a Side,
    target: &'a Side,
    options: &'a Options,
    /// Tells a secret as it does in sessions, also by the person's own patterns.
    cleaner: Cleaner,
}

/// What carrying to `target` would change. A file of the target's settings that does not parse is an error.
pub fn propose(segue: &Segue, target: &Installation, options: &Options) -> Result<Proposal> {
    if options.from == Some(target.id()) {
        return Err(Error::Refused("the source and the target are one agent; name another".into()));
    }
    let target = Side::of(target)?;
    let sources = Side::all(segue, options.from)?;
    let (mut proposal, mut unedited, mut taken) = (Proposal::default(), Edits::default(), BTreeMap::new());
    let mut ledger = Ledger::load(segue.env());
    let sources: Vec<_> = sources.iter().filter(|source| source.id != target.id).collect();
    for kind in options.kinds() {
        // An agent without commands gets them as skills.
        let becomes =
            if kind == Kind::Command && target.config.commands.is_none() { Kind::Skill } else { kind };
        let present = target.items(&mut proposal.edits, becomes)?;
        for source in sources.iter().copied() {
            let items = source.items(&mut unedited, kind).unwrap_or_else(|problem| {
                proposal.problems.push(problem);
                Vec::new()
            });
            for item in &items {
                let job = Job { item, source, target: &target, options, cleaner: segue.cleaner(false) };
                if matches!(kind, Kind::Rule | Kind::Memory) {
                    let change = rules::carry(&job, &mut proposal.edits, &mut ledger);
                    proposal
                        .changes
                        .push(change.unwrap_or_else(|problem| job.failed(problem, &mut proposal.problems)));
                    continue;
                }
                let key = (becomes, item.scope, job.name().to_lowercase());
                let change = match (taken.get(&key), kind) {
                    (Some((_, path)), _) if *path == item.real_path => continue,
                    (Some((first, _)), _) => job.change(&item.path).because(
                        Status::Skip,
                        format!("the one from {first} has the same name, and comes first"),
                    ),
                    (None, Kind::Mcp) if target.config.mcp.servers.is_empty() => job
                        .change(&item.path)
                        .because(Status::Skip, "segue cannot edit the target's list of servers"),
                    (None, Kind::Subagent) if target.config.subagents.folders.is_empty() => job
                        .change(&item.path)
                        .because(Status::Skip, "the target takes no sub-agent definitions"),
                    (None, Kind::Mcp) => match servers::read(&job, &mut unedited) {
                        Ok(server) => {
                            servers::carry(&job, server, &present, &mut proposal.edits, &mut ledger)?
                        }
                        Err(problem) => job.failed(problem, &mut proposal.problems),
                    },
                    (None, _) => files::carry(&job, &present, &mut proposal.edits, &mut ledger)
                        .unwrap_or_else(|problem| job.failed(problem, &mut proposal.problems)),
                };
                if change.status != Status::Skip {
                    taken.insert(key, (source.id, item.real_path.clone()));
                }
                proposal.changes.push(change);
            }
        }
    }
    for source in sources {
        match rules::remove_stale(source, &target, options, &mut proposal.edits) {
            Ok(changes) => proposal.changes.extend(changes),
            Err(problem) => proposal.problems.push(problem),
        }
        if options.kind.is_none() {
            proposal.changes.extend(left_behind::list(source, target.id, &mut unedited));
        }
    }
    ledger.save(segue.env(), &mut proposal.edits)?;
    Ok(proposal)
}

impl Job<'_> {
    /// The item's name in the target.
    fn name(&self) -> String {
        let name = &self.item.name;
        match (self.item.kind, &self.target.config.commands) {
            (Kind::Mcp, _) => crate::mcp::plain_name(name),
            (Kind::Command, Some(commands)) if commands.dialect.is_nested => name.clone(),
            (Kind::Command, Some(_)) => name.replace('/', "-"),
            (Kind::Command | Kind::Subagent, _) => {
                crate::mcp::plain_name(&name.to_lowercase().replace(['/', ' '], "-"))
            }
            _ => name.clone(),
        }
    }

    /// The target's own item of that name.
    fn counterpart<'a>(&self, present: &'a [Item]) -> Option<&'a Item> {
        let name = self.name();
        let is_named = |each: &Item| each.name.eq_ignore_ascii_case(&name) || each.name == self.item.name;
        present.iter().find(|each| each.scope == self.item.scope && is_named(each))
    }

    fn change(&self, path: &camino::Utf8Path) -> Change {
        let Item { kind, scope, name, .. } = self.item;
        let renamed = Some(self.name()).filter(|new| new != name).map(|new| format!("is named {new} there"));
        let change = Change::new(self.target.id, *kind, name, path);
        Change { from: Some(self.source.id), scope: *scope, notes: renamed.into_iter().collect(), ..change }
    }

    fn failed(&self, problem: Error, problems: &mut Vec<Error>) -> Change {
        problems.push(problem);
        self.change(&self.item.path).because(Status::Skip, "it cannot be read")
    }

    fn may_copy_secrets(&self) -> bool {
        self.options.allow_secrets && self.item.scope == Scope::User
    }

    /// Notes that the secret in `what` is held back, and how it could be let through.
    fn withhold(&self, change: &mut Change, what: &str, instead: &str) {
        change.withholds_secret = self.item.scope == Scope::User;
        let reason = match self.item.scope {
            Scope::User => "--allow-secrets copies it",
            Scope::Project => "a project's file never gets one",
        };
        change.notes.push(format!("{what} holds a secret ({reason}){instead}"));
    }
}
