//! From the records of a branch to entries.

use jiff::Timestamp;
use session_core::kit::*;

use super::blocks::Piece;
use super::chain::{Chain, feedback_at, queued_at};
use super::item::Item;
use super::queue::Queued;
use super::tasks::Tasks;
use super::{results, user};
use crate::tools;

/// Adds to `history` the records that the model no longer gets, then those in its `view`.
pub fn add_records(history: History, chain: Chain, hidden: Vec<usize>, view: Vec<usize>) -> History {
    let mut reader = Reader {
        chain,
        history,
        reasoning: String::new(),
        shell_input: None,
        tasks: Tasks::default(),
        feedback: Vec::new(),
        beside_results: Vec::new(),
    };
    reader.add_all(hidden);
    reader.history.hide_all();
    reader.add_all(view);
    reader.history
}

struct Reader {
    chain: Chain,
    history: History,
    /// Waits for the reply that it belongs to.
    reasoning: String,
    /// A `!` command that waits for its output.
    shell_input: Option<(At, String)>,
    tasks: Tasks,
    /// What the person typed when they refused calls of the current reply.
    feedback: Vec<(At, String)>,
    /// The prompts and notes that share a record with a result of the current reply.
    beside_results: Vec<(At, Item)>,
}

impl Reader {
    fn add_all(&mut self, records: Vec<usize>) {
        for (index, &number) in records.iter().enumerate() {
            let (at, item) = self.take(number);
            match item {
                Item::Link | Item::StockReply | Item::Boundary(_) | Item::Receipt(_) => {}
                Item::ShellOutput(output) if self.shell_input.is_some() => self.end_shell_command(&output),
                Item::Prompt(parts, _)
                    if at.mark.is_none()
                        && user::is_bare_command(&parts)
                        && self.is_stopped(&records[index + 1..]) =>
                {
                    self.history.note(at, Note { kind: NoteKind::Context, parts });
                }
                item => {
                    self.end_shell_command("");
                    self.add(number, at, item);
                }
            }
            // Results that no reply has claimed.
            self.answer(number, false);
        }
        self.end_shell_command("");
    }

    /// Whether the person stops the model before it says anything in `records`.
    fn is_stopped(&self, records: &[usize]) -> bool {
        let mut items = records.iter().map(|record| &self.chain.records[*record].node.item);
        let next = items.find(|item| !matches!(item, Item::Link | Item::Note(_)));
        matches!(next, Some(Item::Interruption(_)))
    }

    fn take(&mut self, number: usize) -> (At, Item) {
        let record = &mut self.chain.records[number];
        let at =
            At::key(record.node.key.bytes()).with(record.node.time, record.position, record.node.mark.take());
        (at, std::mem::replace(&mut record.node.item, Item::Link))
    }

    fn end_shell_command(&mut self, output: &str) {
        if let Some((at, command)) = self.shell_input.take() {
            self.history.note(at, Note::command(&command, output, None));
        }
    }

    fn add(&mut self, number: usize, at: At, item: Item) {
        match item {
            Item::Prompt(parts, from_editor) => {
                let beside = at.sibling(0);
                self.history.prompt(at, parts);
                self.history.note(beside, Note { kind: NoteKind::Context, parts: from_editor });
            }
            Item::Note(note) | Item::Command(note) => self.history.note(at, note),
            Item::Interruption(parts) => self.history.note(at, Note { kind: NoteKind::Context, parts }),
            Item::Reply { model, pieces, .. } => {
                let (time, position) = (at.time, at.position);
                self.add_reply(number, at, model, pieces);
                self.add_mid_turn_messages(number, time, position);
            }
            Item::Reasoning(text) => self.reasoning = text,
            Item::ShellInput(command) => self.shell_input = Some((at, command)),
            Item::ShellOutput(output) => self.history.note(at, Note::new(NoteKind::Context, output)),
            Item::Link | Item::StockReply | Item::Boundary(_) | Item::Receipt(_) => {}
        }
    }

    /// Adds what the model was told after the reply at record `number` that has no record of its own.
    fn add_mid_turn_messages(&mut self, number: usize, reply_time: Option<Timestamp>, position: u64) {
        // Refusing one call refuses the others of its step, with the same words.
        self.feedback.dedup_by(|next, previous| next.1 == previous.1);
        let feedback = self
            .feedback
            .drain(..)
            .map(|(at, words)| (at, Item::Prompt(vec![Part::Text(words)], Vec::new())));
        let reply = self.chain.records[number].node.key;
        let queued = self.chain.queue.take_after(number).into_iter().enumerate();
        let queued =
            queued.map(|(index, Queued { time, item })| (queued_at(reply, index).with(time, 0, None), item));
        let recorded = feedback.chain(self.beside_results.drain(..)).map(|message| (message, true));
        let messages: Vec<_> = recorded.chain(queued.map(|message| (message, false))).collect();
        for ((at, item), is_recorded) in messages {
            let (time, start) = (at.time.max(reply_time), self.history.entries().len());
            self.add(number, at.with(time, position, None), item);
            if !is_recorded {
                self.history.agent_forgets_from(start);
            }
        }
    }

    /// Adds every line of a reply, then the results to its calls.
    fn add_reply(&mut self, first: usize, at: At, model: Option<String>, mut pieces: Vec<Piece>) {
        let lines: Vec<_> =
            std::iter::successors(self.chain.records[first].next, |line| self.chain.records[*line].next)
                .collect();
        for &line in &lines {
            match self.take(line) {
                (_, Item::Reply { pieces: more, .. }) => pieces.extend(more),
                (_, Item::Link) => {}
                // The person may type a line when they allow a call.
                beside_result => self.beside_results.push(beside_result),
            }
        }
        let (start, mut is_answered, is_original) = (at.sibling(0), false, at.mark.is_none());
        self.history.reply(
            at,
            Reply {
                reasoning: std::mem::take(&mut self.reasoning),
                model: model.clone(),
                ..Reply::default()
            },
        );
        for (index, piece) in pieces.into_iter().enumerate() {
            let more = match piece {
                Piece::Text(text) => Reply::saying(text),
                Piece::Reasoning(reasoning) => Reply { reasoning, ..Reply::default() },
                Piece::Call(call) => Reply { calls: vec![*call], ..Reply::default() },
                Piece::Result(call, outcome) => {
                    is_answered |= self.history.answer(&call, outcome).is_some();
                    continue;
                }
            };
            // What follows a server tool's result is the model's next step.
            if std::mem::take(&mut is_answered) {
                self.history.reply(start.sibling(index), Reply { model: model.clone(), ..Reply::default() });
            }
            self.history.continue_reply(more);
        }
        lines.into_iter().for_each(|line| self.answer(line, is_original));
    }

    /// Gives calls the results in a record. With `takes_feedback`, the person's words in them are set aside.
    fn answer(&mut self, number: usize, takes_feedback: bool) {
        let node = &mut self.chain.records[number].node;
        for mut result in std::mem::take(&mut node.results) {
            if takes_feedback && let Some(words) = results::take_feedback(&mut result.outcome) {
                self.feedback.push((feedback_at(node.key).with(node.time, 0, None), words));
            }
            result.add_to(&mut self.history, |call| {
                tools::unwrap_result(call);
                self.tasks.apply(call);
            });
        }
    }
}
