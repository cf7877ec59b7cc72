//! Looking at a store's files without trusting them.

use std::fs::{self, File};
use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use camino::{Utf8Path, Utf8PathBuf};

use super::limits::Bounded;
use crate::agent::Locator;
use crate::{Error, IoContext, Loss, Part, Result, Transcript};

/// Opens a regular file. A FIFO or a device, which could block or never end, is refused.
pub fn open(path: &Utf8Path) -> Result<File> {
    if !path.metadata().at("read", path)?.is_file() {
        return Err(Error::unreadable(path, "it is not a regular file; name a session file"));
    }
    File::open(path).at("read", path)
}

/// At most `limit` bytes of a file as text, without a byte-order mark.
pub fn read_text(path: &Utf8Path, limit: u64) -> Result<String> {
    text_in(open(path)?.take(limit), path)
}

fn text_in(mut input: impl Read, name: &Utf8Path) -> Result<String> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).at("read", name)?;
    bytes.drain(..if bytes.starts_with(BOM) { BOM.len() } else { 0 });
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// A session that is one JSON document, as text that a parser accepts: see [`read_text`] and
/// [`without_lone_surrogates`](super::repair::without_lone_surrogates).
pub fn read_document(path: &Utf8Path) -> Result<String> {
    if path.metadata().at("read", path)?.len() > MOST_DOCUMENT_BYTES {
        return Err(Error::TooLarge { path: path.to_owned(), limit: DOCUMENT_LIMIT });
    }
    document_in(open(path)?, path)
}

const MOST_DOCUMENT_BYTES: u64 = 1 << 30;
const DOCUMENT_LIMIT: &str = "it is over 1 GB";

/// [`read_document`] for a stream, which errors call `name`.
pub fn document_in(input: impl Read, name: &Utf8Path) -> Result<String> {
    let text = text_in(Bounded::new(input, MOST_DOCUMENT_BYTES, DOCUMENT_LIMIT), name)?;
    Ok(match super::repair::without_lone_surrogates(&text) {
        std::borrow::Cow::Owned(repaired) => repaired,
        std::borrow::Cow::Borrowed(_) => text,
    })
}

/// The start of a JSON document without its white space, to recognise it however it is indented.
pub fn compact(head: &str) -> String {
    head.split_whitespace().collect()
}

/// A small JSON file that may have comments, such as an agent's settings; `None` if it is missing or not a `T`.
pub fn read_settings<T: serde::de::DeserializeOwned>(path: &Utf8Path) -> Option<T> {
    let mut json = String::new();
    json_comments::StripComments::new(read_text(path, 16 << 20).ok()?.as_bytes())
        .read_to_string(&mut json)
        .ok()?;
    serde_json::from_str(&json).ok()
}

pub(crate) const BOM: &[u8] = "\u{feff}".as_bytes();

/// The files whose name passes `wanted`, at most `depth` folders below `root`, in no order.
///
/// A missing `root` has none. Folders below it that cannot be listed are passed over, so that one
/// does not hide the others.
///
/// ```
/// let found = session_core::read::files::walk("src".as_ref(), 1, &|name| name == "files.rs")?;
/// assert_eq!(found, ["src/read/files.rs"].map(camino::Utf8Path::new));
/// # Ok::<(), session_core::Error>(())
/// ```
pub fn walk(root: &Utf8Path, depth: usize, wanted: &impl Fn(&str) -> bool) -> Result<Vec<Utf8PathBuf>> {
    let mut found = Vec::new();
    unless_missing(collect(root, depth, wanted, &mut found), root).map(|_| found)
}

/// The files and folders in `folder`, in no order. A missing one has none.
pub fn children(folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    let entries = unless_missing(folder.read_dir_utf8(), folder)?.into_iter().flatten();
    Ok(entries.flatten().map(camino::Utf8DirEntry::into_path).collect())
}

fn unless_missing<T>(listed: io::Result<T>, folder: &Utf8Path) -> Result<Option<T>> {
    use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    match listed {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | InvalidFilename) => Ok(None),
        listed => listed.at("list", folder).map(Some),
    }
}

fn collect(
    folder: &Utf8Path,
    depth: usize,
    wanted: &impl Fn(&str) -> bool,
    found: &mut Vec<Utf8PathBuf>,
) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
        let Some(name) = name.to_str() else { continue };
        if (kind.is_file() || kind.is_symlink()) && wanted(name) {
            found.push(folder.join(name));
        } else if depth > 0 && (kind.is_dir() || kind.is_symlink()) {
            collect(&folder.join(name), depth - 1, wanted, found).ok();
        }
    }
    Ok(())
}

