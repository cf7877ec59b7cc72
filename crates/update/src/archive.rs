//! Takes the program out of a release's archive, in memory, so that no name in it becomes a path.

use std::io::{self, Read};

use session_core::read::limits::Bounded;

/// The size at which an archive, or the program in it, is refused.
pub const MOST_BYTES: u64 = 256 << 20;
pub const EXTENSION: &str = if cfg!(windows) { "zip" } else { "tar.gz" };

#[cfg(not(windows))]
pub fn program(archive: &[u8]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(archive));
    for entry in archive.entries()? {
        let entry = entry?;
        if entry.header().entry_type().is_file() && entry.path()?.ends_with("segue") {
            return read(entry);
        }
    }
    Err(io::Error::other("its archive has no program"))
}

#[cfg(windows)]
pub fn program(archive: &[u8]) -> io::Result<Vec<u8>> {
    read(zip::ZipArchive::new(io::Cursor::new(archive))?.by_name("segue.exe")?)
}

fn read(file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Bounded::new(file, MOST_BYTES - 1, "its program is over 256 MB").read_to_end(&mut bytes)?;
    Ok(bytes)
}
