//! Reading a thread: its rollouts' records, replayed in order.

pub mod events;
pub mod items;
pub mod lines;
pub mod record;
pub mod user;

use std::io::Read;
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use session_core::kit::*;

use self::events::IN_SCRIPT;
use self::items::Said;
use self::lines::Head;
use self::record::Record;
use self::user::UserMessage;
use crate::rollouts::{self, Chain, End};
use crate::{ID, paths, tools};

/// Where an old compaction names no prompts, Codex repeats this much of the latest ones.
const RECALLED_BYTES: usize = 80_000;

pub fn recognise(_: &Utf8Path, head: &str) -> Option<SessionId> {
    rollouts::header_in(head.as_bytes()).ok()??.id.parse().ok()
}

/// Reads one rollout. If it goes on from an older one, that part of the history is reported as missing.
pub fn decode(mut source: Source<'_>) -> Result<Transcript> {
    let header = rollouts::header_in(source.head()?.as_bytes()).at("read", source.name)?.unwrap_or_default();
    let chain = Chain::of_one(source.name, header);
    Ok(replay(source.history(), &chain, [Ok(source.bytes)])?.0)
}

/// Reads all the rollouts of a thread in a store.
pub fn load(env: &Env, session: &Locator) -> Result<Transcript> {
    let chain = Chain::of(env, &session.path)?;
    let history = History::new(SessionRef { agent: ID, id: session.id.clone() });
    let inputs = chain.rollouts.iter().map(|rollout| rollouts::open(&rollout.path));
    let (transcript, length) = replay(history, &chain, inputs)?;
    as_stored(transcript, session, &chain, length)
}

/// Reads the lines of a thread's current rollout that start within `bytes`.
pub fn load_part(session: &Locator, bytes: Range<u64>) -> Result<Transcript> {
    let chain = Chain::of_one(&session.path, rollouts::header(&session.path)?.unwrap_or_default());
    let (source, offset) = Source::part(ID, session, bytes)?;
    let (transcript, length) = replay(source.history(), &chain, [Ok(source.bytes)])?;
    as_stored(transcript, session, &chain, offset + length)
}

/// Adds what only the store can tell of a thread whose current rollout has this `length`.
fn as_stored(
    mut transcript: Transcript,
    session: &Locator,
    chain: &Chain,
    length: u64,
) -> Result<Transcript> {
    let meta = &mut transcript.meta;
    meta.title = session.title.clone().or(meta.title.take());
    meta.is_stranded |= session.path.iter().any(|folder| folder == paths::ARCHIVE);
    if rollouts::is_plain(&session.path) && !meta.is_stranded {
        let is_paginated = chain.current().history_mode.as_deref() == Some("paginated");
        let next_ordinal = if is_paginated { next_ordinal(session)? } else { None };
        meta.cursor = Some(Cursor::new(End { length, next_ordinal }));
    }
    Ok(transcript)
}

/// Returns the transcript, and the length of the last rollout. `inputs` has the bytes of each rollout.
fn replay(
    history: History,
    chain: &Chain,
    inputs: impl IntoIterator<Item = Result<impl Read + Send>>,
) -> Result<(Transcript, u64)> {
    let (header, own) = (chain.current(), chain.first_own());
    let meta = Meta {
        title: own.segue_title.clone(),
        git_branch: header.git.as_ref().and_then(|git| git.branch.clone()),
        origin: chain.origin().cloned(),
        is_stranded: header.originator.is_none(),
        ..Meta::default()
    };
    let mut reader = Reader {
        history,
        meta,
        model: None,
        turn: None,
        script: None,
        compactions: Vec::new(),
        shown: None,
        unshown: 0,
        from_events: Vec::new(),
    };
    chain
        .missing
        .iter()
        .for_each(|id| reader.history.report.note(Loss::MissingHistory, format!("rollout {id}")));

    let (mut length, mut damage) = (0, Report::default());
    for (rollout, input) in chain.rollouts.iter().zip(inputs) {
        reader.move_to(rollout.header.cwd.clone());
        let consume = |offset, (stamp, record): (lines::Stamp, Record)| {
            if !rollout.has(stamp.ordinal) {
                // Beyond the cut in another thread's rollout lies what that thread did after the fork.
                if rollout.header.id == header.id {
                    reader.add_rewound(stamp, record);
                }
            } else {
                let time = stamp.time.or(rollout.header.timestamp.0);
                reader.add(record, At::default().with(time, stamp.ordinal.unwrap_or(offset), None));
            }
        };
        length = jsonl::read_each(input?, &rollout.path, &mut damage, lines::parse, consume)?;
    }

    reader.add_shown_prompt();
    for path in &chain.abandoned {
        let consume = |_, (stamp, record): (lines::Stamp, Record)| reader.add_rewound(stamp, record);
        jsonl::read_each(rollouts::open(path)?, path, &mut Report::default(), lines::parse, consume)?;
    }

    let Reader { mut history, meta, from_events, .. } = reader;
    history.lists_every_rewind();
    history.report.merge(damage);
    history.report.written_by(&format!("Codex {}", header.cli_version.clone().text().unwrap_or_default()));
    let mut transcript = history.into_transcript(meta);
    // If torn lines can be the missing messages, other sessions may hold those prompts under the messages' ids.
    if from_events.len() <= transcript.report.count(Loss::DamagedRecord) {
        let ids: std::collections::HashSet<_> = from_events.into_iter().flatten().collect();
        transcript.entries.retain(|entry| !ids.contains(&entry.id));
    }
    Ok((transcript, length))
}

