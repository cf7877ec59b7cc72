//! Where jcode keeps its sessions: one folder for all projects.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::kit::*;

use crate::read::Stored;
use crate::{ID, Jcode};

pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("JCODE_HOME").unwrap_or_else(|| env.home().join(".jcode"))
}

pub fn journal(session: &Locator) -> Utf8PathBuf {
    session.path.with_extension("journal.jsonl")
}

/// Where a session ends: the lengths of its snapshot and of its journal, if it has one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct End {
    snapshot: u64,
    journal: Option<u64>,
}

impl End {
    pub fn of(session: &Locator) -> Option<Self> {
        let length = |path: &Utf8Path| path.metadata().ok().map(|file| file.len());
        Some(Self { snapshot: length(&session.path)?, journal: length(&journal(session)) })
    }

    /// The step that adds a line to the journal.
    pub fn extend<'a>(self, session: &Locator, content: Content<'a>) -> Step<'a> {
        let path = journal(session);
        match self.journal {
            Some(length) => Step::Append { path, length, content },
            None => Step::Create { path, content },
        }
    }
}

/// All that the session says of itself, as the journal's last line has it; `None` if the journal has no line.
pub fn journal_meta(session: &Locator) -> Result<Option<Members>> {
    let path = journal(session);
    let Ok(file) = files::open(&path) else { return Ok(None) };
    peek::last(&file, |line| serde_json::from_str(line).map(|line: Members| line.get("meta")))
        .at("read", &path)
}

impl Store for Jcode {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![home(env).join("sessions")]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        files::sessions_in(&home(env).join("sessions"), 0, ".json", |id| query.matches(id))
    }

    /// Most turns change only the journal.
    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let stamped =
            |session: Locator| Some((session.clone(), Stamp::of_files(&session, [journal(&session)])?));
        Ok(self.find(env, IdQuery::All)?.into_iter().filter_map(stamped).collect())
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let end = End::of(session);
        let mut transcript = stored(session)?.into_transcript(Sidecar::read(session));
        transcript.meta.cursor = end.map(Cursor::new);
        Ok(transcript)
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        let stored = stored(session)?;
        let updated = stored.snapshot.updated_at.0;
        let row = Row::of_loaded(&stored.into_transcript(Sidecar::read(session)), session)?;
        Ok(Row { updated: updated.unwrap_or(row.updated), ..row })
    }
}

/// The snapshot with its journal applied. If the snapshot is damaged, the one before stands in, as it does in jcode.
fn stored(session: &Locator) -> Result<Stored> {
    let [backup, journal] = [session.path.with_extension("bak"), journal(session)]
        .map(|path| Locator::new(session.id.clone(), path));
    let mut stored = Source::open(ID, session).and_then(Stored::read).or_else(|error| {
        let mut earlier = Source::open(ID, &backup).and_then(Stored::read).map_err(|_| error)?;
        earlier.history.report.note(Loss::DamagedRecord, session.path.as_str());
        Ok::<_, Error>(earlier)
    })?;
    if journal.path.exists() {
        stored.apply(Source::open(ID, &journal)?)?;
    }
    Ok(stored)
}
