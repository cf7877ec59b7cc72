use super::{Header, Item, Line, Parser, Record};
use crate::agent::{Locator, Row};
use crate::read::{files, peek};
use crate::{AgentId, IoContext, Report, Result};

/// A list's row, from the two ends of a log.
///
/// The line of each record with a title must start with `title_start`, if the format has such records.
pub fn row<'a, X>(
    agent: AgentId,
    session: &Locator,
    parse: Parser<X>,
    title_start: impl Into<Option<&'a str>>,
) -> Result<Row> {
    let (path, file) = (&session.path, files::open(&session.path)?);
    let parse = |line: &str| parse(line, &mut Report::default());
    let prompt = |record: &Record<X>| match &record.item {
        Item::User(message) => peek::listed_prompt(message.prompt()?, record.at.mark.as_ref()),
        _ => None,
    };
    let (mut header, mut updated) = (Header::default(), None);
    let first = peek::first(&file, |line| {
        match parse(line)? {
            Some(Line::Header(found)) => header = *found,
            Some(Line::Record(record)) => return Ok(prompt(&record)),
            None => {}
        }
        Ok(None)
    });
    let last = peek::last(&file, |line| {
        let is_needed = updated.is_none() || line.contains("\"user\"");
        let Some(Line::Record(record)) = (if is_needed { parse(line)? } else { None }) else {
            return Ok(None);
        };
        // Agents add bookkeeping, such as the choice of a model, whenever they open a session.
        updated = updated.or(record.at.time.filter(|_| !matches!(record.item, Item::Other)));
        Ok(prompt(&record))
    });
    let title = match title_start
        .into()
        .map_or(Ok(None), |start| peek::last_record(&file, start, parse))
        .at("read", path)?
    {
        Some(Line::Record(Record { item: Item::Title(title), .. })) => Some(title),
        _ => None,
    };
    let (first, last) = (first.at("read", path)?, last.at("read", path)?);
    let row = Row::new(agent, session, title.as_deref(), first.as_deref(), last.as_deref());
    let updated = updated.or(header.time).unwrap_or(row.updated);
    Ok(Row { workspace: header.workspace, origin: header.origin, updated, ..row })
}
