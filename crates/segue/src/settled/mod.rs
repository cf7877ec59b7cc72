//! Remembering how a hand-off left a large conversation, so that the next one reads only what is new.
//!
//! This is a cache. It holds no session text, and is believed only while every session is as it was or has only grown.

mod catch_up;
mod end;

use std::io::Write;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use session_core::agent::Stamp;
use session_core::marks::Tag;
use session_core::read::files;
use session_core::read::peek::FileEnd;
use session_core::secrets::{Cleaner, SecretPlaces};
use session_core::{EntryId, Loss, SessionId, SessionRef};

pub(crate) use self::end::End;
use crate::{Carried, Segue, Session};

/// A conversation of fewer entries is read about as fast as its note would be written.
pub(crate) const FEWEST_ENTRIES: usize = 500;
const LARGEST_NOTE: u64 = 16 << 20;

/// A conversation as the last hand-off left it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Settled {
    pub root: SessionRef,
    pub carried: Carried,
    pub last_prompt: EntryId,
    /// What reading it lost, by kind.
    pub losses: Vec<(Loss, usize)>,
    /// Every session of the conversation. Of two in one agent, the current one is first.
    pub sessions: Vec<Seen>,
    /// `None` if its secrets cannot be found again without reading it.
    pub secrets: Option<Secrets>,
}

/// One session as it was.
#[derive(Serialize, Deserialize)]
pub(crate) struct Seen {
    id: SessionId,
    path: Utf8PathBuf,
    stamp: Option<Stamp>,
    /// Set if it is a log.
    end: Option<FileEnd>,
    workspace: Option<Utf8PathBuf>,
    /// Whether it has the whole conversation, as the default options would write it.
    is_whole: bool,
}

/// Where the secrets of a conversation stand in one of its logs.
#[derive(Serialize, Deserialize)]
pub(crate) struct Secrets {
    log: Utf8PathBuf,
    places: SecretPlaces,
}

impl Seen {
    /// `stamp` must be from before the session was read.
    pub fn new(
        session: &Session,
        stamp: Option<Stamp>,
        workspace: Option<Utf8PathBuf>,
        is_whole: bool,
    ) -> Self {
        let end = end_of_log(session).filter(|_| stamp.is_some() && stamp == session.stamp());
        let (id, path) = (session.locator.id.clone(), session.locator.path.clone());
        Self { id, path, stamp, end, workspace, is_whole }
    }

    /// A log's stamp also changes with a title that is kept elsewhere, which is no part of the conversation.
    fn is_as(&self, earlier: &Self) -> bool {
        let is_same_log = self.end.is_some() && self.end == earlier.end;
        let stamps = self.stamp.zip(earlier.stamp);
        stamps.is_some_and(|(now, then)| now == then || is_same_log && now.modified == then.modified)
    }

    fn is(&self, session: &Session) -> bool {
        (&self.id, &self.path) == (&session.locator.id, &session.locator.path)
    }
}

fn end_of_log(session: &Session) -> Option<FileEnd> {
    session.installation.agent.store.part_reader(&session.locator)?;
    let file = files::open(&session.locator.path).ok()?;
    FileEnd::at(&file, file.metadata().ok()?.len()).ok()
}

impl Secrets {
    /// `None` unless `session` is a log that has all that `cleaner` has learned.
    pub fn find(cleaner: &Cleaner, session: &Session) -> Option<Self> {
        session.installation.agent.store.part_reader(&session.locator)?;
        let log = session.locator.path.clone();
        Some(Self { places: cleaner.places_in(files::open(&log).ok()?).ok()??, log })
    }

    fn cleaner(&self, segue: &Segue) -> Option<Cleaner> {
        let mut cleaner = segue.cleaner(false);
        cleaner.recall(&self.places, files::open(&self.log).ok()?).ok()?;
        Some(cleaner)
    }
}

impl Settled {
    /// Notes a session that was just written, as its agent's current one.
    pub fn add_written(&mut self, session: &Session, workspace: Option<Utf8PathBuf>) {
        self.sessions.retain(|seen| !seen.is(session));
        self.sessions.insert(0, Seen::new(session, session.stamp(), workspace, true));
    }

    /// A note that cannot be stored only costs time.
    pub fn store(&self, segue: &Segue) {
        let path = note_for(segue, Tag::of(&self.root).as_str());
        let write = || {
            let folder = path.parent()?;
            std::fs::create_dir_all(folder).ok()?;
            let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
            file.write_all(&serde_json::to_vec(&(written_by(segue), self)).ok()?).ok()?;
            file.persist(&path).ok()
        };
        write();
    }

    /// The note on the conversation that `session` is part of.
    fn of(segue: &Segue, session: &Session) -> Option<Self> {
        let (id, own_tag) = (session.locator.id.as_str(), Tag::of(&session.reference()));
        let tags = [id.get(id.len().saturating_sub(own_tag.as_str().len())..)?, own_tag.as_str()];
        let read =
            |tag| serde_json::from_str(&files::read_text(&note_for(segue, tag), LARGEST_NOTE).ok()?).ok();
        let (writer, settled): (String, Self) = tags.into_iter().find_map(read)?;
        (writer == written_by(segue)).then_some(settled)
    }
}

/// Another release may read a conversation otherwise, and other patterns find other secrets in it.
fn written_by(segue: &Segue) -> String {
    format!("{} {:x}", env!("CARGO_PKG_VERSION"), segue.settings.secrets.fingerprint())
}

fn note_for(segue: &Segue, tag: &str) -> Utf8PathBuf {
    segue.env().cache_home().join(format!("segue/conversations/{tag}.json"))
}
