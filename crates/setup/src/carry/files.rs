//! Carrying what has files of its own: a skill, a command, a sub-agent or instructions.

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::config::Place;
use segue::core::{Error, Result};

use super::inventory::Side;
use super::ledger::Ledger;
use super::sections::Sections;
use super::{EXISTS, Item, Job, UPDATED, commands, instructions, prompt, skills, subagents};
use crate::edit::{self, Edits, Order};
use crate::{Change, Kind, Status};

/// An item in the target's dialect.
#[derive(Default)]
pub struct Converted {
    pub files: Vec<File>,
    pub notes: Vec<String>,
}

pub struct File {
    /// Its path in a skill's folder; `None` if it is the whole item.
    pub name: Option<Utf8PathBuf>,
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

impl Converted {
    pub fn single(name: Option<&str>, text: String, notes: Vec<String>) -> Self {
        Self {
            files: vec![File { name: name.map(Into::into), bytes: text.into(), is_executable: false }],
            notes,
        }
    }
}

impl File {
    fn path(&self, item: &Utf8Path) -> Utf8PathBuf {
        self.name.as_ref().map_or_else(|| item.to_owned(), |name| item.join(name))
    }

    pub fn is_manifest(&self) -> bool {
        self.name.as_deref() == Some(skills::MANIFEST.as_ref())
    }

    fn is_in(&self, item: &Utf8Path) -> bool {
        own_content(&self.path(item))
            .is_some_and(|content| content.trim_ascii_end() == self.bytes.trim_ascii_end())
    }

