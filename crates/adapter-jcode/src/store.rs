//! Where jcode keeps its sessions: one folder for all projects.

use camino::Utf8PathBuf;
use session_core::kit::*;

use crate::read::Stored;
use crate::{ID, Jcode};

pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("JCODE_HOME").unwrap_or_else(|| env.home().join(".jcode"))
}

pub fn journal(session: &Locator) -> Utf8PathBuf {
    session.path.with_extension("journal.jsonl")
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
        let stamped = |session: Locator| {
            let mut stamp = Stamp::of_file(&session)?;
            if let Some(later) = Stamp::of_file(&Locator::new(session.id.clone(), journal(&session))) {
                stamp = Stamp {
                    modified: stamp.modified.max(later.modified),
                    revision: stamp.revision + later.revision,
                };
            }
            Some((session, stamp))
        };
        Ok(self.find(env, IdQuery::All)?.into_iter().filter_map(stamped).collect())
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        Ok(stored(session)?.into_transcript(Sidecar::read(session)))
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
