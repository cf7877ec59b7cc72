//! From a session's messages to what Cline sends on resume.

use std::collections::HashSet;

use camino::Utf8Path;
use serde::Deserialize;
use session_core::kit::*;

use crate::compaction::Compaction;
use crate::message::Message;
use crate::paths;
use crate::tags::first_between;

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    origin: serde_json::Value,
}

pub fn recognise(path: &Utf8Path, head: &str) -> Option<SessionId> {
    let head = files::compact(head);
    let (fields, _) = head.strip_prefix(r#"{"version":1,"#)?.split_once(r#""messages":["#)?;
    let named = || path.file_name()?.strip_suffix(paths::MESSAGES);
    first_between(fields, r#""sessionId":""#, "\"").or_else(named)?.parse().ok()
}

pub fn decode(source: Source<'_>, compaction: Option<Compaction>, meta: Meta) -> Result<Transcript> {
    let mut history = source.history();
    let (document, stored): (Document, Vec<Option<Message>>) =
        document::read(source.bytes, source.name, &mut history.report)?;
    let mut messages = Vec::new();
    // A compaction counts only the messages that can be sent.
    for (position, message) in stored.into_iter().enumerate() {
        match message {
            Some(message) if message.is_display_only() => history.report.add(Loss::UnsentMessage, 1),
            message => messages.push((position, message)),
        }
    }
    let compaction =
        compaction.filter(|compaction| compaction.fits(messages.iter().map(|(_, message)| message.as_ref())));
    let mut messages = messages.into_iter();
    if let Some(Compaction { source_message_count: count, messages: kept, .. }) = compaction {
        // The compaction repeats the messages that it keeps, and those must not also count as hidden.
        let kept_ids: HashSet<_> = kept.iter().filter_map(|message| message.id.clone()).collect();
        let (mut is_kept, mut last) = (false, 0);
        for (index, message) in messages.by_ref().take(count) {
            last = index;
            let Some(message) = message else { continue };
            // A result goes with its call: Cline gives results new ids.
            if !message.has_result() {
                is_kept = message.id.as_ref().is_some_and(|id| kept_ids.contains(id));
            }
            if !is_kept {
                message.add_to(&mut history, index);
            }
        }
        history.hide_all();
        kept.into_iter().for_each(|message| message.add_to(&mut history, last));
    }
    for (index, message) in messages {
        if let Some(message) = message {
            message.add_to(&mut history, index);
        }
    }
    history.report.written_by(&format!("Cline {}", document.origin["version"].as_str().unwrap_or_default()));
    Ok(history.into_transcript(meta))
}
