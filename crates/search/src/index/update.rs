//! Bringing the index up to date with a catalog.

use std::cmp::Reverse;
use std::fs::TryLockError;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustc_hash::FxHashSet;
use segue::core::secrets::Cleaner;

use super::disk::Locked;
use super::{Index, Progress, Snapshot, locked, rewrite, session};
use crate::Catalog;
use crate::catalog::{Item, Key};
use crate::segment::{Builder, Segment};

/// The newest sessions get segments of their own, so that they can be searched almost at once.
const FIRST_BATCH: usize = 24;
/// Each thread holds a session and a segment in memory, so more would only trade memory for little time.
const MOST_THREADS: usize = 4;
/// How long to wait for a writer that commits nothing: about what indexing in memory would take.
const PATIENCE_PER_SESSION: Duration = Duration::from_millis(20);
const PATIENCE: RangeInclusive<Duration> = Duration::from_millis(300)..=Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(20);

type Report<'a> = &'a mut (dyn FnMut(Progress) -> ControlFlow<()> + Send);

/// What the index lacks, newest first, and what it should no longer have.
struct Work<'a> {
    stale: Vec<(Key, &'a Item)>,
    gone: FxHashSet<Key>,
}

impl<'a> Work<'a> {
    fn of(snapshot: &Snapshot, catalog: &'a Catalog) -> Self {
        let is_stale = |(key, item): &(Key, &Item)| {
            snapshot
                .version(*key)
                .is_none_or(|version| version.revision != Some(session::revision(item.stamp)))
        };
        let mut stale: Vec<_> =
            catalog.items.iter().map(|(key, item)| (*key, &**item)).filter(is_stale).collect();
        stale.sort_unstable_by_key(|(_, item)| Reverse(item.listed.row.updated));
        Self {
            stale,
            gone: snapshot.sessions().map(|(key, _)| key).filter(|key| !catalog.keeps(*key)).collect(),
        }
    }

    fn is_empty(&self) -> bool {
        self.stale.is_empty() && self.gone.is_empty()
    }
}

/// Updates the index, from nothing if it `is_damaged`. Returns the reasons why some sessions could not be read.
pub fn run(
    index: &Index,
    catalog: &Catalog,
    is_damaged: bool,
    report: Report<'_>,
) -> io::Result<Vec<segue::Error>> {
    // Takes up what other processes have committed. That also closes the files which they have removed.
    let current = || match (&index.0.disk, index.snapshot()) {
        _ if is_damaged => index.publish(Snapshot::default()),
        (Some(disk), known) if !disk.manifest().unwrap_or_default().iter().eq(known.saved()) => {
            index.publish(disk.load(&known))
        }
        (_, known) => known,
    };
    let (mut waiting_since, mut left, mut total) = (Instant::now(), usize::MAX, 0);
    let lock = loop {
        let snapshot = current();
        let work = Work::of(&snapshot, catalog);
        let Some(disk) = &index.0.disk else { break None };
        if work.is_empty() && disk.leftovers(&snapshot).is_empty() {
            return Ok(Vec::new());
        }
        match disk.lock() {
            Ok(lock) => break Some(lock),
            Err(TryLockError::Error(_)) => break None,
            Err(TryLockError::WouldBlock) if work.is_empty() => return Ok(Vec::new()),
            Err(TryLockError::WouldBlock) => {}
        }
        if work.stale.len() < left {
            (waiting_since, left, total) = (Instant::now(), work.stale.len(), total.max(work.stale.len()));
        }
        let patience = (PATIENCE_PER_SESSION * left as u32).clamp(*PATIENCE.start(), *PATIENCE.end());
        if waiting_since.elapsed() > patience {
            break None;
        } else if report(Progress { done: total - left, searchable: total - left, total }).is_break() {
            return Ok(Vec::new());
        }
        thread::sleep(POLL);
    };

    // Another process may have committed just before the lock was taken.
    let before = current();
    let Work { stale, gone } = Work::of(&before, catalog);
    let progress = Progress { total: stale.len(), ..Progress::default() };
    let update = Update {
        index,
        cleaner: catalog.segue.cleaner(false),
        is_saving: AtomicBool::new(lock.is_some()),
        lock,
        committing: Mutex::default(),
        watcher: Mutex::new(Watcher { report, progress, goes_on: true, errors: Vec::new() }),
    };
    let written = update.write(&stale, &gone);
    if let Some(lock) = &update.lock {
        lock.sweep(&index.snapshot());
    }
    written.map(|()| std::mem::take(&mut locked(&update.watcher).errors))
}

