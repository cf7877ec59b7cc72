//! Bringing the model's view within the target's limits, without a model.
//!
//! The newest turns stay verbatim. Older ones first lose long outputs and images, and then the oldest
//! are hidden behind a digest.

use rayon::prelude::*;

use super::cost::{Cost, SHORT_OUTPUT, Split, is_long_output};
use super::{Handover, Target, digest, media, portable};
use crate::text::keep_ends;
use crate::{Audience, Body, Entry, Loss, Note, NoteKind, Part, Report, turns_of};

/// Shares of the limits, in percent.
const VERBATIM_TURNS: usize = 40;
const LAST_TURN: usize = 80;
const DIGEST: usize = 30;
const LARGEST_DIGEST: usize = 50;

/// The cost of the note for the model and of a closing reply, which are added after fitting.
const FRAME: Cost = Cost { tokens: 250, bytes: 1000, images: 0, items: 2 };

pub(super) fn fit(
    entries: &mut Vec<Entry>,
    target: &Target<'_>,
    handover: &Handover<'_>,
    report: &mut Report,
) {
    let start = entries.partition_point(|entry| !entry.is_sent());
    let mut costs: Vec<_> = entries[start..].par_iter().with_min_len(64).map(Split::of).collect();
    let cost_from = |costs: &[Split], index: usize| costs[index..].iter().map(Split::full).sum::<Cost>();
    let view = &mut entries[start..];
    let last_turn = view.iter().rposition(Entry::is_prompt).unwrap_or(0);

    let tokens = target.options.budget.unwrap_or(target.profile.budget());
    let mut limits = Cost { tokens, bytes: target.soft_bytes(), ..Cost::MOST } - FRAME;
    if cost_from(&costs, 0).is_within(&limits) {
        return;
    }
    if cost_from(&costs, last_turn).bytes > limits.percent(LAST_TURN).bytes
        && limits.bytes < (Cost::MOST - FRAME).bytes
    {
        // The agent would trim whatever else went, so nothing is given up for its sake.
        limits.bytes = (Cost::MOST - FRAME).bytes;
        report.add(Loss::TargetPrunes, 1);
        if cost_from(&costs, 0).is_within(&limits) {
            return;
        }
    }

    // The verbatim part is whole turns, unless the last turn alone is too much.
    let by_turns = cost_from(&costs, last_turn).is_within(&limits.percent(LAST_TURN));
    if !by_turns && let (Some(entry), Some(cost)) = (view.last_mut(), costs.last_mut()) {
        squeeze(entry, limits.percent(LAST_TURN - DIGEST), report);
        *cost = Split::of(entry);
    }
    let reach_back = |end: usize, room: Cost, cost: fn(&Split) -> Cost| {
        let spent = (0..end).rev().scan(Cost::default(), |spent, index| {
            *spent = *spent + cost(&costs[index]);
            spent.is_within(&room).then_some(index)
        });
        spent.filter(|index| *index == 0 || !by_turns || view[*index].is_prompt()).last().unwrap_or(end)
    };
    let least = if by_turns { last_turn } else { view.len() - 1 };
    let verbatim = reach_back(least, limits.percent(VERBATIM_TURNS) - cost_from(&costs, least), Split::full);
    let mut room = limits - cost_from(&costs, verbatim);

    let mut kept = reach_back(verbatim, room, |split| split.lean);
    let mut summary = None;
    if kept > 0 {
        let digest_room = room.zip(limits.percent(DIGEST), usize::min);
        kept = reach_back(verbatim, room - digest_room, |split| split.lean);
        // Whole turns seldom fill their room. The digest takes what they leave.
        let unused = room - costs[kept..verbatim].iter().map(Split::full).sum();
        let digest_room = digest_room.zip(unused.zip(limits.percent(LARGEST_DIGEST), usize::min), usize::max);
        let text = digest::write(entries, start + kept, digest_room, handover);
        room = room - Cost::of_text(&text);
        summary = Some(handover.aside(0, Body::Note(Note::new(NoteKind::Digest, text))));
    }
    room = room - costs[kept..verbatim].iter().map(|split| split.lean).sum();
    trim(entries, start + kept, &costs[kept..verbatim], room, handover, report);

    if let Some(summary) = summary {
        let hidden = &mut entries[start..start + kept];
        hidden
            .iter_mut()
            .for_each(|entry| (entry.audience, entry.trace.digested) = (Audience::PersonOnly, true));
        report.add(Loss::TurnDigested, turns_of(hidden).count());
        entries.insert(start + kept, summary);
    }
}

