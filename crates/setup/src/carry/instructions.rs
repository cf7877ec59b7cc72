//! Instruction files differ only in their names, and in whether they can include others.

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::Result;
use segue::core::config::Scope;
use segue::core::read::files::resolved;

use super::files::Converted;
use super::prompt::read_text;
use super::sections::Sections;
use super::{Job, Side};

pub fn convert(job: &Job<'_>) -> Result<Converted> {
    let (path, text) = (&job.item.path, own_text(&job.item.path)?);
    let folder = |side: &Side| {
        let place = segue::core::config::Place::written(&side.config.instructions, job.item.scope);
        place.and_then(|place| place.path.parent()).map(resolved)
    };
    // A relative path means something else in another folder.
    let still_work =
        job.target.config.instructions_import && folder(job.target) == path.parent().map(resolved);
    let lost: Vec<_> =
        imports(job.source, path, &text).filter(|_| !still_work).map(|(word, _)| word).collect();
    let notes = (!lost.is_empty())
        .then(|| format!("the target will not read the files that it includes: {}", lost.join(", ")));
    Ok(Converted::single(None, text.clone(), notes.into_iter().collect()))
}

/// An instruction file's text without carried sections. Its last line is ended, as adding a section would end it.
pub fn own_text(path: &Utf8Path) -> Result<String> {
    let text = Sections::parse(&read_text(path)?).own;
    Ok(if text.ends_with('\n') { text } else { text + "\n" })
}

/// Whether either file includes the other, so that replacing the target's would lose the text of both.
pub fn are_linked(job: &Job<'_>, existing: &Utf8Path) -> Result<bool> {
    let includes = |side: &Side, outer: &Utf8Path, inner: &Utf8Path| -> Result<bool> {
        Ok(imports(side, outer, &read_text(outer)?).any(|(_, path)| path == resolved(inner)))
    };
    Ok(includes(job.source, &job.item.path, existing)? || includes(job.target, existing, &job.item.path)?)
}

/// Whether `side` reads the instructions at `real_path`, as its own file or through an `@path` in that.
pub fn is_read_by(side: &Side, scope: Scope, real_path: &Utf8Path) -> Result<bool> {
    let mut places = side.config.instructions.iter().filter(|place| place.scope == scope);
    let Some(own) = places.find(|place| place.path.is_file() || resolved(&place.path) == real_path) else {
        return Ok(false);
    };
    Ok(resolved(&own.path) == real_path
        || imports(side, &own.path, &read_text(&own.path)?).any(|(_, path)| path == real_path))
}

/// Each `@path` in `text` that names a file, and that file.
fn imports<'a>(
    side: &'a Side,
    file: &'a Utf8Path,
    text: &'a str,
) -> impl Iterator<Item = (&'a str, Utf8PathBuf)> {
    text.split_whitespace().filter(|_| side.config.instructions_import).filter_map(|word| {
        let word = word.trim_end_matches(['.', ',', ';', ':', ')']);
        let path = word.strip_prefix('@')?;
        let path = path.strip_prefix("~/").map_or(file.parent()?.join(path), |rest| side.home.join(rest));
        path.is_file().then(|| (word, resolved(&path)))
    })
}
