//! Entries as the items of Vibe's two lists.

use std::io::{self, Write};

use camino::Utf8Path;
use serde_json::{Value, json};
use session_core::kit::*;

use crate::config::Settings;
use crate::generation::{Generation, List};
use crate::marks::{self, Saved, message_id};
use crate::read::End;
use crate::{Vibe, canonical, store, tools};

impl Writer for Vibe {
    fn profile(&self, env: &Env, workspace: &Utf8Path) -> Profile {
        Profile { window: Settings::load(env, workspace).window(), ..Profile::for_model(None) }
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        IdSeed::new(env, tag).uuid_v7()
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let session =
            batch.after.map_or_else(|| store::locate(&store::root(env), batch.id), |(it, _)| it.clone());
        let mut generation = match batch.cursor::<End>().map(|end| &end.generation) {
            Some(old) if old.is_stored && !old.is_settled() => {
                return Err(Error::Changed { path: session.path });
            }
            Some(old) => old.clone(),
            None => Generation::new(&session, batch.workspace, batch.title, batch.now),
        };
        let (hidden, count) = (batch.hidden(), batch.entries.len());
        let sent = array(count - hidden, |index| {
            // Vibe's own fork leaves segue's folder behind, but keeps this.
            let origin = (index == 0 && batch.after.is_none()).then_some(batch.origin);
            messages(&batch.entries[hidden + index], origin)
        });
        generation.extend(List::Messages, sent.at("write", &session.path)?);
        let shown = array(count + 1, |index| on_screen(batch, index));
        generation.extend(List::Screen, shown.at("write", &session.path)?);
        generation.set_listing("updatedAt", batch.now.as_millisecond().into());

        let (folder, name) = (generation.folder.clone(), batch.line_uuid(count, 0));
        let marks = batch.entries.iter().map(|entry| (message_id(entry), EntryMark::of(entry))).collect();
        let mut steps = vec![Saved { marks, ..Saved::default() }.create(&folder, &name)];
        let receipt = Saved { receipts: vec![batch.receipt.clone()], ..Saved::default() };
        if batch.after.is_none() {
            steps.push(
                Saved { origin: Some(batch.origin.clone()), ..Saved::default() }
                    .create(&folder, marks::ORIGIN),
            );
        }
        steps.extend(generation.publish(batch.now)?);
        // A receipt for entries that never arrived would pass for a rewind, so it comes last.
        steps.push(receipt.create(&folder, &format!("{name}-receipt")));
        Ok(Plan { session, steps })
    }
}

/// The canonical JSON array of all that `items` makes of each index below `count`.
fn array(count: usize, items: impl Fn(usize) -> Vec<Value> + Sync) -> io::Result<Vec<u8>> {
    let mut bytes = b"[".to_vec();
    write_each(&mut bytes, count, |index, out| {
        items(index)
            .iter()
            .try_for_each(|item| canonical::write(out, item).and_then(|()| out.write_all(b",")))
    })?;
    bytes.pop_if(|last| *last == b',');
    bytes.push(b']');
    Ok(bytes)
}

fn block(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Media(media) => json!({"type": "image", "data": media.data, "mimeType": media.mime}),
    }
}

/// A command's result as Vibe has it, if its exit code is known. Vibe takes any command that ran for a success.
fn command_result(call: &Call) -> Option<Value> {
    let Effect::Shell { command, exit_code, .. } = call.only_effect()? else { return None };
    let code = exit_code.or((!call.failed()).then_some(0)).filter(|code| (*code != 0) == call.failed())?;
    Some(json!({"command": command, "returncode": code, "stderr": "", "stdout": call.output()}))
}

/// An entry's items in the model's list. Reasoning is left out, as Vibe would send it.
fn messages(entry: &Entry, origin: Option<&Origin>) -> Vec<Value> {
    let item = |message: Value| json!({"source": "history", "message": message});
    let Some(reply) = entry.reply() else {
        let mut content: Vec<_> = entry.parts().iter().map(block).collect();
        if let Some(first) = content.first_mut() {
            first["_meta"] = json!({"vibe_client_message_id": message_id(entry)});
            if let Some(origin) = origin {
                first["_meta"]["segue"] = json!(origin);
            }
        }
        return vec![item(json!({"role": "user", "content": content}))];
    };
    let text = (!reply.text.is_empty()).then(|| json!({"type": "text", "text": reply.text}));
    let calls = reply.calls.iter().map(|call| {
        let arguments = json!({"type": "json", "raw": chat::arguments(call), "value": call.input.to_value()});
        json!({"type": "tool_call", "id": call.id, "name": call.name, "arguments": arguments})
    });
    let results = reply.calls.iter().map(|call| {
        let mut content: Vec<_> = call.parts().iter().map(block).collect();
        let command = command_result(call);
        if let Some(result) = &command {
            content.retain(|block| block["type"] != "text");
            content.insert(0, json!({"type": "text", "text": result.to_string()}));
        }
        let outcome = if call.failed() && command.is_none() { "failure" } else { "success" };
        json!({"role": "tool", "tool_call_id": call.id, "name": call.name, "outcome": outcome, "content": content})
    });
    let step = json!({"role": "assistant", "content": text.into_iter().chain(calls).collect::<Value>()});
    [step].into_iter().chain(results).map(item).collect()
}

