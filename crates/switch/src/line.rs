//! The line between an agent's hook and the segue that waits behind the agent: one request, one answer.

use camino::Utf8PathBuf;
use segue::core::agent::Quota;
use segue::core::{AgentId, SessionId};
use segue::{CopyOptions, Env};
use serde::{Deserialize, Serialize};

/// The variable that names the socket of the waiting segue.
pub const SOCKET: &str = "SEGUE_WAITING";

/// It names agents and sessions, and never a program or an argument: what to run is the waiting segue's choice.
#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    /// The process that asks.
    pub pid: u32,
    pub agent: AgentId,
    pub session: SessionId,
    pub topic: Topic,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Topic {
    /// The person has sent a prompt.
    Prompt,
    /// A turn has ended, well or not.
    TurnEnded,
    /// The agent has met this limit, and waits to try again.
    Stalled(Quota),
    Switch(Switch),
}

/// What the person asks for with `/segue`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Switch {
    /// The agent or account to go on in.
    pub target: AgentId,
    /// Scope, budget and masking.
    pub copy: CopyOptions,
    /// The folder to go on in, if not the session's own.
    pub cwd: Option<Utf8PathBuf>,
    /// Whether to make an independent session.
    pub new: bool,
    /// Whether to take up an unfinished turn on arrival.
    pub go: bool,
    /// Where to go on at a limit from now on, if that changes.
    pub then: Option<Vec<AgentId>>,
    /// Whether it came as a shell command, which a model can run as well as a person.
    pub is_command: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    /// The request is not from the agent on the waiting segue's terminal, or not from the person.
    NotMine,
    /// There is nothing to say.
    Noted,
    /// Text for the person.
    Say(String),
    /// Text for the person; the prompt must not reach the model.
    Block(String),
}

/// Asks the waiting segue. With none, or one that has died, the answer is [`Answer::NotMine`].
#[cfg(unix)]
pub fn ask(env: &Env, request: &Request) -> Answer {
    use std::io::{BufRead, BufReader, Write};
    let exchange = || {
        let mut stream = std::os::unix::net::UnixStream::connect(env.var(SOCKET)?).ok()?;
        // Only a switch is worth a long wait. Anything else would hold up the person's prompt.
        let patience = if matches!(request.topic, Topic::Switch(_)) { 600 } else { 30 };
        stream.set_read_timeout(Some(std::time::Duration::from_secs(patience))).ok()?;
        stream.write_all((serde_json::to_string(request).ok()? + "\n").as_bytes()).ok()?;
        let mut line = String::new();
        BufReader::new(stream).read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    };
    exchange().unwrap_or(Answer::NotMine)
}

/// Nobody waits behind an agent on this system.
#[cfg(not(unix))]
pub fn ask(_: &Env, _: &Request) -> Answer {
    Answer::NotMine
}
