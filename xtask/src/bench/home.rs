//! A scratch HOME of generated sessions, and repeated timings in it.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::stopwatch::{Finish, Reading, median};
use crate::project;

/// How often a cell is run: `most` times, or fewer but at least thrice once `time` is spent.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    pub most: usize,
    pub time: Duration,
}

/// A run that takes this long is not repeated.
pub const SLOW: Duration = Duration::from_secs(5);

/// What is removed before each run.
#[derive(Debug, Clone, Copy)]
pub enum Start {
    /// segue's cache, and all else that earlier runs wrote.
    Cold,
    /// Nothing.
    Warm,
}

#[derive(Debug, Clone, Copy)]
pub struct Figure {
    pub median: Duration,
    pub peak_bytes: u64,
    pub runs: usize,
}

#[derive(Debug)]
pub struct Home {
    pub path: Utf8PathBuf,
    /// The entries that are input.
    pub inputs: Vec<Utf8PathBuf>,
}

impl Home {
    /// What the folder holds now is kept between runs.
    pub fn of(path: Utf8PathBuf) -> Self {
        Self { inputs: project::entries(&path), path }
    }

    /// segue's own files go to one folder, apart from every agent's.
    pub fn command(&self, program: &Utf8Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.path).stdin(Stdio::null());
        command.envs([("HOME", self.path.as_str()), ("PATH", "/usr/bin:/bin"), ("TERM", "xterm-256color")]);
        command
            .env("XDG_CACHE_HOME", self.own().join("cache"))
            .env("XDG_STATE_HOME", self.own().join("state"));
        command
    }

    pub fn own(&self) -> Utf8PathBuf {
        self.path.join("segue")
    }

    pub fn clean(&self) -> Result<()> {
        for written in project::entries(&self.path).iter().filter(|entry| !self.inputs.contains(entry)) {
            if written.is_dir() { fs::remove_dir_all(written) } else { fs::remove_file(written) }?;
        }
        Ok(())
    }

    pub fn time(&self, effort: Effort, start: Start, finish: &Finish, argv: &[&str]) -> Result<Figure> {
        self.time_each(effort, |_| {
            if let Start::Cold = start {
                self.clean()?;
            }
            Ok((finish.clone(), argv.iter().map(ToString::to_string).collect()))
        })
    }

    /// Times runs that differ. `prepare` is given each run's number, and returns its finish and its arguments.
    pub fn time_each(
        &self,
        effort: Effort,
        mut prepare: impl FnMut(usize) -> Result<(Finish, Vec<String>)>,
    ) -> Result<Figure> {
        let (began, mut times, mut peak_bytes) = (Instant::now(), Vec::new(), 0);
        loop {
            let (finish, argv) = prepare(times.len())?;
            let mut stopwatch = self.command(&Utf8PathBuf::try_from(std::env::current_exe()?)?);
            stopwatch.args(["stopwatch", &serde_json::to_string(&finish)?, "--"]).args(&argv);
            // Otherwise a program that syncs would wait for what was written or deleted before it started.
            nix::unistd::sync();
            let printed =
                project::stdout(&mut stopwatch).with_context(|| format!("timing {}", argv.join(" ")))?;
            let reading: Reading = serde_json::from_str(&printed)?;
            times.push(reading.time);
            peak_bytes = peak_bytes.max(reading.peak_bytes);
            let runs = times.len();
            if runs == effort.most || times[0] > SLOW || runs >= 3 && began.elapsed() > effort.time {
                return Ok(Figure { median: median(times), peak_bytes, runs });
            }
        }
    }
}
