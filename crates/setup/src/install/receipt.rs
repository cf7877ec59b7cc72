//! What it takes, beyond removing segue's entries, to leave files as they were found.
//!
//! Removing an entry does not always undo adding it: a file or an empty table may have been created, or a line
//! broken. The receipt holds only that difference, never a copy of a file, which may have secrets in it.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use segue::Env;
use segue::core::Result;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};
use xxhash_rust::xxh3::xxh3_64;

use crate::edit::{Document, Edits, Order};
use crate::state;

const FILE: &str = "setup.json";

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    files: BTreeMap<Utf8PathBuf, Original>,
    folders: BTreeSet<Utf8PathBuf>,
    /// The plugins that segue installed, each as `AGENT:NAME`.
    pub plugins: BTreeSet<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Original {
    Absent,
    /// The file with this hash, once each range is replaced.
    Patched {
        hash: u64,
        patches: Vec<(usize, usize, Vec<u8>)>,
    },
}

impl Receipt {
    pub fn load(env: &Env) -> Self {
        state::load(&state::path(env, FILE))
    }

    /// Adds it to `edits`, if it differs from the one on disk.
    pub fn save(&self, env: &Env, edits: &mut Edits, order: Order) -> Result<()> {
        if *self == Self::load(env) {
            return Ok(());
        }
        let path = state::path(env, FILE);
        edits.order(&path, order)?;
        if *self == Self::default() { edits.put(&path, None) } else { state::save(edits, &path, self) }
    }

    /// Notes how the files that `edits` installs into differ from what `remove` would leave.
    pub fn record(&mut self, edits: &mut Edits, remove: impl Fn(&mut Edits) -> Result<()>) -> Result<()> {
        let (mut undone, mut found) = (edits.copy()?, Edits::default());
        remove(&mut undone)?;
        // On an update, the original is what removal would have left before it.
        remove(&mut found)?;
        self.patch(&mut found)?;
        for path in edits.paths() {
            if edits.bytes(&path)? == edits.original(&path)? {
                continue;
            }
            self.folders
                .extend(path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Into::into));
            match (undone.bytes(&path)?, found.bytes(&path)?) {
                (Some(_), None) => self.files.insert(path, Original::Absent),
                (Some(left), Some(original)) if left != original => {
                    self.files.insert(path, difference(&left, &original))
                }
                _ => self.files.remove(&path),
            };
        }
        Ok(())
    }

    /// Completes a removal, for each file that is still as it was installed, and forgets the files that are `done`.
    pub fn restore(&mut self, edits: &mut Edits, done: impl Fn(&Utf8Path) -> bool) -> Result<()> {
        self.patch(edits)?;
        for path in edits.paths().iter().filter(|path| done(path)) {
            self.files.remove(path);
        }
        Ok(())
    }

    fn patch(&self, edits: &mut Edits) -> Result<()> {
        for path in edits.paths() {
            let (Some(original), Some(mut bytes)) = (self.files.get(&path), edits.bytes(&path)?) else {
                continue;
            };
            match original {
                _ if edits.original(&path)?.as_ref() == Some(&bytes) => {}
                Original::Absent if Document::parse(&path, &bytes)?.is_empty(&[]) && !path.is_symlink() => {
                    edits.put(&path, None)?;
                }
                Original::Patched { hash, patches } if xxh3_64(&bytes) == *hash => {
                    for (start, end, text) in patches.iter().rev() {
                        if bytes.get(*start..*end).is_some() {
                            bytes.splice(*start..*end, text.iter().copied());
                        }
                    }
                    edits.put(&path, Some(bytes))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Removes the folders that installing created, where nothing else has come to live.
    pub fn release_folders(&mut self, edits: &mut Edits, is_last: bool) {
        self.folders.iter().rev().for_each(|folder| edits.remove_if_empty(folder.clone()));
        self.folders.retain(|_| !is_last);
    }
}

fn difference(left: &[u8], original: &[u8]) -> Original {
    let steps = similar::capture_diff_slices(Algorithm::Myers, left, original);
    let changes = steps.iter().map(|step| step.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let patches = changes.map(|(_, old, new)| (old.start, old.end, original[new].to_vec())).collect();
    Original::Patched { hash: xxh3_64(left), patches }
}
