//! Writing sessions into one layer.

use std::sync::Mutex;
use std::thread;

use segue::core::Error::{Empty, TooLarge, Unreadable};
use segue::core::secrets::Cleaner;
use tantivy::index::SegmentMeta;
use tantivy::indexer::{IndexWriterOptions, NoMergePolicy};
use tantivy::{IndexWriter, TantivyDocument, TantivyError, Term};

use super::layer::{self, DIGESTS, FILE, IS_STATE, Layer, PLACE, REVISION, SESSION, TEXT, TURN};
use super::passages::{self, Passage};
use crate::catalog::{Item, Key};

/// Each thread holds a session and a segment in memory, so more would only trade memory for little time.
const MOST_THREADS: usize = 3;
const BYTES_PER_THREAD: usize = 48 << 20;
/// Segments with fewer passages come from sessions that grew, and are merged once there are enough.
const SMALL_SEGMENT: u32 = 2000;
const MOST_SMALL_SEGMENTS: usize = 8;

pub struct Writer {
    inner: IndexWriter,
    threads: usize,
    /// Has learned nothing: each session gets a clone.
    cleaner: Cleaner,
}

impl Writer {
    /// Fails at once if another process is writing.
    pub fn new(index: &tantivy::Index, sessions: usize, cleaner: Cleaner) -> tantivy::Result<Self> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = cores.min(MOST_THREADS).min(sessions.div_ceil(4)).max(1);
        let options = IndexWriterOptions::builder().num_worker_threads(threads).num_merge_threads(1);
        let inner = index.writer_with_options(options.memory_budget_per_thread(BYTES_PER_THREAD).build())?;
        inner.set_merge_policy(Box::new(NoMergePolicy));
        Ok(Self { inner, threads, cleaner })
    }

    /// Removes sessions. Deleting only hides their text, so the segments that held it are rewritten.
    pub fn purge(&mut self, held: &Layer, gone: &[Key]) -> tantivy::Result<Layer> {
        let terms = || gone.iter().map(|key| Term::from_field_u64(SESSION, key.0));
        for term in terms() {
            self.inner.delete_term(term);
        }
        self.inner.commit()?;
        let left = self.inner.index().searchable_segment_ids()?;
        for segment in held.searcher.segment_readers().iter().filter(|each| left.contains(&each.segment_id()))
        {
            let sessions = segment.inverted_index(SESSION)?;
            if terms().any(|term| sessions.doc_freq(&term).unwrap_or(1) > 0) {
                self.inner.merge(&[segment.segment_id()]).wait()?;
            }
        }
        self.inner.garbage_collect_files().wait()?;
        Layer::of(self.inner.index())
    }

    /// Adds sessions in order, for as long as `done`, which is told how each went, says to go on.
    ///
    /// The threads are its own: blocking rayon's on the index's queue would hold up the caller's other work.
    pub fn add_all(
        &self,
        held: &Layer,
        sessions: &[(Key, &Item)],
        done: impl FnMut(Option<segue::Error>) -> bool + Send,
    ) -> tantivy::Result<()> {
        let shared = Mutex::new((sessions.iter(), done));
        let lock = || shared.lock().map_err(|_| TantivyError::Poisoned);
        let work = || loop {
            let Some((key, item)) = lock()?.0.next() else { return Ok(()) };
            let failure = self.add(held, *key, item)?;
            let (queue, done) = &mut *lock()?;
            if !done(failure) {
                *queue = [].iter();
            }
        };
        thread::scope(|scope| {
            let others: Vec<_> = (1..self.threads).map(|_| scope.spawn(work)).collect();
            others
                .into_iter()
                .fold(work(), |result, other| result.and(other.join().map_err(|_| TantivyError::Poisoned)?))
        })
    }

    /// Replaces the turns that differ from those `held`. Gives the reason if the session cannot be read.
    fn add(&self, held: &Layer, key: Key, item: &Item) -> tantivy::Result<Option<segue::Error>> {
        let (transcript, failure) = match item.listed.session.read_stored() {
            Ok(transcript) => (Some(transcript), None),
            Err(segue::Error::Core(Empty { .. })) => (None, None),
            // These would fail again, so they are not tried until they change.
            Err(error @ segue::Error::Core(TooLarge { .. } | Unreadable { .. })) => (None, Some(error)),
            Err(error) => return Ok(Some(error)),
        };
        let (before, workspace) = (held.digests(key)?, item.listed.row.workspace.as_deref());
        let forget = |turn| self.inner.delete_term(Term::from_field_u64(TURN, layer::turn_term(key, turn)));
        let (mut state, mut turns) = (document(key, 0), 0);
        let mut cleaner = self.cleaner.clone();
        let entries =
            cleaner.mask_entries(transcript.map(|transcript| transcript.entries).unwrap_or_default());
        for turn in segue::core::turns_of(&entries) {
            let (digest, old) = (passages::digest(&turn, workspace), before.get(turns));
            if old != Some(&digest) {
                old.map(|_| forget(turn.number));
                self.add_turn(
                    key,
                    turn.number,
                    passages::of_turn(&turn),
                    passages::changed_files(&turn, workspace),
                )?;
            }
            state.add_u64(DIGESTS, digest);
            turns += 1;
        }
        for turn in held.states.get(&key).map(|_| 0).into_iter().chain(turns + 1..=before.len()) {
            forget(turn);
        }
        self.add_turn(key, 0, passages::of_row(&item.listed.row, &mut cleaner), Vec::new())?;
        state.add_bool(IS_STATE, true);
        state.add_u64(REVISION, layer::revision(item.stamp));
        state.add_u64(PLACE, turns as u64);
        self.inner.add_document(state)?;
        Ok(failure)
    }

    fn add_turn(
        &self,
        key: Key,
        turn: usize,
        passages: Vec<Passage>,
        mut files: Vec<String>,
    ) -> tantivy::Result<()> {
        for Passage { role, text } in passages {
            let mut document = document(key, turn);
            document.add_u64(PLACE, role.in_turn(turn));
            document.add_text(TEXT, text);
            files.drain(..).for_each(|file| document.add_text(FILE, file));
            self.inner.add_document(document)?;
        }
        Ok(())
    }

    pub fn commit(&mut self) -> tantivy::Result<Layer> {
        self.inner.commit()?;
        Layer::of(self.inner.index())
    }

    /// Merges small segments, and rewrites those that are largely deleted.
    pub fn compact(mut self) -> tantivy::Result<Layer> {
        let index = self.inner.index().clone();
        let is_due = |meta: &SegmentMeta| meta.num_deleted_docs() > meta.num_docs();
        let (small, large): (Vec<_>, Vec<_>) =
            index.searchable_segment_metas()?.into_iter().partition(|meta| meta.num_docs() < SMALL_SEGMENT);
        let mut merges: Vec<_> = large.into_iter().filter(is_due).map(|meta| vec![meta.id()]).collect();
        if small.len() > MOST_SMALL_SEGMENTS {
            merges.push(small.iter().map(SegmentMeta::id).collect());
        }
        drop(small);
        for segments in merges {
            self.inner.merge(&segments).wait()?;
        }
        self.inner.wait_merging_threads()?;
        Layer::of(&index)
    }
}

fn document(key: Key, turn: usize) -> TantivyDocument {
    let mut document = TantivyDocument::new();
    document.add_u64(SESSION, key.0);
    document.add_u64(TURN, layer::turn_term(key, turn));
    document
}
