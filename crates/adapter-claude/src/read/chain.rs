//! From a session's tree to the records that Claude Code sends on resume.

use foldhash::{HashMap, HashSet};
use session_core::kit::tree::Step;
use session_core::kit::*;

use super::blocks::Piece;
use super::item::Item;
use super::queue::Queue;
use super::records::{Arrival, Node};

/// The chain records of a file, numbered in its order.
#[derive(Default)]
pub struct Chain {
    pub tree: Tree,
    pub records: Vec<Linked>,
    pub queue: Queue,
    /// The first line of the latest reply with each message id, until the next prompt.
    replies: HashMap<Key, usize>,
    /// The first line of the latest reply that has each call id.
    calls: HashMap<Key, usize>,
    /// The last compaction's anchor, and the records that it kept.
    compaction: Option<(Option<Key>, HashSet<Key>)>,
    /// For a record that goes on from within a kept tail, the last of that tail that still stands.
    tail_ends: HashMap<usize, Key>,
    /// What the last `last-prompt` picked, whether it insists, and how many records there were then.
    picked: Option<(Option<Key>, bool, usize)>,
}

pub struct Linked {
    pub node: Node,
    pub position: u64,
    /// The record that stands for this one: the first line of its reply, or the line that it repeats.
    pub leader: usize,
    /// The next line of the same reply, or of results to its calls.
    pub next: Option<usize>,
    last: usize,
}

/// The place of the words with which the person refused a call, in the record of its result.
pub fn feedback_at(result: Key) -> At {
    At::key(result.bytes()).sibling(1)
}

/// The place of a message that only the queue's log holds, after the reply with this key.
pub fn queued_at(reply: Key, index: usize) -> At {
    At::key([reply.bytes().as_slice(), b"queued"].concat()).sibling(index)
}

impl Chain {
    pub fn pick(&mut self, leaf: Option<Key>, is_explicit: bool) {
        self.picked = Some((leaf, is_explicit, self.records.len()));
    }

    pub fn push(&mut self, position: u64, mut node: Node) {
        let (number, repeated) = (self.records.len(), self.tree.find(node.key));
        let parent = self.parent_of(&mut node, repeated.is_some());
        self.tree.push(node.key, parent);
        let mut leader = repeated.map_or(number, |earlier| self.records[earlier].leader);
        // With parallel calls, each result is the child of its own call's line, and so mostly off the branch.
        let mut owner =
            node.call.filter(|_| !node.results.is_empty()).and_then(|call| self.calls.get(&call)).copied();
        match &node.item {
            _ if repeated.is_some() => owner = None,
            _ if !node.results.is_empty() => {}
            Item::Prompt(..) => {
                self.replies.clear();
                self.queue.see_record(&node.item, node.arrival == Arrival::Queued);
            }
            Item::Note(_) => self.queue.see_record(&node.item, node.arrival == Arrival::Queued),
            Item::Reply { id, pieces, .. } => {
                leader = id.map_or(number, |id| *self.replies.entry(id).or_insert(number));
                owner = Some(leader).filter(|leader| *leader != number);
                if leader == number {
                    self.queue.see_reply(number);
                }
                match node.call {
                    Some(only) if pieces.len() == 1 => drop(self.calls.insert(only, leader)),
                    _ if pieces.len() == 1 => {}
                    _ => self.calls.extend(pieces.iter().filter_map(Piece::call).map(|call| (call, leader))),
                }
            }
            _ => {}
        }
        if let Some(owner) = owner {
            let last = std::mem::replace(&mut self.records[owner].last, number);
            self.records[last].next = Some(number);
        }
        self.records.push(Linked { node, position, leader, next: None, last: number });
    }

    fn parent_of(&mut self, node: &mut Node, is_repeat: bool) -> Option<Key> {
        if let Item::Boundary(boundary) = &mut node.item {
            if let (true, Some((head, tail))) = (boundary.kept.is_empty(), boundary.segment) {
                let ancestors = self
                    .tree
                    .find(tail)
                    .map(|tail| self.tree.branch(tail, &mut Report::default()))
                    .unwrap_or_default();
                boundary.kept = ancestors
                    .into_iter()
                    .map(|record| self.records[record].node.key)
                    .skip_while(|key| *key != head)
                    .collect();
            }
            self.compaction = Some((boundary.anchor, boundary.kept.iter().copied().collect()));
            self.picked = None;
            let previous = boundary.previous.filter(|key| self.tree.find(*key).is_some());
            return node.parent.or(previous).or(self.records.last().map(|last| last.node.key));
        }
        // Claude Code moves the kept tail behind the summary, so a child of that tail follows the summary too.
        if let (Some((Some(anchor), kept)), Some(parent)) = (&self.compaction, node.parent)
            && kept.contains(&parent)
            && !is_repeat
            && self.tree.find(*anchor).is_some()
        {
            self.tail_ends.insert(self.records.len(), parent);
            return Some(*anchor);
        }
        node.parent
    }

    /// Whether the file ends with the person's own choice of a leaf.
    pub fn insists(&self) -> bool {
        matches!(self.picked, Some((_, true, count)) if count == self.records.len())
    }

