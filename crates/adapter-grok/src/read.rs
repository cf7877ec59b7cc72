//! Joining the two logs: the model's says what is sent, and the screen's which entry that is, and what came before.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use session_core::kit::*;

use crate::chat::{self, Item};
use crate::screen::{Screen, Shown};
use crate::summary::Summary;
use crate::{tools, updates};

/// An entry of the model's log.
struct Sent {
    body: Body,
    prompt_index: Option<u64>,
    attached: Option<String>,
}

/// Reads the model's log, with the screen's log and the summary if the session has them.
pub fn decode(chat: Source<'_>, log: Option<Source<'_>>, summary: Option<Summary>) -> Result<Transcript> {
    let mut history = chat.history();
    let report = &mut history.report;
    let items = jsonl::read(chat.bytes, chat.name, report, chat::parse)?;
    let chat_length = items.length;
    let sent = sent_entries(items.into_iter().map(|(_, item)| item), report);

    let (mut screen, mut cursor) = (Screen::default(), None);
    if let Some(log) = log {
        let add = |position, update| screen.add(position, update);
        let updates_length = jsonl::read_each(log.bytes, log.name, report, updates::parse, add)?;
        cursor = Some(Cursor::new(End {
            updates_length,
            chat_length,
            next_prompt_index: screen.next_prompt_index(),
        }));
    }
    report.written_by("Grok Build");
    cursor.take_if(|_| summary.is_none());
    let summary = summary.unwrap_or_default();
    let (title, origin) = (summary.title(), screen.origin.take());
    let meta = Meta {
        workspace: summary.info.cwd,
        title,
        git_branch: summary.head_branch,
        origin,
        cursor,
        ..Meta::default()
    };
    join(sent, screen, &mut history);
    Ok(history.into_transcript(meta))
}

/// A session's cursor: the end of each log.
#[derive(Debug, Clone, Copy)]
pub struct End {
    pub updates_length: u64,
    pub chat_length: u64,
    pub next_prompt_index: u64,
}

fn sent_entries(items: impl Iterator<Item = Item>, report: &mut Report) -> Vec<Sent> {
    let (mut sent, mut reasoning) = (Vec::<Sent>::new(), Reply::default());
    let mut unanswered: HashMap<String, (usize, usize)> = HashMap::new();
    for item in items {
        let (body, prompt_index, attached) = match item {
            Item::Prompt { index, parts, attached } => (Body::Prompt(Prompt { parts }), index, attached),
            Item::Note(note) => (Body::Note(note), None, None),
            Item::Reasoning(text) => {
                reasoning.think(text);
                continue;
            }
            Item::Reply(reply) => {
                let places = reply
                    .calls
                    .iter()
                    .enumerate()
                    .map(|(index, call)| (call.id.clone(), (sent.len(), index)));
                unanswered.extend(places);
                (
                    Body::Reply(Reply { reasoning: std::mem::take(&mut reasoning.reasoning), ..reply }),
                    None,
                    None,
                )
            }
            Item::Result(id, outcome) => {
                match unanswered.remove(&id).map(|(entry, index)| (&mut sent[entry].body, index)) {
                    Some((Body::Reply(reply), index)) => {
                        reply.calls[index].outcome = Some(outcome);
                        tools::unwrap_exit_code(&mut reply.calls[index]);
                    }
                    _ => report.add(Loss::OrphanResult, 1),
                }
                continue;
            }
        };
        sent.push(Sent { body, prompt_index, attached });
    }
    // A compaction repeats the last prompt before its summary.
    let summary =
        sent.iter().position(|it| matches!(&it.body, Body::Note(note) if note.kind == NoteKind::Summary));
    for entry in sent[..summary.unwrap_or(0)].iter_mut().filter(|entry| entry.prompt_index.is_none()) {
        if let Body::Prompt(prompt) = &mut entry.body {
            entry.body =
                Body::Note(Note { kind: NoteKind::Recalled, parts: std::mem::take(&mut prompt.parts) });
        }
    }
    sent
}

/// What is the same of an entry in both logs.
fn likeness(body: &Body, prompt_index: Option<u64>) -> u64 {
    let mut hasher = DefaultHasher::new();
    let kind = std::mem::discriminant(body);
    match body {
        Body::Prompt(_) if prompt_index.is_some() => prompt_index.hash(&mut hasher),
        Body::Reply(reply) => {
            (kind, reply.calls.first().map_or(reply.text.trim(), |call| &call.id)).hash(&mut hasher)
        }
        Body::Note(note) if note.kind == NoteKind::Summary => kind.hash(&mut hasher),
        Body::Note(note) if note.typed_command().is_some() => (kind, note.typed_command()).hash(&mut hasher),
        Body::Prompt(Prompt { parts }) | Body::Note(Note { parts, .. }) => {
            (kind, Part::join(parts).trim()).hash(&mut hasher)
        }
    }
    hasher.finish()
}

