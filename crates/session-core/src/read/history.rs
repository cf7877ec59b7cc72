use std::collections::HashSet;

use camino::Utf8Path;
use foldhash::HashMap;
use jiff::Timestamp;

use super::tree::Key;
use crate::marks::{Mark, Origin, Receipt};
use crate::{
    AgentId, Audience, Body, Call, Entry, EntryId, Error, Fate, Home, Loss, Meta, Note, NoteKind, Outcome,
    Part, Prompt, Reply, Report, Result, Rewinds, SessionRef, Trace, Transcript,
};

/// Which record an entry comes from.
#[derive(Debug, Clone, Default)]
pub struct At {
    key: u64,
    /// When it was written.
    pub time: Option<Timestamp>,
    /// See [`Entry::position`].
    pub position: u64,
    /// What segue stored on it.
    pub mark: Option<Mark>,
}

impl At {
    /// The record with this native key, which must be the same at every read and in a fork.
    pub fn key(key: impl AsRef<[u8]>) -> Self {
        Self { key: xxhash_rust::xxh3::xxh3_64(key.as_ref()), ..Self::default() }
    }

    /// The same, with its time, position and mark.
    pub fn with(self, time: Option<Timestamp>, position: u64, mark: Option<Mark>) -> Self {
        Self { time, position, mark, ..self }
    }

    /// The place of one more entry in the same record.
    pub fn sibling(&self, index: usize) -> Self {
        Self { key: self.key.wrapping_add(1 + index as u64), mark: None, ..*self }
    }
}

/// Builds a [`Transcript`] from the messages of an active branch, in order.
///
/// It pairs results with calls, applies marks, and tidies up, so that a reader only translates records.
#[derive(Debug)]
pub struct History {
    session: SessionRef,
    home: Home,
    entries: Vec<Entry>,
    /// By call id: the entry and the call within it.
    calls: HashMap<Key, (usize, usize)>,
    /// No entry before this one is sent.
    hidden: usize,
    received: HashSet<EntryId>,
    left_out: HashSet<EntryId>,
    unknown_to_agent: HashSet<EntryId>,
    /// The rewinds that receipts tell of.
    rewinds: Rewinds,
    /// The rewinds that the session's own records show.
    own_rewinds: Vec<(EntryId, Fate)>,
    /// The entries that were rewound by a count of turns. If a prompt is torn, the count takes the wrong ones.
    counted_back: Vec<EntryId>,
    /// The origin that the latest receipt repeats.
    origin: Option<Origin>,
    /// What was lost so far.
    pub report: Report,
}

impl History {
    /// An empty history.
    pub fn new(session: SessionRef) -> Self {
        Self {
            home: session.home(),
            session,
            entries: Vec::new(),
            calls: HashMap::default(),
            hidden: 0,
            received: HashSet::new(),
            left_out: HashSet::new(),
            unknown_to_agent: HashSet::new(),
            rewinds: Rewinds::default(),
            own_rewinds: Vec::new(),
            counted_back: Vec::new(),
            origin: None,
            report: Report::default(),
        }
    }

    /// Says that the prompts from entry `start` on come from a record that the agent does not read when it resumes.
    pub fn agent_forgets_from(&mut self, start: usize) {
        let prompts = self.entries[start..].iter().filter(|entry| entry.is_prompt());
        self.unknown_to_agent.extend(prompts.map(|entry| entry.id));
    }

    /// The entries so far.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Adds what the person sent, or the note that its mark says it is.
    pub fn prompt(&mut self, at: At, parts: Vec<Part>) {
        self.push(at, Body::Prompt(Prompt { parts }));
    }

    /// Adds a note.
    pub fn note(&mut self, at: At, note: Note) {
        self.push(at, Body::Note(note));
    }

    /// Adds a model step.
    pub fn reply(&mut self, at: At, mut reply: Reply) {
        let mut calls = std::mem::take(&mut reply.calls);
        calls.shrink_to_fit();
        self.push(at, Body::Reply(reply));
        self.continue_reply(Reply { calls, ..Reply::default() });
    }

    /// Adds an entry of any kind.
    pub fn add(&mut self, at: At, body: Body) {
        match body {
            Body::Reply(reply) => self.reply(at, reply),
            other => self.push(at, other),
        }
    }

    /// Adds more of the last step. Gives `rest` back if the last entry is no reply.
    pub fn continue_reply(&mut self, rest: Reply) -> Option<Reply> {
        let entry = self.entries.len().saturating_sub(1);
        let Some(Body::Reply(reply)) = self.entries.last_mut().map(|last| &mut last.body) else {
            return Some(rest);
        };
        for (index, call) in rest.calls.iter().enumerate().rev() {
            self.calls.insert(Key::of(&call.id), (entry, reply.calls.len() + index));
        }
        reply.absorb(rest);
        None
    }

