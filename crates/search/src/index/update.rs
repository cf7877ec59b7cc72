//! Bringing the index up to date with a catalog.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tantivy::TantivyError;
use tantivy::directory::error::LockError;

use super::layer::{self, Layer};
use super::writer::Writer;
use super::{Index, Place, Progress};
use crate::Catalog;
use crate::catalog::{Item, Key};

/// Sessions become searchable in batches that grow: the first is quick, and later ones make few segments.
const FIRST_BATCH: usize = 24;
const LARGEST_BATCH: usize = 600;
/// How long to wait for a writer that commits nothing: about what indexing in memory would take.
const PATIENCE_PER_SESSION: Duration = Duration::from_millis(20);
const PATIENCE: std::ops::RangeInclusive<Duration> = Duration::from_millis(300)..=Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(50);

pub(super) struct Update<'a, F> {
    pub index: &'a Index,
    pub catalog: &'a Catalog,
    pub report: F,
    pub errors: Vec<segue::Error>,
}

/// What a layer lacks, newest first, and what it should no longer have.
struct Work<'a> {
    stale: Vec<(Key, &'a Item)>,
    gone: Vec<Key>,
}

impl<'a, F: FnMut(Progress) -> ControlFlow<()> + Send> Update<'a, F> {
    /// Gives whether it is done with; if not, another process has the lock and keeps it.
    pub fn run(&mut self, place: Place) -> tantivy::Result<bool> {
        let (mut waiting_since, mut left, mut total) = (Instant::now(), usize::MAX, 0);
        let Some(mut layer) = self.index.layers().get(place) else { return Ok(false) };
        loop {
            let work = self.work(place, &layer);
            if work.stale.is_empty() && work.gone.is_empty() {
                return Ok(true);
            }
            let cleaner = self.catalog.segue.cleaner(false);
            let writer = match Writer::new(layer.searcher.index(), work.stale.len(), cleaner) {
                Err(TantivyError::LockFailure(LockError::LockBusy, _)) => None,
                writer => Some(writer?),
            };
            // Another process may have committed since the layer was read.
            layer = self.index.publish(place, Layer::of(layer.searcher.index())?);
            if let Some(writer) = writer {
                return self.write(place, &layer, writer).map(|()| true);
            }
            if work.stale.len() < left {
                (waiting_since, left, total) =
                    (Instant::now(), work.stale.len(), total.max(work.stale.len()));
            }
            let patience = (PATIENCE_PER_SESSION * left as u32).clamp(*PATIENCE.start(), *PATIENCE.end());
            if waiting_since.elapsed() > patience {
                return Ok(false);
            } else if (self.report)(Progress { done: total - left, searchable: total - left, total })
                .is_break()
            {
                return Ok(true);
            }
            std::thread::sleep(POLL);
        }
    }

    fn work(&self, place: Place, layer: &Layer) -> Work<'a> {
        let layers = self.index.layers();
        let is_stale = |key: Key, item: &Item| {
            // What is in memory hides what is on disk, so it must be current even where that is.
            let state = if place == Place::Memory { layers.state(key) } else { layer.states.get(&key) };
            state.is_none_or(|state| state.revision != layer::revision(item.stamp))
        };
        let items = self.catalog.items.iter().map(|(key, item)| (*key, &**item));
        let mut stale: Vec<_> = items.filter(|(key, item)| is_stale(*key, item)).collect();
        stale.sort_unstable_by_key(|(_, item)| Reverse(item.listed.row.updated));
        Work { stale, gone: layer.states.keys().copied().filter(|key| !self.catalog.keeps(*key)).collect() }
    }

    fn write(&mut self, place: Place, held: &Layer, mut writer: Writer) -> tantivy::Result<()> {
        let Work { stale, gone } = self.work(place, held);
        if stale.is_empty() && gone.is_empty() {
            return Ok(());
        }
        let mut progress = Progress { done: 0, searchable: 0, total: stale.len() };
        let mut goes_on = (self.report)(progress).is_continue();

        // First, as an update that stops later would never learn of these sessions again.
        if !gone.is_empty() {
            self.index.publish(place, writer.purge(held, &gone)?);
        }

        let (mut rest, mut size) = (stale.as_slice(), FIRST_BATCH);
        while goes_on {
            let batch;
            (batch, rest) = rest.split_at(size.min(rest.len()));
            writer.add_all(held, batch, |failure| {
                self.errors.extend(failure);
                progress.done += 1;
                goes_on = goes_on && (self.report)(progress).is_continue();
                goes_on
            })?;
            self.index.publish(place, writer.commit()?);
            progress.searchable = progress.done;
            goes_on = goes_on && (self.report)(progress).is_continue();
            if rest.is_empty() && goes_on {
                self.index.publish(place, writer.compact()?);
                break;
            }
            size = LARGEST_BATCH.min(size * 4);
        }
        Ok(())
    }
}
