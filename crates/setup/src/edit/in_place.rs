//! Changing a file that has hard links. Renaming a new file over it would leave its other names with the old text.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use camino::Utf8Path;

#[cfg(unix)]
pub fn has_other_names(path: &Utf8Path) -> bool {
    path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) > 1)
}

#[cfg(not(unix))]
pub fn has_other_names(_: &Utf8Path) -> bool {
    false
}

/// Overwrites the file in steps that each leave it readable, as blank lines at the end change no format.
pub fn overwrite(path: &Utf8Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let old_length = file.seek(SeekFrom::End(0))? as usize;
    // The file grows first, so that a full disk is met before any of its text has changed.
    file.write_all(&vec![b'\n'; bytes.len().saturating_sub(old_length)])?;
    file.sync_data()?;
    let mut padded = bytes.to_vec();
    padded.resize(old_length.max(bytes.len()), b'\n');
    file.rewind()?;
    file.write_all(&padded)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}
