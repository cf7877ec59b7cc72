//! From a session's log to its conversation.

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use session_core::kit::*;

use crate::tools::{self, items, text};

#[derive(Deserialize)]
struct Record {
    kind: String,
    #[serde(default)]
    data: Value,
}

/// A log does not hold its session's id, so that is the file's name.
pub fn recognise(name: &Utf8Path, head: &str) -> Option<SessionId> {
    let start: String = head.chars().filter(|c| !c.is_whitespace()).take(40).collect();
    let named = name.file_name().and_then(|name| name.strip_suffix(".jsonl")?.parse().ok());
    start
        .starts_with(r#"{"version":"v1","kind":""#)
        .then(|| named.unwrap_or_else(|| SessionId::derived_from(head)))
}

pub fn decode(source: Source<'_>) -> Result<Transcript> {
    let mut history = source.history();
    let parse = |line: &str, _: &mut Report| serde_json::from_str::<Record>(line).map(Some);
    let mut previous = String::new();
    for (offset, Record { kind, data }) in jsonl::read(source.bytes, source.name, &mut history.report, parse)?
    {
        if !matches!(kind.as_str(), "Prompt" | "AssistantMessage" | "ToolResults") {
            match kind.as_str() {
                "Clear" => history.hide_all(),
                "Compaction" => {
                    let at = At::key(format!("{}#{offset}", source.session.id)).with(None, offset, None);
                    compact(&mut history, at, &data);
                }
                _ => history.report.note(Loss::UnknownRecord, kind),
            }
            continue;
        }
        let id =
            data["message_id"].as_str().map_or_else(|| format!("{}#{offset}", source.session.id), Into::into);
        let time =
            data["meta"]["timestamp"].as_i64().and_then(|seconds| Timestamp::from_second(seconds).ok());
        let at = At::key(&id).with(time, offset, None);
        let content = read_content(items(&data["content"]), &mut history);
        if kind != "AssistantMessage" {
            if !content.text.is_empty() {
                history.prompt(at, vec![Part::Text(content.text)]);
            }
        } else if id == previous {
            if let Some(reply) = history.continue_reply(content) {
                history.reply(at, reply);
            }
        } else {
            history.reply(at, content);
        }
        previous = id;
    }
    Ok(history.into_transcript(Meta::default()))
}

/// Kiro goes on sending its last few replies. They are kept from the start of their turn.
fn compact(history: &mut History, at: At, data: &Value) {
    let pairs = data["strategy"]["message_pairs_to_exclude"].as_u64().unwrap_or(0);
    let mut replies = 0;
    let starts_kept = |entry: &Entry| {
        replies += u64::from(entry.reply().is_some());
        replies >= pairs && entry.is_prompt()
    };
    let kept =
        if pairs == 0 { usize::MAX } else { history.entries().iter().rposition(starts_kept).unwrap_or(0) };
    history.compact(kept, Vec::new(), at, Note::new(NoteKind::Summary, text(&data["summary"])));
}

/// Gives a message's results to their calls, and returns the rest of it.
fn read_content(blocks: &[Value], history: &mut History) -> Reply {
    let mut content = Reply::default();
    for block in blocks {
        let data = &block["data"];
        match block["kind"].as_str().unwrap_or("no type") {
            "text" => content.say(text(data)),
            "thinking" => {
                content.think(text(&data["text"]));
                content.model = data["modelId"].as_str().map(Into::into);
            }
            "toolUse" => content.calls.push(tools::call(&data["toolUseId"], &data["name"], &data["input"])),
            "toolResult" => {
                let (images, others): (Vec<_>, Vec<_>) =
                    items(&data["content"]).iter().partition(|part| part["kind"] == "image");
                history.report.add(Loss::MediaDropped, images.len());
                tools::answer(
                    history,
                    &data["toolUseId"],
                    &data["status"],
                    others.into_iter().map(|part| &part["data"]),
                );
            }
            "image" => history.report.add(Loss::MediaDropped, 1),
            unknown => history.report.note(Loss::UnknownBlock, unknown.to_owned()),
        }
    }
    content
}