    /// Whether writing it would change a file that is kept somewhere else.
    fn is_behind_link(&self, item: &Utf8Path) -> bool {
        self.path(item).ancestors().take_while(|part| part.starts_with(item)).any(Utf8Path::is_symlink)
    }
}

pub fn refuse_escape(side: &Side, place: &Place, path: &Utf8Path) -> Result<()> {
    match side.escapes(place, path) {
        true => {
            Err(Error::Refused(format!("{path} is a link that leaves the project; replace it with a copy")))
        }
        false => Ok(()),
    }
}

pub fn carry(job: &Job<'_>, present: &[Item], edits: &mut Edits, ledger: &mut Ledger) -> Result<Change> {
    let Job { item, target, .. } = job;
    let existing = job.counterpart(present);
    let is_shared = |each: &&Item| {
        each.real_path == item.real_path && (each.scope == item.scope || each.name == item.name)
    };
    if let Some(shared) = present.iter().find(is_shared) {
        return Ok(Change { status: Status::Shared, notes: Vec::new(), ..job.change(&shared.path) });
    }
    refuse_escape(job.source, &item.place, &item.path)?;
    let (place, path) = match existing {
        // What the target shares with other agents is theirs too, and is never replaced.
        Some(existing) if existing.place.is_written => (&existing.place, existing.path.clone()),
        _ => destination(job)?,
    };
    let mut change = job.change(&path);
    if let Some(existing) = existing.filter(|_| item.kind == Kind::Instructions) {
        // The file that would be replaced is not the one that is read, where an override hides it.
        for old in [&existing.path, &path] {
            if old.is_file() && instructions::are_linked(job, old)? {
                return Ok(Change { status: Status::Shared, ..job.change(old) });
            }
        }
    }
    let Converted { files, notes } = match item.kind {
        Kind::Skill => skills::convert(job)?,
        Kind::Command => commands::convert(job)?,
        Kind::Subagent => subagents::convert(job)?,
        _ => instructions::convert(job)?,
    };

    let has_link = files.iter().any(|file| file.is_behind_link(&path));
    if let Some(existing) = existing {
        let is_there = |file: &File| {
            file.is_in(&existing.path)
                && (!file.is_executable || skills::is_executable(&file.path(&existing.path)))
        };
        // A skill's source may have lost a file since it was carried.
        let has_more =
            || skills::contents(&existing.path, &mut Vec::new()).is_ok_and(|all| all.len() > files.len());
        let is_update = is_earlier_copy(job, &existing.path, ledger);
        if files.iter().all(is_there) && !(is_update && has_more()) {
            return Ok(job.change(&existing.path));
        } else if is_update {
            change.notes.push(UPDATED.into());
        } else if !job.options.force {
            return Ok(job.change(&existing.path).because(Status::Keep, EXISTS));
        }
        if has_link {
            return Ok(
                change.because(Status::Keep, "it links to something that others may use; remove it first")
            );
        }
    } else if item.kind != Kind::Instructions && (has_link || path.exists() && !is_begun(&path, &files)) {
        return Ok(
            change.because(Status::Keep, "another file or folder is in its place; move that away first")
        );
    }
    let secret = files.iter().find(|file| job.is_secret_in_text(&String::from_utf8_lossy(&file.bytes)));
    if let Some(file) = secret.filter(|_| !job.may_copy_secrets()) {
        job.withhold(&mut change, file.path(&item.path).file_name().unwrap_or_default(), "");
        return Ok(Change { status: Status::Skip, ..change });
    }
    for path in files.iter().map(|file| file.path(&path)) {
        refuse_escape(target, place, &path)?;
        edits.original(&path)?;
    }

    if path.is_dir() {
        let old = skills::contents(&path, &mut Vec::new())?.into_iter();
        for old in old.filter(|old| files.iter().all(|file| file.name.as_ref() != Some(old))) {
            edits.trash(path.join(old));
        }
    }
    change.notes.extend(notes);
    let has_secret = secret.is_some();
    change.notes.extend(has_secret.then(|| "is copied with its secret".into()));
    change.notes.extend(
        existing
            .filter(|old| old.path != path)
            .map(|old| format!("{} stays, and is read too or instead", old.path)),
    );
    for file in files {
        let path = file.path(&path);
        if file.is_manifest() {
            edits.order(&path, Order::Last)?;
        } else if file.is_executable {
            edits.make_executable(&path)?;
        }
        ledger.note(&item.path, path.as_str(), own_content(&path).as_deref(), &file.bytes, has_secret);
        let bytes = match item.kind {
            // The rules and memory in the old file stay.
            Kind::Instructions => {
                let old = Sections::parse(&String::from_utf8_lossy(&edits.bytes(&path)?.unwrap_or_default()));
                Sections { own: String::from_utf8_lossy(&file.bytes).into(), ..old }.to_string().into_bytes()
            }
            _ => file.bytes,
        };
        edits.put(&path, Some(bytes))?;
    }
    Ok(Change { status: if existing.is_some() { Status::Replace } else { Status::Add }, ..change })
}

/// A file's content without the sections that `carry` has added to it.
fn own_content(path: &Utf8Path) -> Option<Vec<u8>> {
    let bytes = edit::read(path).ok()??;
    Some(str::from_utf8(&bytes).map(|text| Sections::parse(text).own.into_bytes()).unwrap_or(bytes))
}

/// Whether all at `path` is as an earlier run wrote it from the job's item.
fn is_earlier_copy(job: &Job<'_>, path: &Utf8Path, ledger: &Ledger) -> bool {
    let is_ours = |file: &Utf8Path| {
        own_content(file).is_some_and(|content| ledger.may_update(job, file.as_str(), &content))
    };
    match path.is_dir() {
        true => skills::contents(path, &mut Vec::new())
            .is_ok_and(|all| all.iter().all(|name| is_ours(&path.join(name)))),
        false => is_ours(path),
    }
}

/// Whether a folder holds nothing but some of these files, as a run that was cut short leaves it.
fn is_begun(folder: &Utf8Path, files: &[File]) -> bool {
    let present = || files.iter().filter(|file| file.is_in(folder)).count();
    skills::contents(folder, &mut Vec::new()).is_ok_and(|all| all.len() == present())
}

fn destination<'a>(job: &Job<'a>) -> Result<(&'a Place, Utf8PathBuf)> {
    let (config, name) = (&job.target.config, job.name());
    let file = |format| Some(format!("{name}.{}", prompt::extension(format)));
    let (places, below) = match (job.item.kind, &config.commands) {
        (Kind::Command, Some(commands)) => (&commands.folders, file(commands.dialect.format)),
        (Kind::Subagent, _) => (&config.subagents.folders, file(config.subagents.dialect.format)),
        (Kind::Instructions, _) => (&config.instructions, None),
        _ => (&config.skills, Some(name.clone())),
    };
    let place = Place::written(places, job.item.scope)
        .ok_or_else(|| Error::Refused(format!("{} has no place for {}", job.target.id, job.item.path)))?;
    Ok((place, below.map_or_else(|| place.path.clone(), |below| place.path.join(below))))
}
