//! Files as they will be once a proposal is applied.

mod document;
mod in_place;
mod json;
mod named;
mod toml;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
pub use document::Document;
use segue::Env;
use segue::core::config::Place;
use segue::core::read::files;
use segue::core::write::{Content, Step, WriteLock};
use segue::core::{Error, IoContext, Result};
use serde_json::Value;

const MOST_BYTES: u64 = 64 << 20;

/// Pending edits. Reads see them.
#[derive(Default)]
pub struct Edits {
    files: BTreeMap<Utf8PathBuf, File>,
    trash: Vec<Utf8PathBuf>,
    empty_folders: Vec<Utf8PathBuf>,
    preview: Vec<(Utf8PathBuf, String)>,
}

struct File {
    before: Option<Vec<u8>>,
    after: After,
    order: Order,
    is_executable: bool,
}

/// When a file is written, so that a run that is killed between two leaves what the next can finish.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// For a record of what the other files are about to become.
    First,
    Usual,
    /// For a file whose presence tells the next run that the others are done.
    Last,
}

enum After {
    Unread,
    Settings { document: Document, is_edited: bool },
    Bytes(Option<Vec<u8>>),
}

/// A file's bytes; `None` if there is no such file.
pub fn read(path: &Utf8Path) -> Result<Option<Vec<u8>>> {
    if !path.try_exists().at("read", path)? {
        return Ok(None);
    }
    let (file, mut bytes) = (files::open(path)?, Vec::new());
    if file.metadata().at("read", path)?.len() > MOST_BYTES {
        return Err(Error::unreadable(path, "it is over 64 MB; make it smaller"));
    }
    file.take(MOST_BYTES).read_to_end(&mut bytes).at("read", path)?;
    Ok(Some(bytes))
}

pub fn as_text<'a>(path: &Utf8Path, bytes: &'a [u8]) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|_| Error::unreadable(path, "it is not UTF-8; save it as UTF-8"))
}

impl Edits {
    fn file(&mut self, path: &Utf8Path) -> Result<&mut File> {
        Ok(match self.files.entry(path.to_owned()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(File {
                before: read(path)?,
                after: After::Unread,
                order: Order::Usual,
                is_executable: false,
            }),
        })
    }

    fn document(&mut self, path: &Utf8Path) -> Result<(&mut Document, &mut bool)> {
        let file = self.file(path)?;
        if !matches!(file.after, After::Settings { .. }) {
            let document = Document::parse(path, &file.bytes().unwrap_or_default())?;
            file.after = After::Settings { document, is_edited: matches!(file.after, After::Bytes(_)) };
        }
        match &mut file.after {
            After::Settings { document, is_edited } => Ok((document, is_edited)),
            _ => unreachable!("it was just parsed"),
        }
    }

    /// The value at a place in a JSON or TOML file; null if there is none.
    pub fn get(&mut self, place: &Place) -> Result<Value> {
        Ok(self.document(&place.path)?.0.get(&place.key))
    }

    /// Sets a value, with the tables above it.
    pub fn set(&mut self, place: &Place, value: &Value) -> Result<()> {
        if self.get(place)? == *value {
            return Ok(());
        }
        self.edit(place, |document| document.set(&place.key, value))
    }

    /// Adds to a list, unless the value is in it.
    pub fn push(&mut self, place: &Place, value: &Value) -> Result<()> {
        if self.get(place)?.as_array().is_some_and(|list| list.contains(value)) {
            return Ok(());
        }
        self.edit(place, |document| document.push(&place.key, value))
    }

    /// Removes a value, and the tables and lists that this leaves empty.
    pub fn remove(&mut self, place: &Place) -> Result<()> {
        let (document, is_edited) = self.document(&place.path)?;
        document.remove(&place.key);
        *is_edited = true;
        Ok(())
    }

    fn edit(&mut self, place: &Place, edit: impl Fn(&mut Document) -> Option<()>) -> Result<()> {
        let (document, is_edited) = self.document(&place.path)?;
        edit(document).ok_or_else(|| misshapen(place))?;
        *is_edited = true;
        // Made again in an empty file, the edit shows without its neighbours, which may be secrets.
        let mut alone = Document::parse(&place.path, b"")?;
        edit(&mut alone);
        self.preview.push((place.path.clone(), alone.to_string()));
        Ok(())
    }

    /// What was set since the last call. Edits of other files than `main` are headed by the file's name.
    pub fn take_preview(&mut self, main: &Utf8Path) -> String {
        let part = |(path, text): (Utf8PathBuf, String)| match path.file_name() {
            Some(name) if path != main => {
                format!("{name}: {}\n", text.split_whitespace().collect::<Vec<_>>().join(" "))
            }
            _ => text,
        };
        self.preview.drain(..).map(part).collect()
    }

