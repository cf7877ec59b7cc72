//! Putting the terminal back as it was, whatever the agent left behind.

use std::io::{Write, stdin, stdout};

use nix::sys::termios::{self, FlushArg, SetArg, Termios};
use nix::unistd::{getpgrp, tcgetpgrp};

/// Ends the keyboard protocols. The main screen and the alternate one each have their own setting.
const PLAIN_KEYS: &str = "\x1b[<99u\x1b[>4;0m";
/// Leaves the alternate screen. Unlike the usual code, this one does not move the cursor on the main screen.
const MAIN_SCREEN: &str = "\x1b[?1047l";
const PLAIN_MODES: &str = concat!(
    "\x1b[?2026l",                                  // synchronised output
    "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l", // mouse reports
    "\x1b[?1004l\x1b[?2031l",                       // reports of focus and of the colour scheme
    "\x1b[?2004l",                                  // bracketed paste
    "\x1b[?1l\x1b>",                                // application keys
    "\x1b7\x1b[r\x1b8",                             // the scrolling region, without moving the cursor
    "\x1b[?7h\x1b[0m\x1b[?25h",                     // wrapping, colours and a visible cursor
);
/// Moves to a fresh line below whatever is on the screen.
const LAST_LINE: &str = "\x1b[999;1H\n";

/// The terminal's settings from before the agent started.
pub struct Terminal(Option<Termios>);

impl Terminal {
    pub fn save() -> Self {
        Self(termios::tcgetattr(stdin()).ok())
    }

    /// `was_cut_short` says that the agent did not end by itself, and so may have left the cursor anywhere.
    pub fn restore(&self, was_cut_short: bool) {
        let (Some(saved), Ok(now)) = (&self.0, termios::tcgetattr(stdin())) else { return };
        // In the background the terminal is the shell's, and touching it would stop segue.
        if tcgetpgrp(stdin()).is_ok_and(|owner| owner != getpgrp()) {
            return;
        }
        let was_left_raw = now.local_flags != saved.local_flags;
        termios::tcsetattr(stdin(), SetArg::TCSANOW, saved).ok();
        let below = if was_left_raw || was_cut_short { LAST_LINE } else { "" };
        write!(stdout(), "{PLAIN_KEYS}{MAIN_SCREEN}{PLAIN_KEYS}{PLAIN_MODES}{below}")
            .and_then(|()| stdout().flush())
            .ok();
        if was_left_raw {
            // Mouse reports that nobody read would reach the next program as typing.
            termios::tcflush(stdin(), FlushArg::TCIFLUSH).ok();
        }
    }
}

/// Asks the terminal for a desktop notice, which leaves the agent's screen alone. `text` must be printable.
pub fn alert(text: &str) {
    write!(stdout(), "\x1b]9;{}\x07", text.replace('\n', " ")).and_then(|()| stdout().flush()).ok();
}
