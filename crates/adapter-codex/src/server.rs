//! Asking Codex's app server: the background one if it is running, else one started for the request.

use std::io;
use std::time::Duration;

use camino::Utf8Path;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use session_core::kit::*;

use crate::paths;

const PROGRAM: &str = "codex";
/// The background server answers in milliseconds.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
struct Reply {
    id: Option<u32>,
    result: Option<Value>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

impl Reply {
    /// The answer to request `id`, if that is what `message` is.
    fn to<T: DeserializeOwned>(id: u32, message: &str) -> Option<io::Result<T>> {
        let reply = serde_json::from_str::<Self>(message).ok().filter(|reply| reply.id == Some(id))?;
        match (reply.result, reply.error) {
            (_, Some(refusal)) => Some(Err(io::Error::other(refusal.message))),
            (result, None) => Some(serde_json::from_value(result?).map_err(Into::into)),
        }
    }
}

fn greeting() -> [Value; 2] {
    let client = json!({"name": "segue", "version": env!("CARGO_PKG_VERSION")});
    [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
    ]
}

/// Names a thread. That also puts it in the index, and Codex's picker lists only the threads in its index.
pub fn name_thread(env: &Env, id: &SessionId, name: &str) -> Result<()> {
    let (method, params) = ("thread/name/set", json!({"threadId": id, "name": name}));
    let answer: io::Result<IgnoredAny> = match Background::connect(env) {
        Ok(mut server) => server.ask(method, params),
        Err(_) => {
            let requests =
                greeting().into_iter().chain([json!({"id": 2, "method": method, "params": params})]);
            let input = requests.map(|request| format!("{request}\n")).collect();
            let command =
                Command { input, until: Some("\"id\":2".into()), ..Command::new([PROGRAM, "app-server"]) };
            let output = env.run(&command)?.stdout;
            output.lines().find_map(|line| Reply::to(2, line)).unwrap_or(Ok(IgnoredAny))
        }
    };
    answer.map(drop).map_err(|cause| Error::Program { program: PROGRAM.into(), cause: cause.to_string() })
}

/// Whether the background server has the thread loaded for nobody, as it does for a minute after a window closes.
///
/// The server does not say who is connected. So any window in the workspace counts, unless it was started on
/// another thread.
pub fn is_lingering(env: &Env, id: &SessionId, workspace: Option<&Utf8Path>) -> bool {
    let may_show_it = |process: &Process| {
        let has = |word: &str| process.argv.iter().any(|each| each == word);
        let names_another =
            process.argv.iter().any(|word| word.len() == id.as_str().len() && word.split('-').count() == 5);
        let is_here = process.cwd.as_deref().zip(workspace).is_none_or(|(a, b)| a == b);
        if has("app-server") { has("proxy") } else { has(id.as_str()) || is_here && !names_another }
    };
    let is_idle = || {
        let thread = Background::connect(env)
            .and_then(|mut server| server.ask::<Value>("thread/read", json!({"threadId": id})));
        thread.is_ok_and(|answer| answer["thread"]["status"]["type"] == "idle")
    };
    !env.system().processes().iter().any(|process| process.is(PROGRAM) && may_show_it(process)) && is_idle()
}

/// Makes the background server unload a thread. It has no request for that, but archiving does it.
pub fn unload(env: &Env, id: &SessionId) -> io::Result<()> {
    let mut server = Background::connect(env)?;
    server.ask::<IgnoredAny>("thread/archive", json!({"threadId": id}))?;
    server.ask::<IgnoredAny>("thread/unarchive", json!({"threadId": id})).map(drop)
}

#[cfg(unix)]
type Stream = std::os::unix::net::UnixStream;
/// Only its type is needed, as no connection is made.
#[cfg(not(unix))]
type Stream = std::net::TcpStream;

/// A connection to the background server: JSON-RPC over a WebSocket over a Unix socket in Codex's folder.
struct Background {
    socket: tungstenite::WebSocket<Stream>,
    last_id: u32,
}

impl Background {
    fn connect(env: &Env) -> io::Result<Self> {
        // The link's own path may be too long for a socket's address.
        let stream =
            open(&paths::root(env).join("app-server-control/app-server-control.sock").canonicalize()?)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let (socket, _) = tungstenite::client("ws://localhost/", stream)
            .map_err(|error| io::Error::other(error.to_string()))?;
        let (mut server, [hello, ready]) = (Self { socket, last_id: 1 }, greeting());
        server.send(&hello)?;
        server.answer::<IgnoredAny>()?;
        server.send(&ready)?;
        Ok(server)
    }

    fn ask<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> io::Result<T> {
        self.last_id += 1;
        self.send(&json!({"id": self.last_id, "method": method, "params": params}))?;
        self.answer()
    }

    fn send(&mut self, message: &Value) -> io::Result<()> {
        self.socket.send(message.to_string().into()).map_err(io::Error::other)
    }

    fn answer<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        loop {
            let message = self.socket.read().map_err(io::Error::other)?;
            if let Some(answer) = Reply::to(self.last_id, message.to_text().unwrap_or_default()) {
                return answer;
            }
        }
    }
}

#[cfg(unix)]
fn open(path: &std::path::Path) -> io::Result<Stream> {
    Stream::connect(path)
}

#[cfg(not(unix))]
fn open(_: &std::path::Path) -> io::Result<Stream> {
    Err(io::ErrorKind::Unsupported.into())
}
