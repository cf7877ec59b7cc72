//! Tool outputs that an agent saved in files beside a session, which its clean-up deletes with the session.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use segue::Session;
use session_core::read::files;
use session_core::write::{Content, Step, WriteLock};
use session_core::{Env, Part, Result, Transcript};

/// An output names its file within this many bytes of its start.
const POINTER_BYTES: usize = 1024;

/// Copies the session's saved outputs into `folder`, but for those that are there already.
pub fn keep(env: &Env, session: &Session, folder: &Utf8Path) -> Result<()> {
    let length = |path: &Utf8Path| path.metadata().ok().map(|file| file.len());
    let copy = |original: Utf8PathBuf| {
        let path = folder.join(original.file_name()?);
        // A link could lead to any file of the user's.
        (!original.is_symlink() && original.is_file() && length(&path) < length(&original)).then_some(())?;
        let content = Content::new(move |out| io::copy(&mut std::fs::File::open(original)?, out).map(drop));
        Some(Step::Replace { path, content })
    };
    let steps: Vec<_> = session
        .installation
        .agent
        .store
        .saved_outputs(&session.locator)
        .into_iter()
        .filter_map(copy)
        .collect();
    if !steps.is_empty() {
        WriteLock::acquire(env)?.commit_steps(steps)?;
    }
    Ok(())
}

/// Adds the path of the copy in `folder` to each output that names a saved file.
pub fn point_to_copies(transcript: &mut Transcript, folder: &Utf8Path) {
    let copies = files::children(folder).unwrap_or_default();
    let outcomes = transcript
        .entries
        .iter_mut()
        .flat_map(|entry| entry.calls_mut())
        .filter_map(|call| call.outcome.as_mut());
    for outcome in outcomes {
        let Some(text) = outcome.parts.first().and_then(Part::as_text) else { continue };
        let start = &text[..text.floor_char_boundary(POINTER_BYTES)];
        if let Some(copy) =
            copies.iter().find(|copy| copy.file_name().is_some_and(|name| start.contains(name)))
        {
            outcome.parts.push(Part::Text(format!("[segue: a copy of that file is at {copy}]")));
        }
    }
}
