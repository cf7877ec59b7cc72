//! The files of a thread. A fork or a rewind copies nothing: its header points at the start of an older file.

use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::paths;
use crate::read::lines;
use crate::read::record::{Header, Record};

/// No real thread has been rewound this often; a loop has.
const MOST_ROLLOUTS: usize = 2000;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// A thread's cursor: the end of its current rollout.
#[derive(Debug, Clone, Copy)]
pub struct End {
    /// The file's length.
    pub length: u64,
    /// The ordinal of the next line; `None` in a legacy rollout, whose lines have none.
    pub next_ordinal: Option<u64>,
}

/// One file of a thread's history.
pub struct Rollout {
    pub path: Utf8PathBuf,
    pub header: Header,
    /// The first ordinal that is no longer part of the history.
    pub end: Option<u64>,
}

impl Rollout {
    pub fn has(&self, ordinal: Option<u64>) -> bool {
        self.end.zip(ordinal).is_none_or(|(end, ordinal)| ordinal < end)
    }
}

pub struct Chain {
    /// The oldest first; never empty.
    pub rollouts: Vec<Rollout>,
    /// The id of a base that is gone.
    pub missing: Option<String>,
    /// The thread's other rollouts, which rewinds have left behind whole.
    pub abandoned: Vec<Utf8PathBuf>,
    /// The origin in one of those. A rewind to before the first turn keeps nothing of the first header.
    abandoned_origin: Option<Origin>,
}

impl Chain {
    pub fn of(env: &Env, path: &Utf8Path) -> Result<Self> {
        let (mut rollouts, mut missing) = (Vec::new(), None);
        let mut next = Some((path.to_owned(), None));
        while let Some((path, end)) = next.take() {
            let header = header(&path)?.unwrap_or_default();
            if let Some(base) = &header.history_base {
                let is_base =
                    |name: &str| paths::ids_in(name).is_some_and(|(_, rollout)| rollout == base.thread_id);
                // The base is most often beside it, also outside any store.
                let mut found = files::walk(path.parent().unwrap_or(&path), 0, &is_base).unwrap_or_default();
                if found.is_empty() {
                    found = paths::rollouts_where(env, |_, rollout| rollout == base.thread_id)?;
                }
                let end =
                    end.map_or(base.end_ordinal_exclusive, |end: u64| end.min(base.end_ordinal_exclusive));
                next = found.into_iter().min().map(|path| (path, Some(end)));
                missing = next.is_none().then(|| base.thread_id.clone());
            }
            if rollouts.len() == MOST_ROLLOUTS || rollouts.iter().any(|each: &Rollout| each.path == path) {
                return Err(Error::unreadable(
                    &path,
                    "its history goes round in a circle; restore it from a backup",
                ));
            }
            rollouts.push(Rollout { path, header, end });
        }
        rollouts.reverse();
        let mut abandoned = Vec::new();
        if let Some((thread, rollout)) =
            path.file_name().and_then(paths::ids_in).filter(|(thread, rollout)| thread != rollout)
        {
            // Rollouts' ids sort by time.
            abandoned =
                paths::rollouts_where(env, |other, id| other == thread && (id == thread || id < rollout))?;
            abandoned.retain(|path| rollouts.iter().all(|each| each.path.file_name() != path.file_name()));
        }
        let abandoned_origin = abandoned.iter().find_map(|path| header(path).ok()??.segue);
        Ok(Self { rollouts, missing, abandoned, abandoned_origin })
    }

    /// One rollout by itself, with no other file to look at.
    pub fn of_one(name: &Utf8Path, header: Header) -> Self {
        let missing = header.history_base.as_ref().map(|base| base.thread_id.clone());
        let rollouts = vec![Rollout { path: name.into(), header, end: None }];
        Self { rollouts, missing, abandoned: Vec::new(), abandoned_origin: None }
    }

    /// Where segue copied the thread from, or the thread of which Codex made this one a fork.
    pub fn origin(&self) -> Option<&Origin> {
        let inherited = || self.rollouts.iter().rev().find_map(|rollout| rollout.header.segue.as_ref());
        self.first_own().segue.as_ref().or(self.abandoned_origin.as_ref()).or_else(inherited)
    }

    /// The header of the file that Codex appends to.
    pub fn current(&self) -> &Header {
        &self.rollouts[self.rollouts.len() - 1].header
    }

    /// The thread's own first header, which alone has what segue stored.
    pub fn first_own(&self) -> &Header {
        let mut headers = self.rollouts.iter().map(|rollout| &rollout.header);
        headers.find(|header| header.id == self.current().id).unwrap_or(self.current())
    }
}

pub fn is_compressed(path: &Utf8Path) -> bool {
    let mut magic = [0; 4];
    files::open(path).is_ok_and(|mut file| file.read_exact(&mut magic).is_ok()) && magic == ZSTD_MAGIC
}

/// Whether lines can be read from its end, and added to it.
pub fn is_plain(path: &Utf8Path) -> bool {
    path.extension() != Some("json") && !is_compressed(path)
}

/// A rollout as JSON Lines, however it is stored.
pub fn open(path: &Utf8Path) -> Result<Box<dyn Read + Send>> {
    if is_compressed(path) {
        let (decoder, stored) =
            (zstd::Decoder::new(files::open(path)?), path.metadata().at("read", path)?.len());
        return Ok(Box::new(Bounded::expanding(decoder.at("read", path)?, stored)));
    }
    // The first releases wrote one object.
    #[derive(Deserialize)]
    struct Whole<'a> {
        #[serde(borrow)]
        session: &'a RawValue,
        items: Vec<&'a RawValue>,
    }
    if path.extension() == Some("json")
        && let Ok(whole) =
            serde_json::from_str::<Whole>(&files::read_text(path, jsonl::MOST_LINE_BYTES as u64)?)
    {
        let lines =
            [whole.session].into_iter().chain(whole.items).map(|item| item.get().replace('\n', " ") + "\n");
        return Ok(Box::new(io::Cursor::new(lines.collect::<String>())));
    }
    Ok(Box::new(files::open(path)?))
}

/// The first line, if it is a header.
pub fn header(path: &Utf8Path) -> Result<Option<Header>> {
    header_in(open(path)?).at("read", path)
}

/// The first line of a rollout's bytes, if it is a header.
pub fn header_in(bytes: impl Read) -> io::Result<Option<Header>> {
    let first = peek::first(bytes, |line| lines::parse(line, &mut Default::default()).map(Some))?;
    Ok(if let Some(Some((_, Record::Header(header)))) = first { Some(*header) } else { None })
}
