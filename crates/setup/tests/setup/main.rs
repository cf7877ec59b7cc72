//! Setting up and carrying, in a scratch home that has all five agents.
#![allow(clippy::unwrap_used)]

mod current;
mod doctor;
mod files;
mod install;
mod interrupted;
mod rules;
mod servers;
mod updates;

use std::collections::BTreeMap;
use std::fmt::Write;

use segue::Segue;
use setup::Proposal;
use setup::carry::{self, Options};
use testkit::{FakeSystem, Scratch, in_json, with_slashes};

const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "opencode", "pi"];

struct Home {
    scratch: Scratch,
    segue: Segue,
}

impl Home {
    fn with(files: &[(&str, &str)]) -> Self {
        let installed = |system: FakeSystem, name| system.with_program(name, |_, _| Default::default());
        let scratch = Scratch::with_system(AGENTS.into_iter().fold(FakeSystem::default(), installed));
        for (path, text) in files {
            scratch.write(path, text.replace("$HOME", &with_slashes(scratch.env.home().as_str())));
        }
        Self { segue: Segue::new(scratch.env.clone()), scratch }
    }

    fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.scratch.env.home().join(path)).unwrap()
    }

    /// Every file but the lock, by its path in the home.
    fn files(&self) -> BTreeMap<String, String> {
        let names = self.scratch.files().into_iter();
        let names =
            names.map(|path| with_slashes(path.strip_prefix(self.scratch.env.home()).unwrap().as_str()));
        names
            .filter(|name| !name.ends_with("write.lock"))
            .map(|name| (name.clone(), self.read(&name)))
            .collect()
    }

    fn propose(&self, target: &str, options: &Options) -> segue::core::Result<Proposal> {
        carry::propose(&self.segue, self.segue.agent(target).unwrap(), options)
    }

    fn carry(&self, target: &str, options: &Options) -> String {
        self.apply(self.propose(target, options).unwrap())
    }

    /// Applies it, and gives what it said and the files that it changed.
    fn apply(&self, proposal: Proposal) -> String {
        let (before, mut text) = (self.files(), String::new());
        proposal.apply(&self.scratch.env).unwrap();
        for change in &proposal.changes {
            writeln!(text, "{} {} {}", change.status, change.kind, change.name).unwrap();
            change.notes.iter().for_each(|note| writeln!(text, "  {note}").unwrap());
        }
        proposal.problems.iter().for_each(|problem| writeln!(text, "problem: {problem}").unwrap());
        let is_new = |(path, content): &(String, String)| {
            !path.contains("state/") && before.get(path) != Some(content)
        };
        for (path, content) in self.files().into_iter().filter(is_new) {
            writeln!(text, "=== {path}\n{}", content.trim_end()).unwrap();
        }
        let home = self.scratch.env.home();
        with_slashes(text.replace(&in_json(home), "~").replace(home.as_str(), "~"))
    }
}

/// What carrying `files` from `source` does in each other agent.
fn to_every_other(source: &str, files: &[(&str, &str)]) -> String {
    let options = Options { from: source.parse().ok(), ..Options::default() };
    let carry = |target| {
        let home = Home::with(files);
        let said = home.carry(target, &options);
        assert!(!home.propose(target, &options).unwrap().writes(), "carrying to {target} twice changes more");
        format!("######## to {target}\n{said}\n")
    };
    AGENTS.into_iter().filter(|target| *target != source).map(carry).collect()
}

fn system_time(time: jiff::Timestamp) -> std::time::SystemTime {
    std::time::UNIX_EPOCH + std::time::Duration::from_secs(time.as_second().unsigned_abs())
}
