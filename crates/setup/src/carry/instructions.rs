//! Instruction files differ only in their names, and in whether they can include others.

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::Result;
use segue::core::read::files::resolved;

use super::files::Converted;
use super::prompt::read_text;
use super::{Job, Side};

pub fn convert(job: &Job<'_>) -> Result<Converted> {
    let (path, text) = (&job.item.path, read_text(&job.item.path)?);
    let folder = |side: &Side| {
        let place = segue::core::config::Place::written(&side.config.instructions, job.item.scope);
        place.and_then(|place| place.path.parent()).map(resolved)
    };
    // A relative path means something else in another folder.
    let still_work =
        job.target.config.instructions_import && folder(job.target) == path.parent().map(resolved);
    let lost: Vec<_> =
        imports(job.source, path, &text).filter(|_| !still_work).map(|(word, _)| word).collect();
    let notes = (!lost.is_empty()).then(|| format!("does not include {} there", lost.join(", ")));
    Ok(Converted::single(None, text.clone(), notes.into_iter().collect()))
}

/// Whether either file includes the other, so that replacing the target's would lose the text of both.
pub fn are_linked(job: &Job<'_>, existing: &Utf8Path) -> Result<bool> {
    let includes = |side: &Side, outer: &Utf8Path, inner: &Utf8Path| -> Result<bool> {
        Ok(imports(side, outer, &read_text(outer)?).any(|(_, path)| path == resolved(inner)))
    };
    Ok(includes(job.source, &job.item.path, existing)? || includes(job.target, existing, &job.item.path)?)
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
