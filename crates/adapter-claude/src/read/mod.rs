//! Reading a session: lines to records, records to a branch, the branch to entries.

mod attachments;
mod blocks;
mod boundary;
mod chain;
pub mod queue;
pub mod records;
pub mod results;
mod strays;
mod tasks;
pub mod user;

use std::fs::File;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Deserialize;
use session_core::kit::*;

use self::blocks::Piece;
use self::chain::{Chain, feedback_at, queued_at};
use self::queue::Queued;
use self::records::{Item, Place, Record, Setting, TitleKind};
use self::strays::Recovered;
use self::tasks::Tasks;
use crate::tools;

/// Whether a file's name is that of a sub-agent. Old versions put such files beside the sessions.
pub fn is_subagent(name: &str) -> bool {
    name.starts_with("agent-")
}

pub fn recognise(path: &Utf8Path, head: &str) -> Option<SessionId> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Line {
        #[serde(rename = "type")]
        _kind: String,
        session_id: Option<SessionId>,
        uuid: Option<String>,
    }
    let lines = head.lines().filter_map(|line| serde_json::from_str::<Line>(line.trim_matches('\0')).ok());
    // Records with the same links, but with Gemini's parts or a payload in place of content, are another agent's.
    let first = head.trim_start().lines().next()?;
    if first.contains("\"role\":\"user\",\"parts\":") || first.contains("\"systemPayload\":") {
        return None;
    }
    // A first prompt with an image can be longer than the head.
    let is_cut_record = head.starts_with("{\"parentUuid\":");
    let stored = lines
        .filter(|line| line.session_id.is_some() || line.uuid.is_some())
        .map(|line| line.session_id)
        .next();
    let (stored, named) = (stored.or(is_cut_record.then_some(None))?, path.file_stem()?);
    let is_id = is_subagent(named) || uuid::Uuid::try_parse(named).is_ok();
    let id = stored.filter(|_| !is_id).or_else(|| named.parse().ok());
    Some(id.unwrap_or_else(|| SessionId::derived_from(path.as_str())))
}

/// The record that ends the active branch.
pub struct Leaf {
    pub position: u64,
    /// The length of the whole file.
    pub length: u64,
}

/// `saved_title` is the title that `/rename` stored beside the file.
pub fn decode(source: Source<'_>, saved_title: Option<String>) -> Result<(Transcript, Option<Leaf>)> {
    let (mut history, is_subagent) = (source.history(), is_subagent(source.session.id.as_str()));
    let (mut chain, mut meta, mut titles) = (Chain::default(), Meta::default(), Vec::new());
    // Each setting, with the first record that has it.
    let mut settings = Vec::<(usize, Box<Setting>)>::new();
    let consume = |position, record| match record {
        Record::Chain(node) if node.is_sidechain && !is_subagent => {}
        Record::Chain(mut node) => {
            let changed =
                node.setting.take().filter(|now| settings.last().is_none_or(|(_, last)| last != now));
            settings.extend(changed.map(|setting| (chain.records.len(), setting)));
            chain.push(position, node);
        }
        Record::LastPrompt { leaf, is_explicit } => chain.pick(leaf, is_explicit),
        Record::Title(kind, title) => titles.push((kind, title)),
        Record::Origin(origin) => meta.origin = meta.origin.take().or(Some(*origin)),
        Record::Queue(operation) => chain.queue.apply(*operation),
        Record::Relocated(workspace) => meta.workspace = Some(workspace),
    };
    let length = jsonl::read_each(source.bytes, source.name, &mut history.report, records::parse, consume)?;
    meta.title = best_title(saved_title, titles, |key| chain.tree.find(key).is_some());

    let branch = chain.branch(&mut history.report);
    let leaf = branch.last().map(|leaf| Leaf { position: chain.records[*leaf].position, length });
    let at_leaf = settings.iter().rfind(|(first, _)| Some(first) <= branch.last());
    meta.git_branch =
        at_leaf.and_then(|(_, setting)| setting.git_branch.clone()).filter(|name| !name.is_empty());
    // Later records have whichever folder the session was resumed in.
    let first_folder = settings.iter().find_map(|(_, setting)| setting.cwd.as_ref()).map(Into::into);
    meta.workspace = meta.workspace.or(first_folder);
    let version = settings.iter().rev().find_map(|(_, setting)| setting.version.as_deref());
    history.report.written_by(&format!("Claude Code {}", version.unwrap_or_default()));

    let on_branch = chain.tree.membership(&branch);
    for (number, record) in chain.records.iter().enumerate() {
        if let Item::Receipt(receipt) = &record.node.item
            && !chain.tree.was_bypassed(number, &on_branch)
        {
            history.receive(receipt);
        }
    }
    let Recovered { cleared, branch } = chain.recover(&branch, &mut history.report);
    let cleared = chain.split_at_compactions(&cleared, &mut history.report).concat();
    let [hidden, view] = chain.split_at_compactions(&branch, &mut history.report);
    chain.note_rewinds(cleared.iter().chain(&hidden).chain(&view), &mut history);
    let mut reader = Reader {
        chain,
        history,
        reasoning: String::new(),
        shell_input: None,
        tasks: Tasks::default(),
        feedback: Vec::new(),
        beside_results: Vec::new(),
    };
    reader.add_all(cleared);
    reader.add_all(hidden);
    reader.history.hide_all();
    reader.add_all(view);
    Ok((reader.history.into_transcript(meta), leaf))
}

