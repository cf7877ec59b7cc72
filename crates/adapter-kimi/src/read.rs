//! From the records of a log's live branch to what Kimi Code sends on resume.

use std::io::{self, Read};

use camino::Utf8Path;
use session_core::kit::*;

use crate::records::{self, Compaction, Parsed, Record};
use crate::{paths, tools};

/// Where a log ends.
#[derive(Debug, Clone, Copy)]
pub struct End {
    pub length: u64,
    /// How many turns it has begun, undone ones included. It is the next turn's number.
    pub turns: usize,
}

pub fn recognise(path: &Utf8Path, head: &str) -> Option<SessionId> {
    let first = head.trim_start().lines().next()?;
    let Record::Opening { protocol, head } = records::parse(first, &mut Report::default()).ok()??.record
    else {
        return None;
    };
    // The log itself has no id, unless segue wrote it.
    let of_folder = paths::folder_of(path).and_then(Utf8Path::file_name).and_then(|name| name.parse().ok());
    let id = of_folder.or(head.map(|head| head.id)).unwrap_or_else(|| SessionId::derived_from(first));
    (!protocol.is_empty()).then_some(id)
}

/// Reads a log. `folder` is its session's, where the images are.
pub fn session(source: Source<'_>, folder: Option<&Utf8Path>) -> Result<Transcript> {
    let (mut history, mut records) = (source.history(), Vec::new());
    let mut input = LineEnds { input: source.bytes, offset: 0, line_start: 0, ends: Vec::new() };
    let keep = |position, parsed| records.push((position, parsed));
    let length = jsonl::read_each(&mut input, source.name, &mut history.report, records::parse, keep)?;
    let lines: Vec<_> =
        records.iter().map(|(position, _)| 1 + input.ends.partition_point(|end| end < position)).collect();

    // Each switch leads back to an earlier line, and leaves out those between.
    let (mut is_live, mut end) = (vec![false; records.len()], records.len());
    while let Some(index) = end.checked_sub(1) {
        is_live[index] = true;
        end = match records[index].1.record {
            Record::Switch { base_line, .. } => lines[..index].partition_point(|line| *line <= base_line),
            _ => index,
        };
    }

    history.lists_every_rewind();
    let mut replay =
        Replay { history, folder, meta: Meta::default(), protocol: String::new(), state: State::default() };
    let (mut turns, mut follows_switch) = (0, false);
    for (((position, parsed), line), is_live) in records.into_iter().zip(lines).zip(is_live) {
        let Parsed { id, time, mark, record } = parsed;
        let at = At::key(id.unwrap_or_else(|| format!("{line} {time:?}"))).with(time, position, mark);
        turns += usize::from(matches!(record, Record::TurnStart));
        let repeats_switch = follows_switch && matches!(record, Record::Undo(_));
        follows_switch = matches!(record, Record::Switch { has_undo_record: true, .. });
        match record {
            Record::Receipt(receipt) => replay.history.receive(&receipt),
            _ if repeats_switch => {}
            record if is_live => replay.add(at, record),
            Record::User(_) | Record::ShellOutput(_) | Record::Reply(_) | Record::StepStart => {
                replay.history.set_fate(&at, Fate::Rewound);
                replay.history.set_fate(&at.sibling(0), Fate::Rewound);
            }
            _ => {}
        }
    }
    let Replay { mut history, meta, protocol, .. } = replay;
    history.report.written_by(&format!("Kimi Code in its protocol {protocol}"));
    Ok(history.into_transcript(Meta { cursor: Some(Cursor::new(End { length, turns })), ..meta }))
}

/// Notes where each line ends as it goes by, because an undo names a line by its number.
struct LineEnds<R> {
    input: R,
    offset: u64,
    line_start: u64,
    ends: Vec<u64>,
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        /// Kimi Code writes no blank line, so one that an editor added, with a byte-order mark and CR, is not counted.
        const MOST_BLANK_BYTES: u64 = 4;
        let read = self.input.read(buffer)?;
        for end in memchr::memchr_iter(b'\n', &buffer[..read]).map(|index| self.offset + index as u64) {
            if end - self.line_start > MOST_BLANK_BYTES {
                self.ends.push(end);
            }
            self.line_start = end + 1;
        }
        self.offset += read as u64;
        Ok(read)
    }
}

