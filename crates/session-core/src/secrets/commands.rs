//! Flags that hold a password only for certain programs. Flags named like a secret are assignments.

use std::ops::Range;

use crate::secrets::assignments::Quote;
use crate::secrets::shape::{self, WINDOW, byte, run_end};
use crate::secrets::{Secret, urls};

pub(super) struct Flag {
    pub(super) spelling: &'static str,
    programs: &'static [&'static str],
    /// The value is `user:password`.
    has_user: bool,
    /// A blank may come before the value. After `mysql -p`, the next word is a database.
    detached: bool,
}

pub(super) static FLAGS: &[Flag] = &[
    Flag { spelling: " -u", programs: &["curl "], has_user: true, detached: true },
    Flag { spelling: "--user", programs: &["curl "], has_user: true, detached: true },
    Flag { spelling: "--proxy-user", programs: &["curl "], has_user: true, detached: true },
    Flag {
        spelling: " -p",
        programs: &["mysql ", "mysqldump ", "mariadb "],
        has_user: false,
        detached: false,
    },
    Flag { spelling: " -p", programs: &["docker login "], has_user: false, detached: true },
    Flag { spelling: "sshpass -p", programs: &["sshpass "], has_user: false, detached: true },
    Flag { spelling: " -a", programs: &["redis-cli "], has_user: false, detached: true },
];

impl Flag {
    pub(super) fn verify(&self, text: &[u8], anchor: Range<usize>) -> Option<Secret> {
        if &text[anchor.clone()] != self.spelling.as_bytes() {
            return None;
        }
        let command = command_before(text, anchor.end);
        if !self.programs.iter().any(|program| shape::contains(command, program)) {
            return None;
        }
        let start = anchor.end + usize::from(self.detached && matches!(byte(text, anchor.end), b' ' | b'='));
        let mut value = match Quote::read(text, start) {
            Some(quote) => quote.contents(text)?,
            None => start..run_end(text, start, WINDOW, |b| shape::is_bare(b) && !b";|)".contains(&b)),
        };
        let is_whole = byte(text, value.end).is_ascii();
        if self.has_user {
            value.start += memchr::memchr(b':', &text[value.clone()])? + 1;
        }
        let password = &text[value.clone()];
        // In `docker run --name mysql -p3306:3306`, the flag is not the program's.
        let is_port = password.contains(&b':') && password.iter().all(|b| b"0123456789.:".contains(b));
        let follows_mask = text[..value.start].ends_with(crate::secrets::MASK_OPEN.as_bytes());
        (is_whole && !is_port && !follows_mask && urls::is_password(password))
            .then(|| Secret::labelled(text, value, "password"))
    }
}

/// The shell command that reaches `end`, with its continued lines.
fn command_before(text: &[u8], end: usize) -> &[u8] {
    let lead = &text[end.saturating_sub(2 * WINDOW)..end];
    let mut breaks = memchr::memrchr2_iter(b'\n', b'|', lead);
    &lead[breaks.find(|&at| !lead[..at].ends_with(b"\\")).unwrap_or(0)..]
}
