use std::io;

use jiff::Timestamp;
use serde::Serialize;

use crate::agent::{Batch, Locator, LogEnd};
use crate::write::json::Iso;
use crate::write::{Content, Lines, Plan, Sink};
use crate::{Error, Result, Transcript};

/// The plan that adds a batch to its log with `write`, or that creates the log at `new_session`.
pub fn plan<'a>(
    batch: Batch<'a>,
    new_session: impl FnOnce() -> Locator,
    write: impl FnOnce(Batch<'_>, Sink<'_>) -> io::Result<()> + 'a,
) -> Plan<'a> {
    let session = batch.after.map_or_else(new_session, |(session, _)| session.clone());
    let length = batch.cursor::<LogEnd>().map(|end| end.length);
    Plan::file(session, length, Content::new(move |out| write(batch, out)))
}

/// The plan that adds one record, such as a title, to the end of a log that was just read as `transcript`.
pub fn append_one(
    session: &Locator,
    transcript: &Transcript,
    (id, time): (String, Timestamp),
    record: serde_json::Value,
) -> Result<Plan<'static>> {
    let Some(LogEnd { length, leaf }) = transcript.meta.cursor.as_ref().and_then(|end| end.get().cloned())
    else {
        let message = format!("{} is in an old format; open it in its agent once", session.path);
        return Err(Error::Refused(message));
    };
    let content = Content::new(move |out| {
        let lines = &mut Lines::default();
        Chain { lines, ids: &mut [id].into_iter(), leaf, time }.push(record)?;
        out.write_all(lines.as_ref())
    });
    Ok(Plan::file(session.clone(), Some(length), content))
}

/// Writes records that each name the one before as their parent, under the keys `id`, `parentId` and `timestamp`.
pub struct Chain<'a> {
    /// Where the lines go.
    pub lines: &'a mut Lines,
    /// The ids of the records to come.
    pub ids: &'a mut dyn Iterator<Item = String>,
    /// The parent of the next record.
    pub leaf: Option<String>,
    /// The time of each record.
    pub time: Timestamp,
}

impl Chain<'_> {
    /// Writes a record, which must serialise as an object.
    pub fn push(&mut self, record: impl Serialize) -> io::Result<()> {
        self.push_marked(record, None::<()>)
    }

    /// Writes a record, with what segue stores on it under the key `segue`.
    pub fn push_marked(&mut self, record: impl Serialize, segue: Option<impl Serialize>) -> io::Result<()> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Line<'a, R, S> {
            #[serde(flatten)]
            record: R,
            id: &'a str,
            parent_id: Option<&'a str>,
            timestamp: Iso,
            #[serde(skip_serializing_if = "Option::is_none")]
            segue: Option<S>,
        }
        let (id, timestamp) = (self.ids.next().unwrap_or_default(), Iso(self.time));
        self.lines.push(&Line { record, id: &id, parent_id: self.leaf.as_deref(), timestamp, segue })?;
        self.leaf = Some(id);
        Ok(())
    }
}
