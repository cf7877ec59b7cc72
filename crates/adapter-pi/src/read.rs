//! From a session's tree to what Pi sends on resume.

use std::collections::HashMap;

use jiff::Timestamp;
use session_core::agent::{Locator, LogEnd};
use session_core::marks::Mark;
use session_core::read::tree::{Key, Step, Tree};
use session_core::read::{At, History, files, jsonl};
use session_core::{Cursor, Fate, Loss, Meta, Note, NoteKind, Part, Result, SessionRef, Transcript};

use crate::records::{self, Entry, Item, KeptFrom, Record};
use crate::{ID, tools};

/// What is kept of an entry until the branch is known.
struct Node {
    key: Key,
    position: u64,
    time: Option<Timestamp>,
    mark: Option<Box<Mark>>,
    item: Item,
    /// Its place in the transcript, from 1; 0 if it is off the branch.
    rank: usize,
}

pub fn read(session: &Locator) -> Result<Transcript> {
    let mut history = History::new(SessionRef { agent: ID, id: session.id.clone() });
    let (mut meta, mut tree, mut entries, mut leaf) =
        (Meta::default(), Tree::default(), Vec::<Node>::new(), None);
    let mut version = 1;
    let consume = |position, record| match record {
        Record::Header(header) => {
            (meta.workspace, meta.origin, version) = (header.workspace, header.origin, header.version);
        }
        Record::Entry(Entry { id, parent, time, mark, item }) => {
            let (key, parent) = match &id {
                Some(id) => (Key::of(id), parent.as_deref().map(Key::of)),
                None => (Key::of(&entries.len().to_string()), entries.last().map(|last| last.key)),
            };
            tree.push(key, parent);
            if let Item::Title(title) = &item {
                meta.title = Some(title.clone()).filter(|title| !title.is_empty());
            }
            entries.push(Node { key, position, time, mark: mark.map(Box::new), item, rank: 0 });
            leaf = id;
        }
    };
    let path = &session.path;
    let length = jsonl::read_each(files::open(path)?, path, &mut history.report, records::parse, consume)?;
    history.report.written_by(&format!("Pi in its format {version}"));

    meta.cursor = leaf.map(|leaf| Cursor::new(LogEnd { length, leaf: Some(leaf) }));
    let branch =
        entries.len().checked_sub(1).map(|leaf| tree.branch(leaf, &mut history.report)).unwrap_or_default();
    let on_branch = tree.membership(&branch);
    for (index, entry) in entries.iter().enumerate() {
        if let Item::Receipt(receipt) = &entry.item
            && !tree.was_bypassed(index, &on_branch)
        {
            history.receive(receipt);
        }
    }

    note_rewinds(&entries, &tree, &on_branch, &mut history);

    let (hidden, view) = split_at_compaction(branch, &entries, &tree);
    let mut edits = HashMap::new();
    for index in &view {
        if let Item::Edit { target, content } = &mut entries[*index].item {
            edits.insert(Key::of(target), content.take());
        }
    }
    let mut reader = Reader { history, after_dropped_reply: false };
    hidden.iter().chain(&view).zip(1..).for_each(|(index, rank)| entries[*index].rank = rank);
    drop(tree);
    for Node { key, position, time, mark, item, rank } in in_order(entries) {
        reader.add(
            At::key(key.bytes()).with(time, position, mark.map(|mark| *mark)),
            item,
            edits.remove(&key),
        );
        if rank == hidden.len() {
            reader.history.hide_all();
        }
    }
    reader.history.finish(meta, path)
}

fn note_rewinds(nodes: &[Node], tree: &Tree, on_branch: &[bool], history: &mut History) {
    let step = |index: usize| match nodes[index].item {
        Item::Prompt(..) => Step::Prompt,
        Item::Receipt(_) => Step::Receipt,
        Item::Reply(_) | Item::Note(_) | Item::Compaction { .. } => Step::Entry,
        _ => Step::Other,
    };
    // A branch summary is written when the person leaves a branch.
    let is_chosen = matches!(nodes.last(), Some(Node { item: Item::Note(note), mark: None, .. }) if note.kind != NoteKind::Command);
    history.lists_every_rewind();
    for (index, fate) in tree.fates(on_branch, is_chosen, step) {
        let mark = nodes[index].mark.as_deref().cloned();
        history.set_fate(&At::key(nodes[index].key.bytes()).with(None, 0, mark), fate);
    }
}

