//! Where kept sessions are: `archive/AGENT/ID.jsonl.zst`, with states that were rewound in `ID.earlier/`.

use std::io::{self, BufRead, BufReader, Read};

use camino::{Utf8Path, Utf8PathBuf};
use session_core::agent::{Editor, Fork, Hold, IdQuery, Locator, Row, Store};
use session_core::read::files;
use session_core::read::limits::{Bounded, MOST_RATIO, most_expanded};
use session_core::write::Plan;
use session_core::{AgentId, Cursor, Env, Error, IoContext, Result, SessionRef, Transcript};

use super::Archive;
use crate::format::{self, Header};
use crate::import::{ZSTD_MAGIC, decoded};

const FOLDER: &str = "archive";
const EXTENSION: &str = ".jsonl.zst";
const SKIPPABLE_FRAME: u32 = 0x184d_2a50;

fn root(env: &Env) -> Utf8PathBuf {
    env.data_home().join("segue").join(FOLDER)
}

/// Where `session` is kept, or would be.
pub fn locate(env: &Env, session: &SessionRef) -> Locator {
    Locator::new(session.id.clone(), root(env).join(format!("{}/{}{EXTENSION}", session.agent, session.id)))
}

/// The folder for the session's earlier states.
pub fn earlier(session: &Locator) -> Utf8PathBuf {
    session.path.with_file_name(format!("{}.earlier", session.id))
}

/// The folder for the tool outputs that the session's agent saved in files of their own.
pub fn saved_outputs(session: &Locator) -> Utf8PathBuf {
    session.path.with_file_name(format!("{}.outputs", session.id))
}

fn open(path: &Utf8Path) -> Result<Box<dyn Read + Send>> {
    let mut file = BufReader::new(files::open(path)?);
    if !file.fill_buf().at("read", path)?.starts_with(ZSTD_MAGIC) {
        return Ok(Box::new(decoded(file)));
    }
    let compressed = file.get_ref().metadata().at("read", path)?.len();
    Ok(Box::new(Bounded::expanding(zstd::Decoder::with_buffer(file).at("read", path)?, compressed)))
}

pub fn header(path: &Utf8Path) -> Result<Header> {
    format::read_header(open(path)?, path)
}

pub fn read(path: &Utf8Path) -> Result<Transcript> {
    Ok(format::read_lines(open(path)?, path)?.transcript)
}

/// The bytes of a kept file.
pub fn compress(transcript: Transcript, kept: format::Kept) -> io::Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::new(Vec::new(), zstd::DEFAULT_COMPRESSION_LEVEL)?;
    encoder.include_checksum(true)?;
    let mut counted = Counted(encoder, 0);
    format::write_with(transcript, Some(kept), &mut counted)?;
    let mut bytes = counted.0.finish()?;
    // A session so repetitive that it would be refused as a bomb is padded with a frame that decoders skip.
    if counted.1 > most_expanded(bytes.len() as u64) {
        let padding = u32::try_from(counted.1 / MOST_RATIO + 1).map_err(io::Error::other)?;
        bytes.extend([SKIPPABLE_FRAME, padding].map(u32::to_le_bytes).as_flattened());
        bytes.resize(bytes.len() + padding as usize, 0);
    }
    Ok(bytes)
}

struct Counted<W>(W, u64);

impl<W: io::Write> io::Write for Counted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.0.write(bytes)?;
        self.1 += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Store for Archive {
    /// The archive is not named among the searched folders until it exists.
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        Some(root(env)).into_iter().filter(|root| root.exists()).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let wanted = |name: &str| name.strip_suffix(EXTENSION).is_some_and(|id| query.matches(id));
        let locator = |path: Utf8PathBuf| {
            Some(Locator::new(path.file_name()?.strip_suffix(EXTENSION)?.parse().ok()?, path))
        };
        Ok(files::walk(&root(env), 1, &wanted)?.into_iter().filter_map(locator).collect())
    }

    fn sniff(&self, _: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        (head.starts_with(&*String::from_utf8_lossy(ZSTD_MAGIC)) || head.contains("\"segue\""))
            .then_some(())?;
        Some(Locator::new(header(path).ok()?.session.id, path))
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        let header = header(&session.path)?;
        let Some(kept) = header.kept else { return Ok(Row::of(&read(&session.path)?, session)) };
        let (first, last) = (Some(kept.first_message.as_str()), Some(kept.last_message.as_str()));
        let row = Row::new(header.session.agent, session, header.title.as_deref(), first, last);
        let updated = header.updated.max(header.origin.as_ref().map(|origin| origin.created));
        Ok(Row {
            workspace: header.workspace,
            updated: updated.or(kept.stamp.map(|stamp| stamp.modified)).unwrap_or(row.updated),
            kind: kept.kind,
            origin: header.origin,
            ..row
        })
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let mut transcript = read(&session.path)?;
        super::outputs::point_to_copies(&mut transcript, &saved_outputs(session));
        Ok(transcript)
    }
}

/// The agent that a session in the archive, or in an export, came from.
pub fn original_agent(session: &Locator) -> Option<AgentId> {
    let folder = session.path.parent()?;
    if folder.parent().is_some_and(|root| root.ends_with(Utf8Path::new("segue").join(FOLDER))) {
        return folder.file_name()?.parse().ok();
    }
    Some(header(&session.path).ok()?.session.agent)
}

impl Editor for Archive {
    fn hold(&self, _: &Env, _: &Locator, _: Option<&Utf8Path>) -> Hold {
        Hold::Free(None)
    }

    fn fork<'a>(&self, _: &Env, _: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        Ok(None)
    }

    fn retitle(&self, _: &Env, _: &Locator, _: &str) -> Result<Plan<'static>> {
        Err(Error::Refused("a kept session keeps its title; resume it, and rename it there".into()))
    }

    fn delete(&self, _: &Env, session: &Locator) -> Result<Plan<'static>> {
        Ok(Plan::trash(session.clone(), [earlier(session), saved_outputs(session), session.path.clone()]))
    }
}