fn next_ordinal(session: &Locator) -> Result<Option<u64>> {
    let last =
        peek::last(&files::open(&session.path)?, |line| Ok(serde_json::from_str::<Head>(line)?.ordinal));
    Ok(last.at("read", &session.path)?.and_then(|last| last.checked_add(1)))
}

/// The place of a prompt that was only drawn. An event has no id, so its text and time stand for one.
fn shown_at(message: &UserMessage, time: Option<jiff::Timestamp>) -> At {
    At::key(format!("{time:?}{}", Part::join(&message.typed)))
}

struct Reader {
    history: History,
    meta: Meta,
    model: Option<String>,
    /// Where the turn started, and how many entries there were then.
    turn: Option<(u64, usize)>,
    /// The call id of the script that is running.
    script: Option<String>,
    /// For each readable compaction, the index of its first entry.
    compactions: Vec<usize>,
    /// A prompt that was drawn, and that no message has repeated yet.
    shown: Option<(At, Box<UserMessage>)>,
    /// How many prompts since the model's last step have not been drawn yet.
    unshown: usize,
    /// For each prompt that was only drawn, the entries that it became.
    from_events: Vec<Vec<EntryId>>,
}

impl Reader {
    fn move_to(&mut self, folder: Option<Utf8PathBuf>) {
        let Meta { workspace, former_workspaces, .. } = &mut self.meta;
        if folder.is_some() && folder != *workspace {
            former_workspaces
                .extend(std::mem::replace(workspace, folder).filter(|old| !former_workspaces.contains(old)));
        }
    }

    /// Takes in a record that a rewind has cut off.
    fn add_rewound(&mut self, stamp: lines::Stamp, record: Record) {
        match record {
            Record::Shown(message) => self.history.set_fate(&shown_at(&message, stamp.time), Fate::Rewound),
            Record::Item { item: Said::Output { .. }, .. } => {}
            Record::Item { key, mark, .. } => {
                self.history.set_fate(&At::key(key.to_le_bytes()).with(None, 0, mark), Fate::Rewound);
            }
            Record::Receipt(receipt) => self.history.receive(&receipt),
            _ => {}
        }
    }

    fn add(&mut self, record: Record, at: At) {
        match record {
            Record::Header(_) => {}
            Record::Context { cwd, model } => {
                self.move_to(cwd);
                self.model = model;
            }
            Record::Shown(message) if message.typed.is_empty() => {}
            Record::Shown(_) if self.unshown > 0 => self.unshown -= 1,
            Record::Shown(message) => {
                self.add_shown_prompt();
                self.shown = Some((shown_at(&message, at.time).with(at.time, at.position, None), message));
            }
            Record::Item { item, key, mark } => {
                match &item {
                    Said::User(message) if message.typed.is_empty() => {}
                    Said::User(_) if self.shown.is_some() => self.shown = None,
                    Said::User(_) => self.unshown += 1,
                    _ => self.add_shown_prompt(),
                }
                self.say(At::key(key.to_le_bytes()).with(at.time, at.position, mark), item)
            }
            Record::Compacted { summary, replacement } => self.compact(at, summary, replacement),
            Record::TurnStarted => self.turn = Some((at.position, self.history.entries().len())),
            Record::RolledBack(turns) => {
                self.add_shown_prompt();
                self.roll_back(turns);
            }
            Record::Activity(activity) => {
                let owner = if activity.id.starts_with(IN_SCRIPT) {
                    self.script.clone()
                } else {
                    Some(activity.id.clone())
                };
                if let Some(call) = owner.and_then(|id| self.history.call(&id)) {
                    activity.add_to(call);
                }
            }
            Record::Title(title) => self.meta.title = Some(title),
            Record::Receipt(receipt) => self.history.receive(&receipt),
        }
    }

    /// Adds the prompt that was only drawn, now that no message can repeat it.
    fn add_shown_prompt(&mut self) {
        self.unshown = 0;
        if let Some((at, message)) = self.shown.take() {
            let start = self.history.entries().len();
            self.say(at, Said::User(message));
            self.history.agent_forgets_from(start);
            self.from_events.push(self.history.entries()[start..].iter().map(|entry| entry.id).collect());
        }
    }

