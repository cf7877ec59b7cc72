//! The rules of a conversation, as tables.
//!
//! A session is written `OWNER: WORDS`. `A1` is a turn that was typed in session `A` at second 1.
//!
//! | Word | Means |
//! |---|---|
//! | `A1` | A prompt and its reply. `A1?` has no reply yet, `A1.` half of one, and `A1~` a shortened one |
//! | `a1` | A command between turns, such as `/model` |
//! | `[A1` | A turn that a summary stands for. `#3` is the summary that was written at second 3 |
//! | `-A1`, `+A1` | A record that the turn was rewound, or that the person went back to it later |
//! | `torn`, `erases`, `undoing` | The file is damaged; its format erases rewinds; it ends in an undo |
//! | `open`, `elsewhere` | Its agent has it open; it is in another folder |

use std::collections::HashMap;

use jiff::Timestamp;
use session_core::{
    AgentId, Body, Entry, EntryId, Fate, Loss, Meta, Note, NoteKind, Prompt, Reply, SessionRef, Transcript,
};

use super::{Candidate, Decision, Outline, Union, decide};
use crate::Reason;

const AGENT: AgentId = AgentId::new("demo");

fn session_named(owner: &str) -> SessionRef {
    format!("demo:{}", owner.to_uppercase()).parse().unwrap()
}

fn id_of(name: &str) -> EntryId {
    EntryId::new(AGENT, name.as_bytes())
}

/// The outline, and the word for each prompt and note in it.
fn outline(text: &str, words: &mut HashMap<EntryId, String>) -> Outline {
    let (owner, text) = text.split_once(':').unwrap();
    let (session, meta) = (session_named(owner), Meta::default());
    let mut read =
        Transcript { session, meta, entries: vec![], received: [].into(), report: Default::default() };
    read.meta.rewinds.is_complete = !text.contains("erases");
    read.meta.rewinds.ends_in_undo = text.contains("undoing");
    read.report.add(Loss::DamagedRecord, text.matches("torn").count());
    for word in text.split_whitespace().filter(|word| word.contains(char::is_numeric)) {
        let name = word.trim_matches(['[', '-', '+', '?', '.', '~']);
        let second = name[1..].parse::<i64>().unwrap();
        words.insert(id_of(name), name.into());
        if let Some(fate) =
            [("-", Fate::Rewound), ("+", Fate::ReturnedTo)].iter().find(|(sign, _)| word.starts_with(sign))
        {
            read.meta.rewinds.record(
                id_of(name),
                fate.1,
                Timestamp::from_second(100 + fate.1 as i64).unwrap(),
            );
            continue;
        }
        let bodies = match name.chars().next().unwrap() {
            '#' => vec![Body::Note(Note::new(NoteKind::Summary, ""))],
            'a'..='z' => vec![Body::Note(Note::new(NoteKind::Command, ""))],
            _ if word.ends_with('?') => vec![Body::Prompt(Prompt::default())],
            _ => vec![Body::Prompt(Prompt::default()), Body::Reply(Reply::default())],
        };
        for (body, id) in bodies.into_iter().zip([id_of(name), id_of(name).derive(1)]) {
            let mut entry = Entry::new(id, AGENT, body);
            let home = if name.starts_with('#') { read.session.clone() } else { session_named(&name[..1]) };
            entry.trace.home = home.home();
            entry.trace.copied = home != read.session;
            entry.trace.size = entry.reply().map_or(0, |_| if word.ends_with('.') { 1 } else { 2 });
            entry.trace.shortened = word.ends_with('~');
            entry.time = Timestamp::from_second(second).ok();
            entry.position = read.entries.len() as u64;
            entry.set_sent(!word.starts_with('['));
            read.received.extend(entry.trace.copied.then_some(id));
            read.entries.push(entry);
        }
    }
    Outline::of(&read)
}

fn outlines(sessions: &str) -> (Vec<Outline>, HashMap<EntryId, String>) {
    let mut words = HashMap::new();
    (sessions.split('|').map(|each| outline(each.trim(), &mut words)).collect(), words)
}

