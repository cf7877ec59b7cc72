//! The sessions of one conversation, read: every outline, and the text of those that are needed.

use foldhash::HashMap;
use session_core::agent::Stamp;
use session_core::marks::Loan;
use session_core::read::files::resolved;
use session_core::{Entry, EntryId, Error, Loss, Report, SessionRef, Transcript};

use super::outline::is_damage;
use super::{Family, Outline, Pick};
use crate::settled::End;
use crate::{Result, Segue, Session};

/// A session with more entries than this is read again if its text is needed, so that stale copies cost no memory.
const MOST_ENTRIES_HELD: usize = 2000;

/// Session 0 is the one that the person named.
pub(crate) struct Conversation {
    pub root: SessionRef,
    pub outlines: Vec<Outline>,
    /// Where each is stored. The first is `None` if it is in no store.
    pub sessions: Vec<Option<Session>>,
    /// Which of them came from another machine.
    pub guest: Option<usize>,
    /// How each was before it was read.
    pub stamps: Vec<Option<Stamp>>,
    texts: Vec<Option<Text>>,
    /// The sessions that could not be read.
    pub unreadable: Vec<Session>,
    /// Why, for each of those and for each store that could not be listed.
    pub warnings: Vec<String>,
}

struct Text {
    transcript: Transcript,
    index_of: HashMap<EntryId, usize>,
}

impl From<Transcript> for Text {
    fn from(mut transcript: Transcript) -> Self {
        session_core::steps::restore_error_media(&mut transcript.entries);
        Self { index_of: transcript.entries.iter().map(|entry| entry.id).zip(0..).collect(), transcript }
    }
}

