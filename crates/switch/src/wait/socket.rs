//! The waiting end of the line from the agent's hooks.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::Duration;

use tempfile::TempDir;

use super::Event;
use crate::line::{Answer, Request};

const MOST_REQUEST_BYTES: u64 = 64 << 10;
/// A hook writes its request, and later hangs up, at once.
const PATIENCE: Duration = Duration::from_secs(2);

/// A socket in a folder that only its owner can enter. Both go when this is dropped.
pub struct Socket {
    _folder: TempDir,
    path: PathBuf,
}

/// A request, and the way back to the hook that waits for its answer.
pub struct Call {
    pub request: Request,
    pub caller: Reply,
}

pub struct Reply(UnixStream);

impl Socket {
    /// The path of a socket has room for about 100 bytes, so it is in the temporary folder and not with segue's state.
    pub fn listen(events: Sender<Event>) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("segue-")
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir()?;
        let path = folder.path().join("socket");
        let listener = UnixListener::bind(&path)?;
        std::thread::spawn(move || {
            let mut calls = listener.incoming().map_while(Result::ok).filter_map(receive);
            calls.try_for_each(|call| events.send(Event::Called(call)).ok())
        });
        Ok(Self { _folder: folder, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn receive(stream: UnixStream) -> Option<Call> {
    let mut line = String::new();
    stream.set_read_timeout(Some(PATIENCE)).ok()?;
    BufReader::new((&stream).take(MOST_REQUEST_BYTES)).read_line(&mut line).ok()?;
    Some(Call { request: serde_json::from_str(&line).ok()?, caller: Reply(stream) })
}

impl Reply {
    /// Answers, and waits for the hook to hang up. Returns false if it had gone before the answer.
    pub fn send(mut self, answer: &Answer) -> bool {
        let line = serde_json::to_string(answer).unwrap_or_default() + "\n";
        let is_sent = self.0.write_all(line.as_bytes()).is_ok();
        self.0.read_exact(&mut [0]).ok();
        is_sent
    }
}
