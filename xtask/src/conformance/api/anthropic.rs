//! Anthropic's Messages API.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Place, Review, Step, fresh_id, is_name, list, speaker, text};

const SIGNATURE: &str = "c2lnbmVkIGJ5IE1lc3NhZ2Vz";

pub fn read(body: &Value, review: &mut Review) {
    let (mut call_ids, mut previous) = (HashSet::new(), Place::Instructions);
    review.require(list(&body["messages"]).len() <= 100_000, "too many items");
    for message in list(&body["messages"]) {
        let (place, content) = (speaker(&message["role"]), blocks(&message["content"]));
        if place == Place::Instructions {
            review.see(place, &message["content"]);
            continue;
        }
        review.require(!content.is_empty(), "an empty message");
        // Neighbours of one role are one message.
        if (previous, place) == (Place::Prompt, Place::Reply) {
            review.require_results();
        }
        previous = place;
        for block in &content {
            if place == Place::Prompt && block["type"] != "tool_result" {
                review.require_results();
            }
            if block["type"] == "tool_use" {
                review.require(call_ids.insert(text(&block["id"]).to_owned()), "a repeated call id");
            }
            read_block(block, place, review);
        }
    }
    review.require_results();
    review.require(previous != Place::Reply, "a history that ends on the model");
    let most_pixels = if review.image_sides.len() > 20 { 2000 } else { 8000 };
    review.require(review.image_sides.iter().all(|side| *side <= most_pixels), "too large an image");
}

fn blocks(content: &Value) -> Vec<Value> {
    if content.is_string() { vec![json!({"type": "text", "text": content})] } else { list(content).into() }
}

fn read_block(block: &Value, place: Place, review: &mut Review) {
    let keys: &[&str] = match text(&block["type"]) {
        "text" => {
            review.require(!text(&block["text"]).trim().is_empty(), "blank text");
            review.see(place, &block["text"]);
            &["text", "citations"]
        }
        "image" => {
            let source = &block["source"];
            if source["type"] == "base64" {
                review.image(
                    text(&source["media_type"]),
                    text(&source["data"]),
                    &["png", "jpeg", "gif", "webp"],
                    5,
                );
            }
            &["source", "transformations"]
        }
        "document" => &["source", "title", "context", "citations"],
        "thinking" | "redacted_thinking" => {
            review.require(block["signature"] == SIGNATURE, "reasoning that this API did not issue");
            review.see(Place::Reasoning, &block["thinking"]);
            &["thinking", "signature", "data"]
        }
        "tool_use" => {
            review.require(place == Place::Reply, "a call that is not the model's");
            review.require(is_name(text(&block["id"]), usize::MAX), "a malformed call id");
            review.require((1..=200).contains(&text(&block["name"]).len()), "a malformed tool name");
            review.require(block["input"].is_object(), "malformed arguments");
            review.open_call(text(&block["id"]), &block["input"]);
            &["id", "name", "input", "caller", "toolset_name"]
        }
        "tool_result" => {
            review.require(place == Place::Prompt, "a result that is not the user's");
            review.close_call(text(&block["tool_use_id"]));
            let parts = if block["content"] == "" { Vec::new() } else { blocks(&block["content"]) };
            let is_text = !parts.is_empty() && parts.iter().all(|part| part["type"] == "text");
            review.require(block["is_error"] != true || is_text, "an error result that is not text");
            parts.iter().for_each(|part| read_block(part, Place::Result, review));
            &["tool_use_id", "content", "is_error", "toolset_name"]
        }
        _ => return,
    };
    let is_known = |key: &String| [keys, &["type", "cache_control"]].concat().contains(&key.as_str());
    review.require(
        block.as_object().is_some_and(|block| block.keys().all(is_known)),
        "an unknown key in a block",
    );
}

pub fn reply(step: &Step, model: &str, tokens: usize) -> Vec<Value> {
    let thinking = step.reasoning.iter().map(|thought| {
        let signed = json!({"type": "signature_delta", "signature": SIGNATURE});
        let deltas = vec![json!({"type": "thinking_delta", "thinking": thought}), signed];
        (json!({"type": "thinking", "thinking": "", "signature": ""}), deltas)
    });
    let said = step
        .text
        .iter()
        .map(|text| (json!({"type": "text", "text": ""}), vec![json!({"type": "text_delta", "text": text})]));
    let called = step.call.iter().map(|call| {
        let block = json!({"type": "tool_use", "id": fresh_id("toolu"), "name": call.name, "input": {}});
        (block, vec![json!({"type": "input_json_delta", "partial_json": call.input.to_string()})])
    });
    let usage = json!({"input_tokens": tokens, "output_tokens": 10});
    let mut events = vec![json!({"type": "message_start", "message": {
        "id": fresh_id("msg"), "type": "message", "role": "assistant", "model": model,
        "content": [], "stop_reason": null, "usage": usage,
    }})];
    for (index, (block, deltas)) in thinking.chain(said).chain(called).enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = if step.call.is_some() { "tool_use" } else { "end_turn" };
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": null}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}
