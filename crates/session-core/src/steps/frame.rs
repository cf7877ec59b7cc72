//! segue's own few words: one note for the model, and what keeps the roles in an order that APIs accept.

use std::collections::HashSet;

use camino::Utf8Path;

use crate::secrets::MASK_EXAMPLE;
use crate::{AgentId, Body, Entry, EntryId, Note, NoteKind, Reply, SessionRef};

const NOTE_START: &str = "[segue] This conversation has moved between coding agents.";
pub(super) const DIGEST_START: &str = "[segue] The start of this conversation does not fit here.";
const INTERLEAVED: &str = "[segue] Work went on in two windows at once. The next prompt was typed in one that had not seen the turns just before it.";
const MOVED_START: &str = "[segue] The turns that follow happened in another folder.";
const RELOCATED_START: &str = "[segue] This conversation has moved to another folder.";
const NOTED: &str = "[segue] Noted.";
const GO_ON: &str = "[segue] Go on.";
const NO_REPLY: &str = "[No reply yet: the conversation moved to another agent at this point.]";

/// What the model is told of a hand-off.
#[derive(Debug, Clone, Copy)]
pub struct Handover<'a> {
    /// The name of the agent that the history comes from.
    pub source: &'a str,
    /// The session that is being written.
    pub copy: &'a SessionRef,
    /// Where it will run.
    pub workspace: &'a Utf8Path,
    /// Where the source ran, if that was elsewhere.
    pub moved_from: Option<&'a Utf8Path>,
    /// Whether secrets are masked.
    pub masked: bool,
    /// Random, to give segue's own entries their ids.
    pub seed: u64,
}

impl Handover<'_> {
    pub(super) fn aside(&self, number: u64, body: Body) -> Entry {
        Entry::new(EntryId(self.seed).derive(number), AgentId::SEGUE, body)
    }

    pub(super) fn show_command(&self, turn: usize) -> String {
        format!("segue show {} --turns {turn}", self.copy)
    }

    fn note(&self, follows_summary: bool) -> String {
        let mut text = format!(
            "{NOTE_START} The history that follows comes from {}, whose tools may differ from yours: \
             go on with the tools that you have now.",
            self.source
        );
        if follows_summary {
            text += " What comes before this note summarises its earlier turns.";
        }
        if self.masked {
            text += &format!(
                " A value such as {MASK_EXAMPLE} is a masked secret, not the real one: never write it to a file."
            );
        }
        if let Some(old) = self.moved_from {
            text += &format!(" The workspace was {old} and is now {}.", self.workspace);
        }
        text
    }
}

/// Whether a user message with this text is one of segue's own notes.
pub fn is_segue_text(text: &str) -> bool {
    [NOTE_START, DIGEST_START, INTERLEAVED, MOVED_START, RELOCATED_START, GO_ON]
        .iter()
        .any(|start| text.starts_with(start))
}

/// Puts a note for the model before each of `prompts`, which were typed without sight of the turn before them.
pub fn note_interleaving(entries: Vec<Entry>, prompts: &HashSet<EntryId>) -> Vec<Entry> {
    if prompts.is_empty() {
        return entries;
    }
    let note = |prompt: &Entry| {
        let id = EntryId::new(AgentId::SEGUE, &prompt.id.0.to_le_bytes());
        let note = Entry::new(id, AgentId::SEGUE, Body::Note(Note::new(NoteKind::Context, INTERLEAVED)));
        Entry { time: prompt.time, ..note }
    };
    let with_note =
        |entry: Entry| prompts.contains(&entry.id).then(|| note(&entry)).into_iter().chain([entry]);
    entries.into_iter().flat_map(with_note).collect()
}

/// Whether the entry's words are segue's, whatever its mark.
pub(crate) fn is_by_segue(entry: &Entry) -> bool {
    match entry.reply() {
        Some(reply) => [NO_REPLY, NOTED].contains(&reply.text.as_str()) && reply.calls.is_empty(),
        None => matches!(entry.parts(), [crate::Part::Text(text)] if is_segue_text(text)),
    }
}

pub(super) fn frame(held: &[Entry], entries: &mut Vec<Entry>, handover: &Handover<'_>) {
    if entries.is_empty() {
        // A fork in another folder has nothing new to tell but that.
        if let Some(old) = handover.moved_from {
            let text =
                format!("{RELOCATED_START} The workspace was {old} and is now {}.", handover.workspace);
            entries.push(handover.aside(1, Body::Note(Note::new(NoteKind::Context, text))));
            entries.push(handover.aside(2, Body::Reply(Reply::saying(NOTED))));
        }
        return;
    }
    let is_finished_reply = |entry: &Entry| entry.reply().is_some_and(|reply| reply.calls.is_empty());
    let note = |number, kind, text: &str| handover.aside(number, Body::Note(Note::new(kind, text)));
    let mut view = entries.split_off(entries.partition_point(|entry| !entry.is_sent()));

    if !held.iter().any(|entry| entry.is_sent() && entry.note_kind() == Some(NoteKind::HandOff)) {
        let is_summary = |entry: &&Entry| entry.is_summary() || entry.note_kind() == Some(NoteKind::Digest);
        let summaries = view.iter().take_while(is_summary).count();
        view.insert(summaries, note(1, NoteKind::HandOff, &handover.note(summaries > 0)));
    } else if let Some(old) = handover.moved_from {
        let text = format!("{MOVED_START} Their workspace was {old}, and yours is {}.", handover.workspace);
        view.insert(0, note(1, NoteKind::Context, &text));
    }
    for entry in view {
        let previous = entries.last().or(held.last()).filter(|previous| previous.is_sent());
        if entry.reply().is_some() && previous.is_some_and(is_finished_reply) {
            entries.push(note(3 + entries.len() as u64, NoteKind::Context, GO_ON));
        }
        entries.push(entry);
    }
    if !entries.last().is_some_and(is_finished_reply) {
        entries.push(handover.aside(2, Body::Reply(Reply::saying(NO_REPLY))));
    }

    // Agents order and date their records by time, so an aside takes that of its neighbour.
    let mut time = entries.iter().find_map(|entry| entry.time);
    for entry in entries {
        time = entry.time.or(time);
        entry.time = time;
    }
}