    /// Whether the last entry is a reply that has no result yet, so that more of it may follow.
    pub fn is_mid_reply(&self) -> bool {
        let last = self.entries.last().filter(|last| last.is_sent()).and_then(Entry::reply);
        last.is_some_and(|reply| reply.calls.iter().all(|call| call.outcome.is_none()))
    }

    /// The latest call with this id.
    pub fn call(&mut self, id: &str) -> Option<&mut Call> {
        let &(entry, index) = self.calls.get(&Key::of(id))?;
        self.entries.get_mut(entry)?.calls_mut().get_mut(index).filter(|call| call.id == id)
    }

    /// Whether the latest call with this id is out of the model's view.
    pub fn is_hidden_call(&self, id: &str) -> bool {
        self.calls.get(&Key::of(id)).is_some_and(|(entry, _)| *entry < self.hidden)
    }

    /// Gives the latest unanswered call with this id its outcome. A result with no call is reported.
    pub fn answer(&mut self, id: &str, outcome: Outcome) -> Option<&mut Call> {
        let (entry, index) = self.calls.get(&Key::of(id)).copied().unwrap_or((usize::MAX, 0));
        let entry = self.entries.get_mut(entry);
        let mut calls = entry.into_iter().flat_map(|entry| entry.calls_mut().iter_mut().skip(index));
        let Some(call) = calls.find(|call| call.id == id && call.outcome.is_none()) else {
            self.report.add(Loss::OrphanResult, 1);
            return None;
        };
        call.outcome = Some(outcome);
        Some(call)
    }

    /// Takes every entry so far out of the model's view.
    pub fn hide_all(&mut self) {
        self.entries[self.hidden..].iter_mut().for_each(|entry| entry.audience = Audience::PersonOnly);
        self.hidden = self.entries.len();
    }

    /// Takes the entries before index `kept` out of the model's view, and puts notes in their place.
    ///
    /// The notes are the `recalled` prompts, which the agent sends again, and then the summary.
    ///
    /// ```
    /// use session_core::kit::{At, History, Note, NoteKind, Part, Reply};
    /// let mut history = History::new("demo:1".parse()?);
    /// history.prompt(At::key("a"), vec![Part::text("Hello")]);
    /// history.reply(At::key("b"), Reply::saying("Hi."));
    /// let recalled = history.prompts_in_view(1);
    /// history.compact(1, recalled, At::key("c"), Note::new(NoteKind::Summary, "A greeting"));
    /// let transcript = history.into_transcript(Default::default());
    /// let view: Vec<_> = transcript.model_view().iter().map(|entry| entry.text()).collect();
    /// assert_eq!(view, ["Hello", "A greeting", "Hi."]);
    /// # Ok::<(), session_core::Error>(())
    /// ```
    pub fn compact(&mut self, kept: usize, recalled: Vec<Vec<Part>>, at: At, summary: Note) {
        let tail = self.entries.split_off(kept.clamp(self.hidden, self.entries.len()));
        // Each compaction may repeat every prompt, so the repeats that are now out of view are freed.
        for entry in &mut self.entries[self.hidden..] {
            if let Body::Note(Note { kind: NoteKind::Recalled, parts }) = &mut entry.body {
                *parts = Vec::new();
            }
        }
        self.hide_all();
        for (index, parts) in recalled.into_iter().enumerate() {
            self.note(at.sibling(index), Note { kind: NoteKind::Recalled, parts });
        }
        self.note(at, summary);
        for entry in tail {
            for (index, call) in entry.calls().iter().enumerate().rev() {
                self.calls.insert(Key::of(&call.id), (self.entries.len(), index));
            }
            self.entries.push(entry);
        }
    }

    /// The prompts that the model gets before index `end`, with those that an earlier compaction recalled.
    pub fn prompts_in_view(&self, end: usize) -> Vec<Vec<Part>> {
        let view = self.entries.iter().take(end).skip(self.hidden);
        let typed = view.filter(|entry| entry.is_prompt() || entry.note_kind() == Some(NoteKind::Recalled));
        typed.map(|entry| entry.parts().to_vec()).collect()
    }

    /// Puts the entries from index `start` on back in the model's view.
    pub fn reveal_from(&mut self, start: usize) {
        self.entries[..self.hidden].iter_mut().skip(start).for_each(Entry::reveal);
        self.hidden = self.hidden.min(start);
    }

    /// Rewinds the entries from index `start` on, for a record that counts the turns to take back.
    pub fn truncate(&mut self, start: usize) {
        let rewound = self.entries.drain(start.min(self.entries.len())..);
        self.counted_back.extend(rewound.map(|entry| entry.id));
        self.hidden = self.hidden.min(start);
    }

