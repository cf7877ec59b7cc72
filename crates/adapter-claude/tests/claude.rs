//! Claude Code's recorded sessions, the odd shapes of its tree, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_claude::CLAUDE;
use serde_json::{Value, json};
use session_core::agent::{Hold, IdQuery, RunKind};
use session_core::env::Process;
use testkit::{FakeSystem, Fixture, Scratch, fixtures, laws, model_view, outline};

fn say(role: &str, uuid: &str, parent: &str) -> Value {
    json!({"type": role, "uuid": uuid, "parentUuid": Some(parent).filter(|id| !id.is_empty()), "message": {"content": uuid}})
}

fn store(scratch: &Scratch, folder: &str, records: &[Value]) {
    scratch.write(
        format!(".claude/projects/{folder}/s1.jsonl"),
        records.iter().map(|record| format!("{record}\n")).collect::<String>(),
    );
}

fn view(records: &[Value]) -> String {
    let scratch = Scratch::new();
    store(&scratch, "-shop", records);
    let session = CLAUDE.store.find(&scratch.env, IdQuery::All).unwrap().remove(0);
    let items = model_view(&CLAUDE.store.read(&scratch.env, &session).unwrap().entries);
    items.iter().map(|item| item.split_once(": ").unwrap().1).collect::<Vec<_>>().join(" ")
}

fn compacted(metadata: Value) -> Vec<Value> {
    let mut summary = say("user", "S", "B");
    summary["isCompactSummary"] = true.into();
    let boundary = json!({"type": "system", "subtype": "compact_boundary", "uuid": "B", "logicalParentUuid": "a3", "compactMetadata": metadata});
    let turns = [("q1", ""), ("a1", "q1"), ("q2", "a1"), ("a2", "q2"), ("q3", "a2"), ("a3", "q3")];
    let turns = turns
        .map(|(uuid, parent)| say(if uuid.starts_with('q') { "user" } else { "assistant" }, uuid, parent));
    [&turns[..], &[boundary, summary]].concat()
}

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(CLAUDE.id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&CLAUDE)));
    }
}

#[test]
fn a_row_agrees_with_the_whole_session() {
    for fixture in fixtures(CLAUDE.id) {
        fixture.check_row(&CLAUDE);
    }
}

#[test]
fn obeys_the_laws() {
    laws::check_all(&CLAUDE, Scratch::new, &[]);
}

#[test]
fn a_kept_segment_without_a_list_follows_the_summary() {
    let records =
        compacted(json!({"preservedSegment": {"headUuid": "q3", "anchorUuid": "S", "tailUuid": "a3"}}));
    assert_eq!(view(&[&records[..], &[say("user", "q4", "S")]].concat()), "S q3 a3 q4");
}

#[test]
fn a_rewind_into_the_kept_tail_stays_compacted() {
    let records =
        compacted(json!({"preservedMessages": {"anchorUuid": "S", "uuids": ["q2", "a2", "q3", "a3"]}}));
    assert_eq!(view(&[&records[..], &[say("user", "q4", "a2")]].concat()), "S q2 a2 q4");
}

#[test]
fn the_last_prompt_record_picks_the_branch() {
    let records = [
        say("user", "q1", ""),
        say("assistant", "a1", "q1"),
        say("user", "q2", "a1"),
        say("user", "stray", "a1"),
    ];
    let picking =
        |leaf: &str| view(&[&records[..], &[json!({"type": "last-prompt", "leafUuid": leaf})]].concat());
    assert_eq!(picking("q2"), "q1 a1 q2");
    assert_eq!(picking("a1"), "q1 a1 stray");
    assert_eq!(picking("00000000"), "q1 a1 stray");
}

#[test]
fn a_repeated_record_is_converted_once() {
    let turn = [say("user", "q1", ""), say("assistant", "a1", "q1")];
    assert_eq!(
        view(&[&turn[..], &[say("user", "q1", "a1"), turn[1].clone(), say("user", "q2", "a1")]].concat()),
        "q1 a1 q2"
    );
}

#[test]
fn a_newer_stub_does_not_hide_the_conversation() {
    let scratch = Scratch::new();
    store(&scratch, "-shop", &[say("user", "q1", "")]);
    store(&scratch, "-worktree", &[json!({"type": "mode"})]);
    let found = CLAUDE.store.find(&scratch.env, IdQuery::All).unwrap();
    assert_eq!(
        found.iter().map(|session| session.path.as_str().contains("-shop")).collect::<Vec<_>>(),
        [true]
    );
}

#[test]
fn headless_runs_are_told_apart() {
    let kind = |name| {
        let (fixture, store) = (Fixture::named(CLAUDE.id, name), CLAUDE.store);
        let scratch = fixture.scratch();
        store.peek(&scratch.env, &fixture.locate(&CLAUDE, &scratch)).unwrap().kind
    };
    assert_eq!([kind("tools"), kind("commands")], [RunKind::Headless, RunKind::Interactive]);
}

#[test]
fn a_session_is_busy_only_while_its_process_lives() {
    for (alive, is_busy) in [(7, true), (8, false)] {
        let scratch = Scratch::with_system(
            FakeSystem::default().with_process(Process { pid: alive, ..Process::default() }),
        );
        store(&scratch, "-shop", &[say("user", "q1", "")]);
        scratch.write(".claude/sessions/7.json", r#"{"pid":7,"sessionId":"s1"}"#);
        let session = CLAUDE.store.find(&scratch.env, IdQuery::All).unwrap().remove(0);
        assert_eq!(matches!(CLAUDE.editor.unwrap().hold(&scratch.env, &session, None), Hold::Busy), is_busy);
    }
}

#[test]
fn a_folder_named_like_a_loose_file_is_not_its_sidecar() {
    let scratch = Scratch::new();
    let (kept, path) = (scratch.write("shop/main.rs", ""), scratch.write("shop.jsonl", ""));
    let session = session_core::agent::Locator::new("s1".parse().unwrap(), &path);
    let plan = CLAUDE.editor.unwrap().delete(&scratch.env, &session).unwrap();
    session_core::write::WriteLock::acquire(&scratch.env).unwrap().commit(plan).unwrap();
    assert_eq!((kept.exists(), path.exists()), (true, false));
}
