//! A project's sessions follow its folder.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use session_core::agent::RunKind;
use session_core::read::files::resolved;

use crate::{Action, Error, Filter, HandOff, Listed, Options, Result, Segue};

/// What [`Segue::move_sessions`] did, or in a dry run would do.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Moved {
    /// Each session that was written for the new folder, the oldest first.
    pub written: Vec<HandOff>,
    /// How many were there already.
    pub already_there: usize,
    /// Why some could not be moved. One does not stop the others.
    pub errors: Vec<Error>,
}

impl Segue {
    /// Gives each session that ran in `old`, or below it, a successor in the same agent that runs in `new`.
    ///
    /// The successor is a native fork where the agent has those. The earlier session stays as it is.
    pub fn move_sessions(&self, old: &Utf8Path, new: &Utf8Path, dry_run: bool) -> Result<Moved> {
        let [old, new] = [old, new].map(|path| self.env().expand(path.as_str(), self.env().cwd()));
        if !new.is_dir() {
            return Err(Error::NotMoved { path: new });
        }
        let spellings = [without_dots(&old), with_links_resolved(&without_dots(&old))];
        let listing = self.list(&Filter { all: true, ..Filter::default() });
        let (mut moved, mut seen) = (Moved::default(), HashSet::new());
        let mut due = Vec::new();
        for Listed { session, row } in listing.sessions {
            let below = row
                .workspace
                .as_deref()
                .and_then(|own| spellings.iter().find_map(|old| own.strip_prefix(old).ok()));
            let is_wanted = row.kind != RunKind::Subagent && !row.is_empty() && !session.is_kept();
            // The new folder may lie inside the old one.
            let is_there = row
                .workspace
                .as_deref()
                .is_some_and(|own| own.starts_with(resolved(&new)) && !old.starts_with(&new));
            if let Some(below) = below.filter(|_| is_wanted && !is_there)
                && seen.insert((row.root().clone(), session.installation.account()))
            {
                due.push((
                    session,
                    Some(new.join(below)).filter(|folder| folder.is_dir()).unwrap_or(new.clone()),
                ));
            }
        }
        if due.is_empty() {
            return Err(Error::NothingToMove { path: old });
        }
        // Agents list by the time of writing, so the oldest goes first.
        for (session, folder) in due.into_iter().rev() {
            let options = Options { cwd: Some(folder), dry_run, ..Options::default() };
            match self.convert(&session, &session.installation, &options) {
                Ok(done) if done.action == Action::Reused => moved.already_there += 1,
                Ok(done) => moved.written.push(done),
                Err(error) => moved.errors.push(error),
            }
        }
        Ok(moved)
    }
}

/// The old folder is gone, so `..` cannot be followed through it.
fn without_dots(path: &Utf8Path) -> Utf8PathBuf {
    let mut clean = Utf8PathBuf::new();
    for part in path.components() {
        if part != camino::Utf8Component::ParentDir || !clean.pop() {
            clean.push(part);
        }
    }
    clean
}

/// As an agent would have recorded the folder while it existed.
fn with_links_resolved(path: &Utf8Path) -> Utf8PathBuf {
    let existing = path.parent().into_iter().flat_map(Utf8Path::ancestors).find(|folder| folder.exists());
    existing
        .and_then(|folder| Some(resolved(folder).join(path.strip_prefix(folder).ok()?)))
        .unwrap_or(path.into())
}
