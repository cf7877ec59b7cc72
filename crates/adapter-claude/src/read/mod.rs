//! Reading a session: lines to records, records to a branch, the branch to entries.

mod attachments;
mod blocks;
mod boundary;
mod chain;
pub mod records;
mod results;
mod user;

use std::fs::File;

use camino::Utf8Path;
use serde::Deserialize;
use session_core::kit::*;

use self::blocks::Piece;
use self::chain::Chain;
use self::records::{Item, Place, Record, Setting, TitleKind};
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
    };
    let length = jsonl::read_each(source.bytes, source.name, &mut history.report, records::parse, consume)?;
    meta.title = best_title(saved_title, titles, |key| chain.tree.find(key).is_some());

    let branch = chain.branch(&mut history.report);
    let leaf = branch.last().map(|leaf| Leaf { position: chain.records[*leaf].position, length });
    let at_leaf = settings.iter().rfind(|(first, _)| Some(first) <= branch.last());
    meta.git_branch =
        at_leaf.and_then(|(_, setting)| setting.git_branch.clone()).filter(|name| !name.is_empty());
    // Later records have whichever folder the session was resumed in.
    meta.workspace = settings.iter().find_map(|(_, setting)| setting.cwd.as_ref()).map(Into::into);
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
    let [hidden, view] = chain.split_at_compactions(&branch, &mut history.report);
    chain.note_rewinds(hidden.iter().chain(&view), &mut history);
    let mut reader = Reader { chain, history, reasoning: String::new(), shell_input: None };
    reader.add_all(hidden);
    reader.history.hide_all();
    reader.add_all(view);
    Ok((reader.history.into_transcript(meta), leaf))
}

/// What the record at `position` says of its session.
pub fn place_at(file: &File, position: u64) -> std::io::Result<Place> {
    peek::line_at(file, position, |line| serde_json::from_str(line)).map(Option::unwrap_or_default)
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
        for result in std::mem::take(&mut self.chain.records[number].node.results) {
            result.add_to(&mut self.history, tools::unwrap_result);
        }
    }
}
