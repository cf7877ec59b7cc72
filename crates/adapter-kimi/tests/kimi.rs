//! Kimi Code's recorded sessions, its odd ones, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_kimi::KIMI as AGENT;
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
    let excused: &[(Law, &str)] = &[(Law::Diffs, "a session has no place for a diff")];
    laws::check_all(&AGENT, Scratch::new, excused);
}

fn read(lines: &str) -> Transcript {
    Format::read_any(AGENT.format, lines.as_bytes(), "-".as_ref()).unwrap()
}

#[test]
fn deleting_takes_all_of_the_session() {
    let fixture = Fixture::named(AGENT.id, "compacted");
    assert_eq!(fixture.rename_and_delete(&AGENT, &fixture.scratch()), ["session_index.jsonl"]);
}

/// A log of a first line, two turns on lines 2 to 5, and `more`.
fn after_two_turns(more: &[&str]) -> Transcript {
    let say = |(role, text): (&str, &str)| {
        format!(r#"{{"type":"context.append_message","message":{{"role":"{role}","content":"{text}"}}}}"#)
    };
    let turns = [("user", "one"), ("assistant", "first"), ("user", "two"), ("assistant", "second")]
        .map(say)
        .join("\n");
    read(&format!("{{\"type\":\"metadata\",\"protocol_version\":\"1.5\"}}\n{turns}\n{}", more.join("\n")))
}

#[test]
fn an_undo_takes_back_one_turn_in_either_form() {
    let switch =
        r#"{"type":"agent.switched","branch":"b1","base":{"branch":"main","line":3},"legacyUndoLine":7}"#;
    let undo = r#"{"type":"context.undo","count":1}"#;
    for records in [&[switch, undo][..], &[undo]] {
        let undone = after_two_turns(records);
        assert_eq!(model_view(&undone.entries), ["user: one", "assistant: first"]);
        assert!(undone.meta.rewinds.is_rewound(after_two_turns(&[]).entries[2].id));
    }
}

#[test]
fn a_compaction_repeats_earlier_prompts_and_keeps_later_messages() {
    let compacted = after_two_turns(&[
        r#"{"type":"full_compaction.begin"}"#,
        r#"{"type":"context.apply_compaction","summary":"summary","compactedCount":5,"protectedTailStart":7,"keptUserMessageCount":1}"#,
    ]);
    assert_eq!(
        model_view(&compacted.entries),
        ["user: one", "user: summary", "user: two", "assistant: second"]
    );
}

#[test]
fn a_lock_counts_only_while_its_process_runs() {
    let running = Running::new(&AGENT);
    for (pid, is_open) in [(8, false), (7, true)] {
        running.scratch.write(
            format!(".kimi-code/locks/sessions/{}.lock", running.session.id),
            format!(r#"{{"pid":{pid}}}"#),
        );
        assert_eq!(running.is_busy(), is_open);
    }
}

#[test]
fn a_session_is_open_before_its_first_prompt() {
    let running = Running::new(&AGENT);
    running
        .scratch
        .write(running.session.path.ancestors().nth(3).unwrap().join("presence/7-a.json"), r#"{"pid":7}"#);
    assert!(running.is_busy());
}

#[test]
fn a_spent_quota_is_a_limit_and_a_passing_429_is_not() {
    let running = Running::new(&AGENT);
    let error = |name| {
        format!(
            r#"{{"type":"turn.ended","reason":"failed","error":{{"name":"{name}"}},"time":1798915133476}}"#
        )
    };
    running.append(&error("APIProviderRateLimitError"));
    assert!(!running.is_spent());
    running.append(&error("APIProviderQuotaExhaustedError"));
    assert!(running.is_spent());
}
