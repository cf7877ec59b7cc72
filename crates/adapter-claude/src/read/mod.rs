//! Reading a session: lines to records, records to a branch, the branch to entries.

mod attachments;
mod blocks;
mod boundary;
mod chain;
mod entries;
pub mod item;
pub mod queue;
pub mod records;
pub mod results;
mod strays;
mod tasks;
pub mod user;

use std::fs::File;

use camino::Utf8Path;
use serde::Deserialize;
use session_core::kit::*;

use self::chain::Chain;
use self::item::Item;
use self::records::{Place, Record, Setting, TitleKind};
use self::strays::Recovered;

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
    let history = entries::add_records(history, chain, [cleared, hidden].concat(), view);
    Ok((history.into_transcript(meta), leaf))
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
