//! Google's Gemini API.

use serde_json::{Value, json};

use super::{Place, Review, Step, fresh_id, is_name, list, speaker, text};

const SIGNATURE: &str = "c2lnbmVkIGJ5IEdlbWluaQ==";
/// What Google documents for calls that another model made.
const WAIVERS: [&str; 2] = ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"];

pub fn read(body: &Value, review: &mut Review) {
    let (mut previous, mut open_calls, mut has_unsigned_call) = (Place::Instructions, 0, false);
    for content in list(&body["contents"]) {
        let (place, parts) = (speaker(&content["role"]), list(&content["parts"]));
        let having = |key: &'static str| parts.iter().filter(move |part| part.get(key).is_some());
        let (calls, results) = (having("functionCall").count(), having("functionResponse").count());
        review.require(!parts.is_empty(), "an empty message");
        review.require(results >= open_calls, "a call without a result");
        review.require(results <= open_calls, "a result without a call");
        review.require(calls == 0 || previous == Place::Prompt, "a call that follows no user turn");
        // Signatures are demanded only since the last prompt.
        has_unsigned_call &= place != Place::Prompt || results > 0;
        has_unsigned_call |=
            having("functionCall").next().is_some_and(|call| call["thoughtSignature"].is_null());
        parts.iter().for_each(|part| read_part(part, place, review));
        (previous, open_calls) = (place, calls);
    }
    review.require(!has_unsigned_call, "a call of this turn without a signature");
    review.require(previous != Place::Reply, "a history that ends on the model");
}

fn read_part(part: &Value, place: Place, review: &mut Review) {
    let is_known = |signature: &str| signature == SIGNATURE || WAIVERS.contains(&signature);
    review.require(
        part["thoughtSignature"].as_str().is_none_or(is_known),
        "reasoning that this API did not issue",
    );
    if let Some(call) = part.get("functionCall") {
        let name = text(&call["name"]).replace(['.', ':'], "-");
        let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        review.require(starts_well && is_name(&name, 128), "a malformed tool name");
        review.require(call.get("args").is_none_or(Value::is_object), "malformed arguments");
        review.see(Place::Call, &call["args"]);
    } else if let Some(result) = part.get("functionResponse") {
        review.require(result["response"].is_object(), "a result that is not an object");
        review.see(Place::Result, &result["response"]);
        list(&result["parts"]).iter().for_each(|part| read_part(part, Place::Result, review));
    } else if let Some(inline) = part.get("inlineData") {
        if text(&inline["mimeType"]).starts_with("image/") {
            review.image(text(&inline["mimeType"]), text(&inline["data"]), &["png", "jpeg", "webp"], 20);
        }
    } else {
        review.see(if part["thought"] == true { Place::Reasoning } else { place }, &part["text"]);
    }
}

pub fn reply(step: &Step, model: &str, tokens: usize) -> Vec<Value> {
    let thought = step.reasoning.iter().map(|thought| json!({"text": thought, "thought": true}));
    let said = step.text.iter().map(|text| json!({"text": text}));
    let called = (step.call.iter())
        .map(|call| json!({"functionCall": {"name": call.name, "args": call.input}, "thoughtSignature": SIGNATURE}));
    let parts: Vec<_> = thought.chain(said).chain(called).collect();
    vec![json!({
        "responseId": fresh_id("resp"),
        "modelVersion": model,
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": tokens, "candidatesTokenCount": 10, "totalTokenCount": tokens + 10},
    })]
}
