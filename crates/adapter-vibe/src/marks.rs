//! What segue stores with a copy. Vibe drops keys that it does not know, so this is in a folder of its own.
//!
//! Each write adds files, and a rewind erases none.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use session_core::kit::*;

pub const FOLDER: &str = "segue";
/// The file with the origin, which is the one that a fork does not inherit.
pub const ORIGIN: &str = "origin";

/// The content of one file.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved<'a> {
    pub origin: Option<Origin>,
    pub receipts: Vec<Receipt>,
    /// By the id of the entry's message: see [`message_id`].
    pub marks: BTreeMap<String, EntryMark<'a>>,
}

/// The id to give the message that holds `entry`.
pub fn message_id(entry: &Entry) -> String {
    format!("segue-{}", entry.id)
}

pub fn files_in(session_folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    files::walk(&session_folder.join(FOLDER), 0, &|name| name.ends_with(".json")).unwrap_or_default()
}

impl<'a> Saved<'a> {
    /// The step that creates the file called `name`.
    ///
    /// It is a replacement, because a write that is cut short is undone unless its last new file exists. A receipt
    /// comes after the session has changed, when nothing may be undone any more.
    pub fn create(self, session_folder: &Utf8Path, name: &str) -> Step<'a> {
        let path = session_folder.join(FOLDER).join(name).with_extension("json");
        Step::Replace { path, content: Content::new(move |out| Lines::write_one(out, &self)) }
    }
}

impl Saved<'static> {
    /// The content of all the files.
    pub fn read(session_folder: &Utf8Path, report: &mut Report) -> Self {
        let mut all = Self::default();
        for path in files_in(session_folder) {
            let Ok(Ok(saved)) = files::read_document(&path).map(|text| serde_json::from_str::<Self>(&text))
            else {
                report.note(Loss::DamagedRecord, path);
                continue;
            };
            all.origin = all.origin.or(saved.origin);
            all.receipts.extend(saved.receipts);
            all.marks.extend(saved.marks);
        }
        all
    }
}
