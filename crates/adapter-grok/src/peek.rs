//! A list's row, from the summary and the ends of the logs.

use session_core::kit::*;

use crate::ID;
use crate::chat::{self, Item};
use crate::summary::Summary;
use crate::updates::{self, Event, UPDATES};

pub fn peek(session: &Locator) -> Result<Row> {
    let (path, summary) = (&session.path, Summary::beside(&session.path).unwrap_or_default());
    let typed = |parts: &[Part]| peek::listed_prompt(parts, None);
    let (mut first, mut last, mut origin) = (None, None, None);

    // Only the screen's log has a first prompt that was compacted.
    let log = path.with_file_name(UPDATES);
    if let Ok(file) = files::open(&log) {
        let visit = |line: &str| {
            match updates::parse(line, &mut Default::default())?.map(|update| update.event) {
                Some(Event::Origin(found)) => origin = Some(*found),
                Some(Event::Typed(_, parts)) => first = typed(&parts),
                _ => {}
            }
            peek::stop_if(first.is_some())
        };
        peek::forwards(file, visit).at("read", &log)?;
    }
    let visit = |line: &str| {
        if let Some(Item::Prompt { index, parts, .. }) = chat::parse(line, &mut Default::default())? {
            last = typed(&parts);
            // The first prompt on the screen may have been rewound.
            first.take_if(|_| index == Some(0));
        }
        peek::stop_if(last.is_some())
    };
    peek::backwards(&files::open(path)?, visit).at("read", path)?;

    let row = Row::new(ID, session, summary.title().as_deref(), first.as_deref(), last.as_deref());
    let (updated, kind) = (summary.updated().unwrap_or(row.updated), summary.kind());
    let parent = if kind == RunKind::Subagent { parent_of(session) } else { None };
    Ok(Row { workspace: summary.info.cwd, updated, kind, parent, origin, ..row })
}

/// Only the parent's folder, which is beside the sub-agent's, links the two.
fn parent_of(subagent: &Locator) -> Option<SessionId> {
    let siblings = files::children(subagent.path.parent()?.parent()?).ok()?;
    let parent =
        siblings.iter().find(|folder| folder.join("subagents").join(subagent.id.as_str()).exists())?;
    parent.file_name()?.parse().ok()
}
