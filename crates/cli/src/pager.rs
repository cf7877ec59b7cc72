//! Long output goes through the person's pager.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::{Child, Command, Stdio};

use anstream::AutoStream;
use segue::Env;

use crate::{launch, output};

/// Runs `write` on the pager if stdout is a terminal, else on stdout. Styles are dropped where they would not show.
pub fn page<T>(env: &Env, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    page_from(env, "", write)
}

/// The same, and if the pager is `less`, it first runs `command`, such as a search.
pub fn page_from<T>(
    env: &Env,
    command: &str,
    write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<T> {
    let colour = AutoStream::choice(&io::stdout());
    let mut pager = io::stdout().is_terminal().then(|| start(env, command)).flatten();
    let sink: Box<dyn Write> = match pager.as_mut().and_then(|pager| pager.stdin.take()) {
        Some(pipe) => Box::new(pipe),
        None => Box::new(io::stdout()),
    };
    let buffered: Box<dyn Write> = Box::new(BufWriter::with_capacity(1 << 16, sink));
    let mut out = AutoStream::new(buffered, colour);
    let written = write(&mut out).and_then(|value| out.flush().map(|()| value));
    drop(out);
    pager.map(|mut pager| pager.wait()).transpose()?;
    written
}

/// `PAGER` is split into words as a shell would, but no shell runs it.
fn start(env: &Env, first_command: &str) -> Option<Child> {
    let chosen = env.vars().find(|(name, _)| *name == "PAGER").map(|(_, value)| value.to_string_lossy());
    let words = shlex::split(&chosen.as_deref().unwrap_or("less").replace(std::path::MAIN_SEPARATOR, "/"))?;
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    // Keep colours, and stay out of the way of what fits on one screen.
    // `-j3` leaves two lines above what a search finds, and `$` ends the command.
    let opening = if first_command.is_empty() { String::new() } else { format!("-j3 +{first_command}$ ") };
    command.args(arguments).env("LESS", format!("-FRX {opening}{}", env.var("LESS").unwrap_or_default()));
    let started = command.stdin(Stdio::piped()).spawn();
    if let (Err(error), Some(_)) = (&started, &chosen) {
        output::warning(format_args!("cannot start PAGER ({program}): {error}"));
    }
    started.ok().inspect(|_| launch::leave_interrupts_to_child())
}
