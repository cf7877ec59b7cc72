//! Long conversations, of which a later hand-off reads only the end.

use std::fs;

use proptest::prelude::*;
use segue::core::Loss;
use segue::{Action, HandOff, Session};
use serde_json::json;
use testkit::generate::check;

use crate::native::{append, retype_turn, touch, type_turn};
use crate::world::World;

const TURNS: usize = 520;
const PASSWORD: &str = "x7Kq92mZp4Lw";

/// A Claude Code session of over a thousand entries and a megabyte, compacted shortly before its end.
fn long_session(world: &World) -> Session {
    let session = world.start();
    let (mut records, mut parent) = (Vec::new(), "a".to_owned());
    let mut add = |id: String, mut record: serde_json::Value| {
        (record["uuid"], record["timestamp"]) = (id.as_str().into(), json!(world.scratch.env.now()));
        record["parentUuid"] = std::mem::replace(&mut parent, id).into();
        records.push(record);
    };
    for turn in 1..TURNS {
        if turn == TURNS - 5 {
            add("boundary".into(), json!({"type": "system", "subtype": "compact_boundary"}));
            add(
                "summary".into(),
                json!({"type": "user", "isCompactSummary": true, "message": {"content": "So far."}}),
            );
        }
        let text = if turn == 2 { format!("DB_PASSWORD={PASSWORD}") } else { format!("t{turn}") };
        add(
            format!("q{turn}"),
            json!({"type": "user", "padding": " ".repeat(2000), "message": {"content": text}}),
        );
        add(format!("a{turn}"), json!({"type": "assistant", "message": {"content": format!("re t{turn}")}}));
    }
    append(&session, &records);
    session
}

/// Tears an early line and leaves the rest in place. Only a hand-off that reads the whole file can tell.
fn tear_early_line(session: &Session) {
    let lines = fs::read_to_string(&session.locator.path).unwrap();
    let torn = lines.replacen("\"re t9\"", "\"re t9\\", 1);
    assert_ne!(torn, lines);
    fs::write(&session.locator.path, torn).unwrap();
}

fn view(done: &HandOff) -> Vec<String> {
    let stored = done.session.read_stored().unwrap();
    let said = stored.model_view().iter().filter(|entry| !entry.is_aside());
    said.map(|entry| entry.text().into()).collect()
}

#[test]
fn one_more_turn_is_handed_over_without_reading_the_earlier_ones() {
    for agent in ["codex", "pi", "gemini"] {
        let world = World::new();
        let original = long_session(&world);
        world.convert(&original, agent);
        type_turn(&original, "more");
        tear_early_line(&original);
        let done = world.convert(&original, agent);
        assert_eq!((done.action, done.report.count(Loss::DamagedRecord)), (Action::Appended, 0), "{agent}");
        assert_eq!((done.turns.total, done.turns.new, &*done.row.first_message), (TURNS + 1, 1, "t0"));
        assert!(view(&done).ends_with(&["more".into(), "re more".into()]));
    }
}

#[test]
fn so_is_the_way_back() {
    for agent in ["codex", "pi"] {
        let world = World::new();
        let original = long_session(&world);
        let copy = world.convert(&original, agent).session;
        touch(&original, &["/segue codex"]);
        type_turn(&copy, "more");
        tear_early_line(&copy);
        let back = world.resume(&copy, Some("claude"));
        assert_eq!((back.action, back.report.count(Loss::DamagedRecord)), (Action::Forked, 0), "{agent}");
        assert_eq!(back.session.read_stored().unwrap().prompts().count(), TURNS + 1);
    }
}

#[test]
fn a_secret_of_an_early_turn_is_masked_in_a_new_one() {
    let world = World::new();
    let original = long_session(&world);
    world.convert(&original, "codex");
    type_turn(&original, &format!("try {PASSWORD}"));
    let done = world.convert(&original, "codex");
    assert_eq!((done.action, done.report.secrets()[0].turn), (Action::Appended, Some(3)));
    assert!(!fs::read_to_string(&done.session.locator.path).unwrap().contains(PASSWORD));
}

#[test]
fn the_cache_changes_no_outcome() {
    let moves =
        prop::collection::vec((0..6usize, 0..8usize, prop::sample::select(&["claude", "codex", "pi"])), 8);
    let cases = std::env::var("PROPTEST_CASES").map_or(4, |cases| cases.parse().unwrap());
    check(cases, moves, |moves| {
        let [cached, uncached] = [true, false].map(|keeps_cache| {
            let world = World::new();
            let (mut windows, mut outcomes) = (vec![long_session(&world)], Vec::new());
            for (number, (action, window, agent)) in moves.iter().enumerate() {
                // Most often the person goes on where they are.
                let window = windows.get(*window).or(windows.last()).unwrap().clone();
                match action {
                    0 => {}
                    1 => retype_turn(&window, &format!("n{number}")),
                    _ => type_turn(&window, &format!("n{number}")),
                }
                if !keeps_cache {
                    fs::remove_dir_all(world.scratch.env.cache_home()).ok();
                }
                let done = world.resume(&window, Some(agent));
                outcomes.push((done.action, done.turns.clone(), done.row.title.clone(), view(&done)));
                windows.push(done.session);
            }
            outcomes
        });
        assert_eq!(cached, uncached);
    });
}
