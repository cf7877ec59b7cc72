//! What a colleague who takes over would want to know of the turns that do not fit.

use std::collections::HashMap;
use std::fmt::Write;

use camino::Utf8Path;

use super::Handover;
use super::cost::Cost;
use super::frame::DIGEST_START;
use crate::text::{counted, keep_ends, one_line};
use crate::{Effect, Entry, NoteKind, Part, Turn, turns_of};

/// Below this a prompt says too little, and some turns are left out instead.
const SHORTEST_PROMPT: usize = 48;
const LONGEST_ANSWER: usize = 600;
const SHORTEST_ANSWER: usize = 80;

/// The digest of `entries[..end]`, within `room`.
pub(super) fn write(entries: &[Entry], end: usize, room: Cost, handover: &Handover<'_>) -> String {
    let digest = Digest { entries: &entries[..end], ends_mid_turn: !entries[end].is_prompt(), handover };
    let mut bytes = room.bytes.min(room.tokens.saturating_mul(4));
    loop {
        let text = digest.within(bytes);
        let cost = Cost::of_text(&text);
        if cost.is_within(&room) || bytes < 200 {
            return text;
        }
        bytes = bytes.min(text.len()) * (room.tokens.saturating_mul(100) / cost.tokens).min(96) / 100;
    }
}

struct Digest<'a> {
    entries: &'a [Entry],
    ends_mid_turn: bool,
    handover: &'a Handover<'a>,
}

impl Digest<'_> {
    fn within(&self, bytes: usize) -> String {
        let turns: Vec<_> = turns_of(self.entries).collect();
        let range = if turns.len() == 1 { "turn 1".into() } else { format!("turns 1 to {}", turns.len()) };
        let rest =
            if self.ends_mid_turn { "The rest of that last turn follows" } else { "The later turns follow" };
        let mut text = format!(
            "{DIGEST_START} This digest stands for {range}. {rest}.\n\
             To read any turn in full, with its commands and their output, run this with its number, or a range such as 3..5:\n\
             `{}`\n",
            self.handover.show_command(1),
        );
        let mut section = |title: &str, body: String| {
            if !body.is_empty() {
                text.extend(["\n## ", title, "\n", body.trim_end(), "\n"]);
            }
            text.len()
        };
        section("The goal: the first prompt", cut(&prompt_of(&turns[0]), bytes * 2 / 5));
        section("What an earlier compaction summarised", cut(&self.summaries(), bytes / 4));
        // The prompt of an unfinished turn is the task at hand.
        let (listed, current) =
            turns[1..].split_at(turns.len() - 1 - usize::from(self.ends_mid_turn && turns.len() > 1));
        let current = current.first().map(|turn| cut(&prompt_of(turn), bytes / 4)).unwrap_or_default();
        let (files, plan) = (self.files_changed(&turns, bytes / 10), cut(&self.latest_plan(), bytes / 10));
        let spent = section("", String::new()) + current.len() + files.len() + plan.len() + 200;
        section(
            "Each prompt (>) and how its turn ended (<)",
            timeline(&turns[0], listed, bytes.saturating_sub(spent)),
        );
        section("Files changed", files);
        section("The latest plan", plan);
        section(&format!("The prompt of turn {}, which goes on below", turns.len()), current);
        text
    }

    /// The agent's own summary is all that its model knew of the turns before it.
    fn summaries(&self) -> String {
        let summaries = self
            .entries
            .iter()
            .filter(|entry| entry.is_sent() && entry.note_kind() == Some(NoteKind::Summary));
        summaries.map(Entry::text).collect::<Vec<_>>().join("\n\n")
    }

    fn files_changed(&self, turns: &[Turn<'_>], bytes: usize) -> String {
        let mut files: HashMap<&str, (usize, usize, bool)> = HashMap::new();
        for turn in turns {
            let done = turn.entries.iter().flat_map(Entry::calls).filter(|call| !call.failed());
            for effect in done.flat_map(|call| &call.effects) {
                for path in effect.changed_paths() {
                    let is_gone = matches!(effect, Effect::Delete { .. })
                        || matches!(effect, Effect::Move { from, .. } if from == path);
                    let relative = Utf8Path::new(path).strip_prefix(self.handover.workspace);
                    let file = files.entry(relative.map_or(path, Utf8Path::as_str)).or_default();
                    *file = (turn.number, file.1 + 1, is_gone);
                }
            }
        }
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort_unstable_by_key(|(path, (turn, ..))| (std::cmp::Reverse(*turn), *path));
        let mut list = String::new();
        for (index, (path, (turn, changes, is_gone))) in files.iter().enumerate() {
            if list.len() > bytes {
                return list + &format!("- and {} more", files.len() - index);
            }
            let fate =
                if *is_gone { "removed".into() } else { format!("{}, last", counted(*changes, "change")) };
            writeln!(list, "- {} ({fate} in turn {turn})", one_line(path, 200)).ok();
        }
        list
    }

    fn latest_plan(&self) -> String {
        let mut effects = self.entries.iter().flat_map(Entry::calls).flat_map(|call| &call.effects).rev();
        let steps =
            effects.find_map(|effect| if let Effect::Plan { steps } = effect { Some(steps) } else { None });
        steps.into_iter().flatten().map(|step| format!("{step}\n")).collect()
    }
}

