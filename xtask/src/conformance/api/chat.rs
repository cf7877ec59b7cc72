//! OpenAI's Chat Completions API.

use serde_json::{Value, json};

use super::{Place, Review, Step, fresh_id, is_name, list, speaker, text};

pub fn read(body: &Value, review: &mut Review) {
    for message in list(&body["messages"]) {
        let (place, content) = (speaker(&message["role"]), &message["content"]);
        match place {
            Place::Result => review.close_call(text(&message["tool_call_id"])),
            _ => review.require_results(),
        }
        if content.is_string() {
            review.see(place, content);
        }
        for part in list(content) {
            review.require(
                part["type"] == "text" || place == Place::Prompt,
                "a part that its role cannot have",
            );
            review.image_url(text(&part["image_url"]["url"]));
            review.see(place, &part["text"]);
        }
        for call in list(&message["tool_calls"]) {
            let (id, function) = (text(&call["id"]), &call["function"]);
            review.require((1..=40).contains(&id.len()), "a malformed call id");
            review.require(is_name(text(&function["name"]), 64), "a malformed tool name");
            review.require(function["arguments"].is_string(), "malformed arguments");
            review.open_call(id, &function["arguments"]);
        }
    }
    review.require_results();
}

pub fn reply(step: &Step, model: &str, tokens: usize) -> Vec<Value> {
    let mut delta = json!({"role": "assistant", "content": step.text, "reasoning_content": step.reasoning});
    if let Some(call) = &step.call {
        let function = json!({"name": call.name, "arguments": call.input.to_string()});
        delta["tool_calls"] =
            json!([{"index": 0, "id": fresh_id("call"), "type": "function", "function": function}]);
    }
    let id = fresh_id("chatcmpl");
    let chunk = |choice: Value, usage: Value| {
        json!({
            "id": id, "object": "chat.completion.chunk", "created": 0, "model": model,
            "choices": [choice], "usage": usage,
        })
    };
    let reason = if step.call.is_some() { "tool_calls" } else { "stop" };
    let usage = json!({"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10});
    vec![
        chunk(json!({"index": 0, "delta": delta}), Value::Null),
        chunk(json!({"index": 0, "delta": {}, "finish_reason": reason}), usage),
    ]
}
