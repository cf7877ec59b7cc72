//! A history of any length fits, and what was cut can be had back.

use proptest::prelude::*;
use segue::core::steps::Cost;
use segue::core::{Entry, Loss, NoteKind};
use segue::{Action, CopyOptions, Options, Session};
use serde_json::{Value, json};
use testkit::generate::{PNG, check};
use testkit::profile;

use crate::native::{append, type_turn};
use crate::world::{AGENTS, World};

fn budget(tokens: usize) -> Options {
    Options::default().with_copy(CopyOptions::default().with_budget(Some(tokens)))
}

/// Adds turns that each have a prompt, a call with this output, an edit, a plan and an answer.
fn work(session: &Session, outputs: impl Iterator<Item = Value>) {
    let (mut records, mut parent) = (Vec::new(), "a".to_owned());
    for (turn, output) in (2..).zip(outputs) {
        let call = |id, name, input| json!({"type": "tool_use", "id": format!("{id}{turn}"), "name": name, "input": input});
        let result = |id, content| json!({"type": "tool_result", "tool_use_id": format!("{id}{turn}"), "content": content});
        let todos = json!([{"content": format!("Step {turn}"), "status": "completed"}, {"content": "Ship", "status": "pending"}]);
        let calls = [
            call("b", "Bash", json!({"command": format!("test {turn}")})),
            call("w", "Write", json!({"file_path": format!("src/{}.rs", turn % 3), "content": "x"})),
            call("t", "TodoWrite", json!({"todos": todos})),
        ];
        let results = [result("b", output), result("w", json!("ok")), result("t", json!("ok"))];
        let messages = [
            ("user", json!(format!("Do step {turn}."))),
            ("assistant", json!(calls)),
            ("user", json!(results)),
            ("assistant", json!(format!("Step {turn} is done."))),
        ];
        for (line, (role, content)) in messages.into_iter().enumerate() {
            let uuid = format!("{turn}-{line}");
            records.push(
                json!({"type": role, "uuid": uuid, "parentUuid": parent, "message": {"content": content}}),
            );
            parent = uuid;
        }
    }
    append(session, &records);
}

fn outputs(entries: &[Entry]) -> Vec<String> {
    entries.iter().filter_map(|entry| entry.calls().first()).map(|call| call.output().into_owned()).collect()
}

#[test]
fn any_history_fits_any_budget() {
    let sizes = proptest::collection::vec(prop_oneof![4 => 1..3000usize, 1 => 3000..60_000usize], 1..30);
    check(
        40,
        (sizes, 1500..30_000usize, proptest::sample::select(&AGENTS[1..])),
        |(sizes, tokens, agent)| {
            let world = World::new();
            let original = world.start();
            work(&original, sizes.iter().map(|size| json!("日x{".repeat(size.div_ceil(5)))));
            let copy = world.convert_with(&original, agent, &budget(tokens)).session;
            let stored = copy.read_stored().unwrap();
            assert_eq!(profile::faults(&stored.entries), [""; 0]);
            assert!(Cost::of_view(&stored.entries).tokens <= tokens);
            let view = testkit::model_view(&stored.entries).concat();
            assert!(view.contains("t0") && view.contains(&format!("Do step {}.", sizes.len() + 1)));
            // Reading the copy gives every turn in full.
            assert_eq!(
                outputs(&world.segue.read(&copy).unwrap().entries),
                outputs(&original.read_stored().unwrap().entries)
            );
        },
    );
}

#[test]
fn old_output_is_shortened_before_any_turn_is_hidden() {
    let world = World::new();
    let original = world.start();
    work(&original, (0..6).map(|_| json!("line of output\n".repeat(1000))));
    let done = world.convert_with(&original, "pi", &budget(14_000));
    let lengths: Vec<_> = outputs(done.session.read_stored().unwrap().model_view())
        .iter()
        .map(|output| output.len() > 2000)
        .collect();
    assert_eq!(
        (lengths, done.report.count(Loss::TurnDigested)),
        (vec![false, false, false, false, true, true], 0)
    );
}

#[test]
fn the_digest_reads_well_and_is_not_carried_on() {
    let world = World::new();
    let original = world.start();
    work(&original, (0..12).map(|_| json!("line of output\n".repeat(70))));
    let copy = world.convert_with(&original, "codex", &budget(2500)).session;
    let stored = copy.read_stored().unwrap();
    let digest = stored.entries.iter().find(|entry| entry.note_kind() == Some(NoteKind::Digest)).unwrap();
    insta::assert_snapshot!(digest.text().replace(copy.locator.id.as_str(), "ID"));

    type_turn(&copy, "last");
    let onward = world.convert(&copy, "pi").session.read_stored().unwrap();
    assert!(onward.entries.iter().all(Entry::is_sent) && onward.prompts().count() == 14);
    assert_eq!(world.convert(&copy, "claude").action, Action::Forked);
}

#[test]
fn only_the_newest_of_many_screenshots_are_sent() {
    let world = World::new();
    let original = world.start();
    work(&original, (0..300).map(|_| json!([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}])));
    for agent in &AGENTS[1..] {
        let stored = world.convert(&original, agent).session.read_stored().unwrap();
        assert_eq!(profile::faults(&stored.entries), [""; 0]);
        let last = stored.entries.iter().rev().find_map(|entry| entry.calls().first()).unwrap();
        assert!(last.parts().iter().any(|part| part.as_media().is_some()), "{agent}");
    }
}

#[test]
fn one_screenshot_over_the_limit_costs_one_screenshot() {
    use base64::Engine;
    let base64 = base64::engine::general_purpose::STANDARD;
    let large = base64.encode([base64.decode(PNG).unwrap(), vec![0; 150_000]].concat());
    let world = World::new();
    let original = world.start();
    work(&original, (0..41).map(|_| json!([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": large}}])));
    assert_eq!(world.convert(&original, "codex").report.count(Loss::MediaDropped), 1);
}

#[test]
fn a_small_window_leaves_room_for_the_agents_own_prompt() {
    let world = World::new();
    world.scratch.write(".codex/config.toml", "model_context_window = 32768");
    let original = world.start();
    work(&original, (0..60).map(|_| json!("line of output\n".repeat(300))));
    let stored = world.convert(&original, "codex").session.read_stored().unwrap();
    assert!((8_000..12_000).contains(&Cost::of_view(&stored.entries).tokens));
}

#[test]
fn what_was_cut_comes_back_with_its_secrets_only_if_they_were_allowed() {
    for allow_secrets in [false, true] {
        let world = World::new();
        let original = world.start();
        let half = "line of output\n".repeat(500);
        work(&original, (0..6).map(|_| json!(format!("{half}DB_PASSWORD=hunter2\n{half}"))));
        let mut options = budget(14_000);
        options.copy.allow_secrets = allow_secrets;
        let copy = world.convert_with(&original, "pi", &options).session;
        let fresh = world.convert_with(&copy, "pi", &Options::default().with_new(true)).session;
        let oldest = &outputs(&fresh.read_stored().unwrap().entries)[0];
        assert_eq!((oldest.contains("DB_PASSWORD="), oldest.contains("hunter2")), (true, allow_secrets));
    }
}
