//! Lines of JSON and runs of bytes over a pair of streams. All that arrives is bounded.

use std::io::{self, BufRead, BufWriter, ErrorKind, Read, Write};

use segue::HostName;
use serde::Serialize;
use serde::de::DeserializeOwned;
use session_core::Env;
use session_core::text::one_line;
use session_core::write::Content;

use crate::messages::{Hello, PROTOCOL, Reply};
use crate::{Error, Result};

/// Enough for the ids of a million entries.
const LONGEST_LINE: u64 = 128 << 20;
/// All the bytes of one hand-off.
const MOST_BYTES: u64 = 8 << 30;
/// A shell's start-up files may print this much before segue starts.
const LONGEST_BANNER: u64 = 1 << 20;
const CHUNK: usize = 256 << 10;

pub struct Link<'a> {
    input: &'a mut (dyn BufRead + Send),
    output: &'a mut (dyn Write + Send),
    /// What errors call the other side.
    peer: HostName,
    bytes_left: u64,
    has_heard_hello: bool,
}

impl<'a> Link<'a> {
    pub fn new(
        input: &'a mut (dyn BufRead + Send),
        output: &'a mut (dyn Write + Send),
        peer: HostName,
    ) -> Self {
        Self { input, output, peer, bytes_left: MOST_BYTES, has_heard_hello: false }
    }

    /// Whether segue on the other side has answered at all.
    pub fn has_heard_hello(&self) -> bool {
        self.has_heard_hello
    }

    pub fn say_hello(&mut self, env: &Env) -> Result<()> {
        let release = env!("CARGO_PKG_VERSION").into();
        self.write_line(&Hello { segue_protocol: PROTOCOL, release, name: own_name(env) })
    }

    /// The other side's own name, if it speaks this version.
    pub fn hear_hello(&mut self) -> Result<HostName> {
        let parse = |line: &[u8]| {
            serde_json::from_slice::<Hello>(&line[line.iter().position(|byte| *byte == b'{')?..]).ok()
        };
        let mut lines = self.input.take(LONGEST_BANNER).split(b'\n');
        let hello = lines.by_ref().map_while(io::Result::ok).find_map(|line| parse(&line));
        let (hello, host) =
            (hello.ok_or_else(|| dropped(ErrorKind::UnexpectedEof.into()))?, self.peer.clone());
        self.has_heard_hello = true;
        match hello.segue_protocol.cmp(&PROTOCOL) {
            std::cmp::Ordering::Equal => Ok(hello.name),
            std::cmp::Ordering::Less => Err(Error::TooOld { host }),
            std::cmp::Ordering::Greater => Err(Error::TooNew { host, release: one_line(&hello.release, 40) }),
        }
    }

    pub fn send(&mut self, message: &impl Serialize) -> Result<()> {
        self.write_line(&Reply::Ok(message))
    }

    pub fn send_error(&mut self, error: &Error) -> Result<()> {
        self.write_line(&Reply::<()>::Error(error.to_string()))
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = Vec::new();
        self.input.take(LONGEST_LINE).read_until(b'\n', &mut line).map_err(dropped)?;
        match serde_json::from_slice(&line) {
            Ok(Reply::Ok(message)) => Ok(message),
            Ok(Reply::Error(message)) => {
                Err(Error::There { host: self.peer.clone(), message: one_line(&message, 2000) })
            }
            Err(_) if line.len() as u64 == LONGEST_LINE => Err(nonsense("a line of over 128 MB")),
            Err(_) if !line.ends_with(b"\n") => Err(dropped(ErrorKind::UnexpectedEof.into())),
            Err(error) => {
                Err(nonsense(format!("a line that makes no sense ({})", one_line(&error.to_string(), 200))))
            }
        }
    }

    /// Sends bytes in chunks, each after its length, and then an empty one.
    pub fn send_bytes(&mut self, content: Content<'_>) -> Result<()> {
        let mut chunks = BufWriter::with_capacity(CHUNK, Chunks(self.output));
        let sent = content.write_to(&mut chunks).and_then(|()| chunks.flush());
        drop(chunks);
        sent.and_then(|()| self.output.write_all(&[0; 4])).and_then(|()| self.output.flush()).map_err(dropped)
    }

    /// Copies what [`Link::send_bytes`] sent. `failed` names an error of `out`.
    pub fn receive_bytes(&mut self, out: &mut impl Write, failed: impl Fn(io::Error) -> Error) -> Result<()> {
        let mut chunk = Vec::new();
        loop {
            let mut length = [0; 4];
            self.input.read_exact(&mut length).map_err(dropped)?;
            let length = u32::from_be_bytes(length) as usize;
            self.bytes_left = self.bytes_left.saturating_sub(length as u64);
            match length {
                0 => return Ok(()),
                _ if length > CHUNK || self.bytes_left == 0 => {
                    return Err(nonsense("more than 8 GB, or a chunk that is too long"));
                }
                _ => chunk.resize(length, 0),
            }
            self.input.read_exact(&mut chunk).map_err(dropped)?;
            out.write_all(&chunk).map_err(&failed)?;
        }
    }

    fn write_line(&mut self, message: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(message).map_err(|error| dropped(error.into()))?;
        line.push(b'\n');
        self.output.write_all(&line).and_then(|()| self.output.flush()).map_err(dropped)
    }
}

struct Chunks<'a>(&'a mut (dyn Write + Send));

impl Write for Chunks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK)];
        if !chunk.is_empty() {
            self.0.write_all(&(chunk.len() as u32).to_be_bytes())?;
            self.0.write_all(chunk)?;
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// This machine's name, by which another's `share_with` knows it.
pub fn own_name(env: &Env) -> HostName {
    env.system().host_name().and_then(|name| name.parse().ok()).unwrap_or_default()
}

fn dropped(cause: io::Error) -> Error {
    Error::Dropped { cause }
}

pub fn nonsense(what: impl Into<String>) -> Error {
    Error::Nonsense { what: what.into() }
}
