//! Starting `segue link` on another machine, and telling why that failed.

use std::io::{BufReader, Read};
use std::process::Stdio;

use segue::HostName;
use session_core::Env;
use session_core::env::{Command, Host};
use session_core::text::one_line;

use crate::link::Link;
use crate::{Error, Result};

/// `ssh` runs no login shell, whose PATH would have the folders that installers use. Any shell can start `sh`.
const REMOTE_COMMAND: &str = r#"sh -c 'PATH="$PATH:$HOME/.local/bin:$HOME/.cargo/bin:/opt/homebrew/bin:/usr/local/bin" exec segue link'"#;
/// The exit codes of a shell that finds no program, of a segue that has no `link`, and of `ssh` itself.
const NOT_FOUND: i32 = 127;
const USAGE: i32 = 2;
const SSH_FAILED: i32 = 255;

/// Runs `talk` over one connection. If `is_unattended`, `ssh` fails rather than ask for a password.
pub fn connect<T>(
    env: &Env,
    host: &HostName,
    is_unattended: bool,
    talk: impl FnOnce(&mut Link<'_>) -> Result<T>,
) -> Result<T> {
    let quietly = ["-o", "BatchMode=yes", "-o", "ConnectTimeout=10"].into_iter().filter(|_| is_unattended);
    // A terminal would mangle the bytes, and a link that goes silent must not hang for good.
    let options =
        ["ssh", "-T", "-o", "ServerAliveInterval=15", "-o", "RemoteCommand=none"].into_iter().chain(quietly);
    let command = Command::new(options.chain(["--", host.as_str(), REMOTE_COMMAND]));
    let started = Host::process(env, &command)
        .and_then(|mut ssh| ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn());
    let mut ssh = started.map_err(|_| session_core::Error::NotInstalled { program: "ssh".into() })?;
    let (Some(mut input), Some(output), Some(mut errors)) =
        (ssh.stdin.take(), ssh.stdout.take(), ssh.stderr.take())
    else {
        unreachable!("all three are piped")
    };
    // A connection that `ssh` keeps for later may hold this pipe open, so nobody waits for its end.
    let (say, said) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = [0; 4096];
        for number in 0.. {
            match errors.read(&mut bytes) {
                Ok(length @ 1..) if number < 16 => {
                    drop(say.send(String::from_utf8_lossy(&bytes[..length]).into_owned()))
                }
                Ok(1..) => {}
                _ => break,
            }
        }
    });

    let mut output = BufReader::new(output);
    let mut link = Link::new(&mut output, &mut input, host.clone());
    let result = talk(&mut link);
    let was_reached = link.has_heard_hello();
    drop((input, output));
    let Err(Error::Dropped { cause }) = result else {
        // The answer is whole, and closing the connection need not be waited for.
        std::thread::spawn(move || ssh.wait());
        return result;
    };
    let (code, host) = (ssh.wait().ok().and_then(|status| status.code()), host.clone());
    let said: String =
        std::iter::from_fn(|| said.recv_timeout(std::time::Duration::from_millis(100)).ok()).collect();
    let last_words = said.lines().rfind(|line| !line.trim().is_empty()).map(|line| one_line(line, 300));
    Err(match (code, last_words) {
        (Some(NOT_FOUND), _) => Error::NotInstalled { host },
        (Some(USAGE), _) => Error::TooOld { host },
        (Some(SSH_FAILED), Some(cause)) if !was_reached => Error::Unreachable { host, cause },
        _ => Error::Dropped { cause },
    })
}
