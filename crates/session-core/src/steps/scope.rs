use crate::{Entry, Loss, Transcript};

/// Keeps only the last `turns` turns, each in full even if it was compacted.
pub fn scope(transcript: &mut Transcript, turns: usize) {
    let left_out = transcript.turns().count().saturating_sub(turns.max(1));
    let Some(start) = transcript.turns().nth(left_out).map(|turn| turn.start).filter(|_| left_out > 0) else {
        return;
    };
    transcript.entries.drain(..start);
    // A summary would bring back what the scope leaves out.
    transcript.entries.retain(|entry| !entry.is_summary());
    transcript.entries.iter_mut().for_each(Entry::reveal);
    transcript.report.add(Loss::TurnOutOfScope, left_out);
}
