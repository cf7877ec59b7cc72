//! Pi's recorded sessions, its older formats, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_pi::PI;
use session_core::agent::IdQuery;
use session_core::{Loss, Transcript};
use testkit::{Scratch, fixtures, laws, model_view, outline};

fn read(lines: &str) -> Transcript {
    let scratch = Scratch::new();
    scratch.write(".pi/agent/sessions/--shop--/any name.jsonl", lines);
    PI.store.read(&scratch.env, &PI.store.find(&scratch.env, IdQuery::Prefix("s1")).unwrap()[0]).unwrap()
}

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(PI.id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&PI)));
    }
}

#[test]
fn obeys_the_laws() {
    laws::check_all(&PI, Scratch::new, &[]);
}

#[test]
fn version_1_has_no_ids_and_keeps_by_index() {
    let transcript = read(
        r#"{"type":"session","id":"s1","cwd":"/shop"}
{"type":"message","message":{"role":"user","content":"old"}}
{"type":"message","message":{"role":"assistant","content":[{"type":"text","text":"kept"}]}}
{"type":"compaction","summary":"summary","firstKeptEntryIndex":2}
{"type":"message","message":{"role":"hookMessage","content":"hook"}}"#,
    );
    assert_eq!(model_view(&transcript.entries), ["user: summary", "assistant: kept", "user: hook"]);
}

#[test]
fn context_edits_hide_and_replace() {
    let transcript = read(
        r#"{"type":"session","version":3,"id":"s1","cwd":"/shop"}
{"type":"message","id":"a","parentId":null,"message":{"role":"user","content":"typo"}}
{"type":"message","id":"b","parentId":"a","message":{"role":"assistant","content":"failed try"}}
{"type":"context_edit","id":"c","parentId":"b","targetId":"b","replacement":null}
{"type":"context_edit","id":"d","parentId":"c","targetId":"a","replacement":{"content":"fixed"}}
{"type":"message","id":"e","parentId":"d","message":{"role":"assistant","content":"retry"}}"#,
    );
    assert_eq!(model_view(&transcript.entries), ["user: fixed", "assistant: retry"]);
    assert_eq!(transcript.report.count(Loss::UnsentMessage), 1);
}

#[test]
fn a_message_of_an_unknown_role_is_reported() {
    let transcript = read(
        r#"{"type":"session","version":3,"id":"s1","cwd":"/shop"}
{"type":"message","id":"a","parentId":null,"message":{"role":"user","content":"one"}}
{"type":"message","id":"b","parentId":"a","message":{"role":"oracle","content":"two"}}"#,
    );
    assert_eq!(transcript.report.examples(Loss::UnknownRecord), ["message from oracle"]);
}

#[test]
fn a_parent_cycle_ends() {
    let transcript = read(
        r#"{"type":"session","version":3,"id":"s1","cwd":"/shop"}
{"type":"message","id":"a","parentId":"b","message":{"role":"user","content":"one"}}
{"type":"message","id":"b","parentId":"a","message":{"role":"assistant","content":"two"}}"#,
    );
    assert_eq!(model_view(&transcript.entries), ["user: one", "assistant: two"]);
}

#[test]
fn a_custom_session_folder_is_written_to_and_found() {
    laws::check_all(
        &PI,
        || {
            let scratch = Scratch::new();
            scratch.write("shop/.pi/settings.json", "\u{feff}{\"sessionDir\": \"~/flat\"}\r\n");
            scratch.write(".pi/agent/sessions", "a file, so that nothing can be written here");
            scratch
        },
        &[],
    );
}

#[test]
fn a_run_that_an_extension_names_subagent_is_a_sub_agent() {
    let scratch = Scratch::new();
    let lines = "{\"type\":\"session\",\"id\":\"s1\"}\n{\"type\":\"session_info\",\"id\":\"a\",\"name\":\"subagent-scout-1\"}\n";
    scratch.write(".pi/agent/sessions/--shop--/s1.jsonl", lines);
    let session = PI.store.find(&scratch.env, IdQuery::All).unwrap().remove(0);
    assert_eq!(PI.store.peek(&scratch.env, &session).unwrap().kind, session_core::agent::RunKind::Subagent);
}
