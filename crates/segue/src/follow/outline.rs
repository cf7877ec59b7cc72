//! A session without its text.

use std::collections::HashSet;

use jiff::Timestamp;
use session_core::marks::CopyOptions;
use session_core::read::tree::Key;
use session_core::{Body, Entry, EntryId, Loss, Meta, Report, SessionRef, Trace, Transcript, steps};

use crate::Carried;

/// What following a conversation needs to know of one session. It is small, however large the session is.
#[derive(Debug, Clone)]
pub(crate) struct Outline {
    pub session: SessionRef,
    pub meta: Meta,
    /// The entries of the active branch, without segue's own notes.
    pub items: Vec<Item>,
    pub received: HashSet<EntryId>,
    pub carried: Carried,
    /// What reading the session lost.
    pub report: Report,
    /// The first item that its agent would forget, or for which a model's API would refuse the session.
    pub first_refused: Option<usize>,
}

/// An entry without its text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Item {
    pub id: EntryId,
    pub kind: Kind,
    pub time: Option<Timestamp>,
    pub trace: Trace,
    /// Whether the model gets it, or would but for a digest.
    pub is_sent: bool,
    /// Whether a native fork can end just before it.
    pub can_fork_before: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Prompt,
    /// A reply without calls ends its turn.
    Reply {
        last_call: Option<Key>,
    },
    Note,
    /// A compaction's stand-in for entries that the session still has.
    Summary,
}

/// One entry of a conversation, and the session that has its fullest version.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pick {
    pub item: Item,
    /// An index into the conversation's outlines.
    pub session: usize,
    /// Whether it is a prompt that was typed without sight of the turn that now comes before it.
    pub is_interleaved: bool,
}

impl Item {
    pub fn is_prompt(&self) -> bool {
        self.kind == Kind::Prompt
    }

    pub fn ends_turn(&self) -> bool {
        self.kind == Kind::Reply { last_call: None }
    }
}

impl Outline {
    pub fn of(transcript: &Transcript) -> Self {
        let origin = transcript.meta.origin.as_ref();
        // The marks of version 1 do not say which entries were masked.
        let may_be_masked = origin.is_some_and(|origin| origin.v == 1 && !origin.options.allow_secrets);
        let (mut fork_points, mut has_hidden, mut time) = (ForkPoints::default(), false, None);
        let items = transcript.conversation().map(|(_, entry, is_sent)| {
            let kind = match &entry.body {
                Body::Prompt(_) => Kind::Prompt,
                Body::Reply(reply) => {
                    Kind::Reply { last_call: reply.calls.last().map(|call| Key::of(&call.id)) }
                }
                Body::Note(_) if has_hidden && entry.is_summary() => Kind::Summary,
                Body::Note(_) => Kind::Note,
            };
            has_hidden |= !is_sent;
            time = entry.time.or(time);
            let trace =
                Trace { masked: entry.trace.masked || may_be_masked && entry.trace.copied, ..entry.trace };
            Item { id: entry.id, kind, time, trace, is_sent, can_fork_before: fork_points.next(entry) }
        });
        Self {
            session: transcript.session.clone(),
            items: items.collect(),
            meta: transcript.meta.clone(),
            received: transcript.received.clone(),
            carried: Carried::of(&transcript.entries),
            report: transcript.report.clone(),
            first_refused: transcript.conversation().position(|(_, entry, _)| {
                transcript.meta.has_byte_order_mark
                    || steps::is_refused(entry)
                    || is_forgotten(transcript, entry)
            }),
        }
    }

    pub fn is_damaged(&self) -> bool {
        is_damaged(&self.report)
    }

    /// Whether its agent would read another history from it than segue does.
    pub fn reads_otherwise_in_its_agent(&self) -> bool {
        self.is_damaged() || self.report.count(Loss::RecoveredTurn) > 0
    }

    /// Whether its agent would lose turns of it, or its model refuse it.
    pub fn needs_repair(&self) -> bool {
        self.reads_otherwise_in_its_agent() || self.first_refused.is_some()
    }

    pub fn ids(&self) -> foldhash::HashSet<EntryId> {
        self.items.iter().map(|item| item.id).collect()
    }

    /// 0 for the session in which the conversation began.
    pub fn generation(&self, root: &SessionRef) -> u32 {
        self.meta.origin.as_ref().filter(|_| self.session != *root).map_or(0, |origin| origin.generation)
    }

    /// The options that shaped it; none for the session in which the conversation began.
    pub fn options(&self, root: &SessionRef) -> CopyOptions {
        let origin = self.meta.origin.as_ref().filter(|_| self.session != *root);
        origin.map(|origin| origin.options).unwrap_or_default()
    }
}

/// Whether the model should get the entry, and would not if the agent resumed the session.
pub(crate) fn is_forgotten(transcript: &Transcript, entry: &Entry) -> bool {
    entry.is_prompt() && entry.is_sent() && transcript.meta.unknown_to_agent.contains(&entry.id)
}

/// Whether reading met damage. An agent does not repair what segue repairs, so it may read the file otherwise.
pub(crate) fn is_damaged(report: &Report) -> bool {
    report.losses().any(|(loss, _)| is_damage(loss))
}

pub(crate) fn is_damage(loss: Loss) -> bool {
    use Loss::{DamagedRecord, MissingHistory, OrphanResult, RelinkedRecord, RepairedRecord};
    matches!(loss, DamagedRecord | RepairedRecord | RelinkedRecord | MissingHistory | OrphanResult)
}

/// Whether the records before entry `index` make a session that its agent can send.
pub(crate) fn can_fork_before(transcript: &Transcript, index: usize) -> bool {
    transcript.entries.get(index).is_none_or(starts_afresh)
}

/// A copy's compacted turns were never a history of their own, and may not fit the window.
fn starts_afresh(entry: &Entry) -> bool {
    entry.is_prompt() && (entry.is_sent() || !entry.trace.copied)
}

/// Tells, entry by entry, whether a fork that ends before one holds exactly the entries before it.
#[derive(Default)]
struct ForkPoints {
    furthest: Option<u64>,
    turn_is_over: bool,
}

impl ForkPoints {
    fn next(&mut self, entry: &Entry) -> bool {
        // A command that the person ran between two turns is as good a place as a prompt.
        let is_between_turns = self.turn_is_over && entry.note_kind().is_some() && !entry.is_summary();
        // A summary is listed before the turns that it kept, but is stored after them.
        let is_stored_last = self.furthest < Some(entry.position);
        self.furthest = self.furthest.max(Some(entry.position));
        self.turn_is_over = entry.reply().is_some_and(|reply| reply.calls.is_empty());
        entry.is_sent() && is_stored_last && (starts_afresh(entry) || is_between_turns)
    }
}
