//! The user's settings: hidden agents, more agents and store roots, patterns for masking, and who may get which
//! conversations.

mod accounts;
mod file;
mod fork;
mod hosts;
mod rule;
mod sharing;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use camino::Utf8PathBuf;
use session_core::agent::Agent;
use session_core::secrets::{Cleaner, Rules};
use session_core::{AgentId, Env, SessionRef};

use self::file::{File, Name, Recipient};
pub use self::hosts::HostName;
pub(crate) use self::hosts::{check_loans, loans_of};
use self::rule::Rule;
use crate::{Error, Installation, Result, Segue};

/// The stores and rules that the settings file gives.
#[derive(Debug, Default)]
pub(crate) struct Settings {
    /// Each agent's usual store comes before its other roots, and hidden agents come last.
    pub stores: Vec<Installation>,
    /// How many of them are not hidden.
    pub shown: usize,
    /// The roots that have a name, as they are when asked for by it.
    pub named: Vec<Installation>,
    then: Vec<AgentId>,
    hosts: Vec<HostName>,
    pub keep: bool,
    rules: Vec<Rule>,
    /// The numbers of the rules that reading a session has shown to hold for it.
    read_rules: Mutex<HashMap<SessionRef, BTreeSet<usize>>>,
    /// The person's own patterns for masking.
    pub secrets: Arc<Rules>,
    /// Why the file cannot be used.
    fault: Option<String>,
}

/// A store root from the settings.
#[derive(Debug, Clone)]
pub(crate) struct Root {
    pub name: Option<AgentId>,
    /// The variable that makes the agent use it, and its value.
    pub var: (&'static str, Utf8PathBuf),
}

impl Settings {
    pub fn load(env: &Env, agents: &[&'static Agent]) -> Self {
        let usual = || {
            agents
                .iter()
                .map(|&agent| Installation {
                    agent,
                    env: env.clone(),
                    root: None,
                    is_chosen: false,
                    secrets: Arc::default(),
                })
                .collect()
        };
        let plain = || Self { stores: usual(), shown: agents.len(), ..Self::default() };
        let applied = file::read(&Segue::settings_path(env)).and_then(|mut file| {
            file.spell_out(agents);
            plain().apply(env, &file)
        });
        applied.unwrap_or_else(|fault| Self { fault: Some(fault), ..plain() })
    }

    fn apply(mut self, env: &Env, file: &File) -> Result<Self, String> {
        for declared in &file.agent {
            let agents: Vec<_> = self.stores.iter().map(|each| each.agent).collect();
            if let Some(agent) = fork::declare(env, declared, &agents)? {
                self.stores.push(Installation { agent, ..self.stores[0].clone() });
            }
        }
        check_names(file, &self.stores)?;
        let secrets = Rules::new(&file.secrets.mask, &file.secrets.allow);
        let secrets = Arc::new(secrets.map_err(|error| format!("in [secrets], {error}"))?);
        self.stores.iter_mut().for_each(|store| store.secrets = secrets.clone());
        self.secrets = secrets.clone();
        self.then = file.then.iter().map(|name| name.0).collect();
        self.hosts.clone_from(&file.hosts);
        self.keep = file.keep;
        let names = |names: &[Recipient]| names.iter().map(|name| name.clone().among(&file.hosts)).collect();
        for root in &file.root {
            let Some(agent) =
                self.stores.iter().find(|each| each.id() == root.agent.0).map(|each| each.agent)
            else {
                continue;
            };
            let var = agent.root_vars.first();
            let var = *var.ok_or_else(|| format!("{} has no variable that moves its store", root.agent.0))?;
            let (name, path) = (root.name.map(|name| name.0), root.path.expand(env));
            let store = |is_chosen| Installation {
                agent,
                env: env.clone().with_var(var, &path),
                root: Some(Root { name, var: (var, path.clone()) }.into()),
                is_chosen,
                secrets: secrets.clone(),
            };
            self.rules
                .extend(root.share_with.as_ref().map(|with| Rule::root(&path, store(false), names(with))));
            self.named.extend(name.map(|_| store(true)));
            // The variable may name this very root already.
            let new = store(false);
            match self.stores.iter_mut().find(|each| each.is_same_store(&new)) {
                Some(old) if old.root.is_some() => return Err(format!("the root {path} is there twice")),
                Some(old) => *old = new,
                None => self.stores.push(new),
            }
        }
        self.rules.extend(
            file.folder.iter().map(|each| Rule::folder(&each.path.expand(env), names(&each.share_with))),
        );
        let is_hidden = |store: &Installation| {
            file.hide.iter().any(|name| name.0 == store.id() || name.0 == store.account())
        };
        self.stores.sort_by_key(is_hidden);
        self.shown = self.stores.partition_point(|store| !is_hidden(store));
        Ok(self)
    }
}

/// A build with only some agents shares the file with builds that have the rest.
fn check_names(file: &File, agents: &[Installation]) -> Result<(), String> {
    let mut known: Vec<_> = agents.iter().map(Installation::id).collect();
    let check =
        |name: &Name, known: &[AgentId]| match known.contains(&name.0) || !cfg!(feature = "all-agents") {
            true => Ok(()),
            false => {
                let known: Vec<_> = known.iter().map(AgentId::as_str).collect();
                Err(format!("\"{}\" is not one of: {}", name.0, known.join(", ")))
            }
        };
    file.root.iter().try_for_each(|root| check(&root.agent, &known))?;
    for Name(name) in file.root.iter().filter_map(|root| root.name) {
        if known.contains(&name) {
            return Err(format!("the name \"{name}\" is already an agent's or another root's"));
        }
        known.push(name);
    }
    let shared = file.root.iter().flat_map(|root| root.share_with.iter().flatten());
    let shared = shared.chain(file.folder.iter().flat_map(|folder| &folder.share_with));
    // Only the other machine knows its own agents and roots.
    let here = shared.filter_map(|recipient| match recipient.clone().among(&file.hosts) {
        Recipient::Here(name) => Some(name),
        _ => None,
    });
    here.chain(file.hide.iter().chain(&file.then).copied()).try_for_each(|name| check(&name, &known))
}

impl Segue {
    /// Where the settings file is, whether or not it exists.
    pub fn settings_path(env: &Env) -> Utf8PathBuf {
        env.config_home().join("segue/config.toml")
    }

