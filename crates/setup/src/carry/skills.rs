//! A skill is a folder that every agent reads alike, except that some need a name and a description.

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::config::Format;
use segue::core::read::files::resolved;
use segue::core::write::TEMPORARY_PREFIX;
use segue::core::{Error, IoContext, Result};

use super::Job;
use super::files::{Converted, File};
use super::prompt::{self, Prompt};
use crate::edit;

pub const MANIFEST: &str = "SKILL.md";
const MOST_FILES: usize = 2000;
const MOST_BYTES: u64 = 64 << 20;

pub fn convert(job: &Job<'_>) -> Result<Converted> {
    let (folder, mut converted) = (&job.item.path, Converted::default());
    for name in contents(folder, &mut converted.notes)? {
        let path = folder.join(&name);
        converted.files.push(if name.as_str().eq_ignore_ascii_case(MANIFEST) {
            let bytes = manifest(&path, &job.name(), &mut converted.notes)?.into_bytes();
            File { name: Some(MANIFEST.into()), bytes, is_executable: false }
        } else {
            let bytes = edit::read(&path)?.unwrap_or_default();
            File { name: Some(name), bytes, is_executable: is_executable(&path) }
        });
    }
    match converted.files.iter().any(File::is_manifest) {
        true => Ok(converted),
        false => Err(Error::unreadable(
            folder,
            format!("its {MANIFEST} is a link out of it; replace that with a copy"),
        )),
    }
}

/// The manifest as it is, if the strictest agent would take it.
fn manifest(path: &Utf8Path, name: &str, notes: &mut Vec<String>) -> Result<String> {
    let (mut prompt, text) = (Prompt::read(path, Format::Markdown)?, prompt::read_text(path)?);
    let missing: Vec<_> =
        ["name", "description"].into_iter().filter(|key| !prompt.settings.contains_key(*key)).collect();
    if missing.is_empty() && prompt.is_well_formed && text.starts_with("---") {
        return Ok(text);
    }
    notes.extend((!missing.is_empty()).then(|| format!("is given a {}", missing.join(" and a "))));
    let description = prompt.take_description();
    prompt.settings.entry("name").or_insert(name.into());
    prompt.settings.insert("description".into(), description.into());
    prompt.render(Format::Markdown)
}

/// The files in a skill's folder. A link is followed only to another of them: the rest could be anything.
pub fn contents(folder: &Utf8Path, notes: &mut Vec<String>) -> Result<Vec<Utf8PathBuf>> {
    let (root, mut bytes) = (resolved(folder), 0);
    let (mut files, mut pending) = (Vec::new(), vec![Utf8PathBuf::new()]);
    while let Some(below) = pending.pop() {
        let current = folder.join(&below);
        for entry in current.read_dir_utf8().at("list", &current)? {
            let entry = entry.at("list", &current)?;
            let (path, name) = (entry.path(), below.join(entry.file_name()));
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.extend((entry.file_name() != ".git").then_some(name));
            } else if entry.file_name().starts_with(TEMPORARY_PREFIX) {
                continue;
            } else if path.is_file() && resolved(path).starts_with(&root) {
                bytes += path.metadata().at("read", path)?.len();
                files.push(name);
            } else {
                notes.push(format!("{name} is left out: it is no file of the skill's own"));
            }
            if files.len() > MOST_FILES || bytes > MOST_BYTES {
                return Err(Error::unreadable(
                    folder,
                    "it has over 2,000 files or 64 MB; link to it instead",
                ));
            }
        }
    }
    files.sort();
    Ok(files)
}

#[cfg(unix)]
pub fn is_executable(path: &Utf8Path) -> bool {
    path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o100 != 0)
}

#[cfg(not(unix))]
pub fn is_executable(_: &Utf8Path) -> bool {
    false
}
