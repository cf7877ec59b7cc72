//! The full-text index.

pub(crate) mod layer;
mod passages;
mod update;
mod writer;

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, fs};

use camino::Utf8PathBuf;
use segue::Env;
use segue::core::agent::Row;
use tantivy::TantivyError;

use self::layer::{Layer, State};
use self::update::Update;
use crate::catalog::Key;
use crate::{Catalog, Error, Found, Query, Result, query};

/// The full-text index. Clones share it, so one thread can update it while others search.
#[derive(Clone)]
pub struct Index(Arc<Shared>);

struct Shared {
    folder: Option<Utf8PathBuf>,
    /// Locked only to be copied or replaced, so a search never waits for an update.
    layers: Mutex<Layers>,
    updating: Mutex<()>,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    Disk,
    Memory,
}

/// Sessions that could not be written to disk are indexed in memory, and hide their older selves.
#[derive(Clone, Default)]
pub(crate) struct Layers {
    disk: Option<Arc<Layer>>,
    memory: Option<Arc<Layer>>,
}

impl Layers {
    /// The first that has a session speaks for it.
    pub fn iter(&self) -> impl Iterator<Item = &Layer> {
        self.memory.iter().chain(&self.disk).map(Arc::as_ref)
    }

    fn get(self, place: Place) -> Option<Arc<Layer>> {
        if place == Place::Disk { self.disk } else { self.memory }
    }

    fn state(&self, key: Key) -> Option<&State> {
        self.iter().find_map(|layer| layer.states.get(&key))
    }
}

impl Index {
    /// The index as it was last written. It reads no session, and is empty if there is none.
    pub fn open(env: &Env) -> Self {
        let folder = crate::folder::prepare(env).ok().map(|folder| folder.join("index"));
        let disk = folder.as_deref().map(|folder| guarded(|| Layer::on_disk(folder)));
        Self(Arc::new(Shared {
            folder,
            is_damaged: matches!(&disk, Some(Err(error)) if !is_want_of_room_or_right(error)).into(),
            layers: Mutex::new(Layers { disk: disk.and_then(Result::ok).map(Arc::new), memory: None }),
            updating: Mutex::default(),
        }))
    }

    /// Indexes the catalog's new and changed sessions, newest first, and drops those that are gone.
    ///
    /// `report` is called after each session, from any thread, and never if there is nothing to do. If it
    /// breaks, what was done is kept. Gives the reasons why some sessions could not be read.
    pub fn update(
        &self,
        catalog: &Catalog,
        report: impl FnMut(Progress) -> ControlFlow<()> + Send,
    ) -> Result<Vec<segue::Error>> {
        let _alone = self.0.updating.lock();
        if self.0.is_damaged.swap(false, Ordering::Relaxed) {
            self.start_afresh();
        }
        let mut update = Update { index: self, catalog, report, errors: Vec::new() };
        let mut on_disk = guarded(|| update.run(Place::Disk));
        if on_disk.as_ref().is_err_and(|error| !is_want_of_room_or_right(error)) {
            self.start_afresh();
            on_disk = guarded(|| update.run(Place::Disk));
        }
        if on_disk.unwrap_or(false) {
            self.with_layers(|layers| layers.memory = None);
        } else {
            if self.layers().memory.is_none() {
                self.publish(Place::Memory, Layer::in_memory()?);
            }
            guarded(|| update.run(Place::Memory))?;
        }
        Ok(update.errors)
    }

    /// Searches those of the catalog's sessions that are indexed by now.
    pub fn search(&self, catalog: &Catalog, query: &Query) -> Result<Found> {
        let found = guarded(|| query::run(&self.layers(), catalog, query));
        if let Err(Error::Index(_)) = found {
            self.0.is_damaged.store(true, Ordering::Relaxed);
        }
        found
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

    /// How many turns a session had when it was last indexed; `None` if it never was.
    pub fn turns(&self, row: &Row) -> Option<usize> {
        self.layers().state(Key::of(row)).map(|state| state.turns)
    }

    fn with_layers<T>(&self, work: impl FnOnce(&mut Layers) -> T) -> T {
        work(&mut self.0.layers.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn layers(&self) -> Layers {
        self.with_layers(|layers| layers.clone())
    }

    fn publish(&self, place: Place, layer: Layer) -> Arc<Layer> {
        let layer = Arc::new(layer);
        self.with_layers(|layers| match place {
            Place::Disk => layers.disk.replace(layer.clone()),
            Place::Memory => layers.memory.replace(layer.clone()),
        });
        layer
    }

    fn start_afresh(&self) {
        self.with_layers(std::mem::take);
        let Some(folder) = &self.0.folder else { return };
        let removed = fs::remove_dir_all(folder).or_else(|_| fs::remove_file(folder));
        if (removed.is_ok() || !folder.exists())
            && let Ok(layer) = Layer::on_disk(folder)
        {
            self.publish(Place::Disk, layer);
        }
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Index").field(&self.0.folder).finish()
    }
}

/// tantivy trusts its files, and panics on some damage to them.
fn guarded<T, E: From<TantivyError>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let damaged = |_| Err(TantivyError::InternalError("its files are damaged".into()).into());
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(damaged)
}

/// Whether the index is sound but cannot be written to, so that rebuilding it would not help.
fn is_want_of_room_or_right(error: &TantivyError) -> bool {
    use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    match error {
        TantivyError::IoError(cause) => matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge),
        error => matches!(error, TantivyError::LockFailure(..) | TantivyError::OpenWriteError(_)),
    }
}
