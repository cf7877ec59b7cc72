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

fn with(mut record: Value, content: Value) -> Value {
    record["message"]["content"] = content;
    record
}

fn read(records: &[Value]) -> session_core::Result<session_core::Transcript> {
    let scratch = Scratch::new();
    store(&scratch, "-shop", records);
    CLAUDE.store.read(&scratch.env, &CLAUDE.store.find(&scratch.env, IdQuery::All).unwrap()[0])
}

fn prompts(records: &[Value]) -> Vec<String> {
    read(records).unwrap().prompts().map(|prompt| prompt.text().into()).collect()
}

/// A prompt, a call, and a record with its result and `beside` it.
fn turn_with_result(result: &str, is_error: bool, beside: Option<&str>) -> Vec<Value> {
    let call = json!([{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "ls"}}]);
    let result = json!({"type": "tool_result", "tool_use_id": "c", "content": result, "is_error": is_error});
    let blocks = [result].into_iter().chain(beside.map(|text| json!({"type": "text", "text": text})));
    vec![
        say("user", "q1", ""),
        with(say("assistant", "a1", "q1"), call),
        with(say("user", "r", "a1"), blocks.collect()),
    ]
}

#[test]
fn wrappers_come_off_what_was_typed() {
    for typed in [
        "<ide_opened_file>a.py</ide_opened_file>Oil it.",
        "<system-reminder>\nx\n</system-reminder>\n<ide_selection>y</ide_selection>\nOil it.",
        "Oil it.\n<system-reminder>x</system-reminder>",
        "<command-name>/goal</command-name><command-args>Oil it.</command-args>",
    ] {
        assert_eq!(prompts(&[with(say("user", "q1", ""), typed.into())]), ["Oil it."], "{typed}");
    }
}

#[test]
fn a_command_that_was_stopped_or_that_ends_a_goal_is_no_prompt() {
    let records = [
        with(say("user", "q1", ""), "/mode".into()),
        with(say("user", "i", "q1"), "[Request interrupted by user]".into()),
        with(
            say("user", "g", "i"),
            "<command-name>/goal</command-name><command-args>clear</command-args>".into(),
        ),
        say("user", "q2", "g"),
    ];
    assert_eq!(prompts(&records), ["q2"]);
    let scratch = Scratch::new();
    store(&scratch, "-shop", &records);
    let session = CLAUDE.store.find(&scratch.env, IdQuery::All).unwrap().remove(0);
    assert_eq!(CLAUDE.store.peek(&scratch.env, &session).unwrap().title, "q2");
}

#[test]
fn words_typed_when_a_call_is_allowed_or_refused_are_prompts() {
    assert_eq!(prompts(&turn_with_result("a.py", false, Some("And test it."))), ["q1", "And test it."]);
    assert_eq!(prompts(&turn_with_result("a.py", false, Some("Tool loaded."))), ["q1"]);
    let refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nUse find.";
    assert_eq!(prompts(&turn_with_result(refusal, true, None)), ["q1", "Use find."]);
}

#[test]
fn a_queued_prompt_comes_once_and_goes_with_a_rewind() {
    let queue = |operation| json!({"type": "queue-operation", "operation": operation, "content": "Faster."});
    let attachment = json!({"type": "queued_command", "prompt": "Faster."});
    let recorded = json!({"type": "attachment", "uuid": "t", "parentUuid": "r", "attachment": attachment});
    let start = [turn_with_result("a.py", false, None), vec![queue("enqueue"), queue("remove")]].concat();
    let ending = |records: &[Value]| [&start, records].concat();
    assert_eq!(prompts(&ending(&[say("assistant", "a2", "r")])), ["q1", "Faster."]);
    assert_eq!(prompts(&ending(&[recorded, say("assistant", "a2", "t")])), ["q1", "Faster."]);

    let queued = read(&start).unwrap().prompts().next_back().unwrap().id;
    let rewound = read(&ending(&[say("user", "q2", "")])).unwrap();
    assert_eq!(rewound.entries.len(), 1);
    assert!(rewound.meta.rewinds.is_rewound(queued));
}

#[test]
fn only_turns_that_nobody_rewound_are_recovered() {
    let start = [("q1", ""), ("a1", "q1"), ("q2", "a1"), ("a2", "q2")]
        .map(|(uuid, parent)| say(if uuid.starts_with('q') { "user" } else { "assistant" }, uuid, parent));
    let then = |records: &[Value]| view(&[&start, records].concat());
    let late_hook = json!({"type": "progress", "uuid": "p", "parentUuid": "a1"});
    assert_eq!(then(&[late_hook]), "q1 a1 q2 a2");
    assert_eq!(then(&[say("user", "q3", "a1"), say("assistant", "a3", "q3")]), "q1 a1 q3 a3");
    assert_eq!(then(&[say("assistant", "retry", "q2")]), "q1 a1 q2 retry");
}

#[test]
fn turns_before_an_accepted_plan_are_shown_and_not_sent() {
    let mut plan = say("user", "plan", "");
    plan["planContent"] = "Sift.".into();
    let records = [say("user", "q1", ""), say("assistant", "a1", "q1"), plan];
    assert_eq!((prompts(&records).join(" "), view(&records)), ("q1 plan".into(), "plan".into()));
}

#[test]
fn an_unknown_record_with_text_is_told_with_the_version() {
    let memo = json!({"type": "memo", "uuid": "m", "version": "9.1.0", "message": {"content": "Hi"}});
    let told = "1 record left out that segue does not understand (memo, written by Claude Code 9.1.0)";
    let records = [memo, say("user", "q1", "m"), json!({"type": "ping", "id": "p1"})];
    assert_eq!(read(&records).unwrap().report.summary().as_deref(), Some(told));
    assert!(read(&records[..1]).unwrap_err().to_string().contains(told));
}

#[test]
fn a_list_finds_a_title_and_a_move_in_the_middle_of_a_file() {
    let mut first = say("user", "q1", "");
    first["cwd"] = "/mill".into();
    let records = [
        first,
        json!({"type": "custom-title", "customTitle": "Flour"}),
        json!({"type": "relocated", "relocatedCwd": "/bakery"}),
        with(say("assistant", "a1", "q1"), "long ".repeat(30_000).into()),
        with(say("assistant", "a2", "a1"), "long ".repeat(30_000).into()),
        say("user", "q2", "a2"),
    ];
    let scratch = Scratch::new();
    store(&scratch, "-shop", &records);
    let session = CLAUDE.store.find(&scratch.env, IdQuery::All).unwrap().remove(0);
    let row = CLAUDE.store.peek(&scratch.env, &session).unwrap();
    assert_eq!((row.title.as_str(), row.workspace), ("Flour", Some("/bakery".into())));
}

#[test]
fn claude_home_is_read_but_not_written_to() {
    let scratch = Scratch::new();
    scratch.write("moved/projects/-shop/s1.jsonl", format!("{}\n", say("user", "a", "")));
    let env = scratch.env.clone().with_var("CLAUDE_HOME", "~/moved");
    let session = CLAUDE.store.find(&env, IdQuery::All).unwrap().remove(0);
    let meta = CLAUDE.store.read(&env, &session).unwrap().meta;
    assert!(meta.is_stranded && meta.cursor.is_none());
    laws::check_all(
        &CLAUDE,
        || {
            let mut scratch = Scratch::new();
            scratch.env = scratch.env.clone().with_var("CLAUDE_HOME", "~/moved");
            scratch
        },
        &[],
    );
}
