//! One tantivy index, on disk or in memory, as it stood at one moment.

use std::fs;

use camino::Utf8Path;
use rustc_hash::FxHashMap;
use segue::core::agent::Stamp;
use tantivy::directory::error::LockError;
use tantivy::directory::{META_LOCK, MmapDirectory};
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions, Value,
};
use tantivy::store::{Compressor, ZstdCompressor};
use tantivy::{
    DocAddress, DocSet, IndexBuilder, IndexSettings, ReloadPolicy, Searcher, TantivyDocument, TantivyError,
    Term,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::catalog::Key;
use crate::words::Words;

// A document is a passage of one turn, or a session's state. The fields are in the order of `builder`.
/// The session's [`Key`].
pub const SESSION: Field = Field::from_field_id(0);
/// See [`turn_term`].
pub const TURN: Field = Field::from_field_id(1);
/// A passage's turn and role, or a state's number of turns.
pub const PLACE: Field = Field::from_field_id(2);
/// A passage's masked text.
pub const TEXT: Field = Field::from_field_id(3);
/// Each file that a turn changed, by every ending of its path.
pub const FILE: Field = Field::from_field_id(4);
/// Set on states alone.
pub const IS_STATE: Field = Field::from_field_id(5);
/// A state's [`revision`].
pub const REVISION: Field = Field::from_field_id(6);
/// A state's digest of each turn.
pub const DIGESTS: Field = Field::from_field_id(7);

fn builder() -> IndexBuilder {
    let words = TextFieldIndexing::default().set_tokenizer("words");
    let words = words.set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let mut schema = Schema::builder();
    schema.add_u64_field("session", INDEXED | FAST);
    schema.add_u64_field("turn", INDEXED);
    schema.add_u64_field("place", FAST);
    schema.add_text_field("text", TextOptions::default().set_indexing_options(words).set_stored());
    schema.add_text_field("file", STRING);
    schema.add_bool_field("is_state", INDEXED);
    schema.add_u64_field("revision", FAST);
    schema.add_u64_field("digests", STORED);
    let settings = IndexSettings {
        docstore_compression: Compressor::Zstd(ZstdCompressor { compression_level: Some(1) }),
        docstore_blocksize: 32 << 10,
        docstore_compress_dedicated_thread: false,
        ..IndexSettings::default()
    };
    let tokenizers = tantivy::tokenizer::TokenizerManager::default();
    tokenizers.register("words", Words);
    tantivy::Index::builder().schema(schema.build()).settings(settings).tokenizers(tokenizers)
}

/// Names the documents of one turn. Turn 0 is the session's state, title, workspace and id.
pub fn turn_term(key: Key, turn: usize) -> u64 {
    xxh3_64_with_seed(&turn.to_le_bytes(), key.0)
}

/// Differs whenever the stamp does.
pub fn revision(stamp: Stamp) -> u64 {
    xxh3_64_with_seed(&stamp.modified.as_nanosecond().to_le_bytes(), stamp.revision)
}

/// What a layer knows of a session. It is committed with the passages, so the two cannot disagree.
#[derive(Debug, Clone, Copy)]
pub struct State {
    pub revision: u64,
    pub turns: usize,
    address: DocAddress,
}

pub struct Layer {
    pub searcher: Searcher,
    pub states: FxHashMap<Key, State>,
}

impl Layer {
    pub fn on_disk(folder: &Utf8Path) -> tantivy::Result<Self> {
        fs::create_dir_all(folder)?;
        // tantivy holds this lock for an instant, and would wait for ever for a process that stopped just then.
        if let Ok(lock) = fs::File::open(folder.as_std_path().join(&META_LOCK.filepath)) {
            let is_held = || matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
            let pause = || std::thread::sleep(std::time::Duration::from_millis(10));
            if (0..100).all(|_| is_held().then(pause).is_some()) {
                return Err(TantivyError::LockFailure(LockError::LockBusy, None));
            }
        }
        Self::of(&builder().open_or_create(MmapDirectory::open(folder)?)?)
    }

    pub fn in_memory() -> tantivy::Result<Self> {
        Self::of(&builder().create_in_ram()?)
    }

    /// The index as it was last committed.
    pub fn of(index: &tantivy::Index) -> tantivy::Result<Self> {
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).doc_store_cache_num_blocks(4);
        let (searcher, mut states) = (reader.try_into()?.searcher(), FxHashMap::default());
        for (ordinal, segment) in (0..).zip(searcher.segment_readers()) {
            let marked = Term::from_field_bool(IS_STATE, true);
            let found = segment.inverted_index(IS_STATE)?.read_postings(&marked, IndexRecordOption::Basic)?;
            let Some(mut found) = found else { continue };
            let column = |name| segment.fast_fields().u64(name).map(|column| column.first_or_default_col(0));
            let (sessions, revisions, places) = (column("session")?, column("revision")?, column("place")?);
            while found.doc() != tantivy::TERMINATED {
                let doc = found.doc();
                if !segment.is_deleted(doc) {
                    let (turns, address) = (places.get_val(doc) as usize, DocAddress::new(ordinal, doc));
                    let state = State { revision: revisions.get_val(doc), turns, address };
                    states.insert(Key(sessions.get_val(doc)), state);
                }
                found.advance();
            }
        }
        Ok(Self { searcher, states })
    }

    /// The digest of each turn of a session, as it was indexed.
    pub fn digests(&self, key: Key) -> tantivy::Result<Vec<u64>> {
        let Some(state) = self.states.get(&key) else { return Ok(Vec::new()) };
        let document: TantivyDocument = self.searcher.doc(state.address)?;
        Ok(document.get_all(DIGESTS).filter_map(|digest| digest.as_u64()).collect())
    }

    /// A passage's text.
    pub fn text(&self, address: DocAddress) -> tantivy::Result<String> {
        let document: TantivyDocument = self.searcher.doc(address)?;
        Ok(document.get_first(TEXT).and_then(|text| text.as_str()).unwrap_or_default().into())
    }
}
