//! Reading a session: lines to records, records to a branch, the branch to entries.

mod attachments;
mod blocks;
mod boundary;
mod chain;
pub mod records;
mod results;
mod user;

use std::fs::File;

use session_core::agent::{Locator, LogEnd};
use session_core::read::{At, History, files, jsonl, peek};
use session_core::{Cursor, IoContext, Meta, Note, NoteKind, Reply, Result, SessionRef, Transcript};

use self::blocks::Piece;
use self::chain::Chain;
use self::records::{Item, Place, Record, TitleKind};
use self::results::ToolResult;
use crate::{ID, store, tools};

pub fn read(session: &Locator) -> Result<Transcript> {
    let mut history = History::new(SessionRef { agent: ID, id: session.id.clone() });
    let file = files::open(&session.path)?;
    let is_subagent = store::is_subagent(session.id.as_str());
    let (mut chain, mut meta, mut titles) = (Chain::default(), Meta::default(), Vec::new());
    let consume = |position, record| match record {
        Record::Chain(node) if node.is_sidechain && !is_subagent => {}
        Record::Chain(node) => chain.push(position, node),
        Record::LastPrompt { leaf, is_explicit } => chain.pick(leaf, is_explicit),
        Record::Title(kind, title) => titles.push((kind, title)),
        Record::Origin(origin) => meta.origin = meta.origin.take().or(Some(*origin)),
    };
    let length = jsonl::read_each(&file, &session.path, &mut history.report, records::parse, consume)?;
    meta.title = best_title(session, titles, |key| chain.tree.find(key).is_some());

    let branch = chain.branch(&mut history.report);
    let place = |record: &usize| place_at(&file, chain.records[*record].position).at("read", &session.path);
    if let Some(leaf) = branch.last().map(place).transpose()? {
        meta.cursor = Some(Cursor::new(LogEnd { length, leaf: leaf.uuid }));
        meta.git_branch = leaf.git_branch.filter(|name| !name.is_empty());
    }
    // Later records have whichever folder the session was resumed in.
    meta.workspace = (0..chain.records.len().min(100)).find_map(|record| place(&record).ok()?.cwd);

    let mut latest = (0..chain.records.len()).rev().take(100);
    let version = latest.find_map(|record| place(&record).ok()?.version.text());
    history.report.written_by(&format!("Claude Code {}", version.unwrap_or_default()));

    let on_branch = chain.tree.membership(&branch);
    for (number, record) in chain.records.iter().enumerate() {
        if let Item::Receipt(receipt) = &record.node.item
            && !chain.tree.was_bypassed(number, &on_branch)
        {
            history.receive(receipt);
        }
    }
    let [hidden, view] = chain.split_at_compactions(&branch, &mut history.report);
    chain.note_rewinds(hidden.iter().chain(&view), &mut history);
    let mut reader = Reader { chain, history, reasoning: String::new(), shell_input: None };
    reader.add_all(hidden);
    reader.history.hide_all();
    reader.add_all(view);
    reader.history.finish(meta, &session.path)
}

/// What the record at `position` says of its session.
pub fn place_at(file: &File, position: u64) -> std::io::Result<Place> {
    peek::line_at(file, position, |line| serde_json::from_str(line)).map(Option::unwrap_or_default)
}

/// The title that Claude Code shows, from those in the file in its order.
pub fn best_title(
    session: &Locator,
    titles: Vec<(TitleKind, String)>,
    mut is_in_file: impl FnMut(session_core::read::tree::Key) -> bool,
) -> Option<String> {
    let last = |wanted: &mut dyn FnMut(TitleKind) -> bool| {
        titles
            .iter()
            .rev()
            .find(|(kind, title)| !title.trim().is_empty() && wanted(*kind))
            .map(|(_, title)| title.clone())
    };
    last(&mut |kind| kind == TitleKind::Custom)
        .or_else(|| store::sidecar_title(session))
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
}

impl Reader {
    fn add_all(&mut self, records: Vec<usize>) {
        for number in records {
            let (at, item) = self.take(number);
            match item {
                Item::Link | Item::Boundary(_) | Item::Receipt(_) => {}
                Item::ShellOutput(output) if self.shell_input.is_some() => self.end_shell_command(&output),
                item => {
                    self.end_shell_command("");
                    self.add(number, at, item);
                }
            }
            // Results that no reply has claimed.
            self.answer(number);
        }
        self.end_shell_command("");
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
            Item::Note(note) => self.history.note(at, note),
            Item::Reply { model, pieces, .. } => self.add_reply(number, at, model, pieces),
            Item::Reasoning(text) => self.reasoning = text,
            Item::ShellInput(command) => self.shell_input = Some((at, command)),
            Item::ShellOutput(output) => self.history.note(at, Note::new(NoteKind::Context, output)),
            Item::Link | Item::Boundary(_) | Item::Receipt(_) => {}
        }
    }

    /// Adds every line of a reply, then the results to its calls.
    fn add_reply(&mut self, first: usize, at: At, model: Option<String>, mut pieces: Vec<Piece>) {
        let lines: Vec<_> =
            std::iter::successors(self.chain.records[first].next, |line| self.chain.records[*line].next)
                .collect();
        for line in &lines {
            if let Item::Reply { pieces: more, .. } =
                std::mem::replace(&mut self.chain.records[*line].node.item, Item::Link)
            {
                pieces.extend(more);
            }
        }
        let (start, mut is_answered) = (at.sibling(0), false);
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
        lines.into_iter().for_each(|line| self.answer(line));
    }

    fn answer(&mut self, number: usize) {
        for ToolResult { call, outcome, diff } in std::mem::take(&mut self.chain.records[number].node.results)
        {
            if let Some(call) = self.history.answer(&call, outcome) {
                tools::unwrap_result(call);
                diff.into_iter().for_each(|diff| call.set_diff(diff));
            }
        }
    }
}