/// Every prompt, whole if there is room, and with what is left the end of each turn, the newest first.
fn timeline(first: &Turn<'_>, turns: &[Turn<'_>], bytes: usize) -> String {
    const LINE: usize = 24;
    // However long the prompts are, the reader needs to know where the last few turns ended.
    let for_prompts = bytes - (bytes / 10).min(5 * LONGEST_ANSWER);
    let left_out = turns.len().saturating_sub(for_prompts / (SHORTEST_PROMPT + LINE));
    let listed = &turns[left_out..];
    let prompts: Vec<_> = listed.iter().map(prompt_of).collect();
    let most = fair_share(prompts.iter().map(String::len).collect(), for_prompts - listed.len() * LINE);
    let mut spare = bytes.saturating_sub(prompts.iter().map(|prompt| prompt.len().min(most) + LINE).sum());
    let answer_bytes =
        (spare / (listed.len() + 1)).clamp(SHORTEST_ANSWER.max(spare.min(2000) / 8), LONGEST_ANSWER);
    let mut answer = |turn: &Turn<'_>| {
        let last = turn.entries.iter().rev().filter_map(Entry::reply).find(|reply| !reply.text.is_empty())?;
        let line = format!("{} < {}\n", turn.number, one_line(&last.text, answer_bytes));
        let fits = line.len() <= spare;
        spare = spare.saturating_sub(line.len());
        fits.then_some(line)
    };

    let mut lines = Vec::new();
    for (turn, prompt) in listed.iter().zip(&prompts).rev() {
        lines.extend(answer(turn));
        lines.push(format!("{} > {}\n", turn.number, cut(prompt, most).replace('\n', "\n  ")));
    }
    lines.extend((left_out > 0).then(|| format!("(There is no room for turns 2 to {}.)\n", left_out + 1)));
    lines.extend(answer(first));
    lines.into_iter().rev().collect()
}

/// The greatest length to which the longest can be cut so that all fit in `room`.
fn fair_share(mut lengths: Vec<usize>, mut room: usize) -> usize {
    lengths.sort_unstable();
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}

fn prompt_of(turn: &Turn<'_>) -> String {
    let parts = turn.prompt().map_or(&[][..], Entry::parts);
    let attached = parts.iter().filter_map(Part::as_media).count();
    let text = Part::join(parts);
    if attached == 0 {
        text.trim().into()
    } else {
        format!("{} [{}]", text.trim(), counted(attached, "attachment"))
    }
}

fn cut(text: &str, bytes: usize) -> String {
    keep_ends(text, bytes, |_| " […] ".into()).into_owned()
}