    /// A file as it is on disk.
    pub fn original(&mut self, path: &Utf8Path) -> Result<Option<Vec<u8>>> {
        Ok(self.file(path)?.before.clone())
    }

    /// A file as it will be.
    pub fn bytes(&mut self, path: &Utf8Path) -> Result<Option<Vec<u8>>> {
        Ok(self.file(path)?.bytes())
    }

    /// Replaces a whole file; `None` removes it.
    pub fn put(&mut self, path: &Utf8Path, bytes: Option<Vec<u8>>) -> Result<()> {
        self.file(path)?.after = After::Bytes(bytes);
        Ok(())
    }

    pub fn make_executable(&mut self, path: &Utf8Path) -> Result<()> {
        self.file(path).map(|file| file.is_executable = true)
    }

    pub fn order(&mut self, path: &Utf8Path, order: Order) -> Result<()> {
        self.file(path).map(|file| file.order = order)
    }

    pub fn trash(&mut self, path: Utf8PathBuf) {
        self.trash.push(path);
    }

    pub fn remove_if_empty(&mut self, folder: Utf8PathBuf) {
        self.empty_folders.push(folder);
    }

    /// The files that have been looked at.
    pub fn paths(&self) -> Vec<Utf8PathBuf> {
        self.files.keys().cloned().collect()
    }

    /// Other edits that start from the files as these leave them.
    pub fn copy(&mut self) -> Result<Self> {
        let mut copy = Self::default();
        for path in self.paths() {
            copy.put(&path, self.bytes(&path)?)?;
        }
        Ok(copy)
    }

    /// Adds edits of other files.
    pub fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
    }

    pub fn commit(&self, env: &Env) -> Result<()> {
        let mut changed: Vec<_> =
            self.files.iter().filter(|(_, file)| file.is_executable || file.before != file.bytes()).collect();
        if changed.is_empty() && self.trash.is_empty() {
            return Ok(());
        }
        changed.sort_by_key(|(_, file)| file.order);
        let (others, last) = changed.split_at(changed.partition_point(|(_, file)| file.order < Order::Last));
        let lock = &mut WriteLock::acquire(env)?;
        changed.iter().try_for_each(|(path, file)| file.check(path))?;
        // Where names ignore case, an old `a.md` that went later would take the new `A.md` with it.
        lock.commit_steps(self.trash.iter().cloned().map(Step::Trash).collect())?;
        others.iter().try_for_each(|(path, file)| file.write(path, lock))?;
        let folders = self.empty_folders.iter().filter(|folder| folder.is_dir());
        lock.commit_steps(folders.cloned().map(Step::Remove).collect())?;
        last.iter().try_for_each(|(path, file)| file.write(path, lock))
    }
}

/// The value at `place` is not of the kind that the agent expects.
pub fn misshapen(place: &Place) -> Error {
    let key = place.key.join(".");
    Error::unreadable(&place.path, format!("`{key}`, or what holds it, is of the wrong type; correct it"))
}

impl File {
    /// Fails if the file has changed since it was read. Agents rewrite their settings while they run.
    fn check(&self, path: &Utf8Path) -> Result<()> {
        if read(path)? == self.before { Ok(()) } else { Err(Error::Changed { path: path.into() }) }
    }

    /// Each file is a commit of its own, so that settings are checked again just before they are replaced.
    fn write(&self, path: &Utf8Path, lock: &mut WriteLock) -> Result<()> {
        if let After::Settings { .. } = self.after {
            self.check(path)?;
        }
        let mut steps = Vec::new();
        match self.bytes() {
            Some(bytes) if in_place::has_other_names(path) => {
                in_place::overwrite(path, &bytes).at("write", path)?
            }
            Some(bytes) => steps.push(Step::Replace { path: path.into(), content: Content::bytes(bytes) }),
            None => steps.push(Step::Remove(path.into())),
        }
        steps.extend(self.is_executable.then(|| Step::MakeExecutable(path.into())));
        lock.commit_steps(steps).map(drop)
    }

    fn bytes(&self) -> Option<Vec<u8>> {
        match &self.after {
            After::Settings { document, is_edited: true } => Some(document.to_string().into_bytes()),
            After::Bytes(bytes) => bytes.clone(),
            _ => self.before.clone(),
        }
    }
}

impl fmt::Debug for Edits {
    /// Contents are left out, as they hold credentials.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.files.keys()).finish()
    }
}
