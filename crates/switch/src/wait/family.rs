//! Which processes are the agent's, and which of them speak for the person.

use std::collections::HashMap;

use camino::Utf8Path;
use nix::unistd::{Pid, getpgid, getpgrp};
use segue::core::env::Process;
use segue::{Env, Segue};

/// Every process, seen from the agent that segue started.
pub struct Family {
    agent: u32,
    all: HashMap<u32, Process>,
}

/// How a process came to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// The agent started it as a hook: directly, or through a shell that runs nothing else.
    Hook,
    /// It is part of some other command that the agent runs.
    Command,
    /// It is not below the agent, or is below another agent that this one started.
    Stranger,
}

fn pid_of(process: &Process) -> Pid {
    Pid::from_raw(process.pid.cast_signed())
}

/// Agents start their commands in process groups of their own.
fn is_in_our_group(process: &Process) -> bool {
    getpgid(Some(pid_of(process))) == Ok(getpgrp())
}

impl Family {
    pub fn of(env: &Env, agent: u32) -> Self {
        Self { agent, all: env.system().processes().into_iter().map(|each| (each.pid, each)).collect() }
    }

    /// The process, its parent and so on.
    fn lineage(&self, pid: u32) -> impl Iterator<Item = &Process> {
        std::iter::successors(self.all.get(&pid), |child| self.all.get(&child.parent?)).take(self.all.len())
    }

    fn is_member(&self, process: &Process) -> bool {
        self.lineage(process.pid).any(|each| each.pid == self.agent)
    }

    fn interface(&self) -> impl Iterator<Item = &Process> {
        self.all.values().filter(|process| self.is_member(process) && is_in_our_group(process))
    }

    /// The agent, and those of its descendants that share the terminal with it.
    pub fn on_terminal(&self) -> impl Iterator<Item = Pid> {
        self.interface().map(pid_of)
    }

    pub fn caller(&self, segue: &Segue, pid: u32) -> Caller {
        let is_agent = |process: &&Process| {
            process.pid == self.agent
                || segue.installations().iter().any(|each| process.is(each.agent.program))
        };
        let nearest = self.lineage(pid).skip(1).find(is_agent);
        if !nearest.is_some_and(|agent| self.is_member(agent) && is_in_our_group(agent)) {
            return Caller::Stranger;
        }
        let between: Vec<_> = self.lineage(pid).skip(1).take_while(|process| !is_agent(process)).collect();
        match (&between[..], self.all.get(&pid)) {
            ([], _) => Caller::Hook,
            ([shell], Some(hook)) if runs_only(shell, hook) => Caller::Hook,
            _ => Caller::Command,
        }
    }

    /// Whether the agent has this file open. Only Linux tells.
    pub fn has_open(&self, file: &Utf8Path) -> bool {
        let handles = self
            .interface()
            .filter_map(|process| std::fs::read_dir(format!("/proc/{}/fd", process.pid)).ok());
        let mut open = handles.flatten().flatten().filter_map(|handle| handle.path().read_link().ok());
        file.canonicalize().is_ok_and(|file| open.any(|open| open == file))
    }

    /// Whether `program` also runs in `folder` for someone else, who may be the one that wrote a session there.
    pub fn has_rival(&self, program: &str, folder: &Utf8Path) -> bool {
        let is_there = |process: &&Process| process.cwd.as_deref().is_none_or(|cwd| cwd == folder);
        let is_ours = |process: &Process| self.is_member(process) && is_in_our_group(process);
        self.all.values().filter(is_there).any(|process| process.is(program) && !is_ours(process))
    }
}

/// Whether the shell's script starts with the hook's program, and so feeds it nothing but the agent's own input.
fn runs_only(shell: &Process, hook: &Process) -> bool {
    let (Some(script), Some(program)) = (shell.argv.last(), hook.argv.first()) else { return false };
    let rest = script.trim_start_matches(['\'', '"']).strip_prefix(program.as_str());
    rest.is_some_and(|rest| !rest.replace("||", "").contains(['<', '|', ';', '\n']))
}
