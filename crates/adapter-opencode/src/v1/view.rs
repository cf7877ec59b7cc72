//! Which messages the model gets after compactions, by index, in the order in which it gets them.

use std::collections::{HashMap, HashSet};

use session_core::kit::*;

use crate::message::{Message, Role};

/// OpenCode stores a compaction's tail before its summary, and sends it after.
pub fn view(messages: &[Message]) -> Vec<usize> {
    let (mut answered, end) = (HashSet::new(), messages.len());
    let last_complete = messages.iter().rposition(|message| {
        if let Role::Summary { of, is_complete: true } = &message.role {
            answered.insert(of);
        }
        message.compaction().is_some() && answered.contains(&message.id)
    });
    let tail_of = |marker: usize| messages[marker].compaction()?.tail.as_ref();
    let find = |id: &String, before: usize| messages[..before].iter().rposition(|message| message.id == *id);
    // A tail whose start is gone runs to the start of the session.
    let start = last_complete
        .map_or(0, |marker| tail_of(marker).map_or(marker, |id| find(id, marker + 1).unwrap_or(0)));

    let reordered = (start..end).rfind(|index| tail_of(*index).is_some()).and_then(|marker| {
        let answers = |index: &usize| matches!(&messages[*index].role, Role::Summary { of, .. } if *of == messages[marker].id);
        let (tail, summary) = (find(tail_of(marker)?, marker).filter(|tail| *tail >= start)?, (marker..end).find(answers)?);
        Some((marker..=summary).chain(tail..marker).chain(summary + 1..end).collect())
    });
    reordered.unwrap_or_else(|| (start..end).collect())
}

/// MiMoCode sends nothing from before the last compaction.
pub fn mimo_view(messages: &mut [Message]) -> Vec<usize> {
    let (marker, end) = (messages.iter().rposition(|message| message.compaction().is_some()), messages.len());
    let Some(marker) = marker else { return (0..end).collect() };
    let Role::Compaction(compaction) = std::mem::take(&mut messages[marker].role) else { return Vec::new() };
    let projection = compaction.projection.unwrap_or_default();
    let find = |id: Option<&String>| (marker..end).find(|index| Some(&messages[*index].id) == id);
    let summary = find(Some(&projection.summary_message_id));
    let (first, last) = (find(projection.tail_start_id.as_ref()), find(projection.tail_end_id.as_ref()));
    if let Some((summary, manifest)) = summary.zip(projection.manifest) {
        messages[summary].bodies.push(Body::Note(Note::new(NoteKind::Recalled, manifest)));
    }
    let Some(last) = last else { return (marker..end).collect() };
    let tail = first.unwrap_or(end).min(last + 1)..last + 1;

    let tokens: HashMap<_, _> =
        projection.compacted_tool_calls.iter().map(|call| (&call.call_id, call.tokens)).collect();
    for body in messages[tail.clone()].iter_mut().flat_map(|message| &mut message.bodies) {
        let Body::Reply(reply) = body else { continue };
        for call in &mut reply.calls {
            if let Some(tokens) = tokens.get(&call.id) {
                call.outcome =
                    Some(Outcome::ok(format!("[Tool result omitted during compaction: {tokens} tokens.]")));
            }
        }
    }
    summary.into_iter().chain(tail.chain(last + 1..end).filter(|index| Some(*index) != summary)).collect()
}
