//! A list's row, from the two ends of a file.

use std::fs::File;
use std::io::{self, Seek};

use camino::Utf8PathBuf;
use memchr::memmem;
use serde::Deserialize;
use session_core::kit::*;

use crate::ID;
use crate::read::item::Item;
use crate::read::queue::{self, Operation};
use crate::read::records::{self, Node, Place, Record, TitleKind};
use crate::read::{best_title, is_subagent, results, user};

/// Claude Code appends a title again to keep it this near the end.
const TITLE_REACH: usize = 64 << 10;
/// Titles and the origin are short, so a longer line is none of them.
const SHORT_LINE: usize = 4 << 10;
const SUMMARY: &str = "{\"type\":\"summary\"";

pub fn peek(session: &Locator, saved_title: Option<String>) -> Result<Row> {
    row(session, saved_title, true, &files::open(&session.path)?).at("read", &session.path)
}

/// The row without a title that only the middle of the file has.
pub fn glance(session: &Locator, saved_title: Option<String>) -> Result<Row> {
    row(session, saved_title, false, &files::open(&session.path)?).at("read", &session.path)
}

/// What one end of the file says.
#[derive(Default)]
struct End {
    is_subagent: bool,
    reads_backwards: bool,
    /// Reading forwards: a bare command, which is the prompt unless an interruption follows.
    command: Option<String>,
    /// Reading backwards: whether an interruption comes next in the file.
    is_stopped: bool,
    /// Reading backwards: whether the queue's next change gives a message to the model.
    is_delivered: bool,
    moved_to: Option<Utf8PathBuf>,
    place: Option<Place>,
    prompt: Option<String>,
    titles: Vec<(TitleKind, String)>,
    summary_leaves: Vec<String>,
    origin: Option<Origin>,
}

impl End {
    fn look_at(&mut self, line: &str, is_placed: fn(&Place) -> bool) -> serde_json::Result<()> {
        let has = |needle: &str| memmem::find(line.as_bytes(), needle.as_bytes()).is_some();
        if line.starts_with("{\"type\":\"api-request") {
            return Ok(());
        }
        if self.place.is_none() {
            self.place = Some(serde_json::from_str(line)?).filter(is_placed);
        }
        if has("\"type\":\"assistant\"") && !has("<synthetic>") {
            self.is_stopped = false;
            self.prompt = self.prompt.take().or(self.command.take());
        }
        let may_be_prompt = || {
            self.prompt.is_none()
                && (has("\"user\"") && (!has("\"tool_result\"") || has(results::FEEDBACK) || has("\"text\""))
                    || ["\"queued_command\"", "\"queue-operation\"", "\"local_command\""]
                        .into_iter()
                        .any(has))
        };
        if !(may_be_prompt() || line.len() < SHORT_LINE && !has("\"uuid\"")) {
            return Ok(());
        }
        match records::parse(line, &mut Default::default())? {
            Some(Record::Chain(node)) if !node.is_sidechain || self.is_subagent => self.look_at_node(node),
            Some(Record::Queue(operation)) if self.reads_backwards => match *operation {
                Operation::Enqueue(queued) if self.is_delivered && queue::is_message(&queued.item) => {
                    self.look_at_item(queued.item)
                }
                other => self.is_delivered = matches!(other, Operation::Remove(_)),
            },
            Some(Record::Relocated(folder)) => self.moved_to = self.moved_to.take().or(Some(folder)),
            Some(Record::Title(kind, title)) => {
                #[derive(Deserialize)]
                #[serde(rename_all = "camelCase")]
                struct Summary {
                    leaf_uuid: String,
                }
                self.summary_leaves
                    .extend(serde_json::from_str(line).map(|summary: Summary| summary.leaf_uuid));
                self.titles.push((kind, title));
            }
            Some(Record::Origin(origin)) => self.origin = Some(*origin),
            _ => {}
        }
        Ok(())
    }

    fn look_at_node(&mut self, mut node: Node) {
        if let Some(words) = node.results.iter_mut().find_map(|it| results::take_feedback(&mut it.outcome)) {
            self.prompt = Some(words);
        } else if node.mark.is_none_or(|mark| mark.is_prompt()) {
            self.look_at_item(node.item);
        }
    }

    fn look_at_item(&mut self, item: Item) {
        match item {
            Item::Interruption(_) => (self.command, self.is_stopped) = (None, true),
            Item::Prompt(parts, _) if self.prompt.is_none() => {
                let text = peek::listed_prompt(&parts, None);
                let is_stopped = std::mem::take(&mut self.is_stopped);
                match (user::is_bare_command(&parts), self.reads_backwards) {
                    (true, true) if is_stopped => {}
                    (true, false) if self.command.is_none() => self.command = text,
                    _ => self.prompt = self.command.take().or(text),
                }
            }
            _ => {}
        }
    }

