//! Files that are written under a hidden name, and appear whole.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::sync::mpsc;
use std::thread;

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempPath;

use super::Content;
use crate::{Error, IoContext, Result};

pub(super) fn private_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Creates a private folder and those above it, noting which were missing.
pub(super) fn create_folders(folder: &Utf8Path, created: &mut Vec<Utf8PathBuf>) -> Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    created.extend(missing.into_iter().rev().map(Utf8Path::to_owned));
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).at("create", folder)
}

pub(super) fn make_executable(path: &Utf8Path) -> io::Result<()> {
    let permissions = path.metadata()?.permissions();
    #[cfg(unix)]
    let permissions = {
        use std::os::unix::fs::PermissionsExt;
        fs::Permissions::from_mode(permissions.mode() | 0o100)
    };
    fs::set_permissions(path, permissions)
}

/// What a staged file may take the place of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Replaces {
    Nothing,
    Anything,
    /// The file, if it still has this length.
    Unchanged(u64),
}

/// A file that is removed when dropped, unless it is published.
pub(super) struct Staged {
    pub path: Utf8PathBuf,
    pub replaces: Replaces,
    file: File,
    temporary: TempPath,
}

impl Staged {
    /// Starts the file that will be `path`. One that is appended to starts as a copy.
    pub fn create(temporary: &Utf8Path, path: Utf8PathBuf, replaces: Replaces) -> Result<Self> {
        let file =
            private_options().read(true).write(true).create_new(true).open(temporary).at("write", &path)?;
        let temporary = TempPath::try_from_path(temporary).at("write", &path)?;
        let mut staged = Self { path, replaces, file, temporary };
        if replaces != Replaces::Nothing {
            staged.inherit().at("write", &staged.path)?;
        }
        Ok(staged)
    }

    fn inherit(&mut self) -> io::Result<()> {
        if let Ok(metadata) = self.path.metadata() {
            self.file.set_permissions(metadata.permissions())?;
        }
        if let Replaces::Unchanged(length) = self.replaces {
            io::copy(&mut File::open(&self.path)?.take(length), &mut self.file)?;
        }
        Ok(())
    }

    /// Adds content, on a line of its own.
    pub fn write(&mut self, content: Content<'_>) -> Result<()> {
        self.end_line().and_then(|()| write_synced(&self.file, content)).at("write", &self.path)
    }

    fn end_line(&mut self) -> io::Result<()> {
        let mut last = [b'\n'];
        if self.file.stream_position()? > 0 {
            self.file.seek_relative(-1)?;
            self.file.read_exact(&mut last)?;
        }
        if last == [b'\n'] { Ok(()) } else { self.file.write_all(b"\n") }
    }

    /// Gives the file its name.
    pub fn publish(self) -> Result<()> {
        let Self { path, replaces, file, temporary } = self;
        drop(file);
        let published = match replaces {
            Replaces::Unchanged(length) if path.metadata().at("read", &path)?.len() != length => {
                return Err(Error::Changed { path });
            }
            Replaces::Nothing => temporary.persist_noclobber(&path),
            Replaces::Anything | Replaces::Unchanged(_) => temporary.persist(&path),
        };
        published.map_err(io::Error::from).at("write", &path)?;
        // The name is durable once its folder is. Not every system can sync a folder.
        path.parent().map(|folder| File::open(folder).and_then(|folder| folder.sync_all()));
        Ok(())
    }

    /// Leaves the file under its hidden name, for the journal to remove.
    pub fn keep(mut self) {
        self.temporary.disable_cleanup(true);
    }
}

/// Removes folders that a failed write created, if they are empty.
pub(super) fn remove_folders(created: &[Utf8PathBuf]) {
    created.iter().rev().for_each(|folder| fs::remove_dir(folder).unwrap_or_default());
}

/// Writes and syncs. The disk is kept busy meanwhile, so that little is left to wait for at the end.
fn write_synced(file: &File, content: Content<'_>) -> io::Result<()> {
    thread::scope(|scope| {
        let mut syncer = None;
        let mut out = io::BufWriter::with_capacity(
            64 << 10,
            Progress {
                file,
                unsynced: 0,
                nudge: || {
                    let (nudge, _) = syncer.get_or_insert_with(|| {
                        let (nudge, nudges) = mpsc::sync_channel::<()>(1);
                        (nudge, scope.spawn(move || nudges.iter().try_for_each(|()| file.sync_data())))
                    });
                    nudge.try_send(()).ok();
                },
            },
        );
        let written = content.write_to(&mut out).and_then(|()| out.flush());
        drop(out);
        let syncer = syncer.map(|(_, thread)| thread);
        written.and_then(|()| file.sync_data())?;
        // A failed write-back is reported only once, to whichever sync meets it.
        syncer.map_or(Ok(()), |thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

struct Progress<'a, F> {
    file: &'a File,
    unsynced: usize,
    nudge: F,
}

impl<F: FnMut()> Write for Progress<'_, F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.unsynced += written;
        if self.unsynced > 4 << 20 {
            self.unsynced = 0;
            (self.nudge)();
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