    fn say(&mut self, mut at: At, item: Said) {
        match item {
            Said::User(mut message) => {
                if message.goal.is_some() && !self.history.entries().iter().any(Entry::is_prompt) {
                    message.typed.extend(message.goal.take().map(Part::Text));
                }
                self.meta.workspace = self.meta.workspace.take().or(message.cwd);
                // A fork before a prompt or a command leaves out the start of its turn too.
                let turn = self.turn.filter(|(_, entries)| *entries == self.history.entries().len());
                at.position = turn.map_or(at.position, |(start, _)| start);
                let beside = at.sibling(0);
                if !message.typed.is_empty() {
                    self.turn = None;
                    self.history.prompt(at, message.typed);
                }
                message
                    .notes
                    .into_iter()
                    .enumerate()
                    .for_each(|(index, note)| self.history.note(beside.sibling(index), note));
            }
            Said::Note(note) => self.history.note(at, note),
            Said::Output { call, outcome } => self.answer(&call, outcome),
            Said::Sealed => {}
            step => {
                let Some(mut step) = step.into_reply() else { return };
                if let Some(script) = step.calls.iter().find(|call| call.name == tools::SCRIPT) {
                    self.script = Some(script.id.clone());
                }
                // A copy's reply ends with its turn, and the model's own first step after it is another.
                let starts_turn =
                    self.turn.is_some_and(|(_, entries)| entries == self.history.entries().len());
                if at.mark.is_none() && !starts_turn && self.history.is_mid_reply() {
                    self.history.continue_reply(step);
                } else {
                    step.model.clone_from(&self.model);
                    self.history.reply(at, step);
                }
            }
        }
    }

    fn answer(&mut self, id: &str, outcome: Outcome) {
        self.script.take_if(|script| script == id);
        // A script's `notify()` adds a second output to its call.
        let earlier = self
            .history
            .call(id)
            .filter(|call| call.name == tools::SCRIPT)
            .and_then(|call| call.outcome.take());
        let Some(call) = self.history.answer(id, outcome) else { return };
        tools::unwrap_result(call);
        if let Some(code) = call.exit_code() {
            call.set_exit_code(code);
        }
        if let (Some(earlier), Some(outcome)) = (earlier, &mut call.outcome) {
            outcome.parts.splice(..0, earlier.parts);
            outcome.failed |= earlier.failed;
        }
    }

    fn compact(&mut self, at: At, summary: String, replacement: Option<Vec<Said>>) {
        if replacement.iter().flatten().any(|item| matches!(item, Said::Sealed)) {
            // No readable summary exists, but the turns that it stands for are all here.
            self.meta.sealed_before = at.position;
            return self.history.report.add(Loss::SealedSummary, 1);
        }
        let at = At::key(format!("{:?}{summary}", at.time)).with(at.time, at.position, None);
        let recall = |text: &str| Note::new(NoteKind::Recalled, format!("An earlier prompt: {text}"));
        let replacement = replacement.unwrap_or_else(|| {
            let prompts =
                self.history.entries().iter().rev().filter(|entry| entry.is_prompt()).map(Entry::text);
            let latest = prompts.scan(0, |bytes, text| {
                *bytes += text.len();
                (*bytes <= RECALLED_BYTES).then(|| Said::Note(recall(&text)))
            });
            latest.collect::<Vec<_>>().into_iter().rev().collect()
        });
        self.history.hide_all();
        self.compactions.push(self.history.entries().len());
        let mut lacks_summary = true;
        for (index, mut item) in replacement.into_iter().enumerate() {
            if let Said::User(message) = &mut item {
                let text = Part::join(&std::mem::take(&mut message.typed)).into_owned();
                let is_summary = !summary.is_empty() && text.ends_with(&summary);
                // segue's own notes keep their words, by which they are known.
                let note = if is_summary {
                    Note::new(NoteKind::Summary, &text)
                } else if is_segue_text(&text) {
                    Note::new(NoteKind::Recalled, &text)
                } else {
                    recall(&text)
                };
                message.notes.extend((!text.is_empty()).then_some(note));
                lacks_summary &= message.notes.iter().all(|note| note.kind != NoteKind::Summary);
            }
            self.say(at.sibling(index * 16), item);
        }
        if lacks_summary {
            self.history.note(at, Note::new(NoteKind::Summary, summary));
        }
    }

    /// A compaction within the turns that are taken back goes with them.
    fn roll_back(&mut self, turns: usize) {
        let prompts = self.history.entries().iter().enumerate().rev().filter(|(_, entry)| entry.is_prompt());
        let Some((start, _)) = prompts.take(turns).last() else { return };
        self.history.truncate(start);
        self.compactions.retain(|first| *first <= start);
        self.history.reveal_from(self.compactions.last().copied().unwrap_or(0));
    }
}
