//! Adding what is new in one session to a segment.

use std::io;

use segue::core::Error::{Empty, TooLarge, Unreadable};
use segue::core::agent::Stamp;
use segue::core::secrets::Cleaner;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::tail::{Log, Tail};
use super::turns::Turns;
use super::{Snapshot, passages};
use crate::catalog::{Item, Key};
use crate::segment::{Builder, Version};

/// A number that differs whenever the stamp does.
pub fn revision(stamp: Stamp) -> u64 {
    xxh3_64_with_seed(&stamp.modified.as_nanosecond().to_le_bytes(), stamp.revision)
}

/// Adds the session's turns from the first that differs from those in `before`. `flush` must empty the builder,
/// and is called whenever that is full. Returns the reason if the session cannot be read.
pub fn add(
    builder: &mut Builder,
    before: &Snapshot,
    key: Key,
    item: &Item,
    mut cleaner: Cleaner,
    mut flush: impl FnMut(&mut Builder) -> io::Result<()>,
) -> io::Result<Option<segue::Error>> {
    if builder.is_full() {
        flush(builder)?;
    }
    let (old_version, indexed) = (before.version(key), Vec::from_iter(before.turns(key)));
    let (log, mut recalling) = (Log::open(&item.listed.session), cleaner.clone());
    let old_bookmark = old_version.and_then(|version| version.bookmark.as_deref());
    let tail =
        log.as_ref().zip(old_bookmark).and_then(|(log, old)| log.tail(item, old, &indexed, &mut recalling));
    let (mut failure, mut secrets) = (None, old_version.map_or(0, |version| version.secrets));
    let (turns, skipped, bookmark) = if let Some(Tail { turns, skipped, bookmark }) = tail {
        cleaner = recalling;
        (turns, skipped, Some(bookmark))
    } else {
        let entries = match item.listed.session.read_stored() {
            Ok(transcript) => transcript.entries,
            Err(segue::Error::Core(Empty { .. })) => Vec::new(),
            // These would fail again, so they are not tried until they change.
            Err(error @ segue::Error::Core(TooLarge { .. } | Unreadable { .. })) => {
                failure = Some(error);
                Vec::new()
            }
            Err(error) => return Ok(Some(error)),
        };
        let turns = Turns::of_whole(item, entries, &mut cleaner);
        secrets = cleaner.secrets_known();
        (turns, 0, log.and_then(|log| log.bookmark(&cleaner)))
    };
    let unchanged = indexed[skipped..]
        .iter()
        .zip(turns.heads())
        .take_while(|(old, new)| old.digest == new.digest)
        .count();

    let mut version = Version {
        session: key,
        number: old_version.map_or(0, |last| last.number + 1),
        replaces_from: (skipped + unchanged) as u32 + 1,
        revision: None,
        bookmark: None,
        secrets,
    };
    builder.start_part(version.clone());
    for turn in turns.texts(unchanged, skipped) {
        if builder.is_full() {
            flush(builder)?;
            (version.number, version.replaces_from) = (version.number + 1, turn.head.number);
            builder.start_part(version.clone());
        }
        builder.add_turn(&turn)?;
    }
    builder.add_turn(&passages::of_row(&item.listed.row, &mut cleaner))?;
    if let Some(version) = builder.version() {
        (version.revision, version.bookmark) = (Some(revision(item.stamp)), bookmark.map(Box::new));
    }
    Ok(failure)
}
