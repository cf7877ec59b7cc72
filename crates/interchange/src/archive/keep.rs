//! Putting sessions into the archive, and taking them out.

use camino::Utf8PathBuf;
use segue::{Segue, Session};
use serde::Serialize;
use session_core::agent::{Editor, Locator, Row, Stamp};
use session_core::write::{Content, Step, WriteLock};
use session_core::{IoContext, Loss, Report, SessionRef};

use super::merge::merge;
use super::{Archive, outputs, store};
use crate::{Error, Result, format};

/// The result of archiving one session.
#[derive(Debug, Clone, Serialize)]
pub struct Kept {
    /// The session that was archived or removed.
    pub session: SessionRef,
    /// Its file in the archive.
    pub path: Utf8PathBuf,
    /// What happened to that file.
    pub change: Change,
    /// How many entries the original has lost, which the archive still has.
    pub rescued: usize,
    /// Where its state from before a rewind was set aside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Utf8PathBuf>,
}

/// What happened to a session's file in the archive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Change {
    Added,
    Updated,
    Unchanged,
    Removed,
}

/// What [`keep_all`] did.
#[derive(Debug, Default)]
pub struct Keeping {
    /// Each session that is in the archive now.
    pub kept: Vec<Kept>,
    /// Why the other sessions could not be archived. One failure does not stop the rest.
    pub errors: Vec<Error>,
}

impl Kept {
    fn new(session: SessionRef, file: Locator, change: Change) -> Self {
        Self { session, path: file.path, change, rescued: 0, earlier: None }
    }
}

/// Keeps one session, verbatim. It reads and writes nothing if the session has not changed since it was kept.
pub fn keep(segue: &Segue, session: &Session) -> Result<Kept> {
    keep_stamped(segue, session, session.stamp())
}

/// Archives every session that holds a conversation, also those of hidden agents. Only those that have changed
/// are read.
pub fn keep_all(segue: &Segue) -> Keeping {
    keep_scanned(segue, segue.scan_with_hidden())
}

/// The same for the agents whose own clean-up is on.
pub fn keep_at_risk(segue: &Segue) -> Keeping {
    let (mut scan, mut cleans_up) = (segue.scan_with_hidden(), std::collections::HashMap::new());
    scan.sessions.retain(|(Session { installation: store, .. }, _)| {
        *cleans_up.entry(store.roots()).or_insert_with(|| store.agent.retention(&store.env).is_some())
    });
    keep_scanned(segue, scan)
}

/// Whether the settings ask for [`keep_at_risk`] to be run now. It says so at most once an hour.
pub fn is_keeping_due(segue: &Segue) -> bool {
    const PAUSE: std::time::Duration = std::time::Duration::from_secs(3600);
    let folder = segue.env().state_home().join("segue");
    let mark = folder.join("last-kept");
    let age = || mark.metadata().ok()?.modified().ok()?.elapsed().ok();
    segue.keeps_by_itself()
        && age().is_none_or(|age| age > PAUSE)
        && std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&mark, "\n")).is_ok()
}

fn keep_scanned(segue: &Segue, scan: segue::Scan) -> Keeping {
    let mut keeping =
        Keeping { kept: Vec::new(), errors: scan.errors.into_iter().map(Error::from).collect() };
    // One session to a thread of its own: a pool's thread would start on more sessions while it waits.
    let sessions = std::sync::Mutex::new(scan.sessions.iter());
    let next = || sessions.lock().ok()?.next();
    let work =
        || std::iter::from_fn(next).map(|(each, stamp)| keep_stamped(segue, each, Some(*stamp))).collect();
    let results: Vec<Vec<_>> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..rayon::current_num_threads().min(4)).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .map(|each| each.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    for result in results.into_iter().flatten() {
        match result {
            Ok(kept) => keeping.kept.push(kept),
            Err(Error::Segue(segue::Error::Core(session_core::Error::Empty { .. }))) => {}
            Err(error) => keeping.errors.push(error),
        }
    }
    keeping.kept.sort_by(|a, b| a.session.cmp(&b.session));
    keeping
}

/// Moves what is kept of a session to the trash. Its original, if there is one, is not touched.
pub fn remove(segue: &Segue, session: &Session) -> Result<Kept> {
    let (env, session) = (segue.env(), session.reference());
    let file = store::locate(env, &session);
    if !file.path.exists() {
        return Err(Error::NotKept { session });
    }
    WriteLock::acquire(env)?.commit(Archive.delete(env, &file)?)?;
    Ok(Kept::new(session, file, Change::Removed))
}

fn keep_stamped(segue: &Segue, session: &Session, stamp: Option<Stamp>) -> Result<Kept> {
    let env = segue.env();
    let file = store::locate(env, &session.reference());
    let path = file.path.clone();
    let mut done = Kept::new(session.reference(), file.clone(), Change::Unchanged);
    outputs::keep(env, session, &store::saved_outputs(&file))?;
    let seen = Stamp::of_file(&file);
    let before = seen.and_then(|_| store::header(&path).ok()?.kept);
    if session.locator.path == path
        || stamp.is_some() && before.as_ref().is_some_and(|kept| kept.stamp == stamp)
    {
        return Ok(done);
    }

    let mut transcript = segue.read_to_keep(session)?;
    let damage = damage(&transcript.report);
    let mut steps = Vec::new();
    done.change = if seen.is_some() { Change::Updated } else { Change::Added };
    if seen.is_some() {
        let mut sets_aside = true;
        if let Ok(old) = store::read(&path) {
            let is_damaged = damage > before.map_or(0, |kept| kept.damage);
            let merged = merge(old.entries, std::mem::take(&mut transcript.entries), is_damaged);
            (transcript.entries, done.rescued, sets_aside) =
                (merged.entries, merged.rescued, merged.was_rewound);
            let meta = &mut transcript.meta;
            meta.rewinds.merge(&old.meta.rewinds);
            meta.title = meta.title.take().or(old.meta.title);
            meta.workspace = meta.workspace.take().or(old.meta.workspace);
            meta.origin = meta.origin.take().or(old.meta.origin);
        }
        if sets_aside {
            let name = env.now().strftime("%Y-%m-%dT%H-%M-%S-%3fZ.jsonl.zst").to_string();
            let aside = done.earlier.insert(store::earlier(&file).join(name));
            let content = Content::bytes(std::fs::read(&path).at("read", &path)?);
            steps.push(Step::Create { path: aside.clone(), content });
        }
    }
    let Row { first_message, last_message, .. } = Row::of(&transcript, &session.locator);
    let kind = session.peek().map(|row| row.kind).unwrap_or_default();
    let kept = format::Kept { stamp, damage, kind, first_message, last_message };
    let content = Content::bytes(store::compress(transcript, kept).at("write", &path)?);
    steps.push(Step::Replace { path, content });

    // The lock is held only to write, so that keeping everything does not hold a hand-off up.
    let mut lock = WriteLock::acquire(env)?;
    if Stamp::of_file(&file) != seen {
        drop(lock);
        return keep_stamped(segue, session, stamp);
    }
    lock.commit_steps(steps)?;
    Ok(done)
}

fn damage(report: &Report) -> usize {
    let kinds = [Loss::DamagedRecord, Loss::RelinkedRecord, Loss::MissingHistory, Loss::OrphanResult];
    kinds.into_iter().map(|loss| report.count(loss)).sum()
}
