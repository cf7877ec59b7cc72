//! The harness's recorded sessions, odd and damaged logs, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_deepseek::DEEPSEEK;
use serde_json::{Value, json};
use session_core::Loss;
use session_core::agent::{Hold, IdQuery, Locator};
use testkit::laws::{self, Law};
use testkit::{Fixture, Scratch, fixtures, model_view, outline};

/// Stores a log with a frame for each event.
fn store(scratch: &Scratch, id: &str, mut header: Value, events: Vec<Value>) -> Locator {
    (header["type"], header["version"], header["id"], header["createdAt"]) =
        ("session".into(), 4.into(), id.into(), 1.into());
    let numbered = events.into_iter().zip(0..).map(|(mut event, seq)| {
        (event["seq"], event["time"]) = (seq.into(), 5.into());
        event
    });
    let frames = [header]
        .into_iter()
        .chain(numbered)
        .flat_map(|line| zstd::encode_all(format!("{line}\n").as_bytes(), 1).unwrap());
    let path = scratch
        .write(format!(".dsh/sessions/--shop--/{id}/session.v4.jsonl.zstd"), frames.collect::<Vec<_>>());
    Locator::new(id.parse().unwrap(), path)
}

/// A message from `sender`. It replaces the run of messages between two events, if there is one.
fn user(text: &str, sender: &str, run: Option<[u64; 2]>) -> Value {
    let op = run
        .map_or(json!("append"), |[start, end]| json!({"op": "replace", "startSeq": start, "endSeq": end}));
    json!({"type": "user/message", "surfaceOp": op, "data": {"id": text, "source": {"kind": sender}, "content": text}})
}

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(DEEPSEEK.id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&DEEPSEEK)));
        assert_eq!(fixture.read(&DEEPSEEK).report.summary(), None);
        let scratch = fixture.scratch();
        let session = fixture.locate(&DEEPSEEK, &scratch);
        assert_eq!(DEEPSEEK.sniff(&scratch.env, &session.path, ""), Some(session));
    }
}

#[test]
fn obeys_the_laws() {
    let excused = [
        (Law::InMemory, "images and marks are in files of their own"),
        (Law::Fork, "segue does not fork a session natively"),
        (Law::Diffs, "an edit's card has no line numbers"),
    ];
    laws::check_all(&DEEPSEEK, Scratch::new, &excused);
}

#[test]
fn a_run_is_replaced_by_place_and_not_by_number() {
    let scratch = Scratch::new();
    let events = vec![
        user("a", "user", None),
        user("b", "user", None),
        user("c", "user", None),
        user("first", "compact-checkpoint", Some([0, 0])),
        user("second", "compact-checkpoint", Some([3, 1])),
    ];
    let transcript = DEEPSEEK.store.read(&scratch.env, &store(&scratch, "s", json!({}), events)).unwrap();
    assert_eq!(model_view(&transcript.entries), ["user: second", "user: c"]);
    assert_eq!(transcript.turns().count(), 3);
}

#[test]
fn a_torn_frame_is_reported_and_nothing_is_added_after_it() {
    let scratch = Scratch::new();
    let session =
        store(&scratch, "s", json!({}), vec![user("kept", "user", None), user("torn", "user", None)]);
    let whole = std::fs::read(&session.path).unwrap();
    scratch.write(&session.path, &whole[..whole.len() - 9]);
    let transcript = DEEPSEEK.store.read(&scratch.env, &session).unwrap();
    assert_eq!(model_view(&transcript.entries), ["user: kept"]);
    assert!(transcript.report.count(Loss::DamagedRecord) > 0 && transcript.meta.cursor.is_none());
}

#[test]
fn deleting_takes_its_sub_agents_and_leaves_its_branches() {
    let fixture = Fixture::named(DEEPSEEK.id, "tools");
    let scratch = fixture.scratch();
    let parent = fixture.locate(&DEEPSEEK, &scratch).id;
    store(&scratch, "child", json!({"origin": "subagent", "parentSession": parent}), Vec::new());
    store(&scratch, "grandchild", json!({"origin": "subagent", "parentSession": "child"}), Vec::new());
    let branch = store(&scratch, "branch", json!({"parentSession": parent}), Vec::new());
    fixture.rename_and_delete(&DEEPSEEK, &scratch);
    assert_eq!(DEEPSEEK.store.find(&scratch.env, IdQuery::All).unwrap(), [branch]);
}

#[test]
fn a_session_is_busy_while_its_lock_is_held() {
    let scratch = Scratch::new();
    let session = store(&scratch, "s", json!({}), Vec::new());
    scratch.write(session.path.with_file_name("session.lock"), "");
    let hold = || DEEPSEEK.editor.unwrap().hold(&scratch.env, &session, None);
    assert!(matches!((hold(), hold()), (Hold::Free(Some(_)), Hold::Busy)));
}

#[test]
fn a_spent_balance_is_told_from_a_passing_limit() {
    let scratch = Scratch::new();
    let is_spent = |code: &str| {
        let end = json!({"type": "turn/end", "data": {"reason": {"kind": "error", "error": {"code": code, "message": "No"}}}});
        let session = store(&scratch, "s", json!({}), vec![user("a", "user", None), end]);
        (DEEPSEEK.switching.unwrap().standing)(&scratch.env, &session)
            .unwrap()
            .quota
            .is_some_and(|quota| quota.is_spent)
    };
    assert!(is_spent("QUOTA") && !is_spent("RATE_LIMIT"));
}
