//! Version 2: each message is one record, and a session cannot be added to from outside.

mod records;
mod write;

use std::collections::HashMap;

pub use records::parse;
pub use write::{copy_of, session_info, write};

use crate::message::{Message, Role};

/// What follows a failed command's output.
fn exit_note(code: i32) -> String {
    format!("Exited with code {code}")
}

/// The messages that the model gets, by index: the last summary that can be read, its tail, the rest.
pub fn view(messages: &[Message]) -> Vec<usize> {
    let readable = |message: &Message| message.compaction().is_some_and(|compaction| !compaction.is_sealed);
    let Some(summary) = messages.iter().rposition(readable) else { return (0..messages.len()).collect() };
    let first_kept = messages[summary].compaction().and_then(|compaction| compaction.tail.as_ref());
    let start = messages[..summary].iter().position(|message| Some(&message.id) == first_kept);
    let rest =
        (start.unwrap_or(summary)..messages.len()).filter(|index| messages[*index].compaction().is_none());
    [summary].into_iter().chain(rest).collect()
}

/// The index of the last compaction, if only its provider can read it; else 0.
pub fn sealed_before(messages: &[Message]) -> u64 {
    let last =
        messages.iter().enumerate().rev().find_map(|(index, message)| Some((index, message.compaction()?)));
    last.filter(|(_, compaction)| compaction.is_sealed).map_or(0, |(index, _)| index as u64)
}

/// Version 2 takes over the sessions of version 1 without their marks, but keeps the ids and the old rows.
pub fn restore_marks(messages: &mut [Message], old: Vec<Message>) {
    let mut marks = HashMap::new();
    for Message { id, role, mark, mut receipts, .. } in old {
        if let Some(first) = messages.first_mut() {
            first.receipts.append(&mut receipts);
        }
        // A compaction and its summary have become one message.
        let id = if let Role::Summary { of, .. } = role { of } else { id };
        marks.extend(mark.map(|mark| (id, mark)));
    }
    for message in messages {
        message.mark = message.mark.take().or_else(|| marks.remove(&message.id));
    }
}
