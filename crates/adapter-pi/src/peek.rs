//! A list's row, from the two ends of a file.

use std::io;

use session_core::agent::{Locator, Row, RunKind};
use session_core::read::{files, invokes_segue, peek};
use session_core::{IoContext, Part, Result};

use crate::ID;
use crate::records::{self, Entry, Item, Record};

pub fn peek(session: &Locator) -> Result<Row> {
    row(session, &files::open(&session.path)?).at("read", &session.path)
}

fn row(session: &Locator, file: &std::fs::File) -> io::Result<Row> {
    let parse = |line: &str| records::parse(line, &mut Default::default());
    let prompt = |entry: &Entry| match &entry.item {
        Item::Prompt(parts, _) => Some(Part::join(parts).into_owned()).filter(|text| !invokes_segue(text)),
        _ => None,
    };
    let (mut header, mut first, mut last, mut updated) = (None, None, None, None);
    peek::forwards(file, |line| {
        match parse(line)? {
            Some(Record::Header(found)) => header = Some(found),
            Some(Record::Entry(entry)) => first = prompt(&entry),
            None => {}
        }
        peek::stop_if(first.is_some())
    })?;
    peek::backwards(file, |line| {
        if (updated.is_none() || line.contains("\"user\""))
            && let Some(Record::Entry(entry)) = parse(line)?
        {
            // Pi appends model and thinking changes whenever it opens a session.
            updated = updated.or(entry.time.filter(|_| !matches!(entry.item, Item::Other)));
            last = prompt(&entry);
        }
        peek::stop_if(last.is_some())
    })?;
    // The title is wherever it was last set.
    let title = match peek::last_record(file, "{\"type\":\"session_info\"", parse)? {
        Some(Record::Entry(Entry { item: Item::Title(name), .. })) => Some(name),
        _ => None,
    };

    let mut row = Row::new(ID, session, title.as_deref(), first.as_deref(), last.as_deref());
    row.updated = updated.or(header.as_ref().and_then(|header| header.time)).unwrap_or(row.updated);
    // Pi has no sub-agents of its own. The extensions that add them give their runs such names.
    let file_name = session.path.file_name();
    let names = [title.as_deref(), Some(session.id.as_str()), file_name];
    if names.into_iter().flatten().any(|name| name.starts_with("subagent-"))
        || session.path.parent().and_then(|folder| folder.file_name()) == Some("subagents")
    {
        row.kind = RunKind::Subagent;
    }
    if let Some(header) = header {
        (row.workspace, row.origin) = (header.workspace, header.origin);
    }
    Ok(row)
}
