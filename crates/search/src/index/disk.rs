//! The index's folder: segments, a manifest that names those in use, and a lock for whoever writes.
//!
//! Readers take no lock. A segment is whole before the manifest names it, and the manifest is replaced in one
//! step, so a process that is killed leaves only files that nothing names. The next update removes those.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::sync::Arc;

use camino::Utf8PathBuf;
use tempfile::NamedTempFile;

use super::snapshot::Snapshot;
use crate::segment::{Segment, damaged};

const MANIFEST: &str = "manifest";
const LOCK: &str = "lock";
/// Closes the manifest, so that one which was cut short is not taken for a smaller index.
const LAST_LINE: &str = "end\n";

#[derive(Debug)]
pub struct Disk(pub Utf8PathBuf);

/// The right to write to the folder, until it is dropped.
pub struct Locked<'a> {
    disk: &'a Disk,
    _lock: File,
}

impl Disk {
    /// The names of the segments in use.
    pub fn manifest(&self) -> io::Result<Vec<String>> {
        let text = fs::read_to_string(self.0.join(MANIFEST))?;
        Ok(text.strip_suffix(LAST_LINE).ok_or_else(damaged)?.lines().map(String::from).collect())
    }

    /// The index as it was last written; empty if it is missing or damaged. Segments that `known` has open
    /// are not opened again.
    pub fn load(&self, known: &Snapshot) -> Snapshot {
        let open = |name: &String| {
            let open = known.segments.iter().find(|each| each.name == *name && each.unsaved().is_none());
            open.cloned().map_or_else(|| Segment::open(&self.0, name).map(Arc::new), Ok)
        };
        let mut failed = None;
        // A writer may remove a segment just after the manifest was read. The manifest has then changed.
        while let Some(names) = self.manifest().ok().filter(|names| failed.as_ref() != Some(names)) {
            match names.iter().map(open).collect() {
                Ok(segments) => return Snapshot::new(segments),
                Err(_) => failed = Some(names),
            }
        }
        Snapshot::default()
    }

    /// Takes the lock without waiting for it.
    pub fn lock(&self) -> Result<Locked<'_>, TryLockError> {
        if !self.0.is_dir() {
            fs::remove_file(&self.0).ok();
            fs::create_dir_all(&self.0).map_err(TryLockError::Error)?;
        }
        let lock = File::create(self.0.join(LOCK)).map_err(TryLockError::Error)?;
        lock.try_lock()?;
        Ok(Locked { disk: self, _lock: lock })
    }

    /// The files that are no part of `snapshot`, whichever process wrote them.
    pub fn leftovers(&self, snapshot: &Snapshot) -> Vec<Utf8PathBuf> {
        let entries = self.0.read_dir_utf8().into_iter().flatten().flatten();
        let is_used =
            |name: &str| [MANIFEST, LOCK].into_iter().chain(snapshot.saved()).any(|used| used == name);
        entries.filter(|entry| !is_used(entry.file_name())).map(|entry| entry.into_path()).collect()
    }
}

impl Locked<'_> {
    /// Writes a segment that is in memory to its file.
    pub fn save(&self, segment: &mut Segment) -> io::Result<()> {
        if let Some(bytes) = segment.unsaved() {
            segment.saved_in(self.write(&segment.name, bytes)?);
        }
        Ok(())
    }

    /// Makes `snapshot`, whose segments are all saved, the index that other processes see.
    pub fn commit(&self, snapshot: &Snapshot) -> io::Result<()> {
        let manifest: String = snapshot.saved().flat_map(|name| [name, "\n"]).chain([LAST_LINE]).collect();
        self.write(MANIFEST, manifest.as_bytes()).map(drop)
    }

    /// Removes every file that is no part of `snapshot`. One that cannot be removed is tried again next time.
    pub fn sweep(&self, snapshot: &Snapshot) {
        for path in self.disk.leftovers(snapshot) {
            fs::remove_file(path).ok();
        }
    }

    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<File> {
        let mut file = NamedTempFile::new_in(&self.disk.0)?;
        file.write_all(bytes)?;
        Ok(file.persist(self.disk.0.join(name))?)
    }
}