/// What the record at `position` says of its session.
pub fn place_at(file: &File, position: u64) -> std::io::Result<Place> {
    peek::line_at(file, position, |line| serde_json::from_str(line)).map(Option::unwrap_or_default)
}

/// Whether the record at `position` is a prompt. One typed in mid-turn may have no record to cut the file at.
pub fn is_prompt_at(path: &Utf8Path, position: u64) -> Result<bool> {
    let parse = |line: &str| records::parse(line, &mut Default::default());
    let record = peek::line_at(&files::open(path)?, position, parse).at("read", path)?;
    Ok(matches!(record, Some(Record::Chain(node)) if matches!(node.item, Item::Prompt(..))))
}

/// The title that Claude Code shows, from those in the file in its order.
pub fn best_title(
    saved_title: Option<String>,
    titles: Vec<(TitleKind, String)>,
    mut is_in_file: impl FnMut(Key) -> bool,
) -> Option<String> {
    let last = |wanted: &mut dyn FnMut(TitleKind) -> bool| {
        titles
            .iter()
            .rev()
            .find(|(kind, title)| !title.trim().is_empty() && wanted(*kind))
            .map(|(_, title)| title.clone())
    };
    last(&mut |kind| kind == TitleKind::Custom)
        .or(saved_title)
        .or_else(|| last(&mut |kind| kind == TitleKind::Generated))
        .or_else(|| last(&mut |kind| matches!(kind, TitleKind::Summary(leaf) if is_in_file(leaf))))
}

struct Reader {
    chain: Chain,
    history: History,
    /// Waits for the reply that it belongs to.
    reasoning: String,
    /// A `!` command that waits for its output.
    shell_input: Option<(At, String)>,
    tasks: Tasks,
    /// What the person typed when they refused calls of the current reply.
    feedback: Vec<(At, String)>,
    /// The prompts and notes that share a record with a result of the current reply.
    beside_results: Vec<(At, Item)>,
}

impl Reader {
    fn add_all(&mut self, records: Vec<usize>) {
        for (index, &number) in records.iter().enumerate() {
            let (at, item) = self.take(number);
            match item {
                Item::Link | Item::StockReply | Item::Boundary(_) | Item::Receipt(_) => {}
                Item::ShellOutput(output) if self.shell_input.is_some() => self.end_shell_command(&output),
                Item::Prompt(parts, _)
                    if at.mark.is_none()
                        && user::is_bare_command(&parts)
                        && self.is_stopped(&records[index + 1..]) =>
                {
                    self.history.note(at, Note { kind: NoteKind::Context, parts });
                }
                item => {
                    self.end_shell_command("");
                    self.add(number, at, item);
                }
            }
            // Results that no reply has claimed.
            self.answer(number, false);
        }
        self.end_shell_command("");
    }

    /// Whether the person stops the model before it says anything in `records`.
    fn is_stopped(&self, records: &[usize]) -> bool {
        let mut items = records.iter().map(|record| &self.chain.records[*record].node.item);
        let next = items.find(|item| !matches!(item, Item::Link | Item::Note(_)));
        matches!(next, Some(Item::Interruption(_)))
    }

    fn take(&mut self, number: usize) -> (At, Item) {
        let record = &mut self.chain.records[number];
        let at =
            At::key(record.node.key.bytes()).with(record.node.time, record.position, record.node.mark.take());
        (at, std::mem::replace(&mut record.node.item, Item::Link))
    }

