//! Where the caches are kept.

use std::fs::{self, DirBuilder};
use std::io;

use camino::Utf8PathBuf;
use segue::Env;

/// Each release has its own caches, as its readers and its masking may differ. The number is their layout.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "-5");

/// The folder of this release's caches, which only the user can enter. Making it removes outdated ones.
pub fn prepare(env: &Env) -> io::Result<Utf8PathBuf> {
    let all = env.cache_home().join("segue/search");
    let folder = all.join(VERSION);
    if !folder.is_dir() {
        let others = fs::read_dir(&all).into_iter().flatten().flatten();
        for outdated in others.filter(|entry| entry.file_name() != VERSION) {
            fs::remove_dir_all(outdated.path()).ok();
        }
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
    }
    Ok(folder)
}