    /// The active branch, from its root.
    pub fn branch(&self, report: &mut Report) -> Vec<usize> {
        let Some(last) = self.records.len().checked_sub(1) else { return Vec::new() };
        let picked = match self.picked {
            Some((None, true, count)) if count > last => return Vec::new(),
            Some((Some(leaf), is_explicit, count)) => {
                let (leaf, insists) = (self.tree.find(leaf), is_explicit && count > last);
                report.add(Loss::MissingHistory, usize::from(insists && leaf.is_none()));
                leaf.map(|leaf| (leaf, insists))
            }
            _ => None,
        };
        let mut relinked = Report::default();
        let latest = self.tree.branch(last, &mut relinked);
        match picked {
            Some((leaf, insists)) if insists || !self.goes_on_from(leaf, &latest) => {
                self.tree.branch(leaf, report)
            }
            _ => {
                report.merge(relinked);
                latest
            }
        }
    }

    /// Tells `history` what was rewound. `standing` are the leading records that it gets.
    pub fn note_rewinds<'a>(&self, standing: impl Iterator<Item = &'a usize>, history: &mut History) {
        let leaders = self.tree.membership(&standing.copied().collect::<Vec<_>>());
        let stands: Vec<_> = self.records.iter().map(|record| leaders[record.leader]).collect();
        let step = |number: usize| match self.records[number].node.item {
            _ if self.records[number].leader != number => Step::Other,
            _ if !self.records[number].node.results.is_empty() => Step::Other,
            Item::Prompt(..) => Step::Prompt,
            Item::Receipt(_) => Step::Receipt,
            Item::Link | Item::StockReply | Item::Boundary(_) | Item::Reasoning(_) => Step::Other,
            _ => Step::Entry,
        };
        history.lists_every_rewind();
        for (number, fate) in self.tree.fates(&stands, self.insists(), step) {
            let node = &self.records[number].node;
            history.set_fate(&At::key(node.key.bytes()).with(None, 0, node.mark.clone()), fate);
            self.typed_during(number).for_each(|at| history.set_fate(&at, fate));
        }
    }

    /// The places of what the person may have typed while the reply at record `first` ran.
    fn typed_during(&self, first: usize) -> impl Iterator<Item = At> {
        let lines = std::iter::successors(self.records[first].next, |line| self.records[*line].next);
        let with_results = lines.map(|line| &self.records[line].node).filter(|node| !node.results.is_empty());
        let beside = with_results.flat_map(|node| {
            let is_refused = node.results.iter().any(|result| result.outcome.failed);
            let own = (!matches!(node.item, Item::Link)).then(|| At::key(node.key.bytes()));
            own.into_iter().chain(is_refused.then(|| feedback_at(node.key)))
        });
        let reply = self.records[first].node.key;
        beside.chain((0..self.queue.count_after(first)).map(move |index| queued_at(reply, index)))
    }

    /// A parallel result's siblings go on from the same reply.
    fn goes_on_from(&self, picked: usize, branch: &[usize]) -> bool {
        let record = &self.records[picked];
        let owner = self.tree.parent(picked).filter(|_| !record.node.results.is_empty());
        let leader = self.records[owner.unwrap_or(picked)].leader;
        branch.iter().rev().any(|each| *each == picked || self.records[*each].leader == leader)
    }

    /// The leading records that compactions hide, and those that are sent, each once.
    pub fn split_at_compactions(&self, branch: &[usize], report: &mut Report) -> [Vec<usize>; 2] {
        let (mut hidden, mut view) = (Vec::new(), Vec::<usize>::new());
        let mut waiting: Option<(Option<Key>, Vec<usize>)> = None;
        for &number in branch {
            let record = &self.records[number];
            if let Some(end) = self.tail_ends.get(&number).and_then(|key| self.tree.find(*key)) {
                view.truncate(
                    view.iter()
                        .rposition(|each| *each == self.records[end].leader)
                        .map_or(view.len(), |at| at + 1),
                );
            }
            if let Item::Boundary(boundary) = &record.node.item {
                let found = boundary.kept.iter().filter_map(|key| self.tree.find(*key));
                let kept: Vec<_> = found.map(|each| self.records[each].leader).collect();
                report.add(Loss::MissingHistory, usize::from(kept.is_empty() && !boundary.kept.is_empty()));
                let is_kept: HashSet<_> = kept.iter().collect();
                hidden.extend(
                    view.drain(..)
                        .chain(waiting.take().into_iter().flat_map(|(_, kept)| kept))
                        .filter(|each| !is_kept.contains(each)),
                );
                waiting = Some((boundary.anchor, kept));
            }
            view.push(record.leader);
            view.extend(
                waiting
                    .take_if(|(anchor, _)| *anchor == Some(record.node.key))
                    .into_iter()
                    .flat_map(|(_, kept)| kept),
            );
        }
        view.splice(..0, waiting.into_iter().flat_map(|(_, kept)| kept));

        let mut is_taken = vec![false; self.records.len()];
        for records in [&mut view, &mut hidden] {
            records.retain(|each| !std::mem::replace(&mut is_taken[*each], true));
        }
        [hidden, view]
    }
}
