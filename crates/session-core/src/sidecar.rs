//! A copy's marks in a file of their own, for an agent that rewrites a session and drops what it does not know.
//!
//! Such agents keep the id of each message, so the marks are filed under those.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agent::{Batch, Locator};
use crate::marks::{EntryMark, Origin, Receipt};
use crate::read::{At, History, files};
use crate::write::{Content, Lines, Plan, Step};
use crate::{Entry, Note, NoteKind};

/// The file `<id>.segue` beside a session.
///
/// ```
/// use session_core::kit::{Locator, Sidecar};
/// let session = Locator::new("1".parse()?, "threads/1.json");
/// assert_eq!(Sidecar::path(&session), camino::Utf8Path::new("threads/1.segue"));
/// assert!(Sidecar::read(&session).origin.is_none());
/// # Ok::<(), session_core::Error>(())
/// ```
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sidecar<'a> {
    /// Where the copy came from. It carries the version of this file too.
    pub origin: Option<Origin>,
    /// The folder that it was written for.
    pub workspace: Option<Utf8PathBuf>,
    /// The entries that it was told of.
    pub receipt: Receipt,
    /// The receipt of each later write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    appended: Vec<Receipt>,
    marks: BTreeMap<String, EntryMark<'a>>,
    /// When each prompt was typed. Turns are joined in that order, and some agents store no time.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    times: BTreeMap<String, Timestamp>,
}

/// A summary has no id, and the agent's next compaction replaces it.
fn summary_key(text: &str) -> String {
    format!("summary_{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

impl<'a> Sidecar<'a> {
    /// Where the session's sidecar is, if it has one.
    pub fn path(session: &Locator) -> Utf8PathBuf {
        session.path.with_extension("segue")
    }

    /// The id to give the message that holds `entry`.
    pub fn message_id(entry: &Entry) -> String {
        format!("segue_{}", entry.id)
    }

    /// Creates the session's file with `content`, and its sidecar. They appear together.
    pub fn plan(batch: Batch<'a>, session: Locator, content: Content<'a>) -> Plan<'a> {
        let steps = vec![Self::step(batch, &session)];
        Plan { session: session.clone(), steps }.followed_by(Plan::file(session, None, content))
    }

    /// The step that stores the batch's marks beside `session`: in a new sidecar, or added to the one it has.
    pub fn step(batch: Batch<'a>, session: &Locator) -> Step<'a> {
        let mut sidecar: Self = match batch.after {
            Some(_) => Sidecar::read(session),
            None => Self {
                origin: Some(batch.origin.clone()),
                workspace: Some(batch.workspace.into()),
                ..Self::default()
            },
        };
        let content = Content::new(move |out| {
            let summary = batch.summary().map(|entry| (summary_key(&entry.text()), EntryMark::of(entry)));
            let marks = batch.entries.iter().map(|entry| (Self::message_id(entry), EntryMark::of(entry)));
            sidecar.marks.extend(marks.chain(summary));
            let prompts = batch.entries.iter().filter(|entry| entry.is_prompt());
            sidecar.times.extend(prompts.map(|entry| (Self::message_id(entry), batch.time_of(entry))));
            match batch.after {
                Some(_) => sidecar.appended.push(batch.receipt.clone()),
                None => sidecar.receipt = batch.receipt.clone(),
            }
            Lines::write_one(out, &sidecar)
        });
        let path = Self::path(session);
        if batch.after.is_some() { Step::Replace { path, content } } else { Step::Create { path, content } }
    }
}

impl Sidecar<'static> {
    /// The session's sidecar; an empty one if it has none.
    pub fn read(session: &Locator) -> Self {
        let text = files::read_document(&Self::path(session)).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// Tells `history` of every write to the session.
    pub fn give_receipts(&self, history: &mut History) {
        [&self.receipt].into_iter().chain(&self.appended).for_each(|receipt| history.receive(receipt));
    }

    /// The place of the message with this id, with its mark.
    pub fn at(&mut self, id: &str, time: Option<Timestamp>, position: usize) -> At {
        let time = time.or_else(|| self.times.remove(id));
        At::key(id).with(time, position as u64, self.marks.remove(id).map(Box::new))
    }

    /// Takes every entry so far out of the model's view, and adds the summary that stands for them.
    pub fn compact(&mut self, history: &mut History, summary: String, position: usize) {
        history.hide_all();
        history.note(self.at(&summary_key(&summary), None, position), Note::new(NoteKind::Summary, summary));
    }
}
