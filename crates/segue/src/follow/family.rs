use std::collections::{HashMap, HashSet};

use camino::Utf8Path;
use session_core::agent::{IdQuery, Row};
use session_core::marks::{Origin, Tag};
use session_core::{Entry, EntryId, Home, SessionRef, Transcript, steps};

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
    /// The entries that each session holds now; `None` if it is gone.
    held: HashMap<Home, Option<HashSet<EntryId>>>,
}

impl<'a> Family<'a> {
    pub fn new(segue: &'a Segue, root: SessionRef, workspace: Option<&Utf8Path>) -> Self {
        Self {
            segue,
            root,
            workspace: workspace.map(Utf8Path::to_owned),
            everyone: None,
            held: HashMap::new(),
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

    /// The session in which some entries happened, unless it is gone or lacks a part of its history.
    fn read_home(&mut self, home: Home) -> Option<Transcript> {
        let member = self.everyone().iter().find(|member| member.row.session.home() == home)?;
        member
            .session
            .read_stored()
            .ok()
            .filter(|read| read.report.count(session_core::Loss::MissingHistory) == 0)
    }

    /// Whether the session in which `entry` happened has taken it back. A kept one may only be out of date.
    pub fn was_rewound(&mut self, entry: &Entry) -> bool {
        let home = entry.trace.home;
        if !self.held.contains_key(&home) {
            let ids = self.read_home(home).map(|read| read.entries.iter().map(|entry| entry.id).collect());
            self.held.insert(home, ids);
        }
        let is_kept = |member: &Member| member.session.is_kept() && member.row.session.home() == home;
        self.held[&home].as_ref().is_some_and(|ids| !ids.contains(&entry.id))
            && !self.everyone().iter().any(is_kept)
    }

    /// Undoes what an earlier target could not hold: text that was cut to fit, and effects of foreign calls.
    ///
    /// That text comes from another session, so it is masked unless `allow_secrets`.
    pub fn restore(&mut self, entries: &mut [Entry], allow_secrets: bool) {
        let mut cut = HashMap::<Home, HashMap<EntryId, &mut Entry>>::new();
        for entry in entries.iter_mut().filter(|entry| entry.trace.copied && entry.trace.shortened) {
            cut.entry(entry.trace.home).or_default().insert(entry.id, entry);
        }
        for (home, mut cut) in cut {
            let Some(mut home) = self.read_home(home) else { continue };
            home.entries.retain(|whole| cut.contains_key(&whole.id));
            if !allow_secrets {
                steps::mask(&mut home);
            }
            for whole in home.entries {
                let Some(entry) = cut.remove(&whole.id) else { continue };
                (entry.body, entry.trace.size, entry.trace.shortened) =
                    (whole.body, whole.trace.size, whole.trace.shortened);
            }
        }
        for entry in entries.iter_mut().filter(|entry| entry.trace.copied) {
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
    /// The conversation in a session: without segue's own notes, and with what fitting cut restored.
    ///
    /// It is unmasked, but for what was masked on its way into the session.
    pub fn read(&self, session: &Session) -> Result<Transcript> {
        Ok(self.conversation_in(session.read_stored()?))
    }

    pub(crate) fn conversation_in(&self, mut stored: Transcript) -> Transcript {
        stored.remove_asides();
        // Within one agent the option is set unasked, and says nothing of another agent's secrets.
        let allow_secrets =
            stored.meta.origin.as_ref().is_some_and(|origin| {
                origin.options.allow_secrets && origin.from.agent != stored.session.agent
            });
        Family::new(self, first_ancestor(&stored).clone(), stored.meta.workspace.as_deref())
            .restore(&mut stored.entries, allow_secrets);
        stored
    }

    /// Every session of the conversation that `row` is part of, the latest first.
    pub fn copies(&self, row: &Row) -> Vec<Member> {
        let mut members = Family::new(self, row.root().clone(), row.workspace.as_deref()).everyone().to_vec();
        members.sort_by_key(|member| std::cmp::Reverse((member.row.updated, member.generation())));
        members
    }
}