    /// Notes what a person did with the entry at `at`. Only such evidence takes a turn out of a conversation.
    pub fn set_fate(&mut self, at: &At, fate: Fate) {
        self.own_rewinds.push((self.id_at(at), fate));
    }

    /// Promises that [`History::set_fate`] and [`History::truncate`] are told of every rewind.
    pub fn lists_every_rewind(&mut self) {
        self.rewinds.is_complete = true;
    }

    /// Notes that the session's last turns were taken back, where the format does not say which they were.
    pub fn ends_in_undo(&mut self) {
        self.rewinds.ends_in_undo = true;
    }

    /// Takes in what a hand-off stored with its write.
    pub fn receive(&mut self, receipt: &Receipt) {
        self.received.extend(receipt.ids());
        self.left_out.extend(receipt.left_out());
        self.rewinds.merge(&receipt.rewinds());
        self.origin = receipt.origin.as_deref().cloned().or(self.origin.take());
    }

    /// The transcript. `path` names the session if it holds no conversation, which is an error.
    pub fn finish(self, meta: Meta, path: &Utf8Path) -> Result<Transcript> {
        self.into_transcript(meta).require_conversation(path)
    }

    /// The transcript, even if it has no entries.
    pub fn into_transcript(mut self, meta: Meta) -> Transcript {
        super::tidy::tidy(&mut self.entries, &mut self.report);
        self.date_own_rewinds();
        let origin = meta.origin.or(self.origin);
        let meta = Meta {
            origin,
            rewinds: self.rewinds,
            left_out: self.left_out,
            unknown_to_agent: self.unknown_to_agent,
            ..meta
        };
        Transcript {
            session: self.session,
            meta,
            entries: self.entries,
            received: self.received,
            report: self.report,
        }
    }

    /// Few formats say when a rewind happened, so the session's last prompt dates them all.
    fn date_own_rewinds(&mut self) {
        if self.report.count(Loss::DamagedRecord) == 0 {
            self.own_rewinds.extend(self.counted_back.drain(..).map(|id| (id, Fate::Rewound)));
        }
        if self.own_rewinds.is_empty() {
            return;
        }
        let standing: HashSet<_> = self.entries.iter().map(|entry| entry.id).collect();
        let prompts = self.entries.iter().filter(|entry| entry.is_prompt());
        let time = prompts.filter_map(|entry| entry.time).max().unwrap_or_default();
        for (id, fate) in self.own_rewinds.drain(..) {
            if standing.contains(&id) == (fate == Fate::ReturnedTo) {
                self.rewinds.record(id, fate, time);
            }
        }
    }

    fn id_at(&self, at: &At) -> EntryId {
        let own = || EntryId::new(self.session.agent, &at.key.to_le_bytes());
        at.mark.as_ref().map_or_else(own, |mark| mark.id)
    }

    fn push(&mut self, at: At, body: Body) {
        let agent: AgentId = self.session.agent;
        let mut entry = Entry::new(self.id_at(&at), agent, body);
        (entry.time, entry.position, entry.trace.home) = (at.time, at.position, self.home);
        if let Some(mark) = at.mark {
            entry.body = match (entry.body, mark.note) {
                (Body::Reply(reply), _) => Body::Reply(Reply { model: mark.model.map(Into::into), ..reply }),
                (Body::Prompt(Prompt { parts }) | Body::Note(Note { parts, .. }), Some(kind)) => {
                    Body::Note(Note { kind, parts })
                }
                (body, None) => body,
            };
            entry.reveal();
            let (size, digested, shortened, masked) = (mark.size, mark.digested, mark.shortened, mark.masked);
            entry.trace =
                Trace { agent: mark.by, home: mark.home, size, copied: true, digested, shortened, masked };
        }
        self.entries.push(entry);
    }
}

impl Transcript {
    /// The same, unless it holds no conversation. The error then names `path`, and says why.
    pub(crate) fn require_conversation(self, path: &Utf8Path) -> Result<Self> {
        self.why_no_conversation(path).map_or(Ok(self), Err)
    }

    pub(crate) fn why_no_conversation(&self, path: &Utf8Path) -> Option<Error> {
        if !self.entries.iter().all(Entry::is_aside) {
            return None;
        }
        let mut unknown = [Loss::UnknownRecord, Loss::UnknownBlock].into_iter();
        let cause = match (
            unknown.find(|loss| self.report.count(*loss) > 0),
            self.report.examples(Loss::DamagedRecord),
        ) {
            (Some(loss), _) => {
                format!("{}, and no message is left; update segue", self.report.describe(loss))
            }
            (None, [first, ..]) => {
                format!("no message survives the damage at {first}; restore it from a backup")
            }
            (None, []) => return Some(Error::Empty { path: path.to_owned() }),
        };
        Some(Error::unreadable(path, cause))
    }
}
