//! One conversation follows a person across agents, and each turn arrives exactly once.

use std::collections::HashMap;
use std::fs;

use proptest::prelude::*;
use segue::core::env::Process;
use segue::{Action, CopyOptions, Filter, Options, Reason, Session};
use serde_json::json;
use testkit::FakeSystem;
use testkit::generate::check;

use crate::native::{append, retype_turn, type_turn};
use crate::world::{AGENTS, World, turns};

#[derive(Debug, Clone, Copy)]
enum Move {
    Type,
    Rewind,
    Hop(&'static str),
    /// Types in the session that was left in this agent.
    TypeBehind(&'static str),
    /// Removes the session that was left in this agent.
    Delete(&'static str),
}

#[test]
fn random_hops_turns_and_rewinds_match_a_list_of_turns() {
    let agent = || proptest::sample::select(&AGENTS[..]);
    let moves = prop_oneof![
        4 => Just(Move::Type),
        2 => Just(Move::Rewind),
        8 => agent().prop_map(Move::Hop),
        1 => agent().prop_map(Move::TypeBehind),
        1 => agent().prop_map(Move::Delete),
    ];
    check(96, proptest::collection::vec(moves, 1..24), |moves| {
        let world = World::new();
        let mut current = world.start();
        let mut expected = vec!["t0".to_owned()];
        // For each agent: the session that was left there, and the turns that only it has.
        let mut left: HashMap<String, (Session, Vec<String>)> = HashMap::new();
        for (number, step) in moves.into_iter().enumerate() {
            let text = format!("t{}", number + 1);
            match step {
                Move::Rewind if expected.len() > 1 => {
                    retype_turn(&current, &text);
                    *expected.last_mut().unwrap() = text;
                }
                Move::Type | Move::Rewind => {
                    type_turn(&current, &text);
                    expected.push(text);
                }
                Move::TypeBehind(agent) => left.get_mut(agent).into_iter().for_each(|(session, own)| {
                    type_turn(session, &text);
                    own.push(text.clone());
                }),
                Move::Delete(agent) => {
                    let session = left
                        .get(agent)
                        .filter(|_| agent != "opencode")
                        .map(|(session, _)| session.locator.path.clone());
                    session.inspect(|_| drop(left.remove(agent))).map(fs::remove_file);
                }
                Move::Hop(agent) if agent == current.installation.id().as_str() => {}
                Move::Hop(agent) => {
                    let before = fs::read(&current.locator.path).unwrap();
                    let copy = world.convert(&current, agent).session;
                    assert_eq!(fs::read(&current.locator.path).unwrap(), before, "the source was changed");
                    assert_eq!(world.convert(&current, agent).session.reference(), copy.reference());
                    expected.extend(left.remove(agent).into_iter().flat_map(|(_, own)| own));
                    left.insert(
                        current.installation.id().to_string(),
                        (std::mem::replace(&mut current, copy), Vec::new()),
                    );
                }
            }
            assert_eq!(turns(&current), expected, "after move {number}");
        }
        assert_eq!(world.segue.list(&Filter::default()).sessions.len(), 1);
    });
}

#[test]
fn a_grown_source_is_appended_to_the_same_copy() {
    for agent in &AGENTS[1..] {
        let world = World::new();
        let original = world.start();
        let copy = world.convert(&original, agent);
        type_turn(&original, "t1");
        let again = world.convert(&original, agent);
        assert_eq!((copy.action, again.action, again.carried.turns), (Action::Created, Action::Appended, 1));
        assert_eq!((turns(&copy.session), world.count(agent)), (vec!["t0".into(), "t1".into()], 1));
    }
}

#[test]
fn going_back_forks_the_original_with_its_signed_reasoning() {
    let world = World::new();
    let original = world.start();
    let (bytes, copy) =
        (fs::read(&original.locator.path).unwrap(), world.convert(&original, "codex").session);
    assert_eq!(world.convert(&copy, "claude").session.reference(), original.reference());

    type_turn(&copy, "t1");
    assert_eq!(world.segue.newest(&original).unwrap().reference(), copy.reference());
    let back = world.convert(&copy, "claude");
    assert_eq!((back.action, back.row.title.as_str()), (Action::Forked, "t0 (via Codex)"));
    assert!(fs::read_to_string(&back.row.path).unwrap().contains("SEAL"));
    assert_eq!((turns(&back.session).len(), fs::read(&original.locator.path).unwrap()), (2, bytes));
    assert_eq!(world.segue.newest(&original).unwrap().reference(), back.row.session);
}

#[test]
fn a_reply_that_was_still_running_gets_its_result() {
    let world = World::new();
    let original = world.start();
    let call = json!([{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "make"}}]);
    append(
        &original,
        &[json!({"type": "assistant", "uuid": "b", "parentUuid": "a", "message": {"content": call}})],
    );
    world.convert(&original, "pi");
    let result = json!([{"type": "tool_result", "tool_use_id": "c", "content": "built"}]);
    append(
        &original,
        &[json!({"type": "user", "uuid": "r", "parentUuid": "b", "message": {"content": result}})],
    );

    let again = world.convert(&original, "pi");
    assert_eq!(again.action, Action::Superseded(Reason::ReplyGrew));
    let stored = again.session.read_stored().unwrap();
    assert_eq!(
        stored.entries.iter().flat_map(|entry| entry.calls()).map(|call| call.output()).collect::<Vec<_>>(),
        ["built"]
    );
}

#[test]
fn a_copy_that_may_be_open_is_not_appended_to() {
    let world = World::with_system(
        FakeSystem::default().with_process(Process { argv: vec!["pi".into()], ..Process::default() }),
    );
    let original = world.start();
    let first = world.convert(&original, "pi").session;
    type_turn(&original, "t1");
    assert_eq!(world.convert(&original, "pi").action, Action::Superseded(Reason::Open));
    // The person goes on in the window that was open.
    type_turn(&first, "t2");
    assert_eq!(turns(&world.convert(&original, "pi").session), ["t0", "t1", "t2"]);
}

#[test]
fn an_append_that_an_open_agent_never_saw_is_not_a_rewind() {
    let world = World::new();
    let original = world.start();
    let copy = world.convert(&original, "pi").session;
    let leaf = copy
        .read_stored()
        .unwrap()
        .meta
        .cursor
        .unwrap()
        .get::<segue::core::agent::LogEnd>()
        .unwrap()
        .leaf
        .clone();
    type_turn(&original, "t1");
    world.convert(&original, "pi");
    append(&copy, &[json!({"type": "model_change", "id": "m", "parentId": leaf})]);
    type_turn(&copy, "t2");
    assert_eq!(turns(&world.convert(&copy, "claude").session), ["t0", "t2", "t1"]);
}

#[test]
fn a_compaction_on_either_side_repeats_nothing() {
    let world = World::new();
    let original = world.start();
    let copy = world.convert(&original, "pi").session;
    type_turn(&copy, "t1");
    let leaf = copy
        .read_stored()
        .unwrap()
        .meta
        .cursor
        .unwrap()
        .get::<segue::core::agent::LogEnd>()
        .unwrap()
        .leaf
        .clone();
    append(
        &copy,
        &[
            json!({"type": "compaction", "id": "c", "parentId": leaf, "summary": "SUMMARY", "firstKeptEntryId": "q-t1"}),
        ],
    );
    assert_eq!(world.convert(&original, "pi").action, Action::Reused);

    let onward = world.convert(&copy, "claude");
    let view: Vec<_> = onward
        .session
        .read_stored()
        .unwrap()
        .model_view()
        .iter()
        .filter(|entry| !entry.is_aside())
        .map(|entry| entry.text().into_owned())
        .collect();
    assert_eq!(
        (onward.action, view),
        (Action::Superseded(Reason::Compacted), vec!["SUMMARY".into(), "t1".into(), "re t1".into()])
    );

    type_turn(&original, "t2");
    assert_eq!(turns(&world.convert(&original, "pi").session), ["t0", "t2", "t1"]);
}

#[test]
fn other_options_get_another_copy_and_a_scope_loses_nothing_at_home() {
    let world = World::new();
    let original = world.start();
    type_turn(&original, "t1");
    world.convert(&original, "codex");
    let scoped =
        Options { copy: CopyOptions { scope: Some(1), ..CopyOptions::default() }, ..Options::default() };
    let copy = world.convert_with(&original, "codex", &scoped);
    assert_eq!(
        (copy.action, turns(&copy.session)),
        (Action::Superseded(Reason::OtherOptions), vec!["t1".into()])
    );

    type_turn(&copy.session, "t2");
    assert_eq!(world.convert_with(&original, "codex", &scoped).action, Action::Reused);
    assert_eq!(turns(&world.convert(&copy.session, "claude").session), ["t0", "t1", "t2"]);
}

#[test]
fn a_new_session_and_a_branch_stand_alone() {
    for agent in AGENTS {
        let world = World::new();
        let copy =
            world.convert_with(&world.start(), agent, &Options { new: true, ..Options::default() }).session;
        type_turn(&copy, "t1");
        type_turn(&copy, "t2");
        let branch = world.segue.branch(&copy, Some(2), false).unwrap();
        assert_eq!(
            (branch.action, turns(&branch.session)),
            (Action::Forked, vec!["t0".into(), "t1".into()]),
            "{agent}"
        );
        assert_eq!(world.segue.list(&Filter::default()).sessions.len(), 3);
    }
}
