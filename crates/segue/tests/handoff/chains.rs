//! Nothing is lost, and nothing piles up, over any chain of agents.

use proptest::sample::select;
use segue::Options;
use segue::core::{Entry, Loss, NoteKind};
use testkit::generate::{check, codewords, transcript};
use testkit::{fixtures, model_view, profile};

use crate::world::{AGENTS, World};

fn images(entries: &[Entry]) -> usize {
    model_view(entries).concat().matches(" bytes>").count()
}

#[test]
fn a_to_b_to_c_to_a_loses_only_what_the_reports_name() {
    let agents = [(); 3].map(|()| select(&AGENTS[..]));
    check(64, (transcript(), agents), |(source, [a, b, c])| {
        let (world, independent) = (World::new(), Options::default().with_new(true));
        let (said, mut attached) = (model_view(&source.entries).concat(), images(&source.entries));
        let prompts = source.prompts().count();
        let mut done = world.hand_over(source, a, independent.clone());
        for next in [b, c, a, b] {
            let stored = done.session.read_stored().unwrap();
            let view = model_view(&stored.entries).concat();
            let [mut got, mut wanted] = [codewords(&view), codewords(&said)];
            // A call's result follows its parts once it is lowered to several.
            [&mut got, &mut wanted].into_iter().for_each(|words| words.sort_unstable());
            got.dedup();
            assert_eq!(got, wanted);
            assert!(attached - images(&stored.entries) <= done.report.count(Loss::MediaDropped));
            attached = images(&stored.entries);
            assert_eq!((profile::faults(&stored.entries), stored.prompts().count()), (Vec::new(), prompts));

            assert_eq!(
                stored.entries.iter().filter(|entry| entry.note_kind() == Some(NoteKind::HandOff)).count(),
                1
            );
            let names = stored.entries.iter().flat_map(Entry::calls).map(|call| call.name.as_str());
            assert!(names.filter(|name| name.starts_with("mcp__")).all(|name| name == "mcp__stock__lookup"));
            done = world.convert_with(&done.session, next, &independent);
        }
    });
}

#[test]
fn every_fixture_reaches_every_other_agent() {
    for from in AGENTS {
        for fixture in fixtures(from.parse().unwrap()) {
            let world = World::new();
            let source = fixture.read(world.segue.agent(from).unwrap().agent);
            // An attachment that the target cannot take becomes a line of text.
            let said = |entries: &[Entry]| -> Vec<_> {
                let words = |entry: &Entry| {
                    entry
                        .text()
                        .lines()
                        .filter(|line| !line.starts_with("[An attachment"))
                        .collect::<String>()
                };
                entries
                    .iter()
                    .filter(|entry| entry.is_sent() && !entry.is_aside())
                    .map(|entry| (entry.id, words(entry)))
                    .collect()
            };
            for to in AGENTS.into_iter().filter(|to| *to != from) {
                let copy =
                    world.hand_over(source.clone(), to, Options::default()).session.read_stored().unwrap();
                assert_eq!(profile::faults(&copy.entries), [""; 0], "{from}/{} in {to}", fixture.name);
                assert_eq!(said(&copy.entries), said(&source.entries), "{from}/{} in {to}", fixture.name);
                fixture.check_codewords(&model_view(&copy.entries).join("\n"));
            }
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "the recording ran in a folder of Unix")]
fn a_codex_script_and_patch_become_each_agents_own_calls() {
    let world = World::new();
    let source = testkit::Fixture::named("codex".parse().unwrap(), "tools")
        .read(world.segue.agent("codex").unwrap().agent);
    for to in ["claude", "gemini", "opencode", "pi"] {
        let copy = world.hand_over(source.clone(), to, Options::default()).session.read_stored().unwrap();
        let mut view = model_view(&copy.entries);
        view.retain(|item| item.starts_with("call") || item.starts_with("result"));
        insta::assert_snapshot!(format!("codex_tools_in_{to}"), view.join("\n"));
    }
}
