//! Files that are written under a hidden name, and appear whole.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::mpsc;
use std::thread;

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempPath;

use super::Content;
use crate::read::files;
use crate::{Error, IoContext, Result};

#[cfg_attr(not(unix), allow(unused_mut))]
pub(super) fn private_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Creates a private folder and those above it, noting which were missing.
pub(super) fn create_folders(folder: &Utf8Path, created: &mut Vec<Utf8PathBuf>) -> Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    created.extend(missing.iter().rev().map(|folder| folder.to_path_buf()));
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).at("create", folder)?;
    for folder in missing.into_iter().rev() {
        if let Ok(opened) = File::open(folder) {
            keep_owner(&opened, folder.parent());
        }
    }
    Ok(())
}

/// Gives a new file the owner of `like`. Root, working in a user's home, would otherwise leave files there that
/// the user cannot read. Nobody else can give a file away, so a failure is expected.
#[cfg(unix)]
pub(super) fn keep_owner(file: &File, like: Option<&Utf8Path>) {
    use std::os::unix::fs::{MetadataExt, fchown};
    if let (Ok(new), Some(Ok(like))) = (file.metadata(), like.map(Utf8Path::metadata))
        && new.uid() != like.uid()
    {
        fchown(file, Some(like.uid()), Some(like.gid())).ok();
    }
}

#[cfg(not(unix))]
pub(super) fn keep_owner(_: &File, _: Option<&Utf8Path>) {}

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
///
/// It is open only while it is written: a plan may have more files than a process can keep open.
pub(super) struct Staged {
    pub path: Utf8PathBuf,
    pub replaces: Replaces,
    temporary: TempPath,
}

impl Staged {
    /// Starts the file that will be `path`. One that is appended to starts as a copy.
    pub fn create(temporary: &Utf8Path, path: Utf8PathBuf, replaces: Replaces) -> Result<Self> {
        let mut file = private_options().write(true).create_new(true).open(temporary).at("write", &path)?;
        keep_owner(&file, path.ancestors().find(|each| each.exists()));
        let temporary = TempPath::try_from_path(temporary).at("write", &path)?;
        if let Replaces::Unchanged(length) = replaces {
            io::copy(&mut files::open(&path)?.take(length), &mut file).at("write", &path)?;
        }
        Ok(Self { path, replaces, temporary })
    }

    /// Adds content, on a line of its own.
    pub fn write(&mut self, content: Content<'_>) -> Result<()> {
        let file = File::options().read(true).write(true).open(&self.temporary).at("write", &self.path)?;
        end_line(&file).and_then(|()| write_synced(&file, content)).at("write", &self.path)
    }

    /// Gives the file its name, and the permissions of the one that it replaces.
    pub fn publish(self) -> Result<()> {
        let Self { path, replaces, temporary } = self;
        if let Some(old) = path.metadata().ok().filter(|_| replaces != Replaces::Nothing) {
            fs::set_permissions(&temporary, old.permissions()).at("write", &path)?;
        }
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

/// Moves to the end of the file, and ends its last line.
fn end_line(mut file: &File) -> io::Result<()> {
    if lacks_line_end(file)? { file.write_all(b"\n") } else { Ok(()) }
}

/// Moves to the end of the file, and tells whether its last line is unfinished.
pub(super) fn lacks_line_end(mut file: &File) -> io::Result<bool> {
    let mut last = [b'\n'];
    if file.seek(SeekFrom::End(0))? > 0 {
        file.seek_relative(-1)?;
        file.read_exact(&mut last)?;
    }
    Ok(last != [b'\n'])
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

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_staged_file_is_not_kept_open() {
        use std::os::unix::fs::MetadataExt;
        let folder = tempfile::tempdir().unwrap();
        let path = Utf8Path::from_path(folder.path()).unwrap().join("a");
        let mut staged = Staged::create(&path, path.clone(), Replaces::Nothing).unwrap();
        staged.write(Content::bytes("1")).unwrap();
        staged.write(Content::bytes("2")).unwrap();
        let identity = |file: fs::Metadata| (file.dev(), file.ino());
        let open = fs::read_dir("/dev/fd").unwrap().flatten().flat_map(|each| fs::metadata(each.path()));
        assert!(open.map(identity).all(|each| each != identity(path.metadata().unwrap())));
        assert_eq!(fs::read(&path).unwrap(), b"1\n2");
    }
}
