//! Which prompt set the task. The first is often a greeting, a test or a slip.

use std::collections::HashSet;

use crate::{Entry, Turn, turns_of};

/// The task is looked for among this many turns.
const FIRST_TURNS: usize = 8;
/// A prompt of this many bytes is a task, whatever came of it.
const LONG_PROMPT: usize = 60;
/// A shorter prompt than this is a task only if it led to [`MUCH_WORK`].
const SHORT_PROMPT: usize = 14;
/// A number of calls.
const MUCH_WORK: usize = 3;
/// Two prompts are compared by this many of their first words.
const COMPARED_WORDS: usize = 200;

/// The first turn that is a real task, else the first turn. `entries` must not be empty.
pub(in crate::steps) fn goal(entries: &[Entry]) -> Turn<'_> {
    let turns: Vec<_> = turns_of(entries).take(FIRST_TURNS).collect();
    let is_goal = |turn: &&Turn<'_>| {
        // Turn numbers start at 1, so this is the next turn.
        let next = turns.get(turn.number);
        is_task(turn) && !next.is_some_and(|next| is_corrected_by(turn, next))
    };
    *turns.iter().find(is_goal).unwrap_or(&turns[0])
}

fn is_task(turn: &Turn<'_>) -> bool {
    let length = turn.prompt().map_or(0, |prompt| prompt.text().trim().len());
    let calls = calls_in(turn);
    // A prompt that met a usage limit has no reply, and the work follows a "continue".
    let is_unanswered = turn.entries.iter().all(|entry| entry.reply().is_none());
    length >= LONG_PROMPT || calls >= MUCH_WORK || length >= SHORT_PROMPT && (calls > 0 || is_unanswered)
}

/// Whether the person stopped a turn early, and typed nearly the same again.
fn is_corrected_by(turn: &Turn<'_>, next: &Turn<'_>) -> bool {
    let words = |turn: &Turn<'_>| -> HashSet<String> {
        let text = turn.prompt().map(Entry::text).unwrap_or_default();
        text.split_whitespace().take(COMPARED_WORDS).map(str::to_lowercase).collect()
    };
    let (first, second) = (words(turn), words(next));
    calls_in(turn) < MUCH_WORK && first.intersection(&second).count() * 4 >= first.len() * 3
}

fn calls_in(turn: &Turn<'_>) -> usize {
    turn.entries.iter().map(|entry| entry.calls().len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AgentId, Body, Call, EntryId, Input, Part, Prompt, Reply};

    /// Each turn is a prompt, and the number of calls in its reply if it has one.
    fn goal_of(turns: &[(&str, Option<usize>)]) -> usize {
        let bodies = turns.iter().flat_map(|(text, calls)| {
            let reply = calls.map(|count| Reply {
                calls: vec![Call::opaque("c", "run", Input::parse("{}")); count],
                ..Reply::saying("Yes.")
            });
            [Body::Prompt(Prompt { parts: vec![Part::text(*text)] })]
                .into_iter()
                .chain(reply.map(Body::Reply))
        });
        goal(&bodies.map(|body| Entry::new(EntryId(1), AgentId::SEGUE, body)).collect::<Vec<_>>()).number
    }

    #[test]
    fn the_goal_is_the_first_real_task() {
        let task = ("fix the cart total", Some(2));
        assert_eq!(goal_of(&[task, ("now the invoice as well", Some(9))]), 1);
        assert_eq!(goal_of(&[("hi", Some(0)), ("gti status", Some(1)), task]), 3);
        assert_eq!(goal_of(&[("can you reach the tracker?", Some(0)), task]), 2);
        assert_eq!(goal_of(&[("fix the crat total", Some(1)), task]), 2);
        assert_eq!(goal_of(&[("fix the cart total", None), ("continue", Some(9))]), 1);
        assert_eq!(goal_of(&[("/review", Some(5)), task]), 1);
        assert_eq!(goal_of(&[("合計金額を直して", Some(1)), task]), 1);
        assert_eq!(goal_of(&[("hi", Some(0)), ("bye", Some(0))]), 1);
    }
}
