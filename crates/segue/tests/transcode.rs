//! Every recorded session that is one file, transcoded to every format that is one file.
#![allow(clippy::unwrap_used)]

use segue::registry::AGENTS;
use segue::{Segue, TranscodeOptions};
use testkit::profile;

/// The bytes of each fixture that its agent's format reads by itself.
fn files() -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for agent in AGENTS.iter().filter(|agent| agent.format.is_some()) {
        for fixture in testkit::fixtures(agent.id).into_iter().filter(|fixture| fixture.name == "tools") {
            let scratch = fixture.scratch();
            let path = fixture.locate(agent, &scratch).path;
            // jcode's recording has its conversation in a second file.
            if !matches!(path.extension(), Some("db" | "zstd"))
                && !path.with_extension("journal.jsonl").exists()
            {
                files.push((agent.id.to_string(), std::fs::read(path).unwrap()));
            }
        }
    }
    files
}

#[test]
fn every_prompt_and_call_arrives_and_the_output_is_always_the_same() {
    let (scratch, files) = (testkit::Scratch::new(), files());
    let segue = Segue::new(scratch.env.clone());
    let summary = |bytes: &[u8]| {
        let read = segue.decode(bytes, "-".as_ref()).unwrap();
        let prompts: Vec<_> = read.prompts().map(|prompt| prompt.text().into_owned()).collect();
        (prompts, read.entries.iter().filter(|entry| !entry.calls().is_empty()).count())
    };
    assert!(files.len() >= 7, "{}", files.len());
    for (from, input) in &files {
        for to in AGENTS.iter().filter(|agent| agent.format.is_some_and(|format| format.encoder.is_some())) {
            let run = || {
                let mut output = Vec::new();
                let done = segue::transcode(
                    input.as_slice(),
                    to.id.as_str(),
                    &mut output,
                    &TranscodeOptions::default(),
                );
                assert_eq!(done.unwrap().source.agent.as_str(), from);
                output
            };
            let output = run();
            assert!(output == run(), "{from} to {}", to.id);
            let stored =
                segue::core::kit::Format::read_any(to.format, output.as_slice(), "-".as_ref()).unwrap();
            assert_eq!(profile::faults(&stored.entries), [""; 0], "{from} to {}", to.id);
            let ((sent, steps), (arrived, arrived_steps)) = (summary(input), summary(&output));
            // A format that keeps its marks in a second file reads a note back as a prompt.
            assert!(sent.iter().all(|prompt| arrived.contains(prompt)), "{from} to {}: {arrived:?}", to.id);
            assert_eq!(steps, arrived_steps, "{from} to {}", to.id);
        }
    }
}
