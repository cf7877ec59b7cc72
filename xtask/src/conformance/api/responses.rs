//! OpenAI's Responses API.

use serde_json::{Map, Value, json};

use super::{Place, Review, Step, fresh_id, is_name, list, speaker, text};

const ENCRYPTED: &str = "gAAAAAissued-by-responses";

pub fn read(body: &Value, review: &mut Review) {
    review.require(list(&body["input"]).len() <= 16_384, "too many items");
    for item in list(&body["input"]) {
        let id_prefix = match item["type"].as_str().unwrap_or("message") {
            "message" => {
                read_content(&item["content"], speaker(&item["role"]), review);
                "msg"
            }
            "function_call" => {
                let object = serde_json::from_str::<Map<_, _>>(text(&item["arguments"])).unwrap_or_default();
                review.require(object.keys().all(|key| key.len() <= 256), "malformed arguments");
                read_call(item, &item["arguments"], review);
                "fc"
            }
            "custom_tool_call" => {
                read_call(item, &item["input"], review);
                "ctc"
            }
            "function_call_output" | "custom_tool_call_output" => {
                review.close_call(text(&item["call_id"]));
                read_content(&item["output"], Place::Result, review);
                ""
            }
            "reasoning" => {
                let sealed = &item["encrypted_content"];
                let is_known = sealed == ENCRYPTED || sealed.is_null() && item["id"].is_null();
                review.require(
                    is_known && list(&item["content"]).is_empty(),
                    "reasoning that this API did not issue",
                );
                review.see(Place::Reasoning, &item["summary"]);
                "rs"
            }
            _ => "",
        };
        let id = item["id"].as_str();
        review
            .require(id.is_none_or(|id| id.starts_with(id_prefix) && id.len() <= 64), "a malformed item id");
    }
    review.require_results();
}

fn read_call(item: &Value, input: &Value, review: &mut Review) {
    review.require((1..=64).contains(&text(&item["call_id"]).len()), "a malformed call id");
    review.require(is_name(text(&item["name"]), 128), "a malformed tool name");
    review
        .require(input.as_str().is_some_and(|input| input.chars().count() <= 1 << 20), "malformed arguments");
    review.open_call(text(&item["call_id"]), input);
}

fn read_content(content: &Value, place: Place, review: &mut Review) {
    if content.is_string() {
        review.see(place, content);
    }
    let allowed: &[_] = if place == Place::Reply {
        &["output_text", "refusal"]
    } else {
        &["input_text", "input_image", "input_file"]
    };
    for part in list(content) {
        review.require(allowed.contains(&text(&part["type"])), "a part that its role cannot have");
        review.image_url(text(&part["image_url"]));
        review.see(place, &part["text"]);
    }
}

pub fn reply(step: &Step, model: &str, tokens: usize) -> Vec<Value> {
    let reasoning = step.reasoning.iter().map(|thought| {
        let summary = json!([{"type": "summary_text", "text": thought}]);
        json!({"type": "reasoning", "id": fresh_id("rs"), "summary": summary, "encrypted_content": ENCRYPTED})
    });
    let said = step.text.iter().map(|text| {
        let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
        json!({"type": "message", "id": fresh_id("msg"), "role": "assistant", "status": "completed", "content": content})
    });
    let called = step.call.iter().map(|call| {
        let (kind, prefix, key, input) = match call.input.as_str() {
            Some(script) => ("custom_tool_call", "ctc", "input", script.into()),
            None => ("function_call", "fc", "arguments", call.input.to_string()),
        };
        json!({"type": kind, "id": fresh_id(prefix), "call_id": fresh_id("call"), "name": call.name, key: input})
    });
    let output: Vec<_> = reasoning.chain(said).chain(called).collect();
    let mut response = json!({"id": fresh_id("resp"), "object": "response", "created_at": 0, "model": model});
    let mut events = vec![json!({"type": "response.created", "response": response})];
    for (index, item) in output.iter().enumerate() {
        events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    }
    response["status"] = "completed".into();
    response["output"] = output.into();
    response["usage"] = json!({"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10});
    events.push(json!({"type": "response.completed", "response": response}));
    events
}
