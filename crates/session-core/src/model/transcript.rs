use std::collections::HashSet;

use camino::Utf8PathBuf;
use jiff::Timestamp;

use super::{Entry, EntryId, NoteKind, Rewinds, SessionRef};
use crate::marks::Origin;
use crate::{Cursor, Report};

/// A session's active branch, compacted turns included.
#[derive(Debug, Clone)]
pub struct Transcript {
    /// Which session this is.
    pub session: SessionRef,
    /// What is known about it.
    pub meta: Meta,
    /// In the model's order: entries that it no longer gets, then its view.
    pub entries: Vec<Entry>,
    /// Every entry that hand-offs have written to this session.
    pub received: HashSet<EntryId>,
    /// What reading it, and each step since, has lost.
    pub report: Report,
}

/// What is known about a session besides its entries.
#[derive(Debug, Clone, Default)]
pub struct Meta {
    /// The folder it ran in.
    pub workspace: Option<Utf8PathBuf>,
    /// Other folders that it ran in before.
    pub former_workspaces: Vec<Utf8PathBuf>,
    /// The agent's own title for it.
    pub title: Option<String>,
    /// How it was started, for a store whose rows come from a whole read.
    pub kind: crate::agent::RunKind,
    /// The git branch it ran on.
    pub git_branch: Option<String>,
    /// Where segue copied it from.
    pub origin: Option<Origin>,
    /// What it knows of rewinds.
    pub rewinds: Rewinds,
    /// The entries of its conversation that a scope or a filter kept from it.
    pub left_out: HashSet<EntryId>,
    /// The position of a compaction that only its own agent can read. That agent sends nothing before it.
    pub sealed_before: u64,
    /// Whether its own agent will not resume it as it is, because it is archived or too old.
    pub is_stranded: bool,
    /// Whether an editor has put a byte-order mark before its first record, which an agent then cannot parse.
    pub has_byte_order_mark: bool,
    /// The prompts that segue finds in it, and its own agent does not.
    pub unknown_to_agent: HashSet<EntryId>,
    /// Where more entries would go; `None` if its store takes no append now.
    pub cursor: Option<Cursor>,
}

/// A prompt and all up to the next. What comes before the first prompt belongs to turn 1.
#[derive(Debug, Clone, Copy)]
pub struct Turn<'a> {
    /// From 1.
    pub number: usize,
    /// The index of its first entry.
    pub start: usize,
    /// Never empty.
    pub entries: &'a [Entry],
}

impl<'a> Turn<'a> {
    /// Its prompt. Only a transcript with no prompt at all has a turn without one.
    pub fn prompt(&self) -> Option<&'a Entry> {
        self.entries.iter().find(|entry| entry.is_prompt())
    }
}

/// Splits entries into turns.
pub fn turns_of(entries: &[Entry]) -> impl Iterator<Item = Turn<'_>> {
    let later_prompts = entries.iter().enumerate().filter(|(_, entry)| entry.is_prompt()).skip(1);
    let ends = later_prompts.map(|(index, _)| index).chain((!entries.is_empty()).then_some(entries.len()));
    ends.enumerate().scan(0, |next, (index, end)| {
        let start = std::mem::replace(next, end);
        Some(Turn { number: index + 1, start, entries: &entries[start..end] })
    })
}

impl Transcript {
    /// Its turns, in order.
    pub fn turns(&self) -> impl Iterator<Item = Turn<'_>> {
        turns_of(&self.entries)
    }

    /// What the model gets on resume.
    pub fn model_view(&self) -> &[Entry] {
        &self.entries[self.entries.partition_point(|entry| !entry.is_sent())..]
    }

    /// Its prompts, in order.
    pub fn prompts(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_prompt())
    }

    /// The agent's own title, else the first prompt, as one masked line.
    pub fn title(&self) -> String {
        let first = || self.prompts().map(Entry::text).find(|text| !text.trim().is_empty());
        let listed = |prompt: std::borrow::Cow<'_, str>| {
            crate::text::prompt_line(&mut Default::default(), &prompt, 300)
        };
        let title = self.meta.title.clone().or_else(|| first().map(listed));
        crate::text::one_line(title.as_deref().unwrap_or("Untitled"), crate::agent::Row::TITLE_CHARS)
    }

    /// When the last entry that says so happened.
    pub fn last_time(&self) -> Option<Timestamp> {
        self.entries.iter().rev().find_map(|entry| entry.time)
    }

    /// The entries that are not segue's own, each with its index and whether it is sent, or would be
    /// but for a digest.
    pub fn conversation(&self) -> impl Iterator<Item = (usize, &Entry, bool)> {
        // A digest that the agent has since compacted lives on in that summary.
        let has_digest = self.model_view().iter().any(|entry| entry.note_kind() == Some(NoteKind::Digest));
        let own = self.entries.iter().enumerate().filter(|(_, entry)| !entry.is_aside());
        own.map(move |(index, entry)| (index, entry, entry.is_sent() || has_digest && entry.trace.digested))
    }

    /// Removes segue's own notes, and brings back what its digest stands for.
    pub fn remove_asides(&mut self) {
        crate::steps::restore_error_media(&mut self.entries);
        let mut sent = self.conversation().map(|(.., sent)| sent).collect::<Vec<_>>().into_iter();
        self.entries.retain(|entry| !entry.is_aside());
        self.entries.iter_mut().for_each(|entry| entry.set_sent(sent.next() == Some(true)));
    }
}
