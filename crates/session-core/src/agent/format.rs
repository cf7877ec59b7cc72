use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use camino::Utf8Path;
use jiff::Timestamp;

use super::{Batch, Locator, Profile};
use crate::marks::Tag;
use crate::read::{History, files};
use crate::write::Sink;
use crate::{AgentId, Env, Error, IoContext, Result, SessionId, SessionRef, Transcript};

/// Turns the bytes of one file into a transcript, and back.
///
/// A format knows no store, home folder or lock, so it works in memory and on a stream. An agent's
/// [`Store`](super::Store) builds on it, and adds what only other files can tell.
#[derive(Debug, Clone, Copy)]
pub struct Format {
    /// The agent whose format this is.
    pub agent: AgentId,
    /// Given a file's name and its first [`Format::HEAD_BYTES`], returns the session's id if the file is in this format.
    pub recognise: fn(&Utf8Path, &str) -> Option<SessionId>,
    /// Reads the session's active branch. It may have no entries.
    pub decode: fn(Source<'_>) -> Result<Transcript>,
    /// Writes a session; `None` if the agent cannot resume from one file that segue writes.
    pub encoder: Option<Encoder>,
}

/// The half of a [`Format`] that writes.
#[derive(Debug, Clone, Copy)]
pub struct Encoder {
    /// Says what the agent can take when nothing is known of its user's settings.
    pub profile: fn() -> Profile,
    /// Makes an id in the agent's own style.
    pub new_id: fn(IdSeed<'_>) -> SessionId,
    /// Writes a batch as the agent's own records.
    pub write: fn(Batch<'_>, Sink<'_>) -> io::Result<()>,
}

impl Encoder {
    /// An encoder with the default profile, whose ids are random UUIDs.
    pub const fn new(write: fn(Batch<'_>, Sink<'_>) -> io::Result<()>) -> Self {
        Self { profile: || Profile::for_model(None), new_id: |seed| seed.uuid_v4(), write }
    }
}

/// The bytes of one session, for a [`Format`] to decode.
pub struct Source<'a> {
    /// Which session this is.
    pub session: SessionRef,
    /// What errors and reports call the bytes: the file's path, if they come from one. Do not open it.
    pub name: &'a Utf8Path,
    /// The bytes, which can be read once.
    pub bytes: Box<dyn Read + Send + 'a>,
}

impl<'a> Source<'a> {
    /// Opens the file of one of `agent`'s sessions.
    pub fn open(agent: AgentId, session: &'a Locator) -> Result<Self> {
        let bytes = Box::new(files::open(&session.path)?);
        Ok(Self { session: SessionRef { agent, id: session.id.clone() }, name: &session.path, bytes })
    }

    /// Opens the lines of a session's file that start within `bytes`. Also gives the offset of the first of them.
    pub fn part(agent: AgentId, session: &'a Locator, bytes: Range<u64>) -> Result<(Self, u64)> {
        let (mut file, before) = (files::open(&session.path)?, bytes.start.saturating_sub(1));
        file.seek(SeekFrom::Start(before)).at("read", &session.path)?;
        let mut lines = BufReader::new(file.take(bytes.end.saturating_sub(before)));
        let skipped = if bytes.start > 0 { lines.skip_until(b'\n').at("read", &session.path)? } else { 0 };
        let (reference, offset) = (SessionRef { agent, id: session.id.clone() }, before + skipped as u64);
        Ok((Self { session: reference, name: &session.path, bytes: Box::new(lines) }, offset))
    }

    /// An empty history for this session.
    pub fn history(&self) -> History {
        History::new(self.session.clone())
    }

    /// The first [`Format::HEAD_BYTES`] as text. They can still be read afterwards.
    pub fn head(&mut self) -> Result<String> {
        let (head, all) = split_head(std::mem::replace(&mut self.bytes, Box::new(io::empty())), self.name)?;
        self.bytes = all;
        Ok(head)
    }
}

impl Format {
    /// How much of a file's start is looked at to tell its format. It is enough to hold a first record.
    pub const HEAD_BYTES: u64 = 256 << 10;

    /// Decodes the file of a session in a store.
    pub fn load(&self, session: &Locator) -> Result<Transcript> {
        (self.decode)(Source::open(self.agent, session)?)
    }

    /// Reads a session from `bytes`, in the first of `formats` that recognises them. Errors call the bytes `name`.
    pub fn read_any<'a>(
        formats: impl IntoIterator<Item = &'a Self>,
        bytes: impl Read + Send,
        name: &Utf8Path,
    ) -> Result<Transcript> {
        let (head, bytes) = split_head(bytes, name)?;
        if head.trim().is_empty() {
            return Err(Error::Empty { path: name.to_owned() });
        }
        let found = formats.into_iter().find_map(|format| Some((format, (format.recognise)(name, &head)?)));
        let (format, id) = found.ok_or_else(|| {
            Error::unreadable(
                name,
                "it is not a session in a recognised format; give a file from an agent's store",
            )
        })?;
        let source = Source { session: SessionRef { agent: format.agent, id }, name, bytes };
        (format.decode)(source)?.require_conversation(name)
    }
}

/// The start of `bytes` as text, and a reader that gives all of them.
fn split_head<'a>(
    mut bytes: impl Read + Send + 'a,
    name: &Utf8Path,
) -> Result<(String, Box<dyn Read + Send + 'a>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(Format::HEAD_BYTES).read_to_end(&mut start).at("read", name)?;
    let head = String::from_utf8_lossy(start.strip_prefix(files::BOM).unwrap_or(&start)).into_owned();
    Ok((head, Box::new(io::Cursor::new(start).chain(bytes))))
}

/// What a new session's id is made from.
#[derive(Debug, Clone, Copy)]
pub struct IdSeed<'a> {
    /// The time of writing.
    pub now: Timestamp,
    /// Bits that no other session has.
    pub random: u128,
    /// What the id must end in, if the session is a conversation's copy.
    pub tag: Option<&'a Tag>,
}

impl<'a> IdSeed<'a> {
    /// A seed from the environment's randomness and clock.
    pub fn new(env: &Env, tag: Option<&'a Tag>) -> Self {
        Self { random: env.system().random(), now: env.now(), tag }
    }

    /// A seed that is always the same for the same `text`, for a session that is no conversation's copy.
    pub fn derived_from(text: &str, now: Timestamp) -> Self {
        Self { random: xxhash_rust::xxh3::xxh3_128(text.as_bytes()), now, tag: None }
    }

    /// A random UUID.
    pub fn uuid_v4(self) -> SessionId {
        Tag::put_on(self.tag, uuid::Builder::from_random_bytes(self.random.to_le_bytes()).into_uuid())
    }

    /// A UUID that sorts by time.
    pub fn uuid_v7(self) -> SessionId {
        let ([random @ .., _, _, _, _, _, _], millis) =
            (self.random.to_le_bytes(), self.now.as_millisecond());
        Tag::put_on(
            self.tag,
            uuid::Builder::from_unix_timestamp_millis(millis.unsigned_abs(), &random).into_uuid(),
        )
    }

    /// `prefix`, then sixteen hex digits. It is a UUID instead if no id may start with `prefix`.
    pub fn hex(self, prefix: &str) -> SessionId {
        let id = format!("{prefix}{}", Tag::put_on_hex(self.tag, self.random as u64));
        id.parse().unwrap_or_else(|_| self.uuid_v4())
    }
}
