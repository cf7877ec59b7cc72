//! The conversation as the screen's log has it: whole, with times and marks, but not as it was sent.

use std::collections::HashMap;

use session_core::kit::*;

use crate::updates::{Ending, Event, Update};

pub struct Shown {
    pub at: At,
    pub body: Body,
    pub prompt_index: Option<u64>,
    /// The receipt of the write that ended with this entry.
    pub receipt: Option<Receipt>,
}

#[derive(Default)]
pub struct Screen {
    /// What no rewind has taken back.
    pub entries: Vec<Shown>,
    pub origin: Option<Origin>,
    /// Those of writes that were rewound since, or that had no entries.
    pub receipts: Vec<Receipt>,
    /// Whether nothing has been said since the last rewind.
    pub ends_in_rewind: bool,
    /// How many entries there were at each compaction.
    compactions: Vec<usize>,
    /// By prompt index, the entry that starts the turn.
    turns: Vec<(u64, usize)>,
    /// By call id, its entry and its place there.
    calls: HashMap<String, (usize, usize)>,
    /// The step that the last entry belongs to, while more of it may follow.
    open_step: Option<Option<i64>>,
    is_typing: bool,
}

impl Screen {
    /// How many entries the last compaction stands for.
    pub fn compacted(&self) -> usize {
        self.compactions.last().copied().unwrap_or(0)
    }

    pub fn next_prompt_index(&self) -> u64 {
        self.turns.last().map_or(0, |(index, _)| index.saturating_add(1))
    }

    pub fn add(&mut self, position: u64, update: Update) {
        let Update { key, time, stream, mark, event } = update;
        let (is_marked, was_typing) = (mark.is_some(), std::mem::take(&mut self.is_typing));
        let at = At::key(key).with(time, position, mark);
        match event {
            Event::Typed(index, parts) => {
                self.is_typing = true;
                let last = self
                    .entries
                    .last_mut()
                    .filter(|last| was_typing && !is_marked && last.prompt_index == index);
                if let Some(Body::Prompt(prompt)) = last.map(|last| &mut last.body) {
                    return prompt.parts.extend(parts);
                }
                self.turns.extend(index.map(|index| (index, self.entries.len())));
                self.push(at, Body::Prompt(Prompt { parts }), index);
            }
            Event::Command(command) => self.push(at, Body::Note(Note::command(&command, "", None)), None),
            Event::Note(parts) => self.push(at, Body::Note(Note { kind: NoteKind::Context, parts }), None),
            Event::Text(text) => self.in_step(at, stream, |reply| reply.text += &text),
            Event::Thought(text) => self.in_step(at, stream, |reply| reply.reasoning += &text),
            Event::Call(mut call, ending) => {
                if let Some(ending) = ending {
                    end(&mut call, ending);
                }
                let (id, mut place) = (call.id.clone(), 0);
                self.in_step(at, stream, |reply| {
                    place = reply.calls.len();
                    reply.calls.push(call);
                });
                self.calls.insert(id, (self.entries.len() - 1, place));
            }
            Event::Ended(id, ending) => {
                let place = self.calls.get(&id);
                let call = place.and_then(|(entry, call)| match &mut self.entries.get_mut(*entry)?.body {
                    Body::Reply(reply) => reply.calls.get_mut(*call).filter(|call| call.id == id),
                    _ => None,
                });
                if let Some(call) = call {
                    end(call, ending);
                }
                // Without a stream to go by, a result ends the step.
                self.open_step.take_if(|stream| stream.is_none());
            }
            Event::Rewind(target) => self.rewind(target),
            Event::Compaction => {
                self.compactions.push(self.entries.len());
                // It gives the summary, which only the model's log has, its id and time.
                self.push(at, Body::Note(Note { kind: NoteKind::Summary, parts: Vec::new() }), None);
            }
            Event::Hidden => self.compactions.push(self.entries.len()),
            Event::Origin(origin) => self.origin = Some(*origin),
            Event::Receipt(receipt) => match self.entries.last_mut() {
                Some(last) if last.at.mark.is_some() && last.receipt.is_none() => {
                    last.receipt = Some(receipt)
                }
                _ => self.receipts.push(receipt),
            },
        }
    }

    fn push(&mut self, at: At, body: Body, prompt_index: Option<u64>) {
        self.ends_in_rewind = false;
        self.entries.push(Shown { at, body, prompt_index, receipt: None });
        self.open_step = None;
    }

    fn in_step(&mut self, at: At, stream: Option<i64>, add: impl FnOnce(&mut Reply)) {
        if at.mark.is_some() || self.open_step != Some(stream) {
            self.push(at, Body::Reply(Reply::default()), None);
            self.open_step = Some(stream);
        }
        if let Some(Body::Reply(reply)) = self.entries.last_mut().map(|last| &mut last.body) {
            add(reply);
        }
    }

    fn rewind(&mut self, target: u64) {
        self.ends_in_rewind = true;
        while let Some((_, start)) = self.turns.pop_if(|(index, _)| *index >= target) {
            self.receipts.extend(self.entries.drain(start..).filter_map(|entry| entry.receipt));
        }
        // A compaction stands as long as its summary does.
        while self.compactions.pop_if(|at| *at >= self.entries.len()).is_some() {}
        self.open_step = None;
    }
}

fn end(call: &mut Call, Ending { outcome, exit_code, diff }: Ending) {
    call.outcome = Some(outcome);
    if let Some(code) = exit_code.filter(|_| call.is_shell()) {
        call.set_exit_code(code);
    }
    if let Some(diff) = diff {
        call.set_diff(diff);
    }
}