impl Conversation {
    /// `source` by itself.
    pub fn alone(source: Transcript) -> Self {
        Self {
            root: source.session.clone(),
            outlines: vec![Outline::of(&source)],
            sessions: vec![None],
            stamps: vec![None],
            guest: None,
            texts: vec![Some(source.into())],
            unreadable: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// `source` with every other session of its conversation. `read_from` is where it was read, if anywhere.
    pub fn gather(segue: &Segue, source: Transcript, read_from: Option<&Session>) -> Self {
        let family = Family::of(segue, &source);
        let (sessions, errors) = family.sessions();
        let mut conversation = Self { root: family.root, ..Self::alone(source) };
        let unlisted =
            |error| format!("one store could not be searched for turns of this conversation: {error}");
        conversation.warnings.extend(errors.iter().map(unlisted));
        let place = |session: &Session| (session.locator.id.clone(), resolved(&session.locator.path));
        let source_place = read_from.map(place);
        for session in sessions {
            if Some(place(&session)) == source_place {
                conversation.sessions[0] = Some(session);
            } else {
                conversation.add(session);
            }
        }
        conversation
    }

    /// The ends of two sessions that agree on all before `prompt`. Gives `None` if one of them lacks that prompt.
    pub fn of_ends(root: SessionRef, ends: [End; 2], prompt: EntryId) -> Option<Self> {
        Some(Self {
            root,
            outlines: ends.iter().map(|end| end.outline_from(prompt)).collect::<Option<_>>()?,
            sessions: ends.iter().map(|end| Some(end.session.clone())).collect(),
            guest: None,
            stamps: vec![None; 2],
            texts: ends.into_iter().map(|end| Some(end.transcript.into())).collect(),
            unreadable: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// The restrictions of other machines that any of the sessions records.
    pub fn loans(&self) -> Vec<Loan> {
        let mut loans = Vec::new();
        // A guest's loans are those of the machine that it comes from.
        let own = self.outlines.iter().take(self.guest.unwrap_or(usize::MAX));
        for loan in own.flat_map(|outline| &outline.meta.origin).flat_map(|origin| &origin.loans) {
            if !loans.contains(loan) {
                loans.push(loan.clone());
            }
        }
        loans
    }

    /// Adds a session's own records from another machine, which are in no store and can only be forked.
    pub fn add_guest(&mut self, session: Session) {
        let place = self.sessions.len();
        self.add(session);
        self.guest = Some(place).filter(|place| *place < self.sessions.len());
    }

    fn add(&mut self, session: Session) {
        let stamp = session.stamp();
        match session.read_stored() {
            Ok(transcript) => {
                self.stamps.push(stamp);
                self.outlines.push(Outline::of(&transcript));
                self.texts.push((transcript.entries.len() <= MOST_ENTRIES_HELD).then(|| transcript.into()));
                self.sessions.push(Some(session));
            }
            Err(error) => {
                let name = session.reference();
                self.warnings
                    .push(format!("turns that only {name} has are missing until it can be read: {error}"));
                self.unreadable.push(session);
            }
        }
    }

    /// Reads a session's text, if it is not in memory.
    pub fn load(&mut self, session: usize) -> Result<()> {
        if let (text @ None, Some(stored)) = (&mut self.texts[session], &self.sessions[session]) {
            let transcript = stored.read_stored()?;
            let ids = transcript.conversation().map(|(_, entry, _)| entry.id);
            // A session may have grown since it was outlined. It may not have changed otherwise.
            if !self.outlines[session]
                .items
                .iter()
                .map(|item| item.id)
                .eq(ids.take(self.outlines[session].items.len()))
            {
                return Err(Error::Changed { path: stored.locator.path.clone() }.into());
            }
            *text = Some(transcript.into());
        }
        Ok(())
    }

    /// Reads the text of every session from which something is picked.
    pub fn load_for(&mut self, picks: &[Pick]) -> Result<()> {
        picks.chunk_by(|a, b| a.session == b.session).try_for_each(|run| self.load(run[0].session))
    }

    /// The text of the first session, or of one that was loaded.
    pub fn transcript(&self, session: usize) -> &Transcript {
        &self.text(session).transcript
    }

    fn text(&self, session: usize) -> &Text {
        self.texts[session].as_ref().expect("the session is loaded before its text is used")
    }

    /// Where an entry is in its session's transcript.
    pub fn index_of(&self, session: usize, id: EntryId) -> usize {
        self.text(session).index_of[&id]
    }

    /// The picked entries where they lie, as the longest slices that follow each other.
    pub fn slices<'a>(&'a self, picks: &'a [Pick]) -> impl Iterator<Item = &'a [Entry]> {
        let index = |pick: &Pick| self.index_of(pick.session, pick.item.id);
        let runs = picks.chunk_by(move |a, b| a.session == b.session && index(a) + 1 == index(b));
        runs.map(move |run| &self.transcript(run[0].session).entries[index(&run[0])..][..run.len()])
    }

    /// Copies of the picked entries.
    pub fn clone_entries(&self, picks: &[Pick]) -> Vec<Entry> {
        self.slices(picks).flatten().cloned().zip(picks).map(as_picked).collect()
    }

    /// The picked entries, moved out of their sessions.
    pub fn into_entries(mut self, picks: &[Pick]) -> Vec<Entry> {
        // A first hand-off takes one session as it is, and need not hold its entries in two lists at once.
        let is_all_of = |text: &mut Text| {
            let own = text.transcript.entries.iter().map(|entry| (0, entry.id));
            own.eq(picks.iter().map(|pick| (pick.session, pick.item.id)))
        };
        if let Some(Text { transcript, .. }) = self.texts[0].take_if(is_all_of) {
            return transcript.entries.into_iter().zip(picks).map(as_picked).collect();
        }
        let slots = |Text { transcript, index_of }| {
            (transcript.entries.into_iter().map(Some).collect::<Vec<_>>(), index_of)
        };
        let mut sessions: Vec<_> = self.texts.into_iter().map(|text| text.map(slots)).collect();
        let take = |pick: &Pick| {
            let (entries, index_of) = sessions[pick.session].as_mut()?;
            Some(as_picked((entries[*index_of.get(&pick.item.id)?].take()?, pick)))
        };
        picks.iter().filter_map(take).collect()
    }

    /// What reading lost: all of it for the sessions of `written` and, if asked, for the first, and the damage in the others.
    pub fn losses(&self, with_first: bool, written: &[Pick]) -> Report {
        let mut report = Report::default();
        for session in &self.unreadable {
            report.note(Loss::SessionUnreadable, session.reference().to_string());
        }
        for (session, outline) in self.outlines.iter().enumerate() {
            let is_source = session == 0 && with_first || written.iter().any(|pick| pick.session == session);
            let mut own = outline.report.clone();
            own.retain(|loss| is_source || is_damage(loss));
            report.merge(own);
        }
        report
    }
}

fn as_picked((mut entry, pick): (Entry, &Pick)) -> Entry {
    entry.trace.masked = pick.item.trace.masked;
    entry.set_sent(pick.item.is_sent);
    entry
}
