//! From a session's active branch to what Pi sends on resume.

use std::collections::HashMap;

use session_core::kit::*;

use crate::records::{Item, Own};
use crate::{Flavor, Omp, omp, tools};

pub fn recognise(flavor: Flavor, head: &str) -> Option<SessionId> {
    session_id(flavor, head).filter(|_| omp::title::title_in(head).is_some() == (flavor == Omp))
}

/// The id in a file's header, which in oh-my-pi's files is the second line.
pub fn session_id(flavor: Flavor, head: &str) -> Option<SessionId> {
    let mut lines = head.trim_start().lines().take(if flavor == Omp { 2 } else { 1 });
    lines.find_map(|line| match flavor.parser()(line, &mut Report::default()) {
        Ok(Some(linked::Line::Header(header))) => header.id.parse().ok(),
        _ => None,
    })
}

pub fn decode(flavor: Flavor, source: Source<'_>) -> Result<Transcript> {
    let (mut branch, mut edits) = (linked::read(source, flavor.parser())?, HashMap::new());
    let mut first_unsealed = None;
    for item in branch.view() {
        match item {
            Item::Own(Own::Edit { target, content }) => drop(edits.insert(Key::of(target), content.take())),
            Item::Own(Own::SealedCompaction { first_kept }) => first_unsealed = *first_kept,
            _ => {}
        }
    }
    let (mut after_failed_reply, mut sealed_before) = (false, 0);
    let mut transcript = branch.into_transcript(|history, linked::Node { key, at, mut item, .. }| {
        let edit = edits.remove(&key);
        if first_unsealed == Some(key) {
            sealed_before = at.position;
        }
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
            Item::Own(Own::SealedCompaction { first_kept }) => {
                if first_kept.is_none() {
                    sealed_before = at.position;
                }
                history.report.add(Loss::SealedSummary, 1);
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
    });
    transcript.meta.sealed_before = sealed_before;
    Ok(transcript)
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