    /// Looks at the file's last title of either kind, which takes one pass over the file.
    fn look_at_last_title(&mut self, file: &File) -> io::Result<()> {
        let Some(offset) = peek::rfind(file, "-title\",\"")? else { return Ok(()) };
        for start in ["{\"type\":\"custom", "{\"type\":\"ai"] {
            let start = offset.saturating_sub(start.len() as u64);
            peek::line_at(file, start, |line| self.look_at(line, |_| false).map(Some))?;
        }
        Ok(())
    }

    /// Looks at the last line of the file that starts with `start`.
    fn look_at_last(&mut self, file: &File, start: &str) -> io::Result<()> {
        peek::last_record(file, start, |line| self.look_at(line, |_| false).map(Some)).map(drop)
    }
}

/// Whether the record may be from a version that titled sessions with `summary` records: one before 2.1.100.
fn writes_summaries(place: &Place) -> bool {
    let version = place.version.clone().text().unwrap_or_default();
    version.split('.').map(|number| number.parse().unwrap_or(0)).lt([2, 1, 100])
}

fn row(session: &Locator, saved_title: Option<String>, needs_title: bool, file: &File) -> io::Result<Row> {
    let is_subagent = is_subagent(session.id.as_str());
    let [mut head, mut tail] =
        [false, true].map(|reads_backwards| End { is_subagent, reads_backwards, ..End::default() });
    peek::forwards(file, |line| {
        head.look_at(line, |place| place.cwd.is_some())?;
        peek::stop_if(head.prompt.is_some())
    })?;
    head.prompt = head.prompt.or(head.command.take());
    let mut seen = 0;
    peek::backwards(file, |line| {
        tail.look_at(line, |place| place.uuid.is_some())?;
        seen += line.len();
        peek::stop_if(
            tail.prompt.is_some()
                && (seen > TITLE_REACH || tail.titles.iter().any(|(kind, _)| *kind == TitleKind::Custom)),
        )
    })?;

    // Older versions leave a title where it was set, and `/cd` leaves its record where it was run.
    let has_title = |end: &End| end.titles.iter().any(|(kind, _)| !matches!(kind, TitleKind::Summary(_)));
    if needs_title && !has_title(&tail) && (seen as u64) < file.metadata()?.len() {
        tail.look_at_last_title(file)?;
        if !has_title(&tail)
            && tail.place.as_ref().is_some_and(writes_summaries)
            && peek::rfind(file, SUMMARY)?.is_some()
        {
            // The last of them is often another session's, so all are needed.
            let mut whole = file;
            whole.rewind()?;
            peek::forwards(whole, |line| {
                if line.starts_with(SUMMARY) {
                    head.look_at(line, |_| false)?;
                }
                peek::stop_if(false)
            })?;
        }
    }
    let folder = |end: &End| end.place.as_ref().and_then(|place| place.cwd.clone());
    if tail.moved_to.is_none() && folder(&head) != folder(&tail) {
        tail.look_at_last(file, "{\"type\":\"relocated\"")?;
    }

    let titles = head.titles.into_iter().chain(tail.titles.into_iter().rev()).collect();
    let is_in_file = |key| {
        let leaf = head.summary_leaves.iter().chain(&tail.summary_leaves).find(|leaf| Key::of(leaf) == key);
        leaf.is_some_and(|leaf| matches!(peek::rfind(file, &format!("\"uuid\":\"{leaf}\"")), Ok(Some(_))))
    };
    let title = best_title(saved_title, titles, is_in_file);
    let mut row = Row::new(ID, session, title.as_deref(), head.prompt.as_deref(), tail.prompt.as_deref());
    let [first, last] = [head.place, tail.place].map(Option::unwrap_or_default);
    let is_headless = [&first, &last]
        .iter()
        .all(|place| place.entrypoint.as_ref().is_some_and(|name| name.starts_with("sdk")));
    row.kind = if is_subagent {
        RunKind::Subagent
    } else if is_headless {
        RunKind::Headless
    } else {
        RunKind::Interactive
    };
    row.updated = last.timestamp.0.unwrap_or(row.updated);
    (row.workspace, row.origin) = (tail.moved_to.or(head.moved_to).or(first.cwd), head.origin);
    Ok(row)
}
