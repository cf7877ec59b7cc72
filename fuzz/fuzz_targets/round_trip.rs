#![no_main]

use segue::{Options, Segue};
use segue_fuzz::store::Place;
use testkit::{Scratch, profile};

/// The writers that need no program of the agent's.
const WRITERS: [&str; 7] = ["codex", "gemini", "pi", "grok", "jcode", "commandcode", "agentty"];

/// A Claude Code session goes to another agent and back, and keeps every entry.
fn check(data: &[u8]) {
    let scratch = Scratch::new();
    scratch.write(".claude/projects/p/source.jsonl", data);
    let segue = Segue::new(scratch.env.clone());
    let mut session = segue.select("claude:source").unwrap();
    let Ok(source) = segue.read(&session) else { return };
    let options = Options { cwd: Some(".".into()), new: true, ..Options::default() };
    for agent in [WRITERS[data.len() % WRITERS.len()], "claude"] {
        session = segue.convert(&session, segue.agent(agent).unwrap(), &options).unwrap().session;
        let copy = session.read_stored().unwrap();
        assert_eq!(profile::faults(&copy.entries), [""; 0], "{agent}");
        let ids = copy.conversation().map(|(_, entry, _)| entry.id);
        assert!(ids.eq(source.entries.iter().map(|entry| entry.id)), "{agent} lost an entry");
    }
}

segue_fuzz::target!(Place::File(".jsonl").seeds("claude"), check);