    /// Fails if the settings file cannot be used. Every hand-off then fails too, as it may hold restrictions.
    pub fn check_settings(&self) -> Result<()> {
        let error =
            |cause: &String| Error::Settings { path: Self::settings_path(self.env()), cause: cause.clone() };
        self.settings.fault.as_ref().map(error).map_or(Ok(()), Err)
    }

    /// A cleaner for one conversation, which masks as the settings say, or not at all if `allow_secrets`.
    pub fn cleaner(&self, allow_secrets: bool) -> Cleaner {
        if allow_secrets { Cleaner::allowing_secrets() } else { Cleaner::new(self.settings.secrets.clone()) }
    }

    /// Whether each agent has one store, and no `share_with` rule is set.
    pub(crate) fn has_plain_stores(&self) -> bool {
        let settings = &self.settings;
        settings.fault.is_none()
            && settings.rules.is_empty()
            && settings.stores.iter().all(|each| each.root.is_none())
    }

    /// The agents and accounts that the settings name to go on in at a usage limit, in order.
    pub fn then(&self) -> &[AgentId] {
        &self.settings.then
    }

    /// The restricted roots and folders that do not exist. One that is misspelt protects nothing.
    pub fn missing_restricted_paths(&self) -> impl Iterator<Item = &camino::Utf8Path> {
        self.settings.rules.iter().map(|rule| rule.path.as_path()).filter(|path| !path.exists())
    }
}