#[test]
fn the_union_of_sessions() {
    let table = [
        ("one session is itself", "A: A1 A2", "A1 A2"),
        ("a touch takes nothing away", "A: A1 a3 | X: A1 X2", "A1 X2 a3"),
        ("nor does a refused prompt", "A: A1 A3? | X: A1 X2", "A1 X2 *A3"),
        ("a touch after a refused prompt", "A: A1? a3 | X: A1? X2", "A1 X2 a3"),
        ("turns go in the order typed", "A: A1 A3 A4 | X: A1 X2", "A1 X2 *A3 A4"),
        ("three agents at once", "A: A1 A4 | X: A1 X2 X5 | P: A1 P3", "A1 X2 *P3 *A4 *X5"),
        ("a clock that is behind", "A: A5 | X: A5 X2 X3 | P: A5 X2 X3 P1", "A5 X2 X3 P1"),
        ("an older file", "A: A1 | X: A1 A2 X3", "A1 A2 X3"),
        ("an older file in which work goes on", "A: A1 A4 | X: A1 A2", "A1 A2 *A4"),
        ("a torn line", "A: A1 A3 torn | X: A1 A2 A3", "A1 A2 A3"),
        ("a scope", "X: A2 X3 | A: A1 A2", "A1 A2 X3"),
        ("a rewind", "A: A1 A3 -A2 | X: A1 A2", "A1 A3"),
        ("a rewind in a copy", "A: A1 A2 A4 | X: A1 X3 -A2", "A1 X3 *A4"),
        ("a rewind whose witness is gone", "P: A1 A2 | X: A1 A3 -A2", "A1 A3"),
        ("going back to a rewound turn", "A: A1 A2 A4 +A2 -A3 | X: A1 A3 -A2", "A1 A2 A4"),
        ("an erased turn with a later prompt", "A: A1 A3 erases | X: A1 A2", "A1 A3"),
        ("an erased turn with none", "A: A1 erases | X: A1 A2", "A1 A2"),
        ("an erased turn in a damaged file", "A: A1 A3 erases torn | X: A1 A2", "A1 A2 A3"),
        ("an undo", "A: A1 erases undoing | X: A1 A2 X3", "A1 X3"),
        ("a compaction", "A: A1 A2 A5 | X: [A1 #4 A2 X3", "[A1 #4 A2 X3 *A5"),
        ("the later of two compactions", "A: [A1 #3 A2 | X: [A1 [A2 #4", "[A1 [A2 #4"),
        ("a summary that never saw a turn", "A: [A1 [A3 #4 | X: A1 X2", "A1 X2 *A3"),
        ("a summary of a rewound turn", "A: [A1 [A2 #3 | X: A1 X4 -A2", "A1 X4"),
    ];
    for (case, sessions, expected) in table {
        let (mut outlines, words) = outlines(sessions);
        for _ in 0..outlines.len() {
            let word = |pick: &super::Pick| {
                let marks = [("[", !pick.item.is_sent), ("*", pick.is_interleaved)];
                let marks: String = marks.iter().filter(|(_, holds)| *holds).map(|(mark, _)| *mark).collect();
                Some(marks + words.get(&pick.item.id)?)
            };
            let union: Vec<_> = Union::of(&outlines).picks.iter().filter_map(word).collect();
            assert_eq!(union.join(" "), expected, "{case}, named from {}", outlines[0].session);
            outlines.rotate_left(1);
        }
    }
}

#[test]
fn the_fullest_version_wins() {
    let table = [
        ("X: A1~ | P: A1", "P"),
        ("X: A1 | A: A1", "A"),
        ("A: A1. | X: A1", "X"),
        ("X: A1 torn | P: A1", "P"),
        ("X: A1 | P: A1", "X"),
    ];
    for (sessions, expected) in table {
        let (outlines, _) = outlines(sessions);
        assert_eq!(
            outlines[Union::of(&outlines).picks[1].session].session,
            session_named(expected),
            "{sessions}"
        );
    }
}

#[test]
fn what_an_agent_needs() {
    use Decision::{Append, Fork, Fresh, Reuse};
    use Reason::{BothGrew, Compacted, NoSafeAppend, Open, ReplyGrew, Rewound};
    // The agent's sessions, the current one first; the conversation's others; what to do. `A` is the original.
    let table = [
        ("", "A: A1", Fresh { why: None }),
        ("X: A1", "A: A1", Reuse { candidate: 0 }),
        ("X: A1 X2", "A: A1", Reuse { candidate: 0 }),
        ("X: A1", "A: A1 A2", Append { candidate: 0, from: 2 }),
        ("X: A1 X2", "A: A1 a3", Append { candidate: 0, from: 4 }),
        ("X: A1 open", "A: A1 A2", Fresh { why: Some(Open) }),
        ("X: A1 X2 open", "A: A1 A3", Fork { candidate: 0, kept: 4, from: 4, why: Open }),
        ("A: A1", "X: A1 X2", Fork { candidate: 0, kept: 2, from: 2, why: NoSafeAppend }),
        ("A: A1 a3", "X: A1 X2", Fork { candidate: 0, kept: 2, from: 2, why: BothGrew }),
        ("A: A1 A2 A4?", "X: A1 A2 X3", Fork { candidate: 0, kept: 4, from: 4, why: BothGrew }),
        ("X: A1 X3", "A: A1 A2", Fresh { why: Some(BothGrew) }),
        ("X: A1 A2", "A: A1 A3 -A2", Fresh { why: Some(Rewound) }),
        ("X: A1.", "A: A1", Fresh { why: Some(ReplyGrew) }),
        ("X: A1 A2", "A: [A1 #3 A2", Fresh { why: Some(Compacted) }),
        ("X: [A1 #3 A2", "A: A1 A2 A4", Append { candidate: 0, from: 5 }),
        ("A: A1 elsewhere", "X: A1", Fork { candidate: 0, kept: 2, from: 2, why: Reason::OtherOptions }),
        ("X: A1 elsewhere", "A: A1", Fresh { why: Some(Reason::OtherOptions) }),
        ("B: A1 | A: A1 A2", "X: A1", Reuse { candidate: 1 }),
        ("B: A1 X3 | A: A1 A2", "X: A1 X3", Fork { candidate: 1, kept: 4, from: 4, why: BothGrew }),
    ];
    for (own, others, expected) in table {
        let (outlines, _) = outlines([own, others].join("|").trim_start_matches('|'));
        let candidate = |(text, outline): (&str, _)| Candidate {
            outline,
            is_original: text.trim().starts_with("A:"),
            unfit: None,
            sound_items: 0,
            is_elsewhere: text.contains("elsewhere"),
            no_append: text.contains("open").then_some(Open),
            can_fork: true,
        };
        let candidates: Vec<_> = own.split_terminator('|').zip(&outlines).map(candidate).collect();
        assert_eq!(decide(&Union::of(&outlines), &candidates), expected, "{own} beside {others}");
    }
}
