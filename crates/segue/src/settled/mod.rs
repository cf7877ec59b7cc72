//! Remembering which sessions of a large conversation lack nothing, so that opening one again reads none.
//!
//! This is a cache: it holds no session text, and is believed only while every session is as it was.

use std::io::Write;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use session_core::agent::Stamp;
use session_core::marks::Tag;
use session_core::read::files::{self, resolved};
use session_core::{Loss, SessionId, SessionRef};

use crate::follow::Family;
use crate::{Carried, HandOff, Installation, Options, Segue, Session, Turns};

/// A conversation of fewer entries is read about as fast as its note would be written.
pub(crate) const FEWEST_ENTRIES: usize = 1000;

/// A conversation as the last hand-off left it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Settled {
    /// The release that read it. Another may read it otherwise.
    release: String,
    root: SessionRef,
    turns: usize,
    /// What reading it lost, by kind.
    losses: Vec<(Loss, usize)>,
    /// Every session of the conversation. Of two in one agent, the current one is first.
    sessions: Vec<Seen>,
}

/// One session as it was.
#[derive(Serialize, Deserialize)]
pub(crate) struct Seen {
    id: SessionId,
    path: Utf8PathBuf,
    stamp: Option<Stamp>,
    /// Set if it has the whole conversation, as the default options would write it.
    pub whole: Option<Whole>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Whole {
    pub workspace: Utf8PathBuf,
    pub carried: Carried,
}

impl Seen {
    /// `stamp` must be from before the session was read.
    pub fn new(session: &Session, stamp: Option<Stamp>) -> Self {
        Self { id: session.locator.id.clone(), path: session.locator.path.clone(), stamp, whole: None }
    }

    pub fn is(&self, session: &Session) -> bool {
        (&self.id, &self.path) == (&session.locator.id, &session.locator.path)
    }
}

impl Settled {
    pub fn new(root: SessionRef, turns: usize, losses: Vec<(Loss, usize)>, sessions: Vec<Seen>) -> Self {
        Self { release: env!("CARGO_PKG_VERSION").into(), root, turns, losses, sessions }
    }

    /// A note that cannot be stored only costs time.
    pub fn store(&self, segue: &Segue) {
        let path = note_for(segue, Tag::of(&self.root).as_str());
        let write = || {
            let folder = path.parent()?;
            std::fs::create_dir_all(folder).ok()?;
            let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
            file.write_all(&serde_json::to_vec(self).ok()?).ok()?;
            file.persist(&path).ok()
        };
        write();
    }

    /// The session of `target` that lacks nothing of `named`'s conversation, if that is known without reading.
    ///
    /// With no `target`, only `named` itself will do.
    pub fn recall(
        segue: &Segue,
        named: &Session,
        target: Option<&Installation>,
        options: &Options,
    ) -> Option<HandOff> {
        // Rules and second stores need more than a note can tell.
        if !options.is_plain() || !segue.has_plain_stores() {
            return None;
        }
        let (id, own_tag) = (named.locator.id.as_str(), Tag::of(&named.reference()));
        let tags = [id.get(id.len().saturating_sub(own_tag.as_str().len())..)?, own_tag.as_str()];
        let read = |tag: &str| {
            serde_json::from_str::<Self>(&files::read_text(&note_for(segue, tag), 16 << 20).ok()?).ok()
        };
        let settled =
            tags.into_iter().find_map(read).filter(|settled| settled.release == env!("CARGO_PKG_VERSION"))?;

        let workspace = resolved(&named.peek().ok()?.workspace?);
        let (sessions, errors) = Family::new(segue, settled.root.clone(), Some(&workspace)).sessions();
        let is_unchanged = |seen: &Seen| {
            sessions.iter().any(|now| seen.is(now) && seen.stamp.is_some() && seen.stamp == now.stamp())
        };
        let is_current = errors.is_empty()
            && sessions.len() == settled.sessions.len()
            && settled.sessions.iter().all(is_unchanged);
        if !is_current || !workspace.is_dir() || !settled.sessions.iter().any(|seen| seen.is(named)) {
            return None;
        }
        settled.sessions.iter().find_map(|seen| {
            let whole = seen.whole.as_ref().filter(|whole| whole.workspace == workspace)?;
            let session = sessions.iter().find(|session| seen.is(session))?;
            target.map_or(seen.is(named), |target| target.id() == session.installation.id()).then_some(())?;
            let turns = Turns { total: settled.turns, ..Turns::default() };
            let mut ready = HandOff::as_stored(session.clone(), session.peek().ok()?, options.dry_run);
            for (loss, count) in settled.losses.iter().filter(|_| !seen.is(named)) {
                ready.report.add(*loss, *count);
            }
            Some(HandOff { carried: whole.carried, turns, ..ready })
        })
    }
}

fn note_for(segue: &Segue, tag: &str) -> Utf8PathBuf {
    segue.env().cache_home().join(format!("segue/conversations/{tag}.json"))
}
