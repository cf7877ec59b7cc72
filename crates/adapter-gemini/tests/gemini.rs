//! Gemini's recorded sessions, the ways in which it rewrites a history, its store, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_gemini::GEMINI;
use serde_json::{Value, json};
use session_core::agent::{Batch, Fork, IdQuery, Locator};
use session_core::marks::Origin;
use session_core::read::files;
use session_core::write::{Plan, WriteLock};
use session_core::{Entry, EntryId, Loss, Transcript};
use sha2::{Digest, Sha256};
use testkit::{Fixture, Scratch, fixtures, laws, model_view, outline};

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(GEMINI.id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&GEMINI)));
    }
}

#[test]
fn obeys_the_laws() {
    laws::check_all(&GEMINI, Scratch::new, &[]);
}

const ID: &str = "0123abcd-0000-4000-8000-000000000001";
const FILE: &str = ".gemini/tmp/shop/chats/session-2027-01-01T00-00-0123abcd.jsonl";
const CONTEXT: &str = "d04923d38bb0f6017037e74183378ef4";

fn header(updated: &str) -> Value {
    json!({"sessionId": ID, "projectHash": "h", "lastUpdated": updated})
}

fn user(id: &str, texts: &[&str]) -> Value {
    json!({"id": id, "type": "user", "content": Value::from_iter(texts.iter().map(|text| json!({"text": text})))})
}

fn reply(id: &str, text: &str) -> Value {
    json!({"id": id, "type": "gemini", "content": text, "model": "m"})
}

