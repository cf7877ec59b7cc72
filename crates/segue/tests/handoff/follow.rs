//! One conversation follows a person across agents, and each turn arrives exactly once.

use std::fs;

use segue::core::Loss;
use segue::core::env::Process;
use segue::{Action, CopyOptions, Filter, Options, Reason};
use serde_json::json;
use testkit::FakeSystem;

use crate::native::{append, retype_turn, touch, type_turn};
use crate::world::{AGENTS, World, turns};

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
    assert_eq!(world.resume(&original, None).row.session, copy.reference());
    let back = world.convert(&copy, "claude");
    assert_eq!((back.action, back.row.title.as_str()), (Action::Forked, "t0 (via Codex)"));
    assert!(fs::read_to_string(&back.row.path).unwrap().contains("SEAL"));
    assert_eq!((turns(&back.session).len(), fs::read(&original.locator.path).unwrap()), (2, bytes));
    assert_eq!(world.resume(&original, Some("claude")).row.session, back.row.session);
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
    assert_eq!(turns(&world.convert(&copy, "claude").session), ["t0", "t1", "t2"]);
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
    let again = world.convert(&original, "pi");
    let prompts = again
        .session
        .read_stored()
        .unwrap()
        .prompts()
        .map(|each| each.text().into_owned())
        .collect::<Vec<_>>();
    assert_eq!((again.action, prompts.join(" ")), (Action::Appended, "t0 t1 t2".into()));
}

