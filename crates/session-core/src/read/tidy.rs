//! The last pass of every read.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::steps::is_by_segue;
use crate::text::is_blank;
use crate::{AgentId, Body, Entry, Loss, NoteKind, Part, Reply, Report};

pub(super) fn tidy(entries: &mut Vec<Entry>, report: &mut Report) {
    entries.retain(|entry| match &entry.body {
        Body::Reply(reply) => !reply.is_silent() || !reply.reasoning.is_empty(),
        // The prompt that it repeats is there itself.
        Body::Note(note) if note.kind == NoteKind::Recalled && !entry.is_sent() => false,
        _ => !entry.parts().iter().all(|part| part.as_text().is_some_and(is_blank)),
    });
    // An agent's compaction repeats segue's notes without their marks.
    let unmarked = entries.iter_mut().filter(|entry| !entry.trace.copied && is_by_segue(entry));
    unmarked.for_each(|entry| (entry.trace.agent, entry.trace.copied) = (AgentId::SEGUE, true));
    drop_segue_commands(entries);
    join_split_replies(entries, report.count(Loss::DamagedRecord) > 0);
    // A step that ended after its reasoning is drawn, and never sent.
    let only_reasoning = entries.extract_if(.., |entry| entry.reply().is_some_and(Reply::is_silent));
    report.add(Loss::UnsentMessage, only_reasoning.count());
    put_summary_first(entries);

    let measure = |entry: &mut Entry| {
        if !entry.trace.copied {
            entry.trace.size = size(entry);
        }
    };
    // A small session is not worth starting threads for.
    if entries.len() > 2000 {
        entries.par_iter_mut().for_each(measure)
    } else {
        entries.iter_mut().for_each(measure)
    }

    let mut uses = HashMap::with_capacity_and_hasher(entries.len(), Default::default());
    for entry in entries {
        let repeats = *uses.entry(entry.id).and_modify(|count| *count += 1).or_insert(0);
        if repeats > 0 {
            entry.id = entry.id.derive(repeats);
        }
    }
}

/// Grows as a reply streams in and its calls are answered. Outputs do not count: agents trim them later.
fn size(entry: &Entry) -> u32 {
    let steps =
        |calls: &[crate::Call]| calls.len() + calls.iter().filter(|call| call.outcome.is_some()).count();
    entry.reply().map_or(0, |reply| reply.text.len() + steps(&reply.calls)) as u32
}

/// Whether a prompt is the `/segue` command or the `$segue` skill, rather than something to answer.
///
/// ```
/// use session_core::read::invokes_segue;
/// assert!(invokes_segue("/segue codex --cwd shop") && !invokes_segue("/segue is broken, please fix it"));
/// ```
pub fn invokes_segue(prompt: &str) -> bool {
    let words = prompt.split_whitespace();
    let is_plain = |(before, word): &(&str, &str)| {
        word.starts_with(char::is_alphabetic) && !["--cwd", "--then"].contains(before)
    };
    matches!(words.clone().next(), Some("/segue" | "$segue"))
        && words.clone().zip(words.skip(1)).filter(is_plain).nth(1).is_none()
}

/// Asking for a hand-off is not part of the conversation, nor is the model's remark on it.
fn drop_segue_commands(entries: &mut Vec<Entry>) {
    let (mut in_command_turn, mut after_shell_command, mut turn_is_over) = (false, false, true);
    entries.retain(|entry| {
        if entry.trace.copied {
            (in_command_turn, after_shell_command) = (false, false);
            return true;
        }
        let follows_command = std::mem::take(&mut after_shell_command);
        match &entry.body {
            Body::Prompt(prompt) => {
                in_command_turn = invokes_segue(&Part::join(&prompt.parts));
                turn_is_over &= in_command_turn;
            }
            Body::Note(note) if note.typed_command().is_some_and(runs_segue) => {
                after_shell_command = turn_is_over;
                return false;
            }
            Body::Note(note) if note.kind != NoteKind::Context => in_command_turn = false,
            Body::Reply(reply) if follows_command && reply.calls.is_empty() => return false,
            Body::Reply(reply) => turn_is_over = reply.calls.is_empty(),
            Body::Note(_) => {}
        }
        !in_command_turn
    });
}

/// Whether a shell command asks segue for a hand-off. What a command that only reads prints is conversation.
fn runs_segue(command: &str) -> bool {
    const READING: [&str; 9] =
        ["show", "transcript", "search", "list", "info", "export", "status", "doctor", "help"];
    let mut words = command.split_whitespace();
    let program = words.next().and_then(|path| path.rsplit(['/', '\\']).next());
    let only_reads = words.find(|word| !word.starts_with('-')).is_some_and(|word| READING.contains(&word));
    matches!(program, Some("segue" | "segue.exe")) && !only_reads
}

/// Text that no call or prompt separates from the next reply is the same step, unless a prompt may be torn there.
fn join_split_replies(entries: &mut Vec<Entry>, has_torn_lines: bool) {
    entries.dedup_by(|next, previous| {
        let joinable = !previous.trace.copied && !next.trace.copied && previous.audience == next.audience;
        match (&mut previous.body, &mut next.body) {
            (Body::Reply(first), Body::Reply(second))
                if joinable && first.calls.is_empty() && (first.text.is_empty() || !has_torn_lines) =>
            {
                first.absorb(std::mem::take(second));
                true
            }
            _ => false,
        }
    });
}

/// Entries that the model no longer gets come before its view.
fn put_summary_first(entries: &mut [Entry]) {
    if !entries.is_sorted_by_key(Entry::is_sent) {
        entries.sort_by_key(Entry::is_sent);
    }
}

#[test]
fn a_reply_of_white_space_is_no_entry() {
    let reply = Body::Reply(Reply::saying(" \n"));
    let mut entries = vec![Entry::new(crate::EntryId(1), AgentId::new("demo"), reply)];
    tidy(&mut entries, &mut Report::default());
    assert!(entries.is_empty());
}

#[test]
fn segue_is_known_by_any_path() {
    let commands = ["segue pi", "/bin/segue", r"C:\bin\segue.exe pi", "segued"];
    assert_eq!(commands.map(runs_segue), [true, true, true, false]);
}

#[test]
fn reading_a_session_is_not_a_hand_off() {
    assert_eq!(["segue show pi:1 --turns 3", "segue --json search cart"].map(runs_segue), [false; 2]);
}