struct Update<'a> {
    index: &'a Index,
    /// Has learned nothing: each session gets a clone.
    cleaner: Cleaner,
    lock: Option<Locked<'a>>,
    /// Cleared at the first write that fails. From then on segments stay in memory, for this process alone.
    is_saving: AtomicBool,
    committing: Mutex<()>,
    watcher: Mutex<Watcher<'a>>,
}

/// The caller's view of an update.
struct Watcher<'a> {
    report: Report<'a>,
    progress: Progress,
    goes_on: bool,
    errors: Vec<segue::Error>,
}

impl Update<'_> {
    fn write(&self, stale: &[(Key, &Item)], gone: &FxHashSet<Key>) -> io::Result<()> {
        if !stale.is_empty() || !gone.is_empty() {
            self.tell(|_| {});
        }
        // First, so that a deleted session's text goes even if the update is stopped.
        self.rewrite(rewrite::holding(&self.index.snapshot(), gone), gone)?;
        let (first, rest) = stale.split_at(FIRST_BATCH.min(stale.len()));
        self.add_all(first)?;
        self.add_all(rest)?;
        while !stale.is_empty()
            && locked(&self.watcher).goes_on
            && let Some(segments) = rewrite::untidy(&self.index.snapshot())
        {
            self.rewrite(vec![segments], gone)?;
        }
        Ok(())
    }

    /// Replaces each group of segments with one that has only their current turns, and none of `gone`.
    fn rewrite(&self, groups: Vec<Vec<usize>>, gone: &FxHashSet<Key>) -> io::Result<()> {
        if groups.is_empty() {
            return Ok(());
        }
        let (snapshot, mut added) = (self.index.snapshot(), Vec::new());
        for group in &groups {
            added.extend(rewrite::merged(&snapshot, group, gone)?.map(|segment| self.saved(segment)));
        }
        // One commit for all: a session that lost only some of its parts would look whole.
        self.commit(added, &groups.concat());
        Ok(())
    }

    /// Adds sessions in order, until the caller says to stop.
    ///
    /// The threads are its own: holding rayon's for seconds would hold up the caller's other work.
    fn add_all(&self, sessions: &[(Key, &Item)]) -> io::Result<()> {
        let (before, queue) = (self.index.snapshot(), Mutex::new(sessions.iter()));
        let next = || locked(&queue).next().filter(|_| locked(&self.watcher).goes_on);
        let work = || {
            let (mut builder, mut waiting) = (Builder::default(), 0);
            let flush = |builder: &mut Builder, waiting: &mut usize| {
                self.commit(vec![self.saved(builder.finish()?)], &[]);
                self.tell(|watcher| watcher.progress.searchable += std::mem::take(waiting));
                Ok(())
            };
            while let Some((key, item)) = next() {
                let failure =
                    session::add(&mut builder, &before, *key, item, self.cleaner.clone(), |full| {
                        flush(full, &mut waiting)
                    })?;
                waiting += 1;
                self.tell(|watcher| {
                    watcher.errors.extend(failure);
                    watcher.progress.done += 1;
                });
            }
            if builder.is_empty() { Ok(()) } else { flush(&mut builder, &mut waiting) }
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| {
            let threads = cores.min(MOST_THREADS).min(sessions.len().div_ceil(4));
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            others.into_iter().fold(work(), |result, other| {
                result.and(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        })
    }

    /// The segment, on disk if it can be written there.
    fn saved(&self, mut segment: Segment) -> Arc<Segment> {
        self.on_disk(|lock| lock.save(&mut segment));
        Arc::new(segment)
    }

    /// Adds segments to the index, and takes out those with the indexes in `removed`.
    fn commit(&self, added: Vec<Arc<Segment>>, removed: &[usize]) {
        let _alone = locked(&self.committing);
        let before = self.index.snapshot();
        let kept = before.segments.iter().enumerate().filter(|(number, _)| !removed.contains(number));
        let segments = kept.map(|(_, segment)| segment.clone()).chain(added).collect();
        let after = self.index.publish(Snapshot::new(segments));
        // A saved segment may build on turns that are only in memory, and other processes would miss those.
        if after.is_saved() {
            self.on_disk(|lock| lock.commit(&after));
        }
    }

    fn on_disk(&self, write: impl FnOnce(&Locked<'_>) -> io::Result<()>) {
        if let Some(lock) = &self.lock
            && self.is_saving.load(Ordering::Relaxed)
            && write(lock).is_err()
        {
            self.is_saving.store(false, Ordering::Relaxed);
        }
    }

    fn tell(&self, change: impl FnOnce(&mut Watcher<'_>)) {
        let watcher = &mut *locked(&self.watcher);
        change(watcher);
        watcher.goes_on = watcher.goes_on && (watcher.report)(watcher.progress).is_continue();
    }
}
