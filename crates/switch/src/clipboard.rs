//! Offering text to the clipboard of the terminal that an agent runs in.

use std::collections::HashMap;
use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use segue::Env;
use segue::core::env::Command;

/// Sends `text` to the terminal of the nearest parent that is `program`, as OSC 52. The terminal may decline.
///
/// Agents run their hooks with no terminal, so `/dev/tty` is of no use here.
pub fn offer(env: &Env, program: &str, text: &str) -> Option<()> {
    let mut all: HashMap<_, _> = env.system().processes().into_iter().map(|each| (each.pid, each)).collect();
    let own = all.remove(&env.system().pid());
    let agent =
        std::iter::successors(own, |child| all.remove(&child.parent?)).find(|each| each.is(program))?;
    let terminal = env.run(&Command::new(["ps", "-o", "tty=", "-p", &agent.pid.to_string()])).ok()?.stdout;
    let mut terminal = std::fs::File::options().write(true).open(format!("/dev/{}", terminal.trim())).ok()?;
    terminal.write_all(format!("\x1b]52;c;{}\x07", STANDARD.encode(text)).as_bytes()).ok()
}