#[test]
fn other_options_get_another_copy_and_a_scope_loses_nothing_at_home() {
    let world = World::new();
    let original = world.start();
    type_turn(&original, "t1");
    world.convert(&original, "codex");
    let scoped = Options::default().with_copy(CopyOptions::default().with_scope(Some(1)));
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
        let copy = world.convert_with(&world.start(), agent, &Options::default().with_new(true)).session;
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

#[test]
fn a_touch_in_the_old_window_loses_no_turn() {
    let touches = [
        vec!["<command-name>/model</command-name>", "<local-command-stdout>Set model</local-command-stdout>"],
        vec!["<bash-input>git status</bash-input>", "<bash-stdout>clean</bash-stdout>"],
        vec!["a prompt that is refused"],
    ];
    for lines in touches {
        let world = World::new();
        let original = world.start();
        let copy = world.convert(&original, "codex").session;
        type_turn(&copy, "t1");
        touch(&original, &lines);
        let back = world.resume(&original, Some("claude"));
        let text = fs::read_to_string(&back.row.path).unwrap();
        assert_eq!(
            (back.action, text.contains("SEAL"), text.contains("re t1")),
            (Action::Forked, true, true)
        );
        assert!(back.summary().ends_with("turns, 1 of them new from Codex."), "{}", back.summary());
        assert_eq!(world.resume(&original, Some("codex")).row.session, copy.reference());
    }
}

#[test]
fn ten_round_trips_leave_one_copy_in_each_agent() {
    let world = World::new();
    let mut claude = world.start();
    for trip in 0..10 {
        let codex = world.resume(&claude, Some("codex")).session;
        type_turn(&codex, &format!("x{trip}"));
        let back = world.resume(&codex, Some("claude"));
        assert_eq!(
            back.summary(),
            format!("Back in Claude Code: {} turns, 1 of them new from Codex.", 2 * trip + 2)
        );
        claude = back.session;
        type_turn(&claude, &format!("a{trip}"));
    }
    assert_eq!((turns(&claude).len(), world.count("claude"), world.count("codex")), (21, 2, 1));
}

#[test]
fn interleaved_work_is_in_order_and_the_model_is_told() {
    let world = World::new();
    let original = world.start();
    let copy = world.convert(&original, "codex").session;
    for (session, text) in [(&copy, "x1"), (&original, "a2"), (&original, "a3")] {
        type_turn(session, text);
    }
    let done = world.convert(&original, "pi");
    let view = testkit::model_view(&done.session.read_stored().unwrap().entries);
    insta::assert_snapshot!(view[1..].join("\n"));
}

#[test]
fn a_rewind_is_counted_and_a_fresh_copy_has_its_own_title() {
    let world = World::new();
    let original = world.start();
    type_turn(&original, "t1");
    world.convert(&original, "codex");
    retype_turn(&original, "t2");
    let done = world.convert(&original, "codex");
    insta::assert_snapshot!(format!("{}\n{}", done.summary(), done.report.summary().unwrap()));
    // The copy passes the rewind on.
    fs::remove_file(&original.locator.path).unwrap();
    assert_eq!(turns(&world.convert(&done.session, "pi").session), ["t0", "t2"]);
}

#[test]
fn an_unreadable_copy_is_named_and_its_turns_come_back() {
    let world = World::new();
    let original = world.start();
    let copy = world.convert(&original, "pi").session;
    type_turn(&copy, "t1");
    let bytes = fs::read(&copy.locator.path).unwrap();
    fs::write(&copy.locator.path, &bytes[..40]).unwrap();
    let meanwhile = world.convert(&original, "pi");
    assert_eq!(meanwhile.report.examples(Loss::SessionUnreadable), [copy.reference().to_string()]);
    type_turn(&meanwhile.session, "t2");
    fs::write(&copy.locator.path, bytes).unwrap();
    assert_eq!(turns(&world.convert(&original, "pi").session), ["t0", "t1", "t2"]);
}

#[test]
fn a_wider_scope_and_secrets_can_be_asked_for_later() {
    let world = World::new();
    let original = world.start();
    type_turn(&original, "DB_PASSWORD=hunter2");
    let with = |scope, allow_secrets| {
        Options::default()
            .with_copy(CopyOptions::default().with_scope(scope).with_allow_secrets(allow_secrets))
    };
    let copy = world.convert_with(&original, "pi", &with(Some(1), false)).session;
    type_turn(&copy, "t2");
    let whole = world.convert_with(&copy, "pi", &with(Some(10), true));
    assert_eq!(turns(&whole.session), ["t0", "DB_PASSWORD=hunter2", "t2"]);

    for session in [&original, &whole.session] {
        fs::remove_file(&session.locator.path).unwrap();
    }
    let rest = world.convert_with(&copy, "codex", &with(None, true));
    assert_eq!([Loss::MessageMissing, Loss::MaskedEarlier].map(|loss| rest.report.count(loss)), [2, 2]);
    assert!(fs::read_to_string(&rest.row.path).unwrap().contains("is a masked secret"));
}

#[test]
fn an_embedders_filter_or_edit_leaves_the_conversation_whole() {
    let world = World::new();
    let original = world.start();
    ["t1", "t2"].iter().for_each(|text| type_turn(&original, text));
    world.convert(&original, "pi");
    let mut filtered = world.segue.read(&original).unwrap();
    filtered.entries.drain(2..4);
    let done = world.hand_over(filtered, "pi", Options::default());
    assert_eq!(
        (turns(&done.session).join(" "), done.report.count(Loss::MessageFiltered)),
        ("t0 t2".into(), 2)
    );

    let mut edited = world.segue.read(&original).unwrap();
    edited.entries[1].body = segue::core::Body::Reply(segue::core::Reply::saying("EDITED"));
    let apart = world.hand_over(edited, "pi", Options::default());
    assert!(fs::read_to_string(&apart.row.path).unwrap().contains("EDITED"));
    assert_eq!(turns(&world.convert(&done.session, "codex").session), ["t0", "t1", "t2"]);
}

#[test]
fn the_model_is_told_when_added_turns_come_from_another_folder() {
    let world = World::new();
    let (original, other) = (world.start(), world.scratch.write("other/file", ""));
    let copy = world.convert(&original, "codex").session;
    let there = Options::default().with_cwd(other.parent().map(Into::into));
    type_turn(&world.convert_with(&original, "pi", &there).session, "t1");
    assert_eq!(world.convert(&original, "codex").action, Action::Appended);
    assert!(fs::read_to_string(&copy.locator.path).unwrap().contains("happened in another folder"));
}

#[test]
fn deleting_a_backup_leaves_the_live_session() {
    let world = World::new();
    let original = world.start();
    let backup = world.scratch.write("backup/original.jsonl", fs::read(&original.locator.path).unwrap());
    let refusal = world.segue.delete(&world.segue.open(&backup).unwrap());
    assert!(matches!(refusal, Err(segue::Error::NotInStore { .. })) && original.locator.path.exists());
}

#[test]
fn a_large_conversation_is_not_read_again_until_it_changes() {
    let world = World::new();
    let original = world.start();
    let turn = |number: usize| {
        let parent = if number == 0 { "a".into() } else { format!("a{}", number - 1) };
        [
            json!({"type": "user", "uuid": format!("q{number}"), "parentUuid": parent, "message": {"content": "q"}}),
            json!({"type": "assistant", "uuid": format!("a{number}"), "parentUuid": format!("q{number}"), "message": {"content": "re q"}}),
        ]
    };
    append(&original, &(0..600).flat_map(turn).collect::<Vec<_>>());
    let copy = world.convert(&original, "pi").session;

    // Reading would show this damage. It keeps the file's length and time.
    let (path, bytes) = (&original.locator.path, fs::read_to_string(&original.locator.path).unwrap());
    let time = path.metadata().unwrap().modified().unwrap();
    fs::write(path, bytes.replacen("\"q300\",", "\"q300\"}", 1)).unwrap();
    fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    for done in [world.convert(&original, "pi"), world.resume(&copy, None)] {
        assert_eq!(
            (done.action, done.row.session, done.turns.total),
            (Action::Reused, copy.reference(), 601)
        );
        assert_eq!(done.report.summary(), None);
    }

    fs::write(path, bytes).unwrap();
    type_turn(&original, "t1");
    assert_eq!(world.convert(&original, "pi").action, Action::Appended);
}

#[test]
fn a_rewind_in_the_window_from_before_a_move_holds() {
    for agent in AGENTS {
        let world = World::new();
        let old = world.convert(&world.start(), agent).session;
        type_turn(&old, "t1");
        world.convert(&old, "claude");
        let new = world.scratch.write("new/file", "").parent().unwrap().to_owned();
        let moved = world.segue.move_sessions(world.scratch.env.cwd(), &new, false).unwrap();
        retype_turn(&old, "t2");
        for each in moved.written {
            assert_eq!(turns(&world.resume(&each.session, Some("claude")).session), ["t0", "t2"], "{agent}");
        }
    }
}
