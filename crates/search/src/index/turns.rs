//! A session's turns as the index takes them: masked, and with what its sub-agents did in each.

use camino::Utf8PathBuf;
use jiff::Timestamp;
use segue::core::agent::Stamp;
use segue::core::secrets::{Cleaner, Masked};
use segue::core::{Entry, turns_of};

use super::passages::{self, Content};
use crate::catalog::Item;
use crate::segment::{TurnHead, TurnText};

pub struct Turns {
    /// The session's own entries, and then its sub-agents' in order of time.
    entries: Masked<Vec<Entry>>,
    own: usize,
    workspace: Option<Utf8PathBuf>,
}

impl Turns {
    pub fn of_whole(item: &Item, entries: Vec<Entry>, cleaner: &mut Cleaner) -> Self {
        Self::new(item, entries, None, cleaner)
    }

    /// `entries` are the session's last, from a prompt on. They are numbered from turn 1 all the same.
    pub fn of_tail(item: &Item, entries: Vec<Entry>, cleaner: &mut Cleaner) -> Self {
        let start = entries.iter().find_map(|entry| entry.time);
        Self::new(item, entries, start, cleaner)
    }

    fn new(item: &Item, mut entries: Vec<Entry>, since: Option<Timestamp>, cleaner: &mut Cleaner) -> Self {
        let (session, own) = (&item.listed.session, entries.len());
        let mut subagents = session.installation.agent.store.subagents(&session.locator);
        subagents.retain(|each| Stamp::of_file(each).is_some_and(|stamp| Some(stamp.modified) >= since));
        subagents.sort_by(|a, b| a.path.cmp(&b.path));
        for locator in subagents {
            // One that cannot be read still has its report in the parent.
            let theirs = session.installation.session(locator).read_stored().map(|read| read.entries);
            entries.extend(theirs.into_iter().flatten().filter(|entry| entry.time >= since));
        }
        entries[own..].sort_by_key(|entry| entry.time);
        Self { entries: cleaner.mask_entries(entries), own, workspace: item.listed.row.workspace.clone() }
    }

    pub fn heads(&self) -> impl Iterator<Item = TurnHead> {
        self.contents().map(|content| passages::head(&content))
    }

    /// The text of each turn from index `first` on, numbered as if `skipped` turns came before all of these.
    pub fn texts(&self, first: usize, skipped: usize) -> impl Iterator<Item = TurnText> {
        self.contents().skip(first).map(move |content| {
            let head = passages::head(&content);
            passages::of_turn(TurnHead { number: head.number + skipped as u32, ..head }, &content)
        })
    }

    /// A sub-agent's entry belongs to the last turn that began before it.
    fn contents(&self) -> impl Iterator<Item = Content<'_>> {
        let (own, mut of_subagents) = self.entries.split_at(self.own);
        let mut turns = turns_of(own).peekable();
        std::iter::from_fn(move || {
            let turn = turns.next()?;
            let next_start = turns.peek().map(|next| next.entries[0].time);
            let during =
                of_subagents.partition_point(|entry| next_start.is_none_or(|start| entry.time < start));
            let subagents = of_subagents.split_off(..during)?;
            Some(Content { turn, subagents, workspace: self.workspace.as_deref() })
        })
    }
}
