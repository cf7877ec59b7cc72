//! Reading only the end of a log that has grown, so that one more turn costs the same in a session of any size.

use std::fs::File;
use std::io::Seek;

use segue::Session;
use segue::core::agent::PartReader;
use segue::core::read::files;
use segue::core::read::peek::FileEnd;
use segue::core::secrets::{Cleaner, SecretPlaces};
use segue::core::{Entry, Loss, Transcript};
use serde::{Deserialize, Serialize};

use super::turns::Turns;
use crate::catalog::Item;
use crate::segment::TurnHead;

/// A smaller file is read whole in a few milliseconds.
const SMALLEST_FILE: u64 = 2 << 20;
/// How far before the old end to start. It is widened until it takes in a whole turn that is indexed.
const FIRST_REACH: u64 = 256 << 10;
/// What a reader reports when a record points to one that it was not given, as a rewind past the start does.
const POINTS_FURTHER_BACK: [Loss; 3] = [Loss::RelinkedRecord, Loss::MissingHistory, Loss::RecoveredTurn];

/// How far a log was indexed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bookmark {
    end: FileEnd,
    secrets: SecretPlaces,
}

/// A session's file, if it is a log large enough to be read in part.
pub struct Log<'a> {
    session: &'a Session,
    read_part: PartReader,
    file: File,
    end: FileEnd,
}

/// The last turns of a session.
pub struct Tail {
    pub turns: Turns,
    /// How many turns come before them.
    pub skipped: usize,
    pub bookmark: Bookmark,
}

impl<'a> Log<'a> {
    /// Open it before the session is read, so that a bookmark never lies beyond what was read.
    pub fn open(session: &'a Session) -> Option<Self> {
        let read_part = session.installation.agent.store.part_reader(&session.locator)?;
        let file = files::open(&session.locator.path).ok()?;
        let length = Some(file.metadata().ok()?.len()).filter(|length| *length >= SMALLEST_FILE)?;
        Some(Self { session, read_part, end: FileEnd::at(&file, length).ok()?, file })
    }

    /// The bookmark for a log that was read whole, and masked by `cleaner`.
    pub fn bookmark(&self, cleaner: &Cleaner) -> Option<Bookmark> {
        (&self.file).rewind().ok()?;
        Some(Bookmark { end: self.end, secrets: cleaner.places_in(&self.file).ok()?? })
    }

    /// The turns from one that is among the `indexed` to the last. Returns `None` if the log must be read whole:
    /// it has changed other than by growing, or what is new bears on turns further back.
    pub fn tail(
        &self,
        item: &Item,
        bookmark: &Bookmark,
        indexed: &[&TurnHead],
        cleaner: &mut Cleaner,
    ) -> Option<Tail> {
        let old_length = bookmark.end.length;
        (self.end.length > old_length && bookmark.end.is_in(&self.file)).then_some(())?;
        cleaner.recall(&bookmark.secrets, &self.file).ok()?;
        let secrets_known = cleaner.secrets_known();
        let reaches = std::iter::successors(Some(FIRST_REACH), |reach| reach.checked_mul(4));
        for start in reaches.take_while(|reach| *reach <= old_length / 4).map(|reach| old_length - reach) {
            let (old, new) = (self.decode(start, old_length)?, self.decode(start, self.end.length)?);
            if POINTS_FURTHER_BACK.into_iter().any(|loss| new.report.count(loss) > old.report.count(loss)) {
                continue;
            }
            let mut entries = new.entries;
            entries.drain(..entries.iter().position(Entry::is_prompt).unwrap_or(entries.len()));
            let turns = Turns::of_tail(item, entries, cleaner);
            // A new secret may stand unmasked in a turn that was indexed before it was known to be one.
            (cleaner.secrets_known() == secrets_known).then_some(())?;
            let first = turns.heads().next();
            if let Some(skipped) =
                first.and_then(|first| indexed.iter().rposition(|old| old.digest == first.digest))
            {
                return Some(Tail {
                    turns,
                    skipped,
                    bookmark: Bookmark { end: self.end, ..bookmark.clone() },
                });
            }
        }
        None
    }

    fn decode(&self, start: u64, end: u64) -> Option<Transcript> {
        (self.read_part)(&self.session.installation.env, &self.session.locator, start..end).ok()
    }
}
