//! Adding what is new in one session to a segment.

use std::io;

use segue::core::Error::{Empty, TooLarge, Unreadable};
use segue::core::agent::Stamp;
use segue::core::secrets::Cleaner;
use segue::core::turns_of;
use xxhash_rust::xxh3::xxh3_64_with_seed;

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
    let (transcript, failure) = match item.listed.session.read_stored() {
        Ok(transcript) => (Some(transcript), None),
        Err(segue::Error::Core(Empty { .. })) => (None, None),
        // These would fail again, so they are not tried until they change.
        Err(error @ segue::Error::Core(TooLarge { .. } | Unreadable { .. })) => (None, Some(error)),
        Err(error) => return Ok(Some(error)),
    };
    let workspace = item.listed.row.workspace.as_deref();
    let entries = cleaner.mask_entries(transcript.map(|transcript| transcript.entries).unwrap_or_default());
    let turns = turns_of(&entries);
    let mut turns = turns.map(|turn| (passages::head(&turn, workspace), turn)).peekable();
    let unchanged =
        before.turns(key).map_while(|old| turns.next_if(|(new, _)| new.digest == old.digest)).count();

    let mut version = Version {
        session: key,
        number: before.version(key).map_or(0, |last| last.number + 1),
        replaces_from: unchanged as u32 + 1,
        revision: None,
    };
    builder.start_part(version.clone());
    for (head, turn) in turns {
        if builder.is_full() {
            flush(builder)?;
            (version.number, version.replaces_from) = (version.number + 1, head.number);
            builder.start_part(version.clone());
        }
        builder.add_turn(&passages::of_turn(head, &turn, workspace))?;
    }
    builder.add_turn(&passages::of_row(&item.listed.row, &mut cleaner))?;
    if let Some(version) = builder.version() {
        version.revision = Some(revision(item.stamp));
    }
    Ok(failure)
}
