//! A list's row, from the two ends of a file.

use std::fs::File;
use std::io;

use memchr::memmem;
use serde::Deserialize;
use session_core::kit::*;

use crate::ID;
use crate::read::records::{self, Item, Place, Record, TitleKind};
use crate::read::{best_title, is_subagent};

/// Claude Code appends a title again to keep it this near the end.
const TITLE_REACH: usize = 64 << 10;
/// Titles and the origin are short, so a longer line is none of them.
const SHORT_LINE: usize = 4 << 10;

pub fn peek(session: &Locator, saved_title: Option<String>) -> Result<Row> {
    row(session, saved_title, &files::open(&session.path)?).at("read", &session.path)
}

/// What one end of the file says.
#[derive(Default)]
struct End {
    is_subagent: bool,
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
        let may_be_prompt = || {
            self.prompt.is_none() && (has("\"user\"") && !has("\"tool_result\"") || has("\"queued_command\""))
        };
        if !(may_be_prompt() || line.len() < SHORT_LINE && !has("\"uuid\"")) {
            return Ok(());
        }
        match records::parse(line, &mut Default::default())? {
            Some(Record::Chain(node)) if !node.is_sidechain || self.is_subagent => {
                if let Item::Prompt(parts, _) = node.item {
                    self.prompt = self.prompt.take().or(peek::listed_prompt(&parts, node.mark.as_ref()));
                }
            }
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
}

fn row(session: &Locator, saved_title: Option<String>, file: &File) -> io::Result<Row> {
    let is_subagent = is_subagent(session.id.as_str());
    let [mut head, mut tail] = [(); 2].map(|()| End { is_subagent, ..End::default() });
    peek::forwards(file, |line| {
        head.look_at(line, |place| place.cwd.is_some())?;
        peek::stop_if(head.prompt.is_some())
    })?;
    let mut seen = 0;
    peek::backwards(file, |line| {
        tail.look_at(line, |place| place.uuid.is_some())?;
        seen += line.len();
        peek::stop_if(
            tail.prompt.is_some()
                && (seen > TITLE_REACH || tail.titles.iter().any(|(kind, _)| *kind == TitleKind::Custom)),
        )
    })?;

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
    (row.workspace, row.origin) = (first.cwd, head.origin);
    Ok(row)
}