fn copied_reply(id: &str, text: &str) -> Value {
    json!({"id": id, "type": "gemini", "content": [{"text": text}]})
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn home(records: &[Value]) -> (Scratch, Locator) {
    let scratch = Scratch::new();
    scratch.write(".gemini/tmp/shop/.project_root", scratch.env.cwd().as_str());
    let path = scratch.write(FILE, lines(&[header("2027-01-01T00:00:00Z")]) + &lines(records));
    (scratch, Locator::new(ID.parse().unwrap(), path))
}

fn read(records: &[Value]) -> Transcript {
    let (scratch, session) = home(records);
    GEMINI.store.read(&scratch.env, &session).unwrap()
}

fn ids(entries: &[Entry]) -> Vec<(EntryId, u64)> {
    entries.iter().map(|entry| (entry.id, entry.position)).collect()
}

/// Two turns, the second with two user messages, and a compression that keeps the second.
fn compressed() -> Vec<Value> {
    vec![
        user("a", &["one"]),
        reply("b", "first"),
        user("c", &["two"]),
        user("d", &["three"]),
        reply("e", "second"),
        user("s", &["summary"]),
        copied_reply("t", "Got it. Thanks for the additional context!"),
        user("c2", &["two", "three"]),
        copied_reply("e2", "second"),
        json!({"$patch": {"removeIds": ["a", "b", "c", "d", "e"]}}),
    ]
}

#[test]
fn what_a_compression_keeps_is_still_the_same_entries() {
    let (before, after) = (read(&compressed()[..5]), read(&compressed()));
    assert_eq!(
        model_view(&after.entries),
        ["user: summary", "user: two", "user: three", "assistant: second"]
    );
    assert_eq!(ids(&after.entries[..2]), ids(&before.entries[..2]));
    assert_eq!(ids(&after.entries[3..]), ids(&before.entries[2..]));
}

#[test]
fn a_rewind_into_the_kept_turns_brings_nothing_back() {
    let (scratch, session) = home(&[compressed(), vec![json!({"$rewindTo": "c2"})]].concat());
    let transcript = GEMINI.store.read(&scratch.env, &session).unwrap();
    assert_eq!(transcript.entries.iter().map(Entry::text).collect::<Vec<_>>(), ["one", "first", "summary"]);
}

#[test]
fn messages_that_trimming_merges_stay_apart() {
    let turn = [user(CONTEXT, &["<session_context>"]), user("a", &["one"]), reply("b", "first")];
    let merged =
        json!({"$patch": {"updates": [user(CONTEXT, &["<session_context>", "one"])], "removeIds": ["a"]}});
    let resumed = json!({"$patch": {"updates": [user(CONTEXT, &["<session_context>"])]}});
    assert_eq!(ids(&read(&[&turn[..], &[merged, resumed]].concat()).entries), ids(&read(&turn).entries));
}

#[test]
fn a_cancelled_prompt_is_neither_read_nor_listed() {
    let records = [
        user("x", &["typo"]),
        json!({"$rewindTo": "x"}),
        user("a", &["one"]),
        reply("b", "first"),
        user("y", &["never mind"]),
        json!({"$patch": {"removeIds": ["y"]}}),
        user("z", &["/not sent"]),
    ];
    let (scratch, session) = home(&records);
    let row = GEMINI.store.peek(&scratch.env, &session).unwrap();
    assert_eq!((row.first_message.as_str(), row.last_message.as_str()), ("one", "one"));
    assert_eq!(read(&records).entries.len(), 2);
    assert_eq!(read(&records).report.count(Loss::UnsentMessage), 1);
}

#[test]
fn a_patch_reorders_and_replaces_results() {
    let result =
        |text| json!([{"functionResponse": {"id": "c", "name": "look", "response": {"output": text}}}]);
    let transcript = read(&[
        json!({"id": "b", "type": "gemini", "toolCalls": [{"id": "c", "name": "look", "result": result("long")}]}),
        user("a", &["one"]),
        json!({"$patch": {"id": "b", "toolCalls": [{"id": "c", "result": result("cut")}], "orderIds": ["a", "b"]}}),
    ]);
    assert_eq!(model_view(&transcript.entries), ["user: one", "assistant: ", "call look: {}", "result: cut"]);
}

#[test]
fn a_list_of_messages_replaces_all_others() {
    let set = json!({"$set": {"messages": [user("a", &["one"]), reply("c", "kept")]}});
    let transcript = read(&[user("a", &["one"]), reply("b", "gone"), set]);
    assert_eq!(model_view(&transcript.entries), ["user: one", "assistant: kept"]);
}

#[test]
fn of_twins_the_latest_with_content_counts_and_all_are_deleted() {
    let (scratch, _) = home(&[user("a", &["old"])]);
    let twin = |minute, records: &[Value]| scratch.write(FILE.replace("00-00", minute), lines(records));
    let latest = twin("00-01", &[header("2027-01-01T00:01:00Z"), user("a", &["new"])]);
    twin("00-02", &[header("2027-01-01T00:02:00Z"), user(CONTEXT, &["<session_context>"])]);
    scratch.write(format!(".gemini/tmp/shop/chats/{ID}/agent-1.jsonl"), "{}");
    let [found] = GEMINI.store.find(&scratch.env, IdQuery::Prefix("0123")).unwrap().try_into().unwrap();
    assert_eq!(found.path, latest);

    commit(&scratch, GEMINI.editor.unwrap().delete(&scratch.env, &found).unwrap());
    assert_eq!(files::walk(&scratch.env.home().join(".gemini"), 5, &|_| true).unwrap().len(), 1);
}

fn commit(scratch: &Scratch, plan: Plan<'_>) {
    WriteLock::acquire(&scratch.env).unwrap().commit(plan).unwrap();
}

#[test]
fn both_formats_are_retitled() {
    for name in ["tools", "old-json"] {
        let fixture = Fixture::named(GEMINI.id, name);
        let scratch = fixture.scratch();
        let session = fixture.locate(&GEMINI, &scratch);
        commit(&scratch, GEMINI.editor.unwrap().retitle(&scratch.env, &session, "Named").unwrap());
        assert_eq!(GEMINI.store.peek(&scratch.env, &session).unwrap().title, "Named");
        assert_eq!(
            GEMINI.store.read(&scratch.env, &session).unwrap().entries.len(),
            fixture.read(&GEMINI).entries.len()
        );
    }
}

#[test]
fn a_new_folder_avoids_taken_names_and_takes_in_an_old_version_s_sessions() {
    let (scratch, session) = home(&[user("a", &["one"])]);
    let transcript = GEMINI.store.read(&scratch.env, &session).unwrap();
    scratch.write(".gemini/tmp/shop/.project_root", "/another/shop");
    scratch.write(".gemini/projects.json", "\u{feff}{\"projects\": {\"/third/shop\": \"shop-1\"}}\r\n");
    let hash = Sha256::digest(scratch.env.cwd().as_str());
    scratch.write(format!(".gemini/tmp/{hash:x}/chats/old.json"), "{}");

    let (id, origin) = (GEMINI.writer.unwrap().new_id(&scratch.env, None), origin(&scratch, &transcript));
    let fork = Fork {
        source: &session,
        transcript: &transcript,
        before: None,
        id: &id,
        title: "Fork",
        origin: &origin,
    };
    commit(&scratch, GEMINI.editor.unwrap().fork(&scratch.env, fork).unwrap().unwrap().0);

    let [fork] = GEMINI.store.find(&scratch.env, IdQuery::Prefix(id.as_str())).unwrap().try_into().unwrap();
    assert!(
        fork.path.parent().unwrap().ends_with("shop-2/chats")
            && fork.path.with_file_name("old.json").exists()
    );
    assert_eq!(GEMINI.store.peek(&scratch.env, &fork).unwrap().workspace.unwrap(), scratch.env.cwd());
}

#[test]
fn a_large_copy_starts_with_a_reply_that_is_not_read_back() {
    let (scratch, _) = home(&[]);
    let source = read(&[user("a", &[&"word ".repeat(20_000)]), reply("b", "first")]);
    let (env, writer) = (&scratch.env, GEMINI.writer.unwrap());
    let batch = Batch {
        id: &writer.new_id(env, None),
        after: None,
        workspace: env.cwd(),
        title: "Large",
        git_branch: None,
        origin: &origin(&scratch, &source),
        receipt: &Default::default(),
        notice: "Continued here.",
        entries: &session_core::secrets::Cleaner::default().mask_entries(source.entries.clone()),
        now: env.now(),
    };
    let plan = writer.encode(env, batch).unwrap();
    let copy = plan.session.clone();
    commit(&scratch, plan);
    assert!(
        std::fs::read_to_string(&copy.path).unwrap().lines().nth(1).unwrap().contains(r#""type":"gemini""#)
    );
    assert_eq!(model_view(&GEMINI.store.read(env, &copy).unwrap().entries), model_view(&source.entries));
}

fn origin(scratch: &Scratch, source: &Transcript) -> Origin {
    let (id, now) = (&source.session, scratch.env.now());
    serde_json::from_value(json!({"v": 1, "root": id, "from": id, "created": now, "generation": 0})).unwrap()
}

#[test]
fn turns_in_a_second_file_with_the_same_id_are_recovered_unless_rewound() {
    let rewind = json!({"$rewindTo": "u2"});
    let (scratch, session) =
        home(&[user("u1", &["one"]), reply("r1", "1"), user("u2", &["rewound"]), rewind]);
    let twin =
        [header("2026-01-01T00:00:00Z"), user("u2", &["rewound"]), user("u3", &["two"]), reply("r3", "2")];
    scratch.write(FILE.replace("T00-00", "T00-05"), lines(&twin));
    let read = GEMINI.store.read(&scratch.env, &session).unwrap();
    assert_eq!(model_view(&read.entries), ["user: one", "assistant: 1", "user: two", "assistant: 2"]);
    assert_eq!(read.report.count(Loss::RecoveredTurn), 1);
}

#[test]
fn reads_sessions_from_the_sandbox_of_macos() {
    let scratch = Scratch::new();
    let prompt = json!({"id": "a", "type": "user", "content": "Hello"});
    scratch.write(format!(".cache/{FILE}"), format!("{}\n{prompt}\n", header("2027-01-01T00:00:00Z")));
    let is_stranded = |env| {
        let session = GEMINI.store.find(env, IdQuery::All).unwrap().remove(0);
        GEMINI.store.read(env, &session).unwrap().meta.is_stranded
    };
    let sandboxed = scratch.env.clone().with_var("SANDBOX", "sandbox-exec");
    assert!(is_stranded(&scratch.env) && !is_stranded(&sandboxed));
}
