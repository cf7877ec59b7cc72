//! Copilot CLI's recorded sessions, its odd ones, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_copilot::COPILOT as AGENT;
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

#[test]
fn what_happens_during_a_compaction_stays_and_a_sub_agent_is_left_out() {
    let transcript = read(
        r#"{"type":"session.start","data":{"sessionId":"s1"}}
{"type":"user.message","data":{"content":"first"},"id":"1"}
{"type":"assistant.message","data":{"content":"old"},"id":"2"}
{"type":"session.compaction_start","data":{}}
{"type":"assistant.message","data":{"toolRequests":[{"toolCallId":"c","name":"task","arguments":{}}]},"id":"3"}
{"type":"user.message","data":{"content":"for the sub-agent"},"agentId":"a","id":"4"}
{"type":"session.compaction_complete","data":{"success":true,"summaryContent":"summary"},"id":"5"}
{"type":"tool.execution_complete","data":{"toolCallId":"c","success":true,"result":{"content":"report"}}}
{"type":"session.compaction_complete","data":{"success":false},"id":"6"}"#,
    );
    let view = ["user: first", "user: summary", "assistant: ", "call task: {}", "result: report"];
    assert_eq!(model_view(&transcript.entries), view);
}

#[test]
fn a_skill_reaches_the_model_where_it_was_sent() {
    let transcript = read(
        r#"{"type":"session.start","data":{"sessionId":"s1"}}
{"type":"user.message","data":{"content":"first"},"id":"1"}
{"type":"skill.invoked","data":{"name":"demo","content":"Be brief."}}
{"type":"skill.context_delivered_ref","data":{"source":"skill-demo","prefix":"<s>","suffix":"</s>"},"id":"2"}"#,
    );
    assert_eq!(model_view(&transcript.entries), ["user: first", "user: <s>Be brief.</s>"]);
}

#[test]
fn a_lock_counts_only_while_its_process_runs() {
    let running = Running::new(&AGENT);
    running.scratch.write(running.session.path.with_file_name("inuse.8.lock"), "8");
    assert!(!running.is_busy());
    running.scratch.write(running.session.path.with_file_name("inuse.7.lock"), "7");
    assert!(running.is_busy());
}

#[test]
fn a_session_is_open_before_its_first_prompt() {
    let running = Running::new(&AGENT);
    running.scratch.write(
        ".copilot/open-sessions-state.json",
        format!(r#"{{"{}":{{"working":false}}}}"#, running.session.id),
    );
    assert!(running.is_busy());
}

#[test]
fn a_spent_quota_is_a_limit_and_a_passing_429_is_not() {
    let running = Running::new(&AGENT);
    let error = |kind| {
        format!(
            r#"{{"type":"session.error","data":{{"errorType":"{kind}","message":"No"}},"timestamp":"2027-01-02T17:00:00Z"}}"#
        )
    };
    running.append(&error("rate_limit"));
    assert!(!running.is_spent());
    running.append(&error("quota"));
    assert!(running.is_spent());
}
