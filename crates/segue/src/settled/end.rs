//! The last turns of a session that is as a note saw it, or has only grown.

use session_core::agent::Row;
use session_core::read::files::{self, resolved};
use session_core::{Entry, EntryId, Loss, Meta, Report, Transcript};

use super::Seen;
use crate::Session;
use crate::follow::{Outline, is_damage};

/// How far before the old end of a log to start. It is widened until it takes in enough.
const FIRST_REACH: u64 = 256 << 10;

/// The end of a session. Its report has only what was lost of the new part.
pub(crate) struct End {
    pub session: Session,
    pub row: Row,
    pub transcript: Transcript,
    /// How many of the entries the note has seen.
    known: usize,
}

/// What an end must take in.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub prompt: Option<EntryId>,
    /// All that the model gets, which an append must know.
    pub view: bool,
    pub title: bool,
}

impl End {
    /// Gives `None` if the session has changed in a way that only reading all of it can make sense of.
    pub(super) fn read(session: &Session, then: &Seen, now: &Seen, needs: Needs) -> Option<Self> {
        let has_changed = !now.is_as(then);
        let (before, mut transcript) = match then.end.zip(now.end) {
            Some((old_end, end)) => {
                let file = files::open(&session.locator.path).ok()?;
                let has_grown = end.length > old_end.length && old_end.is_in(&file);
                (has_grown || !has_changed).then_some(())?;
                read_log(session, old_end.length, end.length, needs)?
            }
            None if has_changed => return None,
            None => (None, session.read_stored().ok()?),
        };
        let (known, report) = match before {
            Some(before) => (before.entries.len(), growth(&before, &transcript)?),
            None => (transcript.entries.len(), Report::default()),
        };
        // The head of a log tells these.
        let row = if needs.title { session.peek() } else { session.glance() };
        let row = row.ok().filter(|row| row.workspace.as_deref().map(resolved) == then.workspace)?;
        let (workspace, origin) = (row.workspace.clone(), row.origin.clone());
        let (title, left_out) = (Some(row.title.clone()), Default::default());
        transcript.meta = Meta { workspace, origin, title, left_out, ..transcript.meta };
        transcript.report = report;
        let end = Self { session: session.clone(), row, transcript, known };
        (!end.transcript.meta.is_stranded && !end.outline_at(known).needs_repair()).then_some(end)
    }

    /// The entries that were added since the note.
    pub(super) fn news(&self) -> &[Entry] {
        &self.transcript.entries[self.known..]
    }

    /// The outline of the entries from this prompt on.
    pub fn outline_from(&self, prompt: EntryId) -> Option<Outline> {
        self.transcript
            .entries
            .iter()
            .position(|entry| entry.id == prompt)
            .map(|index| self.outline_at(index))
    }

    fn outline_at(&self, index: usize) -> Outline {
        let Transcript { session, meta, entries, report, .. } = &self.transcript;
        Outline::of(&Transcript {
            session: session.clone(),
            meta: meta.clone(),
            entries: entries[index..].to_vec(),
            received: Default::default(),
            report: report.clone(),
        })
    }
}

/// The same last lines of a log as they read at its old length, if that differs, and as they read now.
fn read_log(
    session: &Session,
    old_length: u64,
    length: u64,
    needs: Needs,
) -> Option<(Option<Transcript>, Transcript)> {
    let read_part = session.installation.agent.store.part_reader(&session.locator)?;
    let read = |bytes| read_part(&session.installation.env, &session.locator, bytes).ok();
    let mut reach = FIRST_REACH;
    loop {
        let start = old_length.saturating_sub(reach);
        let transcript = read(start..length)?;
        let is_all = start == 0 && transcript.report.count(Loss::MissingHistory) == 0;
        if is_all || needs.are_met_by(&transcript) {
            let before = if length > old_length { Some(read(start..old_length)?) } else { None };
            return Some((before, transcript));
        }
        reach = (start > 0).then_some(reach.saturating_mul(4))?;
    }
}

impl Needs {
    fn are_met_by(self, part: &Transcript) -> bool {
        let is_in_view = |entry: &&Entry| entry.is_sent() && entry.position >= part.meta.sealed_before;
        // A compaction may keep the turns before it, so the part must start well before the view.
        let has_view = part.entries.iter().filter(is_in_view).count() * 2 < part.entries.len();
        // A part that starts in mid-turn may read otherwise up to its first prompt.
        let mut later_prompts = part.prompts().skip(1);
        (has_view || !self.view) && later_prompts.any(|entry| self.prompt.is_none_or(|id| id == entry.id))
    }
}

/// The bookkeeping that `after` has lost beyond `before`, if it only goes on from there and is otherwise sound.
fn growth(before: &Transcript, after: &Transcript) -> Option<Report> {
    let key = |entry: &Entry| (entry.id, entry.trace.size, entry.is_sent());
    let start = after.entries.get(..before.entries.len())?;
    start.iter().map(key).eq(before.entries.iter().map(key)).then_some(())?;
    let mut report = Report::default();
    for (loss, count) in after.report.losses() {
        report.add(loss, count.saturating_sub(before.report.count(loss)));
    }
    let is_sound = report.losses().all(|(loss, _)| !loss.affects_conversation() && !is_damage(loss));
    is_sound.then_some(report)
}
