//! The health of each agent's store.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use rayon::prelude::*;
use segue::core::agent::{Locator, Retention, RunKind};
use segue::core::env::Command;
use segue::core::text::one_line;
use segue::core::{AgentId, Error, Loss, Report, SessionRef};
use segue::{Installation, Segue};
use serde::Serialize;

/// The health of one agent's installation and store.
#[derive(Debug, Clone, Serialize)]
pub struct Health {
    /// The agent that was examined.
    pub agent: AgentId,
    /// Where its command is, if it is installed.
    pub program: Option<Utf8PathBuf>,
    /// What the program prints for `--version`.
    pub version: Option<String>,
    /// Whether `segue setup` has nothing left to do in it. `None` where that does not apply.
    pub set_up: Option<bool>,
    /// The folders and files searched.
    pub searched: Vec<Utf8PathBuf>,
    /// The variables that move them, each with its value if it is set.
    pub variables: BTreeMap<&'static str, Option<String>>,
    /// How many sessions were read.
    pub read: usize,
    /// How many of those their agent would refuse, or lose turns of.
    pub damaged: usize,
    /// What is wrong with each of those.
    pub damage: BTreeMap<SessionRef, Vec<String>>,
    /// How many hold no conversation.
    pub empty: usize,
    /// Why each of the others, or the store itself, could not be read.
    pub skipped: Vec<String>,
    /// The record types that segue does not know, each with the number of sessions that have it.
    pub unknown_records: BTreeMap<String, usize>,
    /// The setting of its own clean-up, if that is on.
    pub cleanup_setting: Option<&'static str>,
    /// The sessions that the clean-up deletes within a week, the soonest first.
    pub expiring: Vec<Expiring>,
}

/// A session that its agent is about to delete.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Expiring {
    /// From when.
    pub expires: Timestamp,
    /// The session that was archived or removed.
    pub session: SessionRef,
    /// Its title.
    pub title: String,
}

impl Health {
    /// Whether the agent is installed, or has left anything behind.
    pub fn is_present(&self) -> bool {
        self.program.is_some() || self.read + self.empty + self.skipped.len() > 0
    }

    fn skip(&mut self, error: &Error) {
        self.skipped.push(one_line(&error.to_string(), 400));
    }

    fn count(&mut self, session: SessionRef, damage: Vec<String>, report: &Report) {
        self.read += 1;
        if !damage.is_empty() {
            self.damaged += 1;
            self.damage.insert(session, damage);
        }
        let unknown = [Loss::UnknownRecord, Loss::UnknownBlock, Loss::UnknownBookkeeping];
        for kind in unknown.into_iter().flat_map(|loss| report.examples(loss)) {
            *self.unknown_records.entry(one_line(kind, 60)).or_default() += 1;
        }
    }
}

/// Reads every session of every agent. `program` is segue itself.
pub fn examine(segue: &Segue, program: &Utf8Path) -> Vec<Health> {
    // Agents take a second or more to tell their version, which is no work for the pool that reads.
    std::thread::scope(|scope| {
        let agents = segue.installations().iter();
        let versions: Vec<_> = agents.clone().map(|agent| scope.spawn(|| version(agent))).collect();
        let stores: Vec<_> = agents.map(|agent| examine_store(segue, agent, program)).collect();
        let all = stores.into_iter().zip(versions);
        all.map(|(health, version)| Health { version: version.join().ok().flatten(), ..health }).collect()
    })
}

fn version(agent: &Installation) -> Option<String> {
    let output = agent.env.run(&Command::new([agent.agent.program, "--version"])).ok()?;
    let mut words = output.stdout.split_whitespace().map(|word| word.trim_start_matches('v'));
    words.find(|word| word.starts_with(|c: char| c.is_ascii_digit())).map(|word| one_line(word, 40))
}

fn examine_store(segue: &Segue, agent: &Installation, own_program: &Utf8Path) -> Health {
    let (env, info, retention) = (&agent.env, agent.agent, agent.agent.retention(&agent.env));
    let program = env.system().find_program(env, info.program);
    let mut health = Health {
        agent: info.id,
        version: None,
        set_up: program.as_ref().and_then(|_| crate::install::is_set_up(segue, agent, own_program)),
        program,
        searched: agent.roots(),
        variables: info.root_vars.iter().map(|name| (*name, env.var(name).map(Into::into))).collect(),
        read: 0,
        damaged: 0,
        damage: BTreeMap::new(),
        empty: 0,
        skipped: Vec::new(),
        unknown_records: BTreeMap::new(),
        cleanup_setting: retention.map(|retention| retention.setting),
        expiring: Vec::new(),
    };
    let store = agent.agent.store;
    let sessions = store.scan(env).unwrap_or_else(|error| {
        health.skip(&error);
        Vec::new()
    });
    let soon = env.now() + Retention::WARNING;
    let expiring = |locator: &Locator| {
        let (retention, row) = (retention?, store.peek(env, locator).ok()?);
        let expires = retention.expiry(locator, &row).filter(|expires| *expires <= soon)?;
        let is_conversation = row.kind != RunKind::Subagent && !row.is_empty();
        is_conversation.then_some(Expiring { expires, session: row.session, title: row.title })
    };
    let read = |(locator, _): &(Locator, _)| {
        (
            store.read(env, locator).map(|read| (segue::damage(&read), read.session, read.report)),
            expiring(locator),
        )
    };
    for (report, expiring) in sessions.par_iter().map(read).collect::<Vec<_>>() {
        health.expiring.extend(expiring);
        match report {
            Ok((damage, session, report)) => health.count(session, damage, &report),
            Err(Error::Empty { .. }) => health.empty += 1,
            Err(error) => health.skip(&error),
        }
    }
    health.skipped.sort();
    health.expiring.sort();
    health
}
