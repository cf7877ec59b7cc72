//! Which of an import's entries `import --into` adds to a session.

use std::collections::HashSet;

use session_core::{Entry, EntryId, Transcript};

/// The entries of the model's view of `imported` that `session` lacks.
///
/// A message from a text is known only by its words, and people say the same thing twice. So a prompt that the
/// session has is added again if it has a new answer, or if it is all there is and the session has gone on since.
pub(crate) fn missing_from(session: &Transcript, mut imported: Vec<Entry>) -> Vec<Entry> {
    imported.retain(Entry::is_sent);
    let own: Vec<_> = session.entries.iter().filter(|entry| !entry.is_aside()).collect();
    let has: HashSet<_> = own.iter().map(|entry| entry.id).collect();
    let Some(last) = own.last() else { return imported };
    if let [only] = imported.as_mut_slice()
        && only.is_prompt()
        && has.contains(&only.id)
    {
        only.id = repeat_id(only, last);
        return if last.is_prompt() && last.text() == only.text() { Vec::new() } else { imported };
    }
    let mut missing = Vec::new();
    for turn in imported.chunk_by(|_, next| !next.is_prompt()) {
        let Some(first_new) = turn.iter().position(|entry| !has.contains(&entry.id)) else { continue };
        let goes_on = first_new == 0 || missing.is_empty() && turn[first_new - 1].id == last.id;
        if !goes_on && turn[0].is_prompt() {
            missing.push(Entry { id: repeat_id(&turn[0], &turn[first_new]), ..turn[0].clone() });
        }
        missing.extend(turn.iter().filter(|entry| !has.contains(&entry.id)).cloned());
    }
    missing
}

/// An id for `prompt` where it is said again, beside `neighbour`.
fn repeat_id(prompt: &Entry, neighbour: &Entry) -> EntryId {
    EntryId::new(prompt.trace.agent, format!("{}{}", prompt.id, neighbour.id).as_bytes())
}
