#![no_main]

use segue::{Options, Segue};
use testkit::{Scratch, profile};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let scratch = Scratch::new();
    scratch.write(".claude/projects/p/source.jsonl", data);
    let segue = Segue::new(scratch.env.clone());
    let mut session = segue.select("source").unwrap();
    let Ok(source) = segue.read(&session) else { return };
    let options = Options { cwd: Some(".".into()), new: true, ..Options::default() };
    for agent in ["codex", "gemini", "pi", "claude"] {
        session = segue.convert(&session, segue.agent(agent).unwrap(), &options).unwrap().session;
        let copy = session.read_stored().unwrap();
        assert_eq!(profile::faults(&copy.entries), [""; 0], "{agent}");
        let ids = copy.conversation().map(|(_, entry, _)| entry.id);
        assert!(ids.eq(source.entries.iter().map(|entry| entry.id)), "{agent} lost an entry");
    }
});
