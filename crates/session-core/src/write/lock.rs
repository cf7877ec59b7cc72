use std::fs::{self, File};
use std::io::{Read, Seek, Write};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::in_place::cut_off_part;
use super::staging::{create_folders, keep_owner, private_options};
use crate::env::Command;
use crate::{Env, Error, IoContext, Result};

/// The right to write to the stores. One segue holds it at a time, so two conversions give one copy.
///
/// Its file is also a journal of what is under way. Whoever takes the lock next finishes or removes what
/// a killed process left.
#[derive(Debug)]
pub struct WriteLock {
    pub(super) env: Env,
    journal: File,
    path: Utf8PathBuf,
}

/// Something that must not be left as it is.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Pending {
    /// Remove `path`, unless the write got as far as creating `unless`.
    Remove { path: Utf8PathBuf, unless: Option<Utf8PathBuf> },
    /// Cut `path` back to `length`, if only a part of `lines` was added to it.
    Append { path: Utf8PathBuf, length: u64, lines: String },
    /// Run `command` again, and `undo` if it fails.
    Import { command: Box<Command>, undo: Option<Command> },
}

impl WriteLock {
    /// Waits for the lock, and repairs what an interrupted write left.
    pub fn acquire(env: &Env) -> Result<Self> {
        create_folders(&Self::folder(env), &mut Vec::new())?;
        let is_new = Self::folder(env).join("write.lock").symlink_metadata().is_err();
        let mut lock = Self::open(env, private_options().create(true))?;
        if is_new {
            keep_owner(&lock.journal, lock.path.parent());
        }
        lock.journal.lock().map_err(|cause| {
            Error::Refused(format!(
                "cannot lock {}: {cause}; its file system may have no locks, as some network folders do not, \
                 so set XDG_STATE_HOME to a folder on a local disk",
                lock.path
            ))
        })?;
        lock.repair()?;
        Ok(lock)
    }

    /// Repairs what an interrupted write left, for a program that may not write itself. It never waits.
    pub fn recover(env: &Env) {
        if let Ok(mut lock) = Self::open(env, &mut private_options())
            && lock.journal.try_lock().is_ok()
        {
            lock.repair().ok();
        }
    }

    fn open(env: &Env, options: &mut fs::OpenOptions) -> Result<Self> {
        let path = Self::folder(env).join("write.lock");
        let journal = options.read(true).write(true).open(&path).at("open", &path)?;
        Ok(Self { env: env.clone(), journal, path })
    }

    pub(super) fn folder(env: &Env) -> Utf8PathBuf {
        env.state_home().join("segue")
    }

    fn repair(&mut self) -> Result<()> {
        let mut journal = Vec::new();
        self.journal.read_to_end(&mut journal).at("read", &self.path)?;
        if journal.is_empty() {
            return Ok(());
        }
        let pending: Vec<Pending> =
            serde_json::Deserializer::from_slice(&journal).into_iter().map_while(Result::ok).collect();
        // A repair that fails must not keep every later write from happening.
        for each in &pending {
            if let Pending::Import { command, undo } = each
                && self.env.run(command).is_err()
            {
                undo.as_ref().map(|undo| self.env.run(undo));
            }
        }
        for each in &pending {
            match each {
                Pending::Remove { path, unless } if !unless.as_deref().is_some_and(Utf8Path::exists) => {
                    fs::remove_file(path).ok();
                }
                Pending::Append { path, length, lines } => {
                    cut_off_part(path, *length, lines.as_bytes()).ok();
                }
                _ => {}
            }
        }
        self.clear()
    }

    pub(super) fn record(&mut self, pending: &Pending) -> Result<()> {
        let line = serde_json::to_vec(pending).map_err(std::io::Error::from);
        line.and_then(|line| self.journal.write_all(&line)).at("write", &self.path)
    }

    pub(super) fn clear(&mut self) -> Result<()> {
        self.journal.set_len(0).and_then(|()| self.journal.rewind()).at("write", &self.path)
    }
}
