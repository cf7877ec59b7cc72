//! Qwen Code's recorded sessions, its odd ones, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_qwen::QWEN as AGENT;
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
    let excused: &[(Law, &str)] = &[];
    laws::check_all(&AGENT, Scratch::new, excused);
}

fn read(lines: &str) -> Transcript {
    Format::read_any(AGENT.format, lines.as_bytes(), "-".as_ref()).unwrap()
}

#[test]
fn deleting_takes_all_of_the_session() {
    let fixture = Fixture::named(AGENT.id, "compacted");
    assert_eq!(fixture.rename_and_delete(&AGENT, &fixture.scratch()), [""; 0]);
}

const TURNS: &str = r#"{"uuid":"a","parentUuid":null,"sessionId":"s1","type":"user","message":{"role":"user","parts":[{"text":"one"}]}}
{"uuid":"b","parentUuid":"a","type":"assistant","message":{"parts":[{"text":"first"}]}}
{"uuid":"c","parentUuid":"b","type":"user","message":{"parts":[{"text":"two"}]}}
{"uuid":"d","parentUuid":"c","type":"assistant","message":{"parts":[{"text":"second"}]}}
"#;

#[test]
fn a_rewind_counts_before_the_next_prompt_is_typed() {
    let rewound =
        read(&format!(r#"{TURNS}{{"uuid":"e","parentUuid":"b","type":"system","subtype":"rewind"}}"#));
    assert_eq!(model_view(&rewound.entries), ["user: one", "assistant: first"]);
    assert!(rewound.meta.rewinds.is_rewound(read(TURNS).entries[2].id));
}

#[test]
fn turns_that_a_compression_keeps_keep_their_ids() {
    let compression = r#"{"uuid":"e","parentUuid":"d","type":"system","subtype":"chat_compression","systemPayload":{"compressedHistory":[{"role":"user","parts":[{"text":"<state_snapshot>summary</state_snapshot>"}]},{"role":"user","parts":[{"text":"two"}]},{"role":"model","parts":[{"text":"second"}]}]}}"#;
    let compressed = read(&format!("{TURNS}{compression}"));
    assert_eq!(model_view(&compressed.entries), ["user: summary", "user: two", "assistant: second"]);
    assert_eq!(compressed.model_view()[1].id, read(TURNS).entries[2].id);
}

#[test]
fn lines_with_one_id_are_one_record() {
    let more = r#"{"uuid":"d","parentUuid":"c","type":"assistant","message":{"parts":[{"text":"more"}]}}"#;
    assert_eq!(read(&format!("{TURNS}{more}")).entries[3].text(), "second\n\nmore");
}

#[test]
fn a_trace_counts_only_while_its_process_runs() {
    let running = Running::new(&AGENT);
    running.scratch.write(running.session.path.with_extension("runtime.json"), r#"{"pid":8}"#);
    assert!(!running.is_busy());
    running
        .scratch
        .write(".qwen/sessions/7.json", format!(r#"{{"pid":7,"sessionId":"{}"}}"#, running.session.id));
    assert!(running.is_busy());
}

#[test]
fn a_spent_quota_is_a_limit_and_a_passing_429_is_not() {
    let running = Running::new(&AGENT);
    let error = |text: &str| {
        let event =
            serde_json::json!({"uiEvent": {"event.name": "qwen-code.api_error", "error_message": text}});
        format!(r#"{{"type":"system","timestamp":"2027-01-02T17:00:00Z","systemPayload":{event}}}"#)
    };
    running.append(&error("429 Too many requests"));
    assert!(!running.is_spent());
    running.append(&error("429 Your quota is exhausted and will reset at midnight"));
    assert!(running.is_spent());
}
