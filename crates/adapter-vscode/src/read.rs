//! From a chat's document to its conversation. Each request in it is a whole turn.

use jiff::Timestamp;
use serde_json::{Value, json};
use session_core::kit::Field::*;
use session_core::kit::*;

pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("run_in_terminal", Kind::Shell, &[(Command, "command")])
        .with_local_options(&["explanation", "isBackground"]),
    Tool::new("read_file", Kind::Read, &[(Path, "filePath"), (Offset, "startLine"), (LastLine, "endLine")]),
    Tool::new("create_file", Kind::Write, &[(Path, "filePath"), (Content, "content")]),
    Tool::new(
        "replace_string_in_file",
        Kind::Edit,
        &[(Path, "filePath"), (Old, "oldString"), (New, "newString")],
    ),
    Tool::new("list_dir", Kind::List, &[(Path, "path")]),
]);

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn decode(source: Source<'_>) -> Result<Transcript> {
    let (mut history, session) = (source.history(), source.session.id.clone());
    let document = crate::document::read(source, &mut history.report)?;
    for (index, request) in items(&document["requests"]).iter().enumerate() {
        let id = request["requestId"].as_str().map_or_else(|| format!("{session}#{index}"), Into::into);
        let time = request["timestamp"].as_i64().and_then(|millis| Timestamp::from_millisecond(millis).ok());
        let at = At::key(id).with(time, index as u64, None);
        let prompt = request["message"].as_str().unwrap_or(text(&request["message"]["text"]));
        history.prompt(at.clone(), vec![Part::text(prompt)]);
        let images = items(&request["variableData"]["variables"]).iter().filter(|it| it["kind"] == "image");
        history.report.add(Loss::MediaDropped, images.count());

        let sent = &request["result"]["metadata"];
        let steps = match items(&sent["toolCallRounds"]) {
            [] => drawn_steps(items(&request["response"])),
            rounds => rounds.iter().map(|round| sent_step(round, &sent["toolCallResults"])).collect(),
        };
        for (number, step) in steps.into_iter().enumerate() {
            history.reply(
                at.sibling(number),
                Reply { model: request["modelId"].as_str().map(Into::into), ..step },
            );
        }
    }
    let title = document["customTitle"].as_str().map(Into::into);
    Ok(history.into_transcript(Meta { title, ..Meta::default() }))
}

/// A step as the model saw it.
fn sent_step(round: &Value, results: &Value) -> Reply {
    let mut step = Reply::saying(text(&round["response"]));
    step.think(text(&round["thinking"]["text"]).into());
    for stored in items(&round["toolCalls"]) {
        let id = text(&stored["id"]);
        let mut call = TOOLS.call(id, text(&stored["name"]), Input::parse(text(&stored["arguments"])));
        call.outcome = results.get(id).map(|result| {
            let parts = items(&result["content"]).iter().map(|part| Part::Text(leaves(&part["value"])));
            Outcome { parts: parts.collect(), failed: false }
        });
        step.calls.push(call);
    }
    step
}

/// A result's text, which is a string or the leaves of a tree.
fn leaves(value: &Value) -> String {
    match (value.as_str().or(value["text"].as_str()), value.get("node")) {
        (Some(text), _) => text.into(),
        (None, Some(node)) => leaves(node),
        (None, None) => items(&value["children"]).iter().map(leaves).collect(),
    }
}

/// The steps as they were drawn, for a turn that has no other record. Its calls have labels in place of arguments.
fn drawn_steps(response: &[Value]) -> Vec<Reply> {
    let (mut steps, mut step) = (Vec::new(), Reply::default());
    for part in response {
        let kind = text(&part["kind"]);
        if matches!(kind, "" | "inlineReference" | "thinking") && !step.calls.is_empty() {
            steps.push(std::mem::take(&mut step));
        }
        match kind {
            "" => step.text += text(&part["value"]),
            "thinking" => step.think(text(&part["value"]).into()),
            "inlineReference" => {
                let target = &part["inlineReference"];
                let names = [&part["name"], &target["name"], &target["path"], &target["uri"]["path"]];
                step.text += names.into_iter().find_map(Value::as_str).unwrap_or_default();
            }
            "toolInvocationSerialized" => {
                let (id, name) = (text(&part["toolCallId"]), text(&part["toolId"]));
                let label =
                    part["invocationMessage"].as_str().unwrap_or(text(&part["invocationMessage"]["value"]));
                step.calls.push(match part["toolSpecificData"]["commandLine"]["original"].as_str() {
                    Some(command) => {
                        TOOLS.call(id, "run_in_terminal", Input::of(&json!({"command": command})))
                    }
                    None => Call::opaque(id, name, Input::of(&json!({"description": label}))),
                });
            }
            _ => {}
        }
    }
    steps.push(step);
    steps
}