/// For each sent entry, the shown one that it is.
fn pair_up(sent: &[Sent], screen: &Screen) -> Vec<Option<usize>> {
    let mut candidates: HashMap<u64, VecDeque<usize>> = HashMap::new();
    for (index, shown) in screen.entries.iter().enumerate() {
        candidates.entry(likeness(&shown.body, shown.prompt_index)).or_default().push_back(index);
    }
    let turns: Vec<_> = screen
        .entries
        .iter()
        .enumerate()
        .filter(|(_, it)| it.prompt_index.is_some())
        .map(|(at, _)| at)
        .collect();
    let mut next = screen.compacted();
    let pair = |entry: &Sent| {
        let candidates = candidates.get_mut(&likeness(&entry.body, entry.prompt_index))?;
        // A prompt's index or a call's id is proof wherever it is. Equal text counts only within the turn.
        let is_proof =
            entry.prompt_index.is_some() || matches!(&entry.body, Body::Reply(it) if !it.calls.is_empty());
        while candidates.len() > usize::from(is_proof) && candidates[0] < next {
            candidates.pop_front();
        }
        let turn_end = turns.get(turns.partition_point(|start| *start < next)).copied().unwrap_or(usize::MAX);
        let found = candidates.pop_front_if(|index| is_proof || *index < turn_end)?;
        next = if entry.prompt_index.is_some() { found + 1 } else { next.max(found + 1) };
        Some(found)
    };
    sent.iter().map(pair).collect()
}

fn join(sent: Vec<Sent>, mut screen: Screen, history: &mut History) {
    let (pairs, compacted) = (pair_up(&sent, &screen), screen.compacted());
    let mut shown: Vec<_> = std::mem::take(&mut screen.entries).into_iter().map(Some).collect();
    let pairs: Vec<_> = pairs.into_iter().map(|index| shown[index?].take()).collect();

    // What is shown after the compaction and is not sent was cancelled, or its write was cut short.
    shown.truncate(compacted);
    if screen.ends_in_rewind {
        history.ends_in_undo();
    }
    let receipts = shown.iter().chain(&pairs).flatten().filter_map(|entry| entry.receipt.as_ref());
    receipts.chain(&screen.receipts).for_each(|receipt| history.receive(receipt));
    shown.into_iter().flatten().for_each(|entry| history.add(entry.at, entry.body));
    history.hide_all();

    for (Sent { mut body, attached, .. }, shown) in sent.into_iter().zip(pairs) {
        let at = match shown {
            Some(shown) => complete(&mut body, shown),
            None => {
                let previous = history.entries().last();
                let key = format!("{:?}:{}", previous.map(|entry| entry.id), text_of(&body));
                At::key(key).with(previous.and_then(|it| it.time), previous.map_or(0, |it| it.position), None)
            }
        };
        let beside = at.sibling(0);
        history.add(at, body);
        attached
            .into_iter()
            .for_each(|text| history.note(beside.clone(), Note::new(NoteKind::Context, text)));
    }
}

fn text_of(body: &Body) -> std::borrow::Cow<'_, str> {
    match body {
        Body::Reply(reply) => reply.text.as_str().into(),
        Body::Prompt(Prompt { parts }) | Body::Note(Note { parts, .. }) => Part::join(parts),
    }
}

/// Adds what only the screen's log knows of a reply: failures, diffs, and reasoning that segue wrote.
fn complete(body: &mut Body, shown: Shown) -> At {
    if let (Body::Reply(reply), Body::Reply(drawn)) = (body, shown.body) {
        if reply.reasoning.is_empty() {
            reply.reasoning = drawn.reasoning;
        }
        let cards: HashMap<_, _> = drawn.calls.iter().map(|card| (&card.id, card)).collect();
        for call in &mut reply.calls {
            let Some(card) = cards.get(&call.id) else { continue };
            if let Some(outcome) = &mut call.outcome {
                outcome.failed |= card.failed();
            }
            if let Some(Effect::Edit { diff: Some(diff), .. }) = card.only_effect() {
                call.set_diff(diff.clone());
            }
        }
    }
    shown.at
}
