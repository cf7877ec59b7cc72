//! Carrying rules and memory. No two agents keep them alike, so each file becomes a section of the target's
//! instructions.

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::config::{Format, Place, Scope};
use segue::core::read::files::resolved;
use segue::core::{Error, Result};
use serde_json::Value;

use super::files::refuse_escape;
use super::ledger::Ledger;
use super::prompt::Prompt;
use super::sections::{Section, Sections};
use super::{Job, Options, Side, UPDATED, instructions};
use crate::edit::{self, Edits};
use crate::{Change, Kind, Status};

pub fn carry(job: &Job<'_>, edits: &mut Edits, ledger: &mut Ledger) -> Result<Change> {
    let Job { item, source, target, .. } = job;
    refuse_escape(source, &item.place, &item.path)?;
    let Some(place) = destination(job, edits)? else {
        let reason =
            "the file that it would go into is overridden, or is the source's own; add it there yourself";
        return Ok(job.change(&item.path).because(Status::Skip, reason));
    };
    let mut change = job.change(&place.path);
    let is_out_of_project = item.scope != place.scope;
    let text = text_of(job, is_out_of_project)?;
    let shown = source
        .project()
        .filter(|_| place.scope == Scope::Project)
        .and_then(|root| item.path.strip_prefix(root).ok());
    let section = Section::new(format!("{} {}", source.id, shown.unwrap_or(&item.path)), &text);

    let mut file = read(edits, &place.path)?;
    let existing = file.sections.iter().position(|each| each.origin == section.origin);
    match existing.map(|index| &file.sections[index]) {
        Some(old) if *old == section => return Ok(change),
        Some(old) if old.is_edited() && !job.options.force => {
            return Ok(change.because(Status::Keep, "it was edited there; --force replaces it"));
        }
        _ => {}
    }
    // A new file hides the one that the target has read in its place so far, and so starts with that one's text.
    let hidden = hidden_by(target, place, edits)?;
    if let Some(hidden) = &hidden {
        file.own = instructions::own_text(hidden)?;
        change.notes.push(format!("the new file starts with a copy of {hidden}, which it hides"));
    }
    let has_secret = job.is_secret_in_text(&text) || hidden.is_some() && job.is_secret_in_text(&file.own);
    if has_secret && !job.may_copy_secrets() {
        change.notes.clear();
        job.withhold(&mut change, "it", "");
        return Ok(Change { status: Status::Skip, ..change });
    }
    if let Some(hidden) = &hidden {
        ledger.note(hidden, place.path.as_str(), None, file.own.as_bytes(), has_secret);
    }
    change.notes.extend(
        is_out_of_project.then(|| "goes into your own instructions, marked as for this project only".into()),
    );
    change.notes.extend(existing.map(|_| UPDATED.into()));
    match existing {
        Some(index) => file.sections[index] = section,
        None => file.sections.push(section),
    }
    edits.put(&place.path, Some(file.to_string().into_bytes()))?;
    Ok(Change { status: if existing.is_some() { Status::Replace } else { Status::Add }, ..change })
}

/// Removes the sections that were made from files which `source` no longer has.
pub fn remove_stale(
    source: &Side,
    target: &Side,
    options: &Options,
    edits: &mut Edits,
) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for place in target.config.instructions.iter().filter(|place| place.is_written && place.path.is_file()) {
        if target.escapes(place, &place.path) {
            continue;
        }
        let mut file = read(edits, &place.path)?;
        let stale = |section: &Section| {
            let name = section.origin.strip_prefix(source.id.as_str())?.strip_prefix(' ')?;
            let path = source.project().unwrap_or(&source.home).join(name);
            // Another project's files are not among these places, and so are left for a run in that project.
            let mut kinds = options
                .kinds()
                .flat_map(|kind| source.rule_places(kind).iter().map(move |place| (kind, place)));
            let (kind, from) = kinds.find(|(_, place)| path.starts_with(&place.path))?;
            let is_gone = !path.metadata().is_ok_and(|file| file.len() > 0);
            let name = path.strip_prefix(from.path.parent()?).ok()?;
            let change = Change::new(target.id, kind, name.as_str(), &place.path);
            let change = Change { from: Some(source.id), scope: from.scope, ..change };
            (is_gone && !section.is_edited()).then(|| change.because(Status::Remove, "its source is gone"))
        };
        let removals: Vec<_> = file.sections.iter().filter_map(stale).collect();
        if !removals.is_empty() {
            file.sections.retain(|section| stale(section).is_none());
            changes.extend(removals);
            let text = Some(file.to_string()).filter(|text| !text.is_empty() || place.path.is_symlink());
            edits.put(&place.path, text.map(String::into_bytes))?;
        }
    }
    Ok(changes)
}

/// An instruction file as it will be after the edits so far.
fn read(edits: &mut Edits, path: &Utf8Path) -> Result<Sections> {
    Ok(Sections::parse(edit::as_text(path, &edits.bytes(path)?.unwrap_or_default())?))
}

/// The instruction file for the job's item.
///
/// A project's rule goes into the project's file, unless that would change what another agent reads. Then, like
/// memory, which is private, it goes into the user's file.
fn destination<'a>(job: &Job<'a>, edits: &mut Edits) -> Result<Option<&'a Place>> {
    let (item, target) = (job.item, job.target);
    let may_be_shared = item.scope == Scope::Project && item.kind == Kind::Rule;
    for scope in may_be_shared.then_some(Scope::Project).into_iter().chain([Scope::User]) {
        let place = Place::written(&target.config.instructions, scope)
            .ok_or_else(|| Error::Refused(format!("{} has no place for {}", target.id, item.path)))?;
        let earlier = target.config.instructions.iter().take_while(|each| *each != place);
        let is_overridden = earlier.filter(|each| each.scope == scope).any(|each| each.path.is_file());
        let hides_shared_file = scope == Scope::Project && hidden_by(target, place, edits)?.is_some();
        let is_read_by_source = instructions::is_read_by(job.source, scope, &resolved(&place.path))?;
        if !(is_overridden || hides_shared_file || is_read_by_source || target.escapes(place, &place.path)) {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

/// The file that `target` reads for as long as there is none at `place`.
fn hidden_by(target: &Side, place: &Place, edits: &mut Edits) -> Result<Option<Utf8PathBuf>> {
    let mut others = target.config.instructions.iter().filter(|each| each.scope == place.scope);
    let fallback = others.find(|each| each.path.is_file()).map(|each| each.path.clone());
    Ok(if edits.bytes(&place.path)?.is_none() { fallback } else { None })
}

/// The file's text, after the lines that tell a model when it applies.
fn text_of(job: &Job<'_>, is_out_of_project: bool) -> Result<String> {
    let Prompt { settings, body, .. } = Prompt::read(&job.item.path, Format::Markdown)?;
    let project = job.source.project().filter(|_| is_out_of_project);
    let patterns = settings.get("paths").map(|paths| match paths {
        Value::Array(list) => list.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
        other => other.as_str().unwrap_or_default().into(),
    });
    // An index of memories links to the files beside it.
    let folder = job.item.path.parent().filter(|_| job.item.kind == Kind::Memory && body.contains(".md"));
    let conditions = [
        project.map(|root| format!("This section applies only to work in {root}.")),
        patterns.map(|patterns| format!("This section applies only to files that match: {patterns}")),
        folder.map(|folder| format!("The notes that it names are in {folder}.")),
    ];
    Ok(conditions.into_iter().flatten().chain([body]).collect::<Vec<_>>().join("\n\n"))
}
