//! Images in failed results. A model API takes only text in a result that is an error, so a copy has such images in
//! a note after the reply. They go back into the result when the copy is handed on.

use super::Handover;
use crate::{Body, Entry, Note, NoteKind, Part};

/// Ends the result.
const POINTER: &str = "(An attachment to this result follows in a message of its own.)";
/// Starts the note, before the call's number within its reply.
const HEADING: &str = "This is the attachment to the failed result of call ";

fn is_media(part: &Part) -> bool {
    part.as_media().is_some()
}

pub(super) fn move_to_notes(entries: &mut Vec<Entry>, handover: &Handover<'_>) {
    if !entries.iter().flat_map(Entry::calls).any(|call| call.failed() && call.parts().iter().any(is_media)) {
        return;
    }
    for mut entry in std::mem::take(entries) {
        let (is_sent, mut notes) = (entry.is_sent(), Vec::new());
        for (number, call) in (1..).zip(entry.calls_mut()) {
            let Some(outcome) = call.outcome.as_mut().filter(|it| it.failed && it.parts.iter().any(is_media))
            else {
                continue;
            };
            let mut parts = vec![Part::Text(format!("{HEADING}{number}"))];
            parts.extend(outcome.parts.extract_if(.., |part| is_media(part)));
            outcome.parts.push(Part::text(POINTER));
            // The frame numbers its own notes upwards from 1.
            let unique = u64::MAX - (entries.len() + notes.len()) as u64;
            let mut note = handover.aside(unique, Body::Note(Note { kind: NoteKind::Context, parts }));
            note.set_sent(is_sent);
            notes.push(note);
        }
        entries.extend([entry].into_iter().chain(notes));
    }
}

/// Moves each image that a copy holds in a note back into the failed result that it came from.
pub fn restore_error_media(entries: &mut [Entry]) {
    let mut reply = None;
    for index in 0..entries.len() {
        let (earlier, [entry, ..]) = entries.split_at_mut(index) else { return };
        let is_aside = entry.is_aside();
        match &mut entry.body {
            Body::Reply(_) => reply = Some(index),
            Body::Note(note) if is_aside => {
                if let Some(reply) = reply {
                    restore(&mut earlier[reply], &mut note.parts);
                }
            }
            _ => {}
        }
    }
}

fn restore(reply: &mut Entry, note: &mut Vec<Part>) -> Option<()> {
    let number: usize = note.iter().find_map(|part| part.as_text()?.strip_prefix(HEADING)?.parse().ok())?;
    let parts = &mut reply.calls_mut().get_mut(number.checked_sub(1)?)?.outcome.as_mut()?.parts;
    // Some formats join a result's texts into one.
    let Some(Part::Text(last)) = parts.last_mut() else { return None };
    last.truncate(last.strip_suffix(POINTER)?.trim_end().len());
    parts.retain(|part| part.as_text() != Some(""));
    parts.extend(note.extract_if(.., |part| is_media(part)));
    Some(())
}
