//! Adding to a large file where it is, as copying it would cost more than all else in a hand-off.
//!
//! The lines go out in one write. If that fails they are cut off at once, and if segue is killed during it, by the
//! next segue.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use camino::{Utf8Path, Utf8PathBuf};

use super::lock::Pending;
use super::staging::lacks_line_end;
use super::{Content, WriteLock};
use crate::{Error, IoContext, Result};

/// A smaller file is copied in a few milliseconds, and then needs no journal to be whole.
pub(super) const SMALLEST_FILE: u64 = 8 << 20;

impl WriteLock {
    /// Adds `content` to the file at `path`, if that is still `length` long.
    pub(super) fn append_in_place(
        &mut self,
        path: Utf8PathBuf,
        length: u64,
        content: Content<'_>,
    ) -> Result<()> {
        let mut file = File::options().read(true).append(true).open(&path).at("write", &path)?;
        let mut added = Vec::from_iter(lacks_line_end(&file).at("read", &path)?.then_some(b'\n'));
        content.write_to(&mut added).at("write", &path)?;
        let lines = String::from_utf8_lossy(&added).into_owned();
        self.record(&Pending::Append { path: path.clone(), length, lines })?;
        if file.metadata().at("read", &path)?.len() != length {
            return Err(Error::Changed { path });
        }
        let written = file.write_all(&added).and_then(|()| file.sync_data());
        if written.is_err() {
            cut_off_part(&path, length, &added).ok();
        }
        written.at("write", &path)
    }
}

/// Cuts the file back to `length` if all that follows is a part of `added`. What an agent has written since stays.
pub(super) fn cut_off_part(path: &Utf8Path, length: u64, added: &[u8]) -> io::Result<()> {
    let (mut file, mut rest) = (File::options().read(true).write(true).open(path)?, Vec::new());
    file.seek(SeekFrom::Start(length))?;
    (&file).take(added.len() as u64).read_to_end(&mut rest)?;
    if (1..added.len()).contains(&rest.len()) && added.starts_with(&rest) {
        file.set_len(length)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Env;
    use crate::write::Step;

    const LINES: &str = "{\"a\":1}\n{\"b\":2}\n";

    fn home() -> (tempfile::TempDir, Env, Utf8PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let env = Env::new(folder.path().to_str().unwrap());
        let path = env.home().join("log");
        (folder, env, path)
    }

    #[test]
    fn a_large_file_gets_its_lines_unless_it_has_grown() {
        let (_folder, env, path) = home();
        let old = " ".repeat(SMALLEST_FILE as usize);
        std::fs::write(&path, &old).unwrap();
        let append = || {
            let step =
                Step::Append { path: path.clone(), length: SMALLEST_FILE, content: Content::bytes(LINES) };
            WriteLock::acquire(&env).unwrap().commit_steps(vec![step])
        };
        append().unwrap();
        assert!(matches!(append(), Err(Error::Changed { .. })));
        assert!(std::fs::read_to_string(&path).unwrap() == format!("{old}\n{LINES}"));
    }

    #[test]
    fn after_a_kill_only_a_part_of_the_lines_is_cut_off() {
        let with_agents_turn = format!("{}{{}}", &LINES[..10]);
        for (written, kept) in [(&LINES[..10], ""), (LINES, LINES), (&with_agents_turn, &with_agents_turn)] {
            let (_folder, env, path) = home();
            std::fs::write(&path, format!("old\n{written}")).unwrap();
            let pending = Pending::Append { path: path.clone(), length: 4, lines: LINES.into() };
            WriteLock::acquire(&env).unwrap().record(&pending).unwrap();
            WriteLock::recover(&env);
            assert_eq!(std::fs::read_to_string(&path).unwrap(), format!("old\n{kept}"));
        }
    }
}
