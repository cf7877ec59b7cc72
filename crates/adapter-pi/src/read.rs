//! From a session's active branch to what Pi sends on resume.

use std::collections::HashMap;

use camino::Utf8Path;
use session_core::kit::*;

use crate::records::{self, Item, Own};
use crate::tools;

pub fn recognise(_: &Utf8Path, head: &str) -> Option<SessionId> {
    match records::parse(head.trim_start().lines().next()?, &mut Report::default()) {
        Ok(Some(linked::Line::Header(header))) => header.id.parse().ok(),
        _ => None,
    }
}

pub fn decode(source: Source<'_>) -> Result<Transcript> {
    let (mut branch, mut edits) = (linked::read(source, records::parse)?, HashMap::new());
    for item in branch.view() {
        if let Item::Own(Own::Edit { target, content }) = item {
            edits.insert(Key::of(target), content.take());
        }
    }
    let mut after_failed_reply = false;
    Ok(branch.into_transcript(|history, linked::Node { key, at, mut item, .. }| {
        let edit = edits.remove(&key);
        // A copy hides its compacted entries one by one, which keeps them in the scrollback.
        let is_compacted = at.mark.is_some() && matches!(edit, Some(None));
        match edit {
            Some(Some(content)) => replace_content(&mut item, content),
            Some(None) if !is_compacted => item = hidden(item, history),
            _ => {}
        }
        match item {
            Item::Own(Own::FailedReply) => {
                after_failed_reply = true;
                history.report.add(Loss::UnsentMessage, 1);
            }
            Item::Own(Own::PrivateCommand) => history.report.add(Loss::PrivateCommand, 1),
            Item::User(message) if after_failed_reply && !message.results.is_empty() => {
                history.report.add(Loss::OrphanResult, 1);
            }
            item => {
                after_failed_reply &= !matches!(item, Item::Reply(_));
                item.add_to(history, at, tools::unwrap_exit_code);
            }
        }
        if is_compacted {
            history.hide_all();
        }
    }))
}

/// What is left of a record that a `context_edit` hides from the model.
fn hidden(item: Item, history: &mut History) -> Item {
    match &item {
        Item::User(message) if message.results.iter().any(|result| history.is_hidden_call(&result.call)) => {
            item
        }
        Item::Reply(_) => Item::Own(Own::FailedReply),
        Item::Other => item,
        _ => {
            history.report.add(Loss::UnsentMessage, 1);
            Item::Other
        }
    }
}

fn replace_content(item: &mut Item, content: Vec<Part>) {
    match item {
        Item::Reply(reply) => (reply.text, reply.calls) = (Part::join(&content).into(), Vec::new()),
        Item::User(message) => match message.results.first_mut() {
            Some(result) => result.outcome.parts = content,
            None => (message.parts, message.attached) = (content, Vec::new()),
        },
        _ => {}
    }
}
