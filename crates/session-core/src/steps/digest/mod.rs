//! The digest: what a colleague who takes over would want to know of the turns that do not fit.

mod answer;
mod condense;
mod files;
mod goal;
mod timeline;

use self::answer::conclusion;
use self::condense::{shorten, summary_without_padding, without_pastes};
pub(super) use self::goal::goal;
use super::Handover;
use super::cost::Cost;
use super::frame::DIGEST_START;
use crate::text::counted;
use crate::{Effect, Entry, NoteKind, Part, PlanStep, Turn, turns_of};

/// The most bytes of one command in the digest.
const LONGEST_COMMAND: usize = 200;
/// What the headings of the last sections take, in bytes.
const HEADINGS: usize = 160;

/// Writes the digest of `entries[..end]`, within `room`.
pub(super) fn write(entries: &[Entry], end: usize, room: Cost, handover: &Handover<'_>) -> String {
    let digest = Digest {
        replaced: &entries[..end],
        following: &entries[end..],
        turns: turns_of(&entries[..end]).collect(),
        goal: goal(entries).number,
        handover,
    };
    // Sections are measured in bytes, so the digest is written again, smaller, until its tokens fit too.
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
    /// The entries that the digest stands for.
    replaced: &'a [Entry],
    /// The entries that the model gets after it. There is at least one.
    following: &'a [Entry],
    /// The turns of `replaced`. There is at least one.
    turns: Vec<Turn<'a>>,
    /// The number of the turn that set the task. It may be one of those that follow.
    goal: usize,
    handover: &'a Handover<'a>,
}

impl Digest<'_> {
    fn within(&self, bytes: usize) -> String {
        let mut text = self.introduction();
        if let Some(turn) = self.turns.get(self.goal - 1) {
            let prompt = fitted_prompt(turn, bytes / 3);
            text += &section(&format!("The goal, from turn {}", turn.number), &prompt);
        }
        text += &section("What an earlier compaction summarised", &self.summaries(bytes / 4));
        let workspaces = [Some(self.handover.workspace), self.handover.moved_from];
        let files = files::changed(&self.turns, workspaces.iter().flatten().copied(), bytes / 10);
        let state = self.state(bytes / 4);
        let room = bytes.saturating_sub(text.len() + files.len() + state.len() + HEADINGS);
        let earlier = &self.turns[..self.turns.len() - 1];
        text + &section("Each prompt (>) and its answer (<)", &timeline::write(earlier, self.goal, room))
            + &section("Files changed", &files)
            + &section("Where the work stands", &state)
    }

    fn ends_mid_turn(&self) -> bool {
        !self.following[0].is_prompt()
    }

    fn introduction(&self) -> String {
        let range = match self.turns.len() {
            1 => "turn 1".into(),
            last => format!("turns 1 to {last}"),
        };
        let rest = if self.ends_mid_turn() {
            "The rest of that last turn follows"
        } else {
            "The later turns follow"
        };
        format!(
            "{DIGEST_START} This digest stands for {range}. {rest}.\n\
             To read any turn in full, with its commands and their output, run this with its number, or a range such as 3..5:\n\
             `{}`\n",
            self.handover.show_command(self.goal.min(self.turns.len())),
        )
    }

    /// The agent's own summaries, which are all that its model knew of the turns before them.
    fn summaries(&self, bytes: usize) -> String {
        let is_summary = |entry: &&Entry| entry.is_sent() && entry.note_kind() == Some(NoteKind::Summary);
        let text = self.replaced.iter().filter(is_summary).map(Entry::text).collect::<Vec<_>>().join("\n\n");
        if text.len() <= bytes { text } else { shorten(&summary_without_padding(&text), bytes) }
    }

    /// The plan, and the last turn at greater length than the others.
    fn state(&self, bytes: usize) -> String {
        let turn = &self.turns[self.turns.len() - 1];
        let mut lines = Vec::new();
        // A plan that a later turn replaces would mislead.
        if let (Some(steps), None) = (latest_plan(self.replaced), latest_plan(self.following)) {
            let steps: Vec<_> = steps.iter().map(PlanStep::to_string).collect();
            lines.push(format!("The plan:\n{}", shorten(&steps.join("\n"), bytes / 3)));
        }
        let left = bytes.saturating_sub(lines.iter().map(String::len).sum());
        let prompt = match turn.number == self.goal {
            true => "(the goal above)".into(),
            false => fitted_prompt(turn, left / 2),
        };
        lines.push(format!("Turn {} asked: {prompt}", turn.number));
        let calls = || turn.entries.iter().flat_map(Entry::calls);
        if let Some(answer) = Answer::of(turn) {
            let label = match (answer.is_final, self.ends_mid_turn()) {
                (true, _) => "The answer".into(),
                (false, true) => format!("After {} so far, the last words", counted(calls().count(), "call")),
                (false, false) => "It stopped without an answer. The last words".into(),
            };
            lines.push(format!(
                "{label}: {}",
                conclusion(answer.text, left.saturating_sub(prompt.len()), true)
            ));
        }
        if let Some(call) = calls().rfind(|call| call.is_shell()).filter(|call| call.failed())
            && let Some(Effect::Shell { command, .. }) = call.only_effect()
        {
            lines.push(format!(
                "The last command failed: {}",
                shorten(command, LONGEST_COMMAND.min(bytes / 4))
            ));
        }
        lines.join("\n")
    }
}

/// The last thing that the model said in a turn.
struct Answer<'a> {
    text: &'a str,
    /// False if the model went on to make calls, so that these words only announce more work.
    is_final: bool,
}

impl<'a> Answer<'a> {
    fn of(turn: &Turn<'a>) -> Option<Self> {
        let mut is_final = true;
        turn.entries.iter().rev().filter_map(Entry::reply).find_map(|reply| {
            is_final &= reply.calls.is_empty();
            (!reply.text.trim().is_empty()).then_some(Self { text: &reply.text, is_final })
        })
    }
}

fn section(title: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("\n## {title}\n{}\n", body.trim_end()) }
}

fn latest_plan(entries: &[Entry]) -> Option<&[PlanStep]> {
    let mut effects = entries.iter().flat_map(Entry::calls).flat_map(|call| &call.effects).rev();
    effects.find_map(|effect| if let Effect::Plan { steps } = effect { Some(&steps[..]) } else { None })
}

/// The text of a turn's prompt, with a count of its attachments.
fn prompt_of(turn: &Turn<'_>) -> String {
    let parts = turn.prompt().map_or(&[][..], Entry::parts);
    let text = Part::join(parts);
    match parts.iter().filter_map(Part::as_media).count() {
        0 => text.trim().into(),
        attached => format!("{} [{}]", text.trim(), counted(attached, "attachment")),
    }
}

/// A turn's prompt in about `bytes`. What was pasted into it is cut before what was typed.
fn fitted_prompt(turn: &Turn<'_>, bytes: usize) -> String {
    let prompt = prompt_of(turn);
    if prompt.len() <= bytes { prompt } else { shorten(&without_pastes(&prompt), bytes) }
}
