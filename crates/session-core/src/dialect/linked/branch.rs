use std::ops::Range;

use super::{FirstKept, Item, Line, Parent, Parser, Record};
use crate::agent::{Format, Locator, LogEnd, Source};
use crate::read::tree::{Key, Step, Tree};
use crate::read::{At, History, jsonl};
use crate::{Cursor, Meta, NoteKind, Result, Transcript};

/// The records of a log's active branch.
#[derive(Debug)]
pub struct Branch<X> {
    /// What the log says of its session.
    pub meta: Meta,
    history: History,
    /// Last first, so that each one's memory is freed as it is added to the history.
    nodes: Vec<Node<X>>,
    /// How many of the records the last compaction hides from the model.
    hidden: usize,
}

/// A record of the active branch.
#[derive(Debug)]
pub struct Node<X> {
    /// Its id, hashed.
    pub key: Key,
    /// Its key, time, position and mark.
    pub at: At,
    /// What it holds.
    pub item: Item<X>,
    /// Its place in the transcript, from 1; 0 if it is not on the active branch.
    rank: usize,
}

/// Parses a log, and finds its active branch.
pub fn read<X: Send>(source: Source<'_>, parse: Parser<X>) -> Result<Branch<X>> {
    let (mut history, mut meta, mut tree) = (source.history(), Meta::default(), Tree::default());
    let (mut nodes, mut leaf, mut written_by) = (Vec::<Node<X>>::new(), None, None);
    let consume = |position, line| match line {
        Line::Header(header) => {
            (meta.workspace, meta.origin, written_by) =
                (header.workspace, header.origin, Some(header.written_by));
        }
        Line::Record(Record { id, parent, mut at, item }) => {
            let key = id.as_deref().map_or_else(|| Key::of(&nodes.len().to_string()), Key::of);
            if id.is_none() {
                at = At::key(key.bytes()).with(at.time, 0, at.mark);
            }
            at.position = position;
            let (parent, last_id) = match parent {
                Parent::IdOfWhole(_) if nodes.last().is_some_and(|last| last.key == key) => (Some(key), id),
                Parent::Id(parent) | Parent::IdOfWhole(parent) => (parent.as_deref().map(Key::of), id),
                Parent::Previous => (nodes.last().map(|last| last.key), None),
            };
            tree.push(key, parent);
            leaf = last_id;
            if let Item::Title(title) = &item {
                meta.title = Some(title.clone()).filter(|title| !title.is_empty());
            }
            nodes.push(Node { key, at, item, rank: 0 });
        }
    };
    let length = jsonl::read_each(source.bytes, source.name, &mut history.report, parse, consume)?;
    meta.cursor = leaf.map(|leaf| Cursor::new(LogEnd { length, leaf: Some(leaf) }));
    if let Some(agent) = written_by {
        history.report.written_by(&agent);
    }

    let last = nodes.len().checked_sub(1);
    let branch = last.map(|last| tree.branch(last, &mut history.report)).unwrap_or_default();
    let on_branch = tree.membership(&branch);
    for (index, node) in nodes.iter().enumerate() {
        if let Item::Receipt(receipt) = &node.item
            && !tree.was_bypassed(index, &on_branch)
        {
            history.receive(receipt);
        }
    }

    note_rewinds(&nodes, &tree, &on_branch, &mut history);

    let (hidden, view) = split_at_compaction(branch, &nodes, &tree);
    for (index, rank) in hidden.iter().chain(&view).zip(1..) {
        nodes[*index].rank = rank;
    }
    nodes.retain(|node| node.rank > 0);
    nodes.reverse();
    nodes.sort_unstable_by_key(|node| std::cmp::Reverse(node.rank));
    Ok(Branch { meta, history, nodes, hidden: hidden.len() })
}

/// The body of a [`PartReader`](crate::agent::PartReader), for a `format` that decodes with [`read`].
pub fn load_part(format: &Format, session: &Locator, bytes: Range<u64>) -> Result<Transcript> {
    let (source, offset) = Source::part(format.agent, session, bytes)?;
    let mut transcript = (format.decode)(source)?;
    let end = transcript.meta.cursor.as_ref().and_then(Cursor::get::<LogEnd>).cloned();
    transcript.meta.cursor = end.map(|end| Cursor::new(LogEnd { length: offset + end.length, ..end }));
    Ok(transcript)
}

fn note_rewinds<X>(nodes: &[Node<X>], tree: &Tree, on_branch: &[bool], history: &mut History) {
    let step = |index: usize| match &nodes[index].item {
        Item::User(message) if message.prompt().is_some() => Step::Prompt,
        Item::User(message) if !message.parts.is_empty() => Step::Entry,
        Item::Reply(_) | Item::Compaction { .. } => Step::Entry,
        Item::Receipt(_) => Step::Receipt,
        _ => Step::Other,
    };
    // An agent writes a summary of a branch when the person leaves it.
    let is_chosen = nodes.last().filter(|last| last.at.mark.is_none()).is_some_and(|last| {
        matches!(&last.item, Item::User(it) if !it.parts.is_empty() && it.note.is_some_and(|kind| kind != NoteKind::Command))
    });
    let mut since_last_prompt = (0..nodes.len()).rev().take_while(|index| step(*index) != Step::Prompt);
    let is_chosen = is_chosen || since_last_prompt.any(|index| matches!(nodes[index].item, Item::Rewind));
    history.lists_every_rewind();
    for (index, fate) in tree.fates(on_branch, is_chosen, step) {
        history.set_fate(&nodes[index].at, fate);
    }
}

/// The records that the last compaction hides, and those that the model gets: its summary, what it keeps, the rest.
fn split_at_compaction<X>(
    mut branch: Vec<usize>,
    nodes: &[Node<X>],
    tree: &Tree,
) -> (Vec<usize>, Vec<usize>) {
    let is_compaction = |index: &usize| matches!(nodes[*index].item, Item::Compaction { .. });
    let Some(at) = branch.iter().rposition(is_compaction) else { return (Vec::new(), branch) };
    let first_kept = match &nodes[branch[at]].item {
        Item::Compaction { first_kept: Some(FirstKept::Id(id)), .. } => tree.find(Key::of(id)),
        Item::Compaction { first_kept: Some(FirstKept::Line(line)), .. } => line.checked_sub(1),
        _ => None,
    };
    let start = branch[..at].iter().position(|index| Some(*index) == first_kept).unwrap_or(at);
    let mut view = branch.split_off(start);
    let summary = view.remove(at - start);
    branch.extend(view.extract_if(.., |index| is_compaction(index)));
    view.insert(0, summary);
    (branch, view)
}

impl<X> Branch<X> {
    /// What the records hold that no compaction hides, in order.
    pub fn view(&mut self) -> impl Iterator<Item = &mut Item<X>> {
        self.nodes.iter_mut().rev().skip(self.hidden).map(|node| &mut node.item)
    }

    /// Builds the transcript. `add` gets each record in order, and most often calls [`Item::add_to`].
    pub fn into_transcript(mut self, mut add: impl FnMut(&mut History, Node<X>)) -> Transcript {
        while let Some(node) = self.nodes.pop() {
            let is_last_hidden = node.rank == self.hidden;
            add(&mut self.history, node);
            if is_last_hidden {
                self.history.hide_all();
            }
            if self.nodes.len().is_multiple_of(4096) {
                self.nodes.shrink_to_fit();
            }
        }
        self.history.into_transcript(self.meta)
    }
}
