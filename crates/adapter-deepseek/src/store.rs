//! Finding and reading sessions.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::atomic::{AtomicBool, Ordering};

use camino::{Utf8Path, Utf8PathBuf};
use session_core::kit::*;

use crate::paths::{MAGIC, home, marks};
use crate::read::{self, End, Header};
use crate::{DeepSeek, ID};

/// The version of a log with this file name.
fn version_of(name: &str) -> Option<u32> {
    let middle = name.strip_prefix("session")?.trim_end_matches(".zstd").strip_suffix(".jsonl")?;
    if middle.is_empty() { Some(0) } else { middle.strip_prefix(".v")?.parse().ok() }
}

/// A log's lines. A frame that is torn or damaged ends them, and sets `is_torn`.
fn open<'a>(path: &Utf8Path, is_torn: &'a AtomicBool) -> Result<Box<dyn Read + Send + 'a>> {
    struct UntilTorn<'a, R>(R, &'a AtomicBool);
    impl<R: Read> Read for UntilTorn<'_, R> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(buffer).or_else(|error| match error.raw_os_error() {
                Some(_) => Err(error),
                None => {
                    self.1.store(true, Ordering::Relaxed);
                    Ok(0)
                }
            })
        }
    }
    let mut file = BufReader::with_capacity(64 << 10, files::open(path)?);
    if !file.fill_buf().at("read", path)?.starts_with(&MAGIC) {
        return Ok(Box::new(file));
    }
    let stored = path.metadata().at("read", path)?.len();
    let decoder = zstd::Decoder::with_buffer(file).at("read", path)?;
    Ok(Box::new(Bounded::expanding(UntilTorn(decoder, is_torn), stored)))
}

pub fn header(path: &Utf8Path) -> Option<Header> {
    let mut head = Vec::new();
    open(path, &AtomicBool::default()).ok()?.take(16 << 10).read_to_end(&mut head).ok()?;
    Header::parse(&String::from_utf8_lossy(&head))
}

impl Store for DeepSeek {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![home(env).join("sessions")]
    }

    /// The harness leaves a log of an older version beside the one that it made from it.
    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let locate = |path: Utf8PathBuf| {
            let id = path.parent()?.file_name().filter(|id| query.matches(id))?.parse().ok()?;
            Some(Locator::new(id, path))
        };
        let logs = files::walk(&home(env).join("sessions"), 2, &|name| version_of(name).is_some())?;
        let found = logs.into_iter().filter_map(locate).collect();
        Ok(files::one_per_id(found, |session| session.path.file_name().and_then(version_of)))
    }

    fn sniff(&self, _: &Env, path: &Utf8Path, _: &str) -> Option<Locator> {
        Some(Locator::new(header(path)?.id.parse().ok()?, path))
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let (path, is_torn) = (&session.path, AtomicBool::default());
        let length = path.metadata().at("read", path)?.len();
        let source = Source {
            session: SessionRef { agent: ID, id: session.id.clone() },
            name: path,
            bytes: open(path, &is_torn)?,
        };
        let mut transcript = read::decode(source, Sidecar::read(&marks(session)), Some(session))?;
        let end = transcript.meta.cursor.take().and_then(|cursor| cursor.get::<End>().copied());
        if is_torn.into_inner() {
            transcript.report.note(Loss::DamagedRecord, format!("{path}: its last frames"));
        } else if path.extension() == Some("zstd") {
            transcript.meta.cursor = end.map(|end| Cursor::new(End { length, ..end }));
        }
        Ok(transcript)
    }
}
