//! Each API accepts one good request, and refuses it once a single value is spoiled.

use base64::prelude::*;
use serde_json::{Value, json};

use super::*;

/// The head of a PNG, which is all that the rules look at.
fn png(side: u32) -> String {
    BASE64_STANDARD
        .encode([&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &side.to_be_bytes(), &side.to_be_bytes()].concat())
}

fn check(api: Api, good: &Value, spoiled: &[(&str, Value, &str)]) {
    let accept = |body: &Value| Request::accept(api, body.to_string().as_bytes());
    let history = accept(good).unwrap().history;
    let place = |word| history.iter().find(|item| item.text.contains(word)).unwrap().place;
    let places = ["asked", "said", "ran", "printed"].map(place);
    assert_eq!(places, [Place::Prompt, Place::Reply, Place::Call, Place::Result]);
    for (pointer, value, fault) in spoiled {
        let mut body = good.clone();
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match body.pointer_mut(parent).unwrap() {
            Value::Array(items) => items[key.parse::<usize>().unwrap()] = value.clone(),
            object => object[key] = value.clone(),
        }
        let faults = accept(&body).err().unwrap_or_default();
        assert!(faults.iter().any(|found| found == fault), "{pointer}: wanted {fault:?}, got {faults:?}");
    }
    let surrogate = good.to_string().replace("asked", r"\ud83d");
    assert!(Request::accept(api, surrogate.as_bytes()).is_err());
    assert_eq!(accept(&json!({})).unwrap_err(), ["no history"]);
}

#[test]
fn anthropic() {
    let image =
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": png(9)}});
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": "printed"});
    let good = json!({"messages": [
        {"role": "user", "content": [{"type": "text", "text": "asked"}, image]},
        {"role": "assistant", "content": "said"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "sh", "input": {"c": "ran"}}]},
        {"role": "user", "content": [result]},
        {"role": "user", "content": "next"},
    ]});
    let thinking = json!([{"type": "thinking", "thinking": "hm", "signature": "foreign"}]);
    let empty_error = json!({"type": "tool_result", "tool_use_id": "a", "is_error": true});
    let spoiled = [
        ("/messages/0/content/0/text", json!("\n"), "blank text"),
        ("/messages/0/content/0/text", json!("word".repeat(200_001)), "a history over the context window"),
        ("/messages/0/content/0/segue", json!(1), "an unknown key in a block"),
        ("/messages/0/content/1/source/media_type", json!("image/jpeg"), "an image labelled as another type"),
        ("/messages/0/content/1/source/data", json!(png(8001)), "too large an image"),
        ("/messages/0/content", json!(vec![image; 101]), "too many images"),
        ("/messages/1/content", json!([]), "an empty message"),
        ("/messages/1/content", thinking, "reasoning that this API did not issue"),
        ("/messages/1", good["messages"][2].clone(), "a repeated call id"),
        ("/messages/2/content/0/id", json!("a.b"), "a malformed call id"),
        ("/messages/2/content/0/input", json!("ls"), "malformed arguments"),
        (
            "/messages/3/content",
            json!([{"type": "text", "text": "first"}, result]),
            "a call without a result",
        ),
        ("/messages/3/content", json!([result, result]), "a result without a call"),
        ("/messages/3/content/0", empty_error, "an error result that is not text"),
        ("/messages/4/role", json!("assistant"), "a history that ends on the model"),
    ];
    check(Api::Anthropic, &good, &spoiled);
}

#[test]
fn responses() {
    let good = json!({"input": [
        {"role": "user", "content": "asked"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "said"}]},
        {"type": "function_call", "call_id": "a", "name": "sh", "arguments": r#"{"c":"ran"}"#},
        {"type": "function_call_output", "call_id": "a", "output": "printed"},
    ]});
    let spoiled = [
        ("/input/1/content/0/type", json!("input_text"), "a part that its role cannot have"),
        ("/input/1/id", json!("toolu_1"), "a malformed item id"),
        ("/input/1", json!({"type": "reasoning", "id": "rs_1"}), "reasoning that this API did not issue"),
        ("/input/2/call_id", json!("a".repeat(65)), "a malformed call id"),
        ("/input/2/name", json!("mcp.sh"), "a malformed tool name"),
        ("/input/2/arguments", json!({}), "malformed arguments"),
        ("/input/3/call_id", json!("b"), "a result without a call"),
        ("/input/3", good["input"][0].clone(), "a call without a result"),
    ];
    check(Api::Responses, &good, &spoiled);
}

#[test]
fn chat() {
    let call = json!({"id": "a", "function": {"name": "sh", "arguments": r#"{"c":"ran"}"#}});
    let good = json!({"messages": [
        {"role": "user", "content": [{"type": "text", "text": "asked"}]},
        {"role": "assistant", "content": "said", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "printed"},
    ]});
    let image =
        json!([{"type": "image_url", "image_url": {"url": format!("data:image/gif;base64,{}", png(9))}}]);
    let spoiled = [
        ("/messages/0/content", image.clone(), "an image labelled as another type"),
        ("/messages/1/tool_calls/0/id", json!("a".repeat(41)), "a malformed call id"),
        ("/messages/1/tool_calls", json!([]), "a result without a call"),
        ("/messages/2/role", json!("user"), "a call without a result"),
        ("/messages/2/content", image, "a part that its role cannot have"),
    ];
    check(Api::Chat, &good, &spoiled);
}

#[test]
fn gemini() {
    let call = json!({"functionCall": {"name": "sh", "args": {"c": "ran"}}});
    let good = json!({"contents": [
        {"role": "user", "parts": [{"text": "asked"}]},
        {"role": "model", "parts": [{"text": "said"}, call]},
        {"role": "user", "parts": [{"functionResponse": {"name": "sh", "response": {"output": "printed"}}}]},
        {"role": "user", "parts": [{"text": "next"}]},
    ]});
    let gif = json!({"inlineData": {"mimeType": "image/gif", "data": BASE64_STANDARD.encode("GIF89a\x01\0\x01\0\0\0\0")}});
    let spoiled = [
        ("/contents/0/parts", json!([]), "an empty message"),
        ("/contents/0/parts/0", gif, "an image of a type that is not accepted"),
        ("/contents/0/role", json!("model"), "a call that follows no user turn"),
        ("/contents/1/parts/0", call, "a call without a result"),
        ("/contents/1/parts/1/thoughtSignature", json!("foreign"), "reasoning that this API did not issue"),
        ("/contents/1/parts/1/functionCall/name", json!("1sh"), "a malformed tool name"),
        ("/contents/2/parts/0/functionResponse/response", json!("text"), "a result that is not an object"),
        ("/contents/3/role", json!("model"), "a history that ends on the model"),
        ("/contents/3/role", json!("model"), "a call of this turn without a signature"),
    ];
    check(Api::Gemini, &good, &spoiled);
}