/// Spends `room` on the media and whole outputs of the newest of these entries, and trims the others.
fn trim(
    entries: &mut [Entry],
    start: usize,
    costs: &[Split],
    mut room: Cost,
    handover: &Handover<'_>,
    report: &mut Report,
) {
    let mut turn = entries[..start + costs.len()].iter().filter(|entry| entry.is_prompt()).count();
    let mut afford = |cost: Cost| cost.is_within(&room).then(|| room = room - cost).is_some();
    // An image in the prompt that set the task is often the task itself.
    let task = digest::goal(entries);
    let goal = task.entries.iter().position(Entry::is_prompt);
    let goal = goal.and_then(|index| (task.start + index).checked_sub(start));
    let goal = goal.filter(|index| costs.get(*index).is_some_and(|split| afford(split.media)));
    let (mut keeps_media, mut keeps_outputs) = (true, true);
    for (index, (entry, split)) in entries[start..].iter_mut().zip(costs).enumerate().rev() {
        keeps_media = keeps_media && (goal == Some(index) || afford(split.media));
        keeps_outputs = keeps_outputs && afford(split.outputs);
        let (is_reply, mut shortened) = (entry.reply().is_some(), false);
        entry.for_each_parts(|parts| {
            for part in parts {
                match part {
                    Part::Media(_) if !keeps_media && goal != Some(index) => {
                        media::replace_by_note(part, "it is old, and the history had to fit", report);
                    }
                    Part::Text(text) if is_reply && !keeps_outputs && is_long_output(text) => {
                        let gap = |bytes| {
                            format!(
                                "\n[segue: {bytes} bytes left out; see `{}`]\n",
                                handover.show_command(turn.max(1))
                            )
                        };
                        *text = keep_ends(text, SHORT_OUTPUT, gap).into_owned();
                        report.add(Loss::OutputShortened, 1);
                    }
                    _ => continue,
                }
                shortened = true;
            }
        });
        entry.trace.shortened |= shortened;
        turn -= usize::from(entry.is_prompt());
    }
}

/// Cuts an entry that alone is too much, by halving the length that its texts may have.
fn squeeze(entry: &mut Entry, room: Cost, report: &mut Report) {
    let mut most = room.bytes.min(room.tokens.saturating_mul(4));
    let mut cuts = 0;
    while !Split::of(entry).full().is_within(&room) && most > 100 {
        let mut cut = |text: &mut String| {
            if text.len() > most + 100 {
                *text = keep_ends(text, most, |_| {
                    "\n[segue: part of this was left out, as it did not fit]\n".into()
                })
                .into_owned();
                cuts = 1;
            }
        };
        let (mut media_room, mut dropped) = (room.percent(50), false);
        entry.for_each_parts(|parts| {
            for part in parts {
                match part {
                    Part::Text(text) => cut(text),
                    Part::Media(media) => {
                        let cost = Cost::of_media(media);
                        if cost.is_within(&media_room) {
                            media_room = media_room - cost;
                        } else {
                            media::replace_by_note(part, "it did not fit", report);
                            dropped = true;
                        }
                    }
                }
            }
        });
        if let Body::Reply(reply) = &mut entry.body {
            cut(&mut reply.text);
            for call in reply.calls.iter_mut().filter(|call| call.input.as_str().len() > most + 100) {
                portable::shorten_input(call, most);
                cuts = 1;
            }
        }
        entry.trace.shortened |= dropped || cuts > 0;
        most /= 2;
    }
    report.add(Loss::TextShortened, cuts);
}
