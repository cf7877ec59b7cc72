//! Writes seeded sessions in the formats of Claude Code, Codex and Pi.

mod claude;
mod codex;
mod filler;
mod pi;
pub mod sources;
mod turn;

use std::fs::{self, File};
use std::io::Write;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;

pub use self::filler::Filler;
use self::turn::Turn;

/// Opens every session's first prompt, and so its title.
pub const TITLE_WORD: &str = "Ticket";
/// Said once in a history.
pub const RARE_WORD: &str = "quokka";
pub const COMMON_WORDS: &str = "error request";
/// Ten words. Those that are no filler are among the commonest in a history, which is the slow case.
pub const QUESTION: &str = "why does the config file request test return an error";

const CONTEXT_BYTES: usize = 640_000;
const PROJECTS: usize = 30;
const FIRST_DAY: Timestamp = Timestamp::constant(1_767_225_600, 0);

#[derive(Debug, Clone, Copy)]
pub struct Format {
    pub agent: &'static str,
    /// txcript's name for it.
    pub peer_name: &'static str,
    /// Where a new session goes, within HOME.
    path: fn(&Log) -> String,
    write: fn(&mut Log, &Turn),
}

pub const FORMATS: [Format; 3] = [
    Format { agent: "claude", peer_name: "claude_code", path: claude::path, write: claude::write },
    Format { agent: "codex", peer_name: "codex", path: codex::path, write: codex::write },
    Format { agent: "pi", peer_name: "pi", path: pi::path, write: pi::write },
];

#[derive(Debug, Clone)]
pub struct Session {
    pub id: String,
    pub path: Utf8PathBuf,
    pub bytes: usize,
}

/// A session as it is being written.
#[derive(Debug)]
struct Log {
    id: String,
    workspace: Utf8PathBuf,
    random: Rng,
    clock: Timestamp,
    /// What is not yet in the file.
    lines: String,
    records: usize,
    /// The id of the newest record, as JSON.
    leaf: String,
    /// The id of the newest prompt.
    prompt: String,
    tokens: usize,
}

impl Log {
    fn push(&mut self, record: &str) {
        self.lines.extend([record, "\n"]);
        self.records += 1;
        self.clock += SignedDuration::from_millis(self.random.i64(20..4000));
    }

    /// Makes `id` the newest record, and returns its parent as JSON.
    fn chain(&mut self, id: &str) -> String {
        std::mem::replace(&mut self.leaf, format!(r#""{id}""#))
    }
}

fn uuid(random: &mut Rng) -> String {
    let ([a, b], [c, d]) = ([random.u32(..), random.u32(..)], [random.u16(..), random.u16(..)]);
    format!("{a:08x}-{c:04x}-4{:03x}-8{:03x}-{b:08x}{d:04x}", random.u16(..4096), random.u16(..4096))
}

/// A session's file, to which turns can be added.
#[derive(Debug)]
pub struct Growing<'a> {
    filler: &'a Filler,
    format: Format,
    number: usize,
    log: Log,
    file: File,
    session: Session,
    turns: usize,
    /// The bytes that the model has been sent since the last compaction.
    context: usize,
}

impl<'a> Growing<'a> {
    /// Starts session number `number`.
    pub fn new(filler: &'a Filler, home: &Utf8Path, format: Format, number: usize) -> Result<Self> {
        let mut random = Rng::with_seed(number as u64);
        let log = Log {
            id: uuid(&mut random),
            workspace: home.join(format!("code/project-{}", number % PROJECTS)),
            clock: FIRST_DAY + SignedDuration::from_hours(2 * number as i64),
            random,
            lines: String::new(),
            records: 0,
            leaf: "null".into(),
            prompt: String::new(),
            tokens: 0,
        };
        let path = home.join((format.path)(&log));
        [log.workspace.as_path(), path.parent().unwrap_or(home)]
            .into_iter()
            .try_for_each(fs::create_dir_all)?;
        let (file, session) = (File::create(&path)?, Session { id: log.id.clone(), path, bytes: 0 });
        Ok(Self { filler, format, number, log, file, session, turns: 0, context: 0 })
    }

    /// `AGENT:ID`.
    pub fn name(&self) -> String {
        format!("{}:{}", self.format.agent, self.session.id)
    }

    /// Adds at least one turn, and ends with the turn that reaches `size` bytes.
    pub fn grow_to(&mut self, size: usize) -> Result<()> {
        self.add_turn("")?;
        while self.session.bytes < size {
            self.add_turn("")?;
        }
        Ok(())
    }

    /// Adds a turn whose prompt starts with `opening`.
    pub fn add_turn(&mut self, opening: &str) -> Result<()> {
        let Self { filler, number, log, .. } = self;
        let mut turn = Turn::new(filler, &mut log.random, self.turns);
        if self.turns == 0 {
            let rare = if *number == 0 { RARE_WORD } else { "" };
            turn.prompt = format!("{TITLE_WORD} {number}: {}{rare}", turn.prompt);
        } else if !opening.is_empty() {
            turn.prompt = format!("{opening}: {}", turn.prompt);
        }
        if self.context > CONTEXT_BYTES {
            (turn.summary, self.context) = (Some(filler.prose.cut(&mut log.random, 6000)), 0);
        }
        self.context += turn.weight();
        log.tokens = self.context / 4;
        (self.format.write)(log, &turn);
        self.file.write_all(log.lines.as_bytes())?;
        self.session.bytes += log.lines.len();
        self.turns += 1;
        log.lines.clear();
        Ok(())
    }
}

/// Writes session number `number`, which ends with the turn that reaches `size` bytes.
pub fn session(
    filler: &Filler,
    home: &Utf8Path,
    format: Format,
    number: usize,
    size: usize,
) -> Result<Session> {
    let mut growing = Growing::new(filler, home, format, number)?;
    growing.grow_to(size)?;
    Ok(growing.session)
}

/// Writes `count` sessions of about `size` bytes in all: most are small, and a few are very large.
pub fn history(filler: &Filler, home: &Utf8Path, count: usize, size: usize) -> Result<Vec<Session>> {
    let mut random = Rng::with_seed(2);
    let weights: Vec<_> = (0..count).map(|_| filler::log_normal(&mut random, 1.4)).collect();
    let unit = size as f64 / weights.iter().sum::<f64>();
    let write = |(number, weight): (usize, f64)| {
        session(filler, home, FORMATS[[0, 1, 0, 1, 2][number % 5]], number, (weight * unit) as usize)
    };
    weights.into_par_iter().enumerate().map(write).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sessions_are_repeatable_json_with_compactions_and_images() {
        let (filler, (_guard, home)) = (Filler::new().unwrap(), crate::project::scratch("corpus").unwrap());
        for format in FORMATS {
            let generate =
                || fs::read_to_string(session(&filler, &home, format, 0, 4_000_000).unwrap().path).unwrap();
            let text = generate();
            assert!(text == generate(), "{} differs between runs", format.agent);
            assert!((4_000_000..4_600_000).contains(&text.len()));
            text.lines().for_each(|line| drop(serde_json::from_str::<serde_json::Value>(line).unwrap()));
            for part in [RARE_WORD, r#":"compact"#, "image/png"] {
                assert!(text.contains(part), "{} lacks {part}", format.agent);
            }
        }
    }
}