    fn end_shell_command(&mut self, output: &str) {
        if let Some((at, command)) = self.shell_input.take() {
            self.history.note(at, Note::command(&command, output, None));
        }
    }

    fn add(&mut self, number: usize, at: At, item: Item) {
        match item {
            Item::Prompt(parts, from_editor) => {
                let beside = at.sibling(0);
                self.history.prompt(at, parts);
                self.history.note(beside, Note { kind: NoteKind::Context, parts: from_editor });
            }
            Item::Note(note) | Item::Command(note) => self.history.note(at, note),
            Item::Interruption(parts) => self.history.note(at, Note { kind: NoteKind::Context, parts }),
            Item::Reply { model, pieces, .. } => {
                let (time, position) = (at.time, at.position);
                self.add_reply(number, at, model, pieces);
                self.add_mid_turn_messages(number, time, position);
            }
            Item::Reasoning(text) => self.reasoning = text,
            Item::ShellInput(command) => self.shell_input = Some((at, command)),
            Item::ShellOutput(output) => self.history.note(at, Note::new(NoteKind::Context, output)),
            Item::Link | Item::StockReply | Item::Boundary(_) | Item::Receipt(_) => {}
        }
    }

    /// Adds what the model was told after the reply at record `number` that has no record of its own.
    fn add_mid_turn_messages(&mut self, number: usize, reply_time: Option<Timestamp>, position: u64) {
        // Refusing one call refuses the others of its step, with the same words.
        self.feedback.dedup_by(|next, previous| next.1 == previous.1);
        let feedback = self
            .feedback
            .drain(..)
            .map(|(at, words)| (at, Item::Prompt(vec![Part::Text(words)], Vec::new())));
        let reply = self.chain.records[number].node.key;
        let queued = self.chain.queue.take_after(number).into_iter().enumerate();
        let queued =
            queued.map(|(index, Queued { time, item })| (queued_at(reply, index).with(time, 0, None), item));
        let messages: Vec<_> = feedback.chain(self.beside_results.drain(..)).chain(queued).collect();
        for (at, item) in messages {
            let time = at.time.max(reply_time);
            self.add(number, at.with(time, position, None), item);
        }
    }

    /// Adds every line of a reply, then the results to its calls.
    fn add_reply(&mut self, first: usize, at: At, model: Option<String>, mut pieces: Vec<Piece>) {
        let lines: Vec<_> =
            std::iter::successors(self.chain.records[first].next, |line| self.chain.records[*line].next)
                .collect();
        for &line in &lines {
            match self.take(line) {
                (_, Item::Reply { pieces: more, .. }) => pieces.extend(more),
                (_, Item::Link) => {}
                // The person may type a line when they allow a call.
                beside_result => self.beside_results.push(beside_result),
            }
        }
        let (start, mut is_answered, is_original) = (at.sibling(0), false, at.mark.is_none());
        self.history.reply(
            at,
            Reply {
                reasoning: std::mem::take(&mut self.reasoning),
                model: model.clone(),
                ..Reply::default()
            },
        );
        for (index, piece) in pieces.into_iter().enumerate() {
            let more = match piece {
                Piece::Text(text) => Reply::saying(text),
                Piece::Reasoning(reasoning) => Reply { reasoning, ..Reply::default() },
                Piece::Call(call) => Reply { calls: vec![*call], ..Reply::default() },
                Piece::Result(call, outcome) => {
                    is_answered |= self.history.answer(&call, outcome).is_some();
                    continue;
                }
            };
            // What follows a server tool's result is the model's next step.
            if std::mem::take(&mut is_answered) {
                self.history.reply(start.sibling(index), Reply { model: model.clone(), ..Reply::default() });
            }
            self.history.continue_reply(more);
        }
        lines.into_iter().for_each(|line| self.answer(line, is_original));
    }

    /// Gives calls the results in a record. With `takes_feedback`, the person's words in them are set aside.
    fn answer(&mut self, number: usize, takes_feedback: bool) {
        let node = &mut self.chain.records[number].node;
        for mut result in std::mem::take(&mut node.results) {
            if takes_feedback && let Some(words) = results::take_feedback(&mut result.outcome) {
                self.feedback.push((feedback_at(node.key).with(node.time, 0, None), words));
            }
            result.add_to(&mut self.history, |call| {
                tools::unwrap_result(call);
                self.tasks.apply(call);
            });
        }
    }
}
