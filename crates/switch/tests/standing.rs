//! What each agent's last records say. `records/` has sessions that the real agents wrote as they met a limit.
#![allow(clippy::unwrap_used)]

use segue::Segue;
use segue::core::agent::{Locator, Phase, Standing};
use serde_json::json;
use testkit::Scratch;

const CLAUDE: &str = include_str!("records/claude.jsonl");
const CODEX: &str = include_str!("records/codex.jsonl");
const GEMINI: &str = include_str!("records/gemini.jsonl");
const OPENCODE: &str = include_str!("records/opencode.jsonl");
const PI: &str = include_str!("records/pi.jsonl");
const ALL: [(&str, &str); 5] =
    [("claude", CLAUDE), ("codex", CODEX), ("gemini", GEMINI), ("opencode", OPENCODE), ("pi", PI)];
const LATER: &str = "2027-01-02T17:00:00Z";

fn standing(agent: &str, records: &str) -> Standing {
    let scratch = Scratch::new();
    let path =
        if agent == "opencode" { database(&scratch, records) } else { scratch.write("1.jsonl", records) };
    let switching = Segue::new(scratch.env.clone()).agent(agent).unwrap().agent.switching.unwrap();
    (switching.standing)(&scratch.env, &Locator::new("1".parse().unwrap(), path)).unwrap()
}

fn database(scratch: &Scratch, messages: &str) -> camino::Utf8PathBuf {
    let path = scratch.write("opencode.db", "");
    let database = rusqlite::Connection::open(&path).unwrap();
    database.execute("CREATE TABLE message(id, session_id, time_created, data)", []).unwrap();
    for (number, data) in (0..).zip(messages.lines()) {
        database.execute("INSERT INTO message VALUES (?1, '1', ?1, ?2)", (number, data)).unwrap();
    }
    path
}

/// The reset, if the session stands at a limit.
fn limit(agent: &str, records: &str) -> Option<String> {
    let quota = standing(agent, records).quota.filter(|quota| quota.is_spent)?;
    Some(quota.resets.map_or("unknown".into(), |resets| format!("{resets:.0}")))
}

/// The records up to the last one that holds `text`.
fn up_to<'a>(records: &'a str, text: &str) -> &'a str {
    let at = records.rfind(text).unwrap();
    &records[..at + records[at..].find('\n').unwrap() + 1]
}

#[test]
fn each_agents_limit_is_read_with_the_reset_that_it_stores() {
    let resets =
        ["unknown", "2027-01-02T18:47:17Z", "2027-01-02T18:43:10Z", "2027-01-02T18:43:44Z", "unknown"];
    for ((agent, records), resets) in ALL.into_iter().zip(resets) {
        assert_eq!(
            (limit(agent, records).as_deref(), standing(agent, records).phase),
            (Some(resets), Phase::Over)
        );
        let untidy = format!("\u{feff}{}\n\n{{\"torn", records.replace('\n', "\r\n"));
        assert_eq!(limit(agent, &untidy).as_deref(), Some(resets), "{agent}");
    }
}

#[test]
fn an_overload_is_no_limit() {
    for (agent, records) in ALL {
        let overloaded = [
            "This request would exceed your account's rate limit.",
            "usage_limit_exceeded",
            "usage_limit_reached",
            "The usage limit has been reached",
            "You have exhausted your capacity",
        ];
        let records =
            overloaded.iter().fold(records.to_owned(), |records, text| records.replace(text, "Overloaded"));
        assert_eq!(limit(agent, &records), None, "{agent}");
    }
}

#[test]
fn a_model_that_says_a_limits_words_has_met_none() {
    for (agent, records, error, reply) in [
        ("claude", CLAUDE, r#""isApiErrorMessage":true"#, r#""isApiErrorMessage":false"#),
        ("codex", CODEX, r#""error":{"#, r#""last_words":{"#),
        ("gemini", GEMINI, r#""type":"error""#, r#""type":"gemini""#),
        ("opencode", OPENCODE, r#""error":{"name""#, r#""text":{"name""#),
        ("pi", PI, r#""stopReason":"error""#, r#""stopReason":"stop""#),
    ] {
        assert!(records.contains(error), "{agent}");
        assert_eq!(limit(agent, &records.replace(error, reply)), None, "{agent}");
    }
}

#[test]
fn a_turn_with_an_unanswered_call_or_a_pending_retry_is_not_over() {
    assert_eq!(standing("claude", up_to(CLAUDE, r#""type":"tool_use""#)).phase, Phase::Working);
    assert_eq!(standing("codex", up_to(CODEX, r#""type":"custom_tool_call""#)).phase, Phase::Working);
    assert_eq!(standing("gemini", up_to(GEMINI, r#""status":"scheduled""#)).phase, Phase::Working);
    assert_eq!(
        standing("opencode", &format!("{OPENCODE}{}", json!({"role": "assistant"}))).phase,
        Phase::Working
    );
    assert_eq!(standing("pi", up_to(PI, r#""stopReason":"toolUse""#)).phase, Phase::Working);
    let retrying = up_to(PI, "context_edit");
    assert_eq!((standing("pi", retrying).phase, limit("pi", retrying)), (Phase::Asked, None));
    assert_eq!(standing("codex", up_to(CODEX, "task_started")).phase, Phase::Typed);
}

#[test]
fn a_later_answer_ends_a_limit_but_a_copied_one_does_not() {
    let reply = |message| {
        format!("{CLAUDE}{}\n", json!({"type": "assistant", "timestamp": LATER, "message": message}))
    };
    assert!(limit("claude", &reply(json!({"content": "From Codex"}))).is_some());
    assert_eq!(limit("claude", &reply(json!({"content": "Back", "usage": {}}))), None);
}

#[test]
fn a_subscribers_record_names_its_reset() {
    let quota = r#""quotaLimits":{"status":"rejected","resetsAt":1798915424},"isApiErrorMessage""#;
    assert_eq!(
        limit("claude", &CLAUDE.replace(r#""isApiErrorMessage""#, quota)).unwrap(),
        "2027-01-02T18:43:44Z"
    );
}

#[test]
fn an_older_codex_stores_the_limit_as_an_event_of_its_own() {
    let event =
        |payload| format!("{}\n", json!({"timestamp": LATER, "type": "event_msg", "payload": payload}));
    let records = [
        json!({"type": "token_count", "info": {}, "rate_limits": {"primary": {"used_percent": 83.0, "resets_at": 1799218037}}}),
        json!({"type": "token_count", "rate_limits": {"limit_id": "premium", "primary": null}}),
        json!({"type": "error", "message": "You've hit your usage limit. Try again at 6:34 PM (UTC).", "codex_error_info": "usage_limit_exceeded"}),
        json!({"type": "task_complete"}),
    ];
    let records = records.map(event).concat();
    assert_eq!(limit("codex", &records).unwrap(), "2027-01-02T18:34:00Z");
    assert_eq!(standing("codex", &records).quota.unwrap().used_percent, Some(83.0));
}

#[test]
fn the_prompt_that_gemini_drops_at_a_limit_is_found() {
    let prompt = json!({"id": "p", "type": "user", "timestamp": LATER, "content": [{"text": "Fix it"}]});
    let error = GEMINI.lines().find(|line| line.contains("API Error")).unwrap();
    let records = format!("{GEMINI}{prompt}\n{}\n{error}\n", json!({"$rewindTo": "p"}));
    assert_eq!(standing("gemini", &records).dropped_prompt.as_deref(), Some("Fix it"));
    assert_eq!(standing("gemini", GEMINI).dropped_prompt, None);
}
