//! What an agent adds to its format is a reported loss, and the rest of the session still arrives.
#![allow(clippy::unwrap_used)]

use segue::core::kit::{Loss, Pieces, Report, Source, Transcript, gemini};
use segue::registry::AGENTS;
use serde_json::{Value, json};

fn decode(agent: &str, records: &[Value]) -> Transcript {
    let format = AGENTS.iter().find(|each| each.id.as_str() == agent).unwrap().format.unwrap();
    let text: String = records.iter().map(|record| format!("{record}\n")).collect();
    let session = format!("{agent}:1").parse().unwrap();
    (format.decode)(Source { session, name: "-".as_ref(), bytes: Box::new(text.as_bytes()) }).unwrap()
}

fn blocks() -> Value {
    json!([{"type": "hologram", "id": 7, "content": {"of": "a cat"}}, {"type": "text", "text": "Hi."}])
}

#[track_caller]
fn check(agent: &str, records: &[Value], unknown_blocks: usize) {
    let Transcript { entries, report, .. } = decode(agent, records);
    assert_eq!(entries.iter().map(|entry| entry.text()).collect::<Vec<_>>(), ["Hello", "Hi."]);
    assert_eq!((report.count(Loss::UnknownRecord), report.count(Loss::UnknownBlock)), (1, unknown_blocks));
}

fn messages() -> [Value; 3] {
    [
        json!({"role": "user", "content": "Hello"}),
        json!({"role": "oracle", "content": "Beware."}),
        json!({"role": "assistant", "content": blocks()}),
    ]
}

#[test]
fn jcode() {
    check("jcode", &[json!({"id": "1", "messages": messages()})], 1);
}

#[test]
fn command_code() {
    let mut records = vec![json!({"type": "session", "version": 3, "id": "1"})];
    for (number, message) in messages().iter().enumerate() {
        let parent = number.checked_sub(1).map(|parent| parent.to_string());
        records.push(
            json!({"type": "message", "id": number.to_string(), "parentId": parent, "message": message}),
        );
    }
    check("commandcode", &records, 1);
}

#[test]
fn agentty() {
    let messages = [("user", "Hello"), ("oracle", "Beware."), ("assistant", "Hi.")];
    let messages = messages.map(|(role, text)| json!({"role": role, "text": text}));
    check("agentty", &[json!({"id": "1", "messages": messages})], 0);
}

#[test]
fn grok() {
    let records = [
        json!({"type": "user", "content": "<user_query>\nHello\n</user_query>", "prompt_index": 0}),
        json!({"type": "oracle", "content": "Beware."}),
        json!({"type": "assistant", "content": blocks()}),
    ];
    check("grok", &records, 1);
}

#[test]
fn antigravity() {
    let records = [
        json!({"step_index": 0, "source": "USER_EXPLICIT", "type": "USER_INPUT", "content": "Hello"}),
        json!({"step_index": 1, "source": "ORACLE", "type": "PROPHECY", "content": "Beware."}),
        json!({"step_index": 2, "source": "MODEL", "type": "PLANNER_RESPONSE", "content": "Hi."}),
    ];
    check("antigravity", &records, 0);
}

#[test]
fn a_block_with_two_names_for_one_thing_is_still_read() {
    let call = json!({"type": "tool_use", "id": "c", "toolCallId": "c", "name": "ls", "toolName": "ls", "input": {}, "args": {}});
    let image = json!({"type": "image", "media_type": "image/png", "mimeType": "image/png", "data": "AA=="});
    let pieces: Pieces = serde_json::from_str(&json!([call, image]).to_string()).unwrap();
    let mut report = Report::default();
    assert_eq!((pieces.into_vec(&mut report).len(), report.summary()), (2, None));
}

#[test]
fn a_known_key_with_a_new_kind_of_value_costs_only_its_block() {
    let blocks = json!([{"type": "text", "text": {"rich": true}}, {"type": "text", "text": "Hi."}]);
    let parts = json!([{"text": {"rich": true}}, {"text": "Hi."}]);
    let gemini::Parts(parts) = serde_json::from_str(&parts.to_string()).unwrap();
    for pieces in [serde_json::from_str(&blocks.to_string()).unwrap(), parts] {
        let mut report = Report::default();
        assert_eq!((pieces.into_parts(&mut report).len(), report.count(Loss::UnknownBlock)), (1, 1));
    }
}
