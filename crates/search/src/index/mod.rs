//! The full-text index.

mod disk;
mod passages;
mod rewrite;
mod session;
mod snapshot;
mod tail;
mod turns;
mod update;

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use segue::Env;
use segue::core::agent::Row;

use self::disk::Disk;
pub(crate) use self::snapshot::Snapshot;
pub(crate) use self::tail::Bookmark;
use crate::catalog::Key;
use crate::{Catalog, Error, Found, Matches, Query, Result, query};

/// The full-text index. Clones share it, so one thread can update it while others search.
#[derive(Clone)]
pub struct Index(Arc<Shared>);

struct Shared {
    /// `None` if the cache's folder cannot be made.
    disk: Option<Disk>,
    /// Locked only to be copied or replaced, so a search never waits for an update.
    snapshot: Mutex<Arc<Snapshot>>,
    updating: Mutex<()>,
    /// Set when a search meets damage, so that the next update starts afresh.
    is_damaged: AtomicBool,
}

/// How far an update has come, in sessions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Progress {
    /// How many have been read.
    pub done: usize,
    /// How many of those a search finds by now. When this moves, searching again may give more.
    pub searchable: usize,
    /// How many were new or changed.
    pub total: usize,
}

impl Index {
    /// The index as it was last written. It reads no session, and is empty if there is none.
    pub fn open(env: &Env) -> Self {
        let disk = crate::folder::prepare(env).ok().map(|folder| Disk(folder.join("index")));
        let snapshot = disk.as_ref().map(|disk| disk.load(&Snapshot::default())).unwrap_or_default();
        let snapshot = Mutex::new(snapshot.into());
        Self(Arc::new(Shared { disk, snapshot, updating: Mutex::default(), is_damaged: false.into() }))
    }

    /// Indexes the catalog's new and changed sessions, newest first, and drops those that are gone.
    ///
    /// `report` is called after each session, from any thread, and never if there is nothing to do. If it
    /// breaks, what was done is kept. Returns the reasons why some sessions could not be read.
    pub fn update(
        &self,
        catalog: &Catalog,
        mut report: impl FnMut(Progress) -> ControlFlow<()> + Send,
    ) -> Result<Vec<segue::Error>> {
        let _alone = locked(&self.0.updating);
        let is_damaged = self.0.is_damaged.swap(false, Ordering::Relaxed);
        // An update fails only if it meets damage while it rewrites a segment.
        let updated = update::run(self, catalog, is_damaged, &mut report);
        Ok(updated.or_else(|_| update::run(self, catalog, true, &mut report))?)
    }

    /// Searches those of the catalog's sessions that are indexed by now.
    pub fn search(&self, catalog: &Catalog, query: &Query) -> Result<Found> {
        self.noting_damage(query::run(&self.snapshot(), catalog, query))
    }

    /// Searches all of the catalog's sessions. An index that turns out to be corrupt is rebuilt.
    pub fn update_and_search(
        &self,
        catalog: &Catalog,
        query: &Query,
        mut report: impl FnMut(Progress) -> ControlFlow<()> + Send,
    ) -> Result<Found> {
        let mut attempt = || {
            let errors = self.update(catalog, &mut report)?;
            Ok(Found { errors, ..self.search(catalog, query)? })
        };
        match attempt() {
            Err(Error::Index(_)) => attempt(),
            found => found,
        }
    }

    /// The best 50 places in one session's turns that match `query`. A [`Hit`](crate::Hit) has only three.
    pub fn matches_in(&self, catalog: &Catalog, query: &Query, session: &Row) -> Result<Matches> {
        self.noting_damage(query::matches_in(&self.snapshot(), catalog, query, Key::of(session)))
    }

    /// How many turns a session had when it was last indexed; `None` if it never was.
    pub fn turns(&self, row: &Row) -> Option<usize> {
        let (snapshot, key) = (self.snapshot(), Key::of(row));
        snapshot.version(key)?;
        Some(snapshot.turns(key).next_back().map_or(0, |last| last.number as usize))
    }

    fn noting_damage<T>(&self, result: Result<T>) -> Result<T> {
        if let Err(Error::Index(_)) = result {
            self.0.is_damaged.store(true, Ordering::Relaxed);
        }
        result
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        locked(&self.0.snapshot).clone()
    }

    fn publish(&self, snapshot: Snapshot) -> Arc<Snapshot> {
        let snapshot = Arc::new(snapshot);
        *locked(&self.0.snapshot) = snapshot.clone();
        snapshot
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Index").field(&self.0.disk).finish()
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
