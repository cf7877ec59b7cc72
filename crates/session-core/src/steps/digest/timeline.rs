//! The digest's list of prompts and answers.

use std::collections::HashMap;

use super::answer::conclusion;
use super::condense::{shorten, without_pastes};
use super::{Answer, prompt_of};
use crate::Turn;

// All in bytes.
/// A prompt that is cut to less says too little, so the oldest turns are left out instead.
const SHORTEST_PROMPT: usize = 48;
const PROMPT_START: usize = 200;
const SHORTEST_ANSWER: usize = 160;
const LONGEST_ANSWER: usize = 800;
/// What a line's number and marks take.
const MARKS: usize = 16;

/// Lists `turns` in about `bytes`. The prompt of turn number `goal` has a section of its own.
///
/// Room is taken first from what was pasted into prompts, then from the longest prompts and answers, then from
/// the oldest answers, and last from the oldest turns but the first.
pub(super) fn write(turns: &[Turn<'_>], goal: usize, bytes: usize) -> String {
    let Some((first, later)) = turns.split_first() else { return String::new() };
    let left_out = later.len().saturating_sub(bytes * 9 / 10 / (SHORTEST_PROMPT + MARKS));
    let listed: Vec<_> = [first].into_iter().chain(&later[left_out..]).collect();
    let answers: Vec<_> = listed.iter().map(|turn| Answer::of(turn)).collect();
    let answer_lengths =
        || answers.iter().flatten().map(|answer| answer.text.len().min(LONGEST_ANSWER) + MARKS);
    let wanted_by_answers: usize = answer_lengths().sum();

    let mut prompts = prompts(&listed, goal);
    let length_of = |prompts: &[String]| prompts.iter().map(|prompt| prompt.len() + MARKS).sum::<usize>();
    if length_of(&prompts) + wanted_by_answers > bytes {
        prompts = prompts.iter().map(|prompt| without_pastes(prompt)).collect();
        // The answers get up to half the room, but the start of each prompt comes before them.
        let starts: usize = prompts.iter().map(|prompt| prompt.len().min(PROMPT_START) + MARKS).sum();
        let room = (bytes - wanted_by_answers.min(bytes / 2)).max(starts.min(bytes / 5 * 4));
        let room = room.saturating_sub(listed.len() * MARKS);
        let longest = fair_share(prompts.iter().map(String::len).collect(), room).max(SHORTEST_PROMPT);
        prompts = prompts.iter().map(|prompt| shorten(prompt, longest)).collect();
    }

    let mut spare = bytes.saturating_sub(length_of(&prompts));
    let longest = fair_share(answer_lengths().collect(), spare).saturating_sub(MARKS);
    let longest = longest.clamp(SHORTEST_ANSWER, LONGEST_ANSWER);
    // The newest turns come first here, as they get the room for answers first.
    let (mut lines, mut is_next_brief) = (Vec::new(), true);
    for ((turn, prompt), answer) in listed.iter().zip(prompts).zip(&answers).rev() {
        if left_out > 0 && turn.number == first.number {
            lines.push(format!("(There is no room for turns 2 to {}.)\n", left_out + 1));
        }
        if let Some(answer) = answer.as_ref().filter(|_| spare > 0) {
            let remark = if answer.is_final { "" } else { "(stopped at) " };
            let line =
                format!("{} < {remark}{}\n", turn.number, conclusion(answer.text, longest, is_next_brief));
            let fits = line.len() <= spare;
            spare = spare.saturating_sub(line.len());
            lines.extend(fits.then_some(line));
        }
        is_next_brief = prompt.len() < SHORTEST_PROMPT;
        let text: Vec<_> = prompt.lines().filter(|line| !line.trim().is_empty()).collect();
        lines.push(format!("{} > {}\n", turn.number, text.join("\n  ")));
    }
    lines.into_iter().rev().collect()
}

/// Each turn's prompt, or a pointer to where the digest has it already.
fn prompts(turns: &[&Turn<'_>], goal: usize) -> Vec<String> {
    let mut first_seen = HashMap::new();
    let text = |turn: &&Turn<'_>| {
        let prompt = prompt_of(turn);
        match *first_seen.entry(prompt.clone()).or_insert(turn.number) {
            _ if turn.number == goal => "(the goal above)".into(),
            earlier if earlier < turn.number && prompt.len() > SHORTEST_PROMPT => {
                format!("(as in turn {earlier})")
            }
            _ => prompt,
        }
    };
    turns.iter().map(text).collect()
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