struct Replay<'a> {
    history: History,
    folder: Option<&'a Utf8Path>,
    meta: Meta,
    protocol: String,
    state: State,
}

#[derive(Default)]
struct State {
    /// For each message that the model gets, the index of the first entry from there on. A compaction counts messages.
    messages: Vec<usize>,
    /// How many messages there were when a compaction began.
    compaction_start: Option<usize>,
    /// Where the record that announces the next prompt is. A fork before that prompt must end there.
    turn_start: Option<u64>,
    /// A step that has begun, until it has content. Kimi Code drops one that never gets any.
    empty_step: Option<At>,
    shell_input: String,
}

impl Replay<'_> {
    fn add(&mut self, mut at: At, record: Record) {
        let (history, state) = (&mut self.history, &mut self.state);
        if matches!(
            record,
            Record::User(_)
                | Record::Injected
                | Record::ShellInput(_)
                | Record::ShellOutput(_)
                | Record::Reply(_)
        ) {
            state.messages.push(history.entries().len());
        }
        match record {
            Record::Opening { protocol, head } => {
                self.protocol = protocol;
                if let Some(head) = head {
                    (self.meta.origin, self.meta.title) = (Some(head.origin), Some(head.title));
                    self.meta.workspace = Some(head.cwd);
                }
            }
            Record::TurnStart => state.turn_start = Some(at.position),
            Record::User(mut message) => {
                if !message.parts.is_empty() {
                    at.position = state.turn_start.take().unwrap_or(at.position);
                }
                let results = message.results.iter_mut().flat_map(|result| &mut result.outcome.parts);
                for part in results.chain(&mut message.parts) {
                    paths::load_media(part, self.folder, &mut history.report);
                }
                message.add_to(history, at, tools::unwrap_exit_code);
            }
            Record::ShellInput(command) => state.shell_input = command,
            Record::ShellOutput(output) => {
                history.note(at, Note::command(&std::mem::take(&mut state.shell_input), &output, None))
            }
            Record::Reply(reply) => history.reply(at, reply),
            Record::StepStart => (state.empty_step, state.turn_start) = (Some(at), None),
            Record::StepPart(part)
                if part.is_silent() && part.reasoning.is_empty() && state.empty_step.is_some() => {}
            Record::StepPart(part) => match state.empty_step.take() {
                Some(step) => {
                    state.messages.push(history.entries().len());
                    history.reply(step, part);
                }
                None => {
                    if let Some(part) = history.continue_reply(part) {
                        history.reply(at, part);
                    }
                }
            },
            Record::CompactionStart => state.compaction_start = Some(state.messages.len()),
            Record::Compaction(compaction) => self.compact(at, *compaction),
            Record::Cleared => {
                history.hide_all();
                state.messages.clear();
            }
            Record::Undo(turns) => {
                let sent =
                    history.entries().iter().enumerate().rev().take_while(|(_, entry)| entry.is_sent());
                if let Some((start, _)) = sent.filter(|(_, entry)| entry.is_prompt()).take(turns).last() {
                    history.truncate(start);
                    state.messages.truncate(state.messages.partition_point(|entry| *entry < start));
                }
            }
            Record::Injected | Record::Switch { .. } | Record::Receipt(_) => {}
        }
    }

    fn compact(&mut self, at: At, compaction: Compaction) {
        let Compaction { summary, replaced, began_with, first_prompts, prompts } = compaction;
        let (history, messages) = (&mut self.history, &mut self.state.messages);
        // Reminders outlive an undo and so shift the count from the start. The count from the end is exact.
        let replaced = match (self.state.compaction_start.take(), began_with) {
            (Some(ours), Some(theirs)) => ours.saturating_sub(theirs.saturating_sub(replaced)),
            _ => replaced,
        };
        let tail = messages.split_off(replaced.min(messages.len()));
        let kept = tail.first().copied().unwrap_or(history.entries().len());

        let mut recalled = history.prompts_in_view(kept);
        let first_left_out = first_prompts.min(prompts).min(recalled.len());
        recalled.drain(first_left_out..first_left_out + recalled.len().saturating_sub(prompts));
        let added = recalled.len() + 1;
        history.compact(kept, recalled, at, Note { kind: NoteKind::Summary, parts: summary });
        *messages = (kept..kept + added).chain(tail.into_iter().map(|entry| entry + added)).collect();
    }
}
