//! Mistral Vibe's recorded sessions, its odd ones, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_vibe::VIBE as AGENT;
use session_core::kit::*;
use testkit::laws::{self, Law};
use testkit::{Fixture, Running, Scratch, model_view};

#[test]
fn reads_every_fixture() {
    for fixture in testkit::fixtures(AGENT.id) {
        insta::assert_snapshot!(fixture.name.as_str(), testkit::outline(&fixture.read(&AGENT)));
        fixture.check_row(&AGENT);
        fixture.check_sniffing(&AGENT);
    }
}

#[test]
fn obeys_the_laws() {
    let excused: &[(Law, &str)] = &[
        (Law::InMemory, "a session is many files"),
        (Law::Diffs, "a session has changed lines, and no diff"),
    ];
    laws::check_all(&AGENT, Scratch::new, excused);
}

#[test]
fn deleting_takes_all_of_the_session() {
    let fixture = Fixture::named(AGENT.id, "compacted");
    assert_eq!(fixture.rename_and_delete(&AGENT, &fixture.scratch()), [""; 0]);
}

fn file_ending(scratch: &Scratch, end: &str) -> camino::Utf8PathBuf {
    scratch.files().into_iter().find(|file| file.as_str().ends_with(end)).unwrap()
}

#[test]
fn a_turn_that_is_only_in_the_journal_is_read_and_takes_no_append() {
    let running = Running::new(&AGENT);
    let entry = r#"{"id":"m","type":"message","role":"user","content":[{"type":"text","text":"late"}]}"#;
    let record = format!(
        r#"{{"payload":{{"delta":[{{"op":"append_entry","entry":{entry}}}]}},"type":"projection_delta"}}"#
    );
    running.scratch.write(file_ending(&running.scratch, ".jsonl"), record);
    let transcript = AGENT.store.read(&running.scratch.env, &running.session).unwrap();
    assert_eq!(model_view(&transcript.entries).last().unwrap(), "user: late");
    assert!(transcript.meta.cursor.is_none());
}

#[test]
fn a_session_of_version_2_is_read_from_its_last_summary() {
    let (scratch, folder) = (Scratch::new(), ".vibe/logs/session/session_20261201_100000_abcd1234");
    scratch.write(
        format!("{folder}/meta.json"),
        r#"{"session_id":"abcd1234-1","environment":{"working_directory":"/shop"}}"#,
    );
    let messages = r#"{"role":"user","content":"old"}
{"role":"user","content":"summary","injected":true,"context_boundary":"compaction"}
{"role":"user","content":"new"}"#;
    scratch.write(format!("{folder}/messages.jsonl"), messages);
    let found = AGENT.store.find(&scratch.env, IdQuery::Prefix("abcd")).unwrap();
    assert_eq!(
        model_view(&AGENT.store.read(&scratch.env, &found[0]).unwrap().entries),
        ["user: summary", "user: new"]
    );
}

#[test]
fn a_lock_counts_only_while_it_is_held() {
    let running = Running::new(&AGENT);
    let path = running.scratch.write(format!(".vibe/logs/session/active/{}.lock", running.session.id), "");
    assert!(!running.is_busy());
    let lock = std::fs::File::open(path).unwrap();
    lock.lock().unwrap();
    assert!(running.is_busy());
}

#[test]
fn a_refusal_for_billing_is_a_limit() {
    let running = Running::new(&AGENT);
    assert!(!running.is_spent());
    let path = file_ending(&running.scratch, "projection-state.json");
    let mut projection: serde_json::Value = files::read_settings(&path).unwrap();
    projection["snapshot"]["latestTurn"]["error"] = serde_json::json!({"code": "model_billing_denied"});
    running.scratch.write(path, projection.to_string());
    assert!(running.is_spent());
}