/// The nodes of the branch. Their room is given back as they go, so that it serves the transcript.
fn in_order(mut nodes: Vec<Node>) -> impl Iterator<Item = Node> {
    nodes.retain(|node| node.rank > 0);
    nodes.reverse();
    nodes.sort_unstable_by_key(|node| std::cmp::Reverse(node.rank));
    std::iter::from_fn(move || {
        if nodes.len().is_multiple_of(4096) {
            nodes.shrink_to_fit();
        }
        nodes.pop()
    })
}

/// The entries that the last compaction hides, and those that are sent: its summary, its tail, the rest.
fn split_at_compaction(mut branch: Vec<usize>, entries: &[Node], tree: &Tree) -> (Vec<usize>, Vec<usize>) {
    let kept_from = |index: &usize| match &entries[*index].item {
        Item::Compaction { keeps_from, .. } => Some(keeps_from),
        _ => None,
    };
    let Some(at) = branch.iter().rposition(|index| kept_from(index).is_some()) else {
        return (Vec::new(), branch);
    };
    let first_kept = kept_from(&branch[at]).and_then(|kept| match kept.as_ref()? {
        KeptFrom::Id(id) => tree.find(Key::of(id)),
        KeptFrom::Index(index) => index.checked_sub(1),
    });
    let start = branch[..at].iter().position(|index| Some(*index) == first_kept).unwrap_or(at);
    let mut view = branch.split_off(start);
    let summary = view.remove(at - start);
    branch.extend(view.extract_if(.., |index| kept_from(index).is_some()));
    view.insert(0, summary);
    (branch, view)
}

struct Reader {
    history: History,
    after_dropped_reply: bool,
}

impl Reader {
    /// `edit` is `Some(None)` for an entry that a `context_edit` hides.
    fn add(&mut self, at: At, mut item: Item, edit: Option<Option<Vec<Part>>>) {
        let history = &mut self.history;
        let mut hides_it = false;
        if matches!(edit, Some(None)) && at.mark.is_none() {
            history.set_fate(&at, Fate::Rewound);
        }
        match (edit, &mut item) {
            (None, _) => {}
            // That is how a copy keeps compacted turns in the scrollback.
            (Some(None), _) if at.mark.is_some() => hides_it = true,
            (Some(None), Item::Result { call, .. }) if history.is_hidden_call(call) => {}
            (Some(None), Item::Other) => {}
            (Some(None), Item::Reply(_)) => item = Item::FailedReply,
            (Some(None), _) => {
                history.report.add(Loss::UnsentMessage, 1);
                item = Item::Other;
            }
            (Some(Some(content)), Item::Prompt(..)) => item = Item::Prompt(content, None),
            (Some(Some(content)), Item::Reply(reply)) => {
                (reply.text, reply.calls) = (Part::join(&content).into(), Vec::new());
            }
            (Some(Some(content)), Item::Note(Note { parts, .. })) => *parts = content,
            (Some(Some(content)), Item::Result { outcome, .. }) => outcome.parts = content,
            (Some(Some(_)), _) => {}
        }
        match item {
            Item::Prompt(parts, attached) => {
                let beside = at.sibling(0);
                history.prompt(at, parts);
                attached
                    .into_iter()
                    .for_each(|text| history.note(beside.clone(), Note::new(NoteKind::Context, text)));
            }
            Item::Reply(reply) => {
                self.after_dropped_reply = false;
                history.reply(at, reply);
            }
            Item::FailedReply => {
                self.after_dropped_reply = true;
                history.report.add(Loss::UnsentMessage, 1);
            }
            Item::Result { .. } if self.after_dropped_reply => history.report.add(Loss::OrphanResult, 1),
            Item::Result { call, outcome, patch } => {
                if let Some(call) = history.answer(&call, outcome) {
                    tools::unwrap_exit_code(call);
                    patch.into_iter().for_each(|patch| call.set_diff(patch));
                }
            }
            Item::Note(note) => history.note(at, note),
            Item::Compaction { summary, .. } => history.note(at, Note::new(NoteKind::Summary, summary)),
            Item::PrivateCommand => history.report.add(Loss::PrivateCommand, 1),
            Item::Edit { .. } | Item::Title(_) | Item::Receipt(_) | Item::Other => {}
        }
        if hides_it {
            history.hide_all();
        }
    }
}
