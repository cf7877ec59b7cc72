#![no_main]

use segue::core::kit::{Format, Transcript};
use segue::registry::AGENTS;
use segue_fuzz::store::Place;
use testkit::profile;

/// The formats of one file that hold segue's marks.
const FORMATS: [&str; 8] = ["codex", "gemini", "pi", "commandcode", "opencode", "mimocode", "kilo", "omp"];

fn read(bytes: &[u8]) -> Option<Transcript> {
    Format::read_any(AGENTS.iter().filter_map(|agent| agent.format), bytes, "-".as_ref()).ok()
}

/// A session goes to another agent and on to Claude Code, and keeps every entry.
fn check(data: &[u8]) {
    let Some(source) = read(data) else { return };
    let ids =
        |transcript: &Transcript| transcript.conversation().map(|(_, entry, _)| entry.id).collect::<Vec<_>>();
    let mut bytes = data.to_vec();
    for agent in [FORMATS[data.len() % FORMATS.len()], "claude"] {
        let input = std::mem::take(&mut bytes);
        segue::transcode(input.as_slice(), agent, &mut bytes, &Default::default()).unwrap();
        let copy = read(&bytes).unwrap();
        assert_eq!(profile::faults(&copy.entries), [""; 0], "{agent}");
        assert_eq!(ids(&copy), ids(&source), "{agent} lost an entry");
    }
}

segue_fuzz::target!(Place::File(".jsonl").seeds("claude"), check);
