//! Sessions that their own agent would refuse, or lose turns of.

use std::collections::HashSet;

use session_core::text::counted;
use session_core::{Loss, Transcript, steps};

use crate::follow::is_forgotten;
use crate::transfer::Transfer;
use crate::{HandOff, Options, Result, Segue, Session};

/// What would make an agent refuse a session or lose turns of it, each in a few words. Empty if it is healthy.
///
/// ```
/// let pi = r#"{"type":"session","version":3,"id":"s1","cwd":"/shop"}
/// {"type":"message","id":"a","message":{"role":"user","content":"Fix the cart"}}
/// {"type":"message","id":"b","parentId":"a","mess"#;
/// let segue = segue::Segue::new(segue::Env::new("/nowhere"));
/// assert_eq!(segue::damage(&segue.decode(pi.as_bytes(), "s1".as_ref())?), ["1 damaged record"]);
/// # Ok::<(), segue::Error>(())
/// ```
pub fn damage(transcript: &Transcript) -> Vec<String> {
    let count = |kinds: &[Loss]| kinds.iter().map(|kind| transcript.report.count(*kind)).sum::<usize>();
    let refused = transcript.entries.iter().filter(|entry| steps::is_refused(entry)).count();
    let forgotten = transcript.entries.iter().filter(|entry| is_forgotten(transcript, entry)).count();
    let kinds = [
        (transcript.meta.has_byte_order_mark.into(), "byte-order mark", ""),
        (count(&[Loss::DamagedRecord, Loss::RepairedRecord]), "damaged record", ""),
        (count(&[Loss::RelinkedRecord]), "gap", " between its records"),
        (count(&[Loss::RecoveredTurn]) + forgotten, "turn", " that the agent has lost track of"),
        (count(&[Loss::MissingHistory]), "earlier part", " missing"),
        (count(&[Loss::OrphanResult]), "tool result", " without a call"),
        (refused, "message", " with an image or a call that models refuse"),
    ];
    let found = kinds.into_iter().filter(|(count, ..)| *count > 0);
    found.map(|(count, noun, rest)| counted(count, noun) + rest).collect()
}

impl Segue {
    /// Gives the session's own agent a healthy session with the whole conversation, or with a
    /// [`budget`](crate::CopyOptions::budget) a smaller one. A session that is healthy already is given as it is.
    ///
    /// The agent's own records are kept up to the turn in which the damage begins. The damaged session stays.
    pub fn repair(&self, session: &Session, options: &Options) -> Result<HandOff> {
        let target = self.owner_of(session)?;
        target.writer()?;
        let lock = self.lock_unless(options.dry_run)?;
        let mut conversation = self.gather(session, options)?;
        // The provider that numbered the calls takes them back, so `resume` leaves them. Any other refuses them.
        let mut seen = HashSet::new();
        let reuses_id = conversation.transcript(0).conversation().position(|(_, entry, _)| {
            entry.is_sent() && entry.calls().iter().any(|call| !seen.insert(call.id.clone()))
        });
        let first_refused = &mut conversation.outlines[0].first_refused;
        *first_refused = first_refused.iter().copied().chain(reuses_id).min();
        Transfer::new(self, conversation, options, lock).finish_in(target)
    }
}
