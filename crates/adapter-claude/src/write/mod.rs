//! Entries as Claude Code's own records.

mod cards;
pub mod records;

use std::io;

use camino::Utf8Path;
use jiff::Timestamp;
use session_core::kit::anthropic::{Block, Content};
use session_core::kit::{self, *};

use self::records::{Flags, Line, Record};
use crate::tools::TOOLS;
use crate::{Claude, ID, store};

/// In a file of over 5 MB or so, Claude Code draws nothing before the last compaction.
const MOST_HIDDEN_WITH_CARDS: usize = 2000;

impl Writer for Claude {
    fn profile(&self, env: &Env, workspace: &Utf8Path) -> Profile {
        crate::window::profile(env, workspace)
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        Ok(linked::plan(batch, || store::new_session(env, batch.workspace, batch.id), write))
    }
}

pub const ENCODER: kit::Encoder = kit::Encoder {
    profile: || Profile { takes_pdf: true, ..Profile::for_model(None) },
    ..kit::Encoder::new(write)
};

fn write(batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    Encoder { batch, hidden: batch.hidden() }.write(out)
}

struct Encoder<'a> {
    batch: Batch<'a>,
    hidden: usize,
}

impl Encoder<'_> {
    /// Lines come in groups: 0 before the entries, then one for each, then one after them.
    /// Within a group they are counted back from its last.
    fn uuid(&self, group: usize, line: usize) -> String {
        uuid::Builder::from_random_bytes(self.batch.line_id(group, line).to_le_bytes())
            .into_uuid()
            .to_string()
    }

    fn chain(
        &self,
        group: usize,
        records: &[Record<'_>],
        time: Timestamp,
        lines: &mut Lines,
    ) -> io::Result<()> {
        let Batch { id, workspace, git_branch, after, .. } = self.batch;
        let mut parent = match group {
            0 => self.batch.cursor::<LogEnd>().and_then(|end| end.leaf.clone()),
            1 if after.is_none() => None,
            _ => Some(self.uuid(group - 1, 0)),
        };
        for (record, line) in records.iter().zip((0..records.len()).rev()) {
            let uuid = self.uuid(group, line);
            lines.push(&Line {
                parent_uuid: parent.as_deref(),
                is_sidechain: false,
                record,
                uuid: &uuid,
                timestamp: Iso(time),
                cwd: workspace,
                session_id: id,
                git_branch,
            })?;
            parent = Some(uuid);
        }
        Ok(())
    }

    fn write(&self, out: Sink<'_>) -> io::Result<()> {
        let Batch { id, origin, receipt, notice, entries, title, now, after, .. } = self.batch;
        // An append starts with its receipt, where a rewind spares it. A new file must start with its first prompt.
        let mut lines = Lines::default();
        match after {
            Some(_) => self.chain(
                0,
                &[Record::notice("info", "segue added what follows.", Some(receipt))],
                now,
                &mut lines,
            )?,
            None => lines.push(&records::origin(id, origin))?,
        }
        out.write_all(std::mem::take(&mut lines).as_ref())?;
        write_each(out, entries.len(), |index, lines| self.entry(index, lines))?;
        let notice = Record::notice("notice", notice, Some(receipt).filter(|_| after.is_none()));
        self.chain(entries.len() + 1, &[notice], now, &mut lines)?;
        lines.push(&records::title(id, title))?;
        out.write_all(lines.as_ref())
    }

    fn entry(&self, index: usize, lines: &mut Lines) -> io::Result<()> {
        let entry = &self.batch.entries[index];
        let is_drawn = entry.is_sent() || self.hidden <= MOST_HIDDEN_WITH_CARDS;
        let shown_calls = if is_drawn { self.what_scripts_did(entry) } else { Vec::new() };
        // A user line would be drawn as the person's prompt, so a report is sent unseen and drawn as a notice.
        let report = entry.report_text();
        let mut records = Vec::from_iter((index == self.hidden && index > 0).then(Record::boundary));
        let (mark, virtual_line) =
            (Some(EntryMark::of(entry)), Flags { is_virtual: true, ..Flags::default() });
        match entry.reply() {
            None => {
                let is_compact_summary =
                    matches!(entry.note_kind(), Some(NoteKind::Summary | NoteKind::Digest));
                let is_meta = !entry.is_shown() || report.is_some();
                let flags = Flags { is_meta, is_compact_summary, ..Flags::default() };
                records.push(Record::message("user", Content::of(entry.parts()), flags, mark));
                records.extend(report.as_deref().map(|text| Record::notice("notice", text, None)));
            }
            Some(Reply { reasoning, text, calls, .. }) => {
                if !reasoning.is_empty() {
                    let thinking = vec![Block::Thinking { thinking: reasoning, signature: "" }];
                    records.push(Record::message("assistant", Content::Blocks(thinking), virtual_line, None));
                }
                push_step(&mut records, text, calls, Flags::default(), mark, is_drawn);
                if !shown_calls.is_empty() {
                    push_step(&mut records, "", &shown_calls, virtual_line, None, true);
                }
            }
        }
        self.chain(index + 1, &records, self.batch.time_of(entry), lines)
    }

    /// The model gets a script as it was written. The person also gets a card for each thing that it did.
    fn what_scripts_did(&self, entry: &Entry) -> Vec<Call> {
        let lowering = Lowering { target: ID, tools: &TOOLS, workspace: self.batch.workspace };
        entry.calls().iter().flat_map(|call| lowering.illustrate(call)).collect()
    }
}

/// A whole step is one line, so that its calls stay together.
fn push_step<'a>(
    records: &mut Vec<Record<'a>>,
    text: &'a str,
    calls: &'a [Call],
    flags: Flags,
    mark: Option<EntryMark<'a>>,
    is_drawn: bool,
) {
    records.push(Record::message(
        "assistant",
        Content::Blocks(Block::of_step(text, calls).collect()),
        flags,
        mark,
    ));
    records.extend(
        calls.iter().map(|call| Record::result(call, flags, is_drawn.then(|| cards::card(call)).flatten())),
    );
}
