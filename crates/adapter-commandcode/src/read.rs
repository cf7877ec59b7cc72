//! From a transcript's tree to what Command Code sends on resume.

use session_core::agent::{Locator, LogEnd};
use session_core::read::tree::{Key, Tree};
use session_core::read::{At, History, files, jsonl};
use session_core::{Cursor, Meta, Note, NoteKind, Result, SessionRef};

use crate::records::{self, Entry, Item, Record};
use crate::store::About;
use crate::{ID, tools};

pub fn translate(session: &Locator) -> Result<(History, Meta)> {
    let mut history = History::new(SessionRef { agent: ID, id: session.id.clone() });
    let (About { title, git_branch, .. }, path) = (About::of(session), &session.path);
    let (mut meta, mut tree) = (Meta { title, git_branch, ..Meta::default() }, Tree::default());
    let mut entries = Vec::<(u64, Entry)>::new();
    let consume = |position, record| match record {
        Record::Header(cwd, origin) => (meta.workspace, meta.origin) = (cwd, origin.map(|origin| *origin)),
        Record::Entry(entry) => {
            let parent = if entry.is_linear {
                entries.last().map(|(_, last)| &last.id)
            } else {
                entry.parent.as_ref()
            };
            tree.push(Key::of(&entry.id), parent.map(|id| Key::of(id)));
            if let Item::Title(title) = &entry.item {
                meta.title = Some(title.clone());
            }
            entries.push((position, entry));
        }
    };
    let length = jsonl::read_each(files::open(path)?, path, &mut history.report, records::parse, consume)?;
    let Some((_, leaf)) = entries.last() else { return Ok((history, meta)) };
    // An older transcript takes no append: Command Code rewrites it when it opens it.
    meta.cursor = (!leaf.is_linear).then(|| Cursor::new(LogEnd { length, leaf: Some(leaf.id.clone()) }));

    let mut branch = tree.branch(entries.len() - 1, &mut history.report);
    let on_branch = tree.membership(&branch);
    for (index, (_, entry)) in entries.iter().enumerate() {
        if let Item::Receipt(receipt) = &entry.item
            && !tree.was_bypassed(index, &on_branch)
        {
            history.receive(receipt);
        }
    }

    // The last summary goes before the entries that it keeps, and all before it is hidden.
    let last_compaction =
        branch.iter().enumerate().rev().find_map(|(at, index)| match &entries[*index].1.item {
            Item::Compaction { first_kept, .. } => Some((at, first_kept.as_ref())),
            _ => None,
        });
    let mut summary = None;
    if let Some((at, first_kept)) = last_compaction {
        let start =
            branch[..at].iter().position(|index| Some(&entries[*index].1.id) == first_kept).unwrap_or(at);
        summary = Some(branch[at]);
        branch[start..=at].rotate_right(1);
    }
    for index in branch {
        let (position, Entry { id, time, mark, item, .. }) = std::mem::take(&mut entries[index]);
        if summary.take_if(|summary| *summary == index).is_some() {
            history.hide_all();
        } else if summary.is_none() && matches!(item, Item::Compaction { .. }) {
            continue;
        }
        add(&mut history, At::key(id).with(time.0, position, mark), item);
    }
    Ok((history, meta))
}

fn add(history: &mut History, at: At, item: Item) {
    match item {
        Item::Reply(reply) => history.reply(at, reply),
        Item::User(results, kind, parts) => {
            for (id, outcome) in results {
                history.answer(&id, outcome).into_iter().for_each(tools::find_exit_code);
            }
            match kind {
                _ if parts.is_empty() => {}
                Some(kind) => history.note(at, Note { kind, parts }),
                None => history.prompt(at, parts),
            }
        }
        Item::Note(note) => history.note(at, note),
        Item::Compaction { summary, .. } => history.note(at, Note::new(NoteKind::Summary, summary)),
        Item::Title(_) | Item::Receipt(_) | Item::Other => {}
    }
}
