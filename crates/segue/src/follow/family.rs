use std::collections::{HashMap, HashSet};

use camino::Utf8Path;
use session_core::agent::{IdQuery, Row};
use session_core::marks::{Origin, Tag};
use session_core::{Entry, EntryId, Home, SessionRef, Transcript};

use crate::{Installation, Result, Segue, Session};

/// One session of a conversation.
#[derive(Debug, Clone)]
pub struct Member {
    /// The session.
    pub session: Session,
    /// What a list shows of it.
    pub row: Row,
    /// Whether a later copy in the same agent has taken its place.
    pub is_superseded: bool,
}

impl Member {
    /// 0 for the original.
    pub(crate) fn generation(&self) -> u32 {
        self.row.origin.as_ref().filter(|_| !self.is_original()).map_or(0, |origin| origin.generation)
    }

    /// Whether it was used after `successor` took its place, and so may have turns that no other has.
    pub(crate) fn outlived(&self, successor: &Self) -> bool {
        let written = session_core::agent::Stamp::of_file(&self.session.locator).map(|stamp| stamp.modified);
        let since = successor.row.origin.as_ref().map(|origin| origin.created);
        written.max(Some(self.row.updated)) > since
    }

    /// Whether it is the original, or was made from a session of the same agent, as a restored one is.
    pub(crate) fn never_left_its_agent(&self) -> bool {
        let from = self.row.origin.as_ref().map(|origin| origin.from.agent);
        self.is_original() || from == Some(self.row.session.agent)
    }

    /// Whether the conversation began in it.
    pub fn is_original(&self) -> bool {
        *self.row.root() == self.row.session
    }
}

/// The sessions of one conversation. They are found and read only when needed.
pub(crate) struct Family<'a> {
    segue: &'a Segue,
    pub root: SessionRef,
    workspace: Option<camino::Utf8PathBuf>,
    everyone: Option<Vec<Member>>,
    homes: HashMap<Home, Option<HashMap<EntryId, Entry>>>,
}

impl<'a> Family<'a> {
    pub fn new(segue: &'a Segue, root: SessionRef, workspace: Option<&Utf8Path>) -> Self {
        Self {
            segue,
            root,
            workspace: workspace.map(Utf8Path::to_owned),
            everyone: None,
            homes: HashMap::new(),
        }
    }

    pub fn of(segue: &'a Segue, transcript: &Transcript) -> Self {
        let root = Origin::root_of(&transcript.session, transcript.meta.origin.as_ref());
        Self::new(segue, root.clone(), transcript.meta.workspace.as_deref())
    }

    /// Its sessions in one store, the current one first.
    pub fn members_in(&self, installation: &Installation) -> Result<Vec<Member>> {
        let store = installation.in_folder(self.workspace.as_deref());
        let mut sessions = store.find(IdQuery::Tagged(&Tag::of(&self.root)))?;
        if store.may_hold(Some(self.root.agent)) {
            let originals = store.find(IdQuery::Prefix(self.root.id.as_str()))?;
            sessions.extend(originals.into_iter().filter(|session| session.locator.id == self.root.id));
        }
        let member = |session: Session| {
            let row = session.peek().ok().filter(|row| *row.root() == self.root)?;
            Some(Member { session: installation.session(session.locator), row, is_superseded: false })
        };
        let mut members: Vec<_> = sessions.into_iter().filter_map(member).collect();
        members.sort_by_key(|member| std::cmp::Reverse((member.generation(), member.row.updated)));
        let mut agents = HashSet::new();
        members.iter_mut().for_each(|member| member.is_superseded = !agents.insert(member.row.session.agent));
        Ok(members)
    }

    /// Its sessions in every store that can be listed.
    pub fn everyone(&mut self) -> &[Member] {
        if self.everyone.is_none() {
            let stores = self.segue.settings.stores.iter();
            let mut everyone = stores.flat_map(|each| self.members_in(each).unwrap_or_default()).collect();
            crate::kept::settle(&mut everyone, |member: &Member| &member.session, |_, _| true);
            self.everyone = Some(everyone);
        }
        self.everyone.as_deref().unwrap_or_default()
    }

    /// What the session in which `entry` happened holds now; `None` if that is gone.
    pub fn home_of(&mut self, entry: &Entry) -> Option<&HashMap<EntryId, Entry>> {
        let home = entry.trace.home;
        if !self.homes.contains_key(&home) {
            let member = self.everyone().iter().find(|member| member.row.session.home() == home);
            // A damaged session may lack an entry that nobody rewound.
            let transcript = member.and_then(|member| member.session.read_stored().ok());
            let sound = transcript.filter(|read| read.report.count(session_core::Loss::MissingHistory) == 0);
            self.homes.insert(
                home,
                sound.map(|read| read.entries.into_iter().map(|entry| (entry.id, entry)).collect()),
            );
        }
        self.homes.get(&home)?.as_ref()
    }

    /// Whether the session in which `entry` happened has taken it back. A kept one may only be out of date.
    pub fn was_rewound(&mut self, entry: &Entry) -> bool {
        let is_kept =
            |member: &Member| member.session.is_kept() && member.row.session.home() == entry.trace.home;
        self.home_of(entry).is_some_and(|home| !home.contains_key(&entry.id))
            && !self.everyone().iter().any(is_kept)
    }

    /// Undoes what an earlier target could not hold: text that was cut to fit, and effects of foreign calls.
    pub fn restore(&mut self, entries: &mut [Entry]) {
        for entry in entries.iter_mut().filter(|entry| entry.trace.copied) {
            if entry.trace.shortened
                && let Some(whole) = self.home_of(entry).and_then(|home| home.get(&entry.id))
            {
                (entry.body, entry.trace.size) = (whole.body.clone(), whole.trace.size);
                entry.trace.shortened = whole.trace.shortened;
            }
            if let Ok(author) = self.segue.agent(entry.trace.agent.as_str()) {
                let foreign = entry.calls_mut().iter_mut().filter(|call| call.extras.is_none());
                foreign.for_each(|call| author.agent.tools(&author.env).interpret(call));
            }
        }
    }
}

/// The session in which it all began. For a branch, which stands alone, that is in the conversation it left.
pub(crate) fn first_ancestor(transcript: &Transcript) -> &SessionRef {
    transcript.meta.origin.as_ref().map_or(&transcript.session, |origin| &origin.root)
}

impl Segue {
    /// The conversation in a session, unmasked: without segue's own notes, and with what fitting cut restored.
    pub fn read(&self, session: &Session) -> Result<Transcript> {
        let mut transcript = session.read_stored()?;
        transcript.remove_asides();
        Family::new(self, first_ancestor(&transcript).clone(), transcript.meta.workspace.as_deref())
            .restore(&mut transcript.entries);
        Ok(transcript)
    }

    /// Every session of the conversation that `row` is part of, the latest first.
    pub fn copies(&self, row: &Row) -> Vec<Member> {
        let mut members = Family::new(self, row.root().clone(), row.workspace.as_deref()).everyone().to_vec();
        members.sort_by_key(|member| std::cmp::Reverse((member.row.updated, member.generation())));
        members
    }
}
