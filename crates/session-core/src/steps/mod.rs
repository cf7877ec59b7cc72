//! Preparing entries for a target: scope, mask, lower, make portable, fit, frame.

mod cost;
mod digest;
mod error_media;
mod fit;
mod frame;
mod mask;
mod media;
mod portable;
mod scope;

use rayon::prelude::*;

pub use self::cost::{Cost, estimate_tokens};
pub use self::error_media::restore_error_media;
pub(crate) use self::frame::is_by_segue;
pub use self::frame::{Handover, is_segue_text, note_interleaving};
pub use self::mask::mask;
pub use self::portable::is_refused;
pub use self::scope::scope;
use crate::agent::{Images, Profile};
use crate::marks::CopyOptions;
use crate::secrets::Masked;
use crate::tools::Lowering;
use crate::{Body, Entry, Loss, Report};

/// The agent that entries are prepared for.
#[derive(Debug, Clone, Copy)]
pub struct Target<'a> {
    /// Its name and tools.
    pub lowering: Lowering<'a>,
    /// What it can take.
    pub profile: Profile,
    /// What the user asked for.
    pub options: CopyOptions,
}

impl Target<'_> {
    /// Prepares the entries of a new session: lowered, portable, fitted and framed. The report lists their masks.
    pub fn prepare(&self, entries: &mut Masked<Vec<Entry>>, handover: &Handover<'_>) -> Report {
        let mut report = self.translate(entries);
        let entries = &mut entries.content;
        fit::fit(entries, self, handover, &mut report);
        report.merge(self.finish(&[], entries, handover));
        report
    }

    /// Prepares entries to follow `held`, a session's own. They are not fitted: see [`Target::has_room`].
    pub fn prepare_more(
        &self,
        held: &[Entry],
        entries: &mut Masked<Vec<Entry>>,
        handover: &Handover<'_>,
    ) -> Report {
        let mut report = self.translate(entries);
        report.merge(self.finish(held, &mut entries.content, handover));
        report
    }

    /// Whether the model's view of `held` can take `more`.
    ///
    /// A copy may grow past the budget that it was fitted to, up to what the agent itself would allow.
    pub fn has_room(&self, held: &[Entry], more: &[Entry]) -> bool {
        let held = Cost::of_view(held);
        let tokens = self.options.budget.unwrap_or(self.profile.capacity());
        // A session that the agent already trims is no worse off for growing.
        let bytes = if held.bytes > self.soft_bytes() { Cost::MOST.bytes } else { self.soft_bytes() };
        (held + Cost::of_view(more)).is_within(&Cost {
            tokens,
            bytes,
            images: Cost::MOST.images * 2,
            ..Cost::MOST
        })
    }

    /// An explicit budget overrides the size at which the agent trims.
    fn soft_bytes(&self) -> usize {
        self.profile.trims_above.filter(|_| self.options.budget.is_none()).unwrap_or(Cost::MOST.bytes)
    }

    /// The steps that look at one entry at a time, in one pass while it is in the cache.
    fn translate(&self, entries: &mut Masked<Vec<Entry>>) -> Report {
        let mut report = for_each_entry(&mut entries.content, |entry, report| {
            if let Body::Reply(reply) = &mut entry.body {
                // A prefix would hide an illegal name until it comes off again.
                let renamed = reply.calls.iter_mut().map(|call| portable::make_name_legal(&mut call.name));
                report.add(Loss::CallRepaired, renamed.map(usize::from).sum());
                self.lowering.lower_all(&mut reply.calls, entry.trace.agent, report);
            }
            portable::make_portable(entry, &self.profile, report);
        });
        report.add_secrets(entries.secrets());
        report
    }

    fn finish(&self, held: &[Entry], entries: &mut Vec<Entry>, handover: &Handover<'_>) -> Report {
        error_media::move_to_notes(entries, handover);
        // Converting is slow, so only the images that are still in the model's view are.
        let hidden = entries.partition_point(|entry| !entry.is_sent());
        let has_summary = hidden > 0 || held.first().is_some_and(|first| !first.is_sent());
        let images = match self.profile.images {
            Images::DroppedAfterSummary if !has_summary => Images::Sent,
            images => images,
        };
        let mut report = for_each_entry(&mut entries[hidden..], |entry, report| {
            media::finish_images(entry, images, report)
        });
        portable::make_call_ids_unique(held, entries, &self.profile, &mut report);
        frame::frame(held, entries, handover);
        report
    }
}

fn for_each_entry(entries: &mut [Entry], step: impl Fn(&mut Entry, &mut Report) + Sync) -> Report {
    let run = |chunk: &mut [Entry]| {
        let mut report = Report::default();
        chunk.iter_mut().for_each(|entry| step(entry, &mut report));
        report
    };
    const CHUNK: usize = 16;
    if entries.len() <= CHUNK {
        return run(entries);
    }
    entries.par_chunks_mut(CHUNK).map(run).collect::<Vec<_>>().into_iter().collect()
}
