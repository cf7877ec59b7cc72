//! One line of a session file, translated as far as it can be without the others.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::gemini::Parts;
use session_core::kit::linked::{Parent, Record};
use session_core::kit::*;

use crate::tools;

/// What a record holds.
pub type Item = linked::Item<Compression>;

/// The messages that the model gets in place of all before this record.
pub struct Compression(pub Vec<Message>);

pub enum Message {
    User(UserMessage),
    Reply(Reply),
}

/// The first of the parts that Qwen Code adds to a prompt for an `@file`.
const REFERENCED_FILES: &str = "--- Content from referenced files ---";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Line<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    subtype: Word<'a>,
    uuid: Option<String>,
    parent_uuid: Option<String>,
    timestamp: Time,
    model: Option<String>,
    message: Option<Content>,
    tool_call_result: Shape<Card>,
    system_payload: Option<&'a RawValue>,
    segue: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    role: String,
    parts: Parts,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Card {
    result_display: Shape<Display>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Display {
    file_diff: Shape,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Payload {
    pub custom_title: Option<String>,
    compressed_history: Option<Vec<Content>>,
}

pub fn parse(json: &str, report: &mut Report) -> serde_json::Result<Option<linked::Line<Compression>>> {
    let line: Line = serde_json::from_str(json)?;
    let payload = || serde_json::from_str::<Payload>(line.system_payload.map_or("{}", RawValue::get));
    let content = line.message.unwrap_or_default().parts.0;
    let item = match (&*line.r#type, &*line.subtype) {
        ("user" | "assistant", "realtime_message") => {
            report.add(Loss::UnsentMessage, 1);
            Item::Other
        }
        ("user", subtype) => {
            let note = match subtype {
                "" | "mid_turn_user_message" => None,
                "notification" => Some(NoteKind::Report),
                _ => Some(NoteKind::Context),
            };
            Item::User(UserMessage { note, ..user_message(content, report) })
        }
        ("assistant", _) => {
            Item::Reply(Reply { model: line.model, ..content.into_reply(tools::call, report) })
        }
        ("tool_result", _) => {
            let mut message = content.with_images_in_results().into_user_message(report);
            let display = line.tool_call_result.object().and_then(|card| card.result_display.object());
            // A diff that segue made up for a card has no true line numbers, and its record is marked.
            if let (Some(result), Some(display), None) = (message.results.first_mut(), display, line.segue) {
                result.diff = display.file_diff.text();
            }
            Item::User(UserMessage { note: Some(NoteKind::Context), ..message })
        }
        ("system", "chat_compression") => payload()?.compressed_history.map_or(Item::Other, |history| {
            let message = |Content { role, parts }| match role.as_str() {
                "model" => Message::Reply(parts.0.into_reply(tools::call, report)),
                _ => Message::User(user_message(parts.0, report)),
            };
            Item::Own(Compression(history.into_iter().map(message).collect()))
        }),
        ("system", "custom_title") => Item::Title(payload()?.custom_title.unwrap_or_default()),
        ("system", "rewind") => Item::Rewind,
        ("system", "segue_receipt") => parse_raw(line.system_payload).map_or(Item::Other, Item::Receipt),
        // Qwen Code sends no other record of this type.
        ("system", _) => Item::Other,
        (unknown, _) => {
            report.note_unknown(unknown, json);
            Item::Other
        }
    };
    let Some(id) = line.uuid else {
        // Such a message is in no chain, so Qwen Code passes it over too.
        report.add(Loss::UnsentMessage, matches!(item, Item::User(_) | Item::Reply(_)).into());
        return Ok(None);
    };
    let at = At::key(&id).with(line.timestamp.0, 0, parse_raw(line.segue));
    Ok(Some(linked::Line::Record(Record {
        id: Some(id),
        parent: Parent::IdOfWhole(line.parent_uuid),
        at,
        item,
    })))
}

/// Separates what was typed from the reminders and files that Qwen Code put beside it.
fn user_message(content: Pieces, report: &mut Report) -> UserMessage {
    let is_reminder =
        |text: &str| text.starts_with("<system-reminder>") && text.trim_end().ends_with("</system-reminder>");
    let mut message = content.without_texts(is_reminder).into_user_message(report);
    let starts_files = |part: &Part| part.as_text().is_some_and(|text| text.trim() == REFERENCED_FILES);
    if let Some(start) = message.parts.iter().position(starts_files).filter(|start| *start > 0) {
        message.attached = message.parts.split_off(start);
    }
    message
}