/// The screen's items for the entry at `index`, or for the notice that follows the last.
fn on_screen(batch: Batch<'_>, index: usize) -> Vec<Value> {
    let entry = batch.entries.get(index);
    let mut items = match entry.map(|entry| &entry.body) {
        None => vec![remark(batch.notice)],
        Some(Body::Prompt(prompt)) => {
            let content: Value = prompt.parts.iter().map(shown_block).collect();
            vec![json!({"type": "message", "role": "user", "source": "turn_start", "content": content})]
        }
        Some(Body::Note(note)) => {
            // Vibe does not draw this item. It keeps the note once a compaction has taken that from the model's list.
            let content: Value = note.parts.iter().map(block).collect();
            let kept = json!({"type": "checkpoint", "kind": "segue", "details": {"content": content}});
            [kept].into_iter().chain(note.kind.is_shown().then(|| remark(&Part::join(&note.parts)))).collect()
        }
        Some(Body::Reply(reply)) => {
            let reasoning =
                (!reply.reasoning.is_empty()).then(|| json!({"type": "reasoning", "text": reply.reasoning}));
            let text = (!reply.text.is_empty()).then(|| {
                json!({"type": "message", "role": "assistant", "source": "harness", "content": [{"type": "text", "text": reply.text}]})
            });
            reasoning.into_iter().chain(text).chain(reply.calls.iter().map(card)).collect()
        }
    };
    // The first item that is no reasoning has the id under which the entry's mark is filed.
    let (mut id, time) =
        (entry.map(message_id), entry.map_or(batch.now, |entry| batch.time_of(entry)).as_millisecond());
    for (line, item) in items.iter_mut().enumerate() {
        item["id"] = id
            .take_if(|_| item["type"] != "reasoning")
            .unwrap_or_else(|| batch.line_uuid(index, line))
            .into();
        (item["sessionId"], item["generationStatus"]) = (json!(batch.id), json!("completed"));
        (item["createdAt"], item["updatedAt"]) = (time.into(), time.into());
    }
    items
}

/// A text on the screen that is neither the person's nor the model's.
fn remark(text: &str) -> Value {
    json!({"type": "message", "role": "system", "source": "harness", "content": [{"type": "text", "text": text}]})
}

fn shown_block(part: &Part) -> Value {
    let Part::Media(Media { mime, data }) = part else { return block(part) };
    json!({"type": "image", "attachment": {"source": {"kind": "inline", "data": data}, "alias": "image", "mimeType": mime}})
}

/// A call with its result. Vibe draws each of its own tools from the structured form of the result.
fn card(call: &Call) -> Value {
    let (name, mut input) = (tools::name_on_screen(&call.name), call.input.to_value());
    let mut output = json!({"type": "success", "content": call.parts().iter().map(block).collect::<Value>()});
    let command = command_result(call);
    match call.only_effect() {
        Some(Effect::Shell { .. }) => {
            output = json!({"type": "success", "content": [], "structured_content": command})
        }
        Some(Effect::Read { path, offset, .. }) => {
            let (text, offset) = (call.output(), offset.unwrap_or(0));
            output["structured_content"] = json!({
                "path": path, "content": text, "offset": offset, "lines_read": text.lines().count(),
                "file_size_bytes": text.len(), "returned_bytes": text.len(), "was_truncated": false,
            });
        }
        Some(Effect::Write { path, content }) => {
            output["structured_content"] =
                json!({"path": path, "bytes_written": content.len(), "file_existed": false});
        }
        Some(edit @ Effect::Edit { path, .. }) => {
            let hunks = diff::hunks_of(edit);
            let blocks = hunks.iter().map(|hunk| {
                let without = |sign| {
                    hunk.lines.iter().filter(move |line| line.0 != sign).map(|line| line.1).collect::<Value>()
                };
                json!({
                    "old_lines": without('+'), "old_start_line": hunk.old_start.max(1),
                    "new_lines": without('-'), "new_start_line": hunk.new_start.max(1),
                })
            });
            output["_meta"] =
                json!({"mistralai.vibe.sdk.search_replace": {"blocks": blocks.collect::<Value>()}});
            let changed: usize = hunks.iter().map(|hunk| hunk.count('+').max(hunk.count('-'))).sum();
            output["structured_content"] = json!({"file": path, "lines_changed": changed, "warnings": []});
        }
        Some(Effect::Plan { steps }) => {
            let todo = |(id, step): (usize, &PlanStep)| {
                let status =
                    if step.status == StepStatus::Blocked { StepStatus::Pending } else { step.status };
                json!({"id": id.to_string(), "content": step.text, "status": status, "priority": "medium"})
            };
            let todos: Value = steps.iter().enumerate().map(todo).collect();
            input = json!({"action": "write", "todos": todos});
            output["structured_content"] =
                json!({"verb": "Updated", "todos": todos, "total_count": steps.len()});
        }
        _ => {}
    }
    let state = if call.failed() && command.is_none() {
        json!({"status": "failed", "error": {"message": call.output()}, "display": {"success": false, "message": name}})
    } else {
        json!({"status": "completed", "output": output, "display": {"success": true, "message": name}})
    };
    let display = json!({"summary": name, "message": name, "statusText": name, "verb": "Running", "settledVerb": "Ran", "settledMessage": name});
    let detail = json!({"kind": "tool", "toolName": name, "input": input, "display": display});
    json!({"type": "effect", "title": name, "toolCallId": call.id, "detail": detail, "state": state})
}
