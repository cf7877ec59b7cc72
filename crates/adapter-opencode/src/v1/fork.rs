//! A session's own records, as `opencode import` takes them.

use camino::Utf8Path;
use jiff::Timestamp;
use serde_json::{Value, json};
use session_core::kit::*;

use super::write::Builder;
use crate::ids::Ids;
use crate::message::Marks;
use crate::settings::Model;
use crate::source::Stored;

/// The release whose format is written.
const RELEASE: &str = "1.19.5";

/// The fields that name a message.
const REFERENCES: [&str; 6] =
    ["parentID", "tail_start_id", "tail_end_id", "summary_message_id", "coveredUpTo", "digestUpTo"];

pub fn session_info(
    id: &SessionId,
    title: &str,
    workspace: &Utf8Path,
    created: i64,
    now: Timestamp,
) -> Value {
    // The slug names the file of a plan.
    let slug = id.as_str().replacen("ses_", "segue-", 1);
    let time = json!({"created": created, "updated": now.as_millisecond()});
    json!({"id": id, "slug": slug, "title": title, "version": RELEASE, "directory": workspace, "time": time})
}

/// The message that starts a fork and holds its origin.
pub fn head<'a>(
    session: &'a SessionId,
    ids: Ids,
    time: i64,
    model: &'a Model,
    origin: &'a Origin,
) -> Members {
    let builder = Builder { session, ids, index: 0, id: ids.head(), time };
    let message = builder.unseen(model, Marks { origin: Some(origin), ..Marks::default() });
    serde_json::to_string(&message).and_then(|json| serde_json::from_str(&json)).unwrap_or_default()
}

/// A message in `session`, with each id renamed. `None` if an import would refuse it, as too old or damaged.
pub fn copy_of(stored: &Stored, session: &SessionId, rename: &impl Fn(&str) -> String) -> Option<Members> {
    let relink = |record: &mut Members| {
        for key in REFERENCES {
            record.get::<String>(key).inspect(|id| record.set(key, rename(id)));
        }
    };
    let record = |id: &str, data: &[u8]| {
        let mut record: Members = serde_json::from_slice(data).ok()?;
        relink(&mut record);
        record.edit("projection", relink);
        record.set("id", rename(id));
        record.set("sessionID", session);
        Some(record)
    };
    let info = record(&stored.id, &stored.data).filter(|info| info.get::<String>("agent").is_some())?;
    let parts = stored.parts.iter().map(|part| {
        let mut part = record(&part.id, &part.data)?;
        part.set("messageID", rename(&stored.id));
        Some(part)
    });
    let mut message = Members::default();
    message.set("info", info);
    message.set("parts", parts.collect::<Option<Vec<_>>>()?);
    Some(message)
}