/// `path` without links as far as it exists, as an agent would name it: on Windows, without `\\?\`.
pub fn resolved(path: &Utf8Path) -> Utf8PathBuf {
    let real = |start: &Utf8Path| {
        let real = Utf8PathBuf::try_from(dunce::canonicalize(start).ok()?).ok()?;
        Some(real.components().chain(path.strip_prefix(start).ok()?.components()).collect())
    };
    path.ancestors().find_map(real).unwrap_or_else(|| path.to_owned())
}

/// The path in a `file:` URL.
///
/// ```
/// use session_core::read::files::path_in_url;
/// assert_eq!(path_in_url("file:///my%20shop").unwrap(), "/my shop");
/// assert_eq!(path_in_url("file:///c%3A/shop").unwrap(), "c:/shop");
/// ```
pub fn path_in_url(url: &str) -> Option<String> {
    let path = percent_encoding::percent_decode_str(url.strip_prefix("file://")?).decode_utf8().ok()?;
    let has_drive = matches!(path.as_bytes(), [b'/', _, b':', ..]);
    Some(path[usize::from(has_drive)..].into())
}

/// The sessions in files named `<id><suffix>` whose id `is_wanted`, at most `depth` folders below `root`.
pub fn sessions_in(
    root: &Utf8Path,
    depth: usize,
    suffix: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Locator>> {
    let paths = walk(root, depth, &|name| name.strip_suffix(suffix).is_some_and(&is_wanted))?;
    let locate =
        |path: Utf8PathBuf| Some(Locator::new(path.file_name()?.strip_suffix(suffix)?.parse().ok()?, path));
    Ok(paths.into_iter().filter_map(locate).collect())
}

/// Of the files that share an id, keeps the one for which `rank` is greatest. Only those are ranked.
pub fn one_per_id<K: Ord>(mut found: Vec<Locator>, rank: impl Fn(&Locator) -> K) -> Vec<Locator> {
    found.sort_unstable_by(|a, b| (&a.id, &a.path).cmp(&(&b.id, &b.path)));
    found.dedup_by(|next, kept| {
        let is_same = next.id == kept.id;
        if is_same && rank(next) > rank(kept) {
            std::mem::swap(next, kept);
        }
        is_same
    });
    found
}

/// The sessions that are folders in `root`, named by an id that `query` matches.
///
/// `file_in` gives the session's file in a folder, or `None` if the folder is no session.
pub fn session_folders(
    root: &Utf8Path,
    query: crate::agent::IdQuery<'_>,
    file_in: impl Fn(&Utf8Path) -> Option<Utf8PathBuf>,
) -> Result<Vec<Locator>> {
    let locate = |folder: &Utf8PathBuf| {
        let id = folder.file_name().filter(|name| query.matches(name))?;
        Some(Locator::new(id.parse().ok()?, file_in(folder)?))
    };
    Ok(children(root)?.iter().filter_map(locate).collect())
}

/// Loads the images that an agent stores in files of their own. Until then, such an image's data is `prefix` and a hash.
///
/// `file_of` gives the path for a hash. An image whose file is gone becomes a line that says so, and is reported.
pub fn load_images(transcript: &mut Transcript, prefix: &str, file_of: impl Fn(&str) -> Option<Utf8PathBuf>) {
    const MOST_BYTES: u64 = 64 << 20;
    let load = |hash: &str| {
        // Anything but hex digits could lead out of the agent's folder.
        let path = file_of(Some(hash).filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()))?)?;
        let mut bytes = Vec::new();
        Bounded::new(open(&path).ok()?, MOST_BYTES, "it is over 64 MB").read_to_end(&mut bytes).ok()?;
        Some(STANDARD.encode(bytes))
    };
    for entry in &mut transcript.entries {
        entry.for_each_parts(|parts| {
            for part in parts {
                let Part::Media(media) = part else { continue };
                match media.data.strip_prefix(prefix).map(load) {
                    Some(Some(data)) => media.data = data,
                    Some(None) => {
                        *part = Part::text("[An attachment whose file was not found]");
                        transcript.report.add(Loss::MediaDropped, 1);
                    }
                    None => {}
                }
            }
        });
    }
}
