//! A session's records, unparsed, from wherever they are: the database, an export, or the old files.

mod connection;
mod database;
mod file;
mod survey;

use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::*;

pub(crate) use self::connection::Database;
pub use self::file::{legacy_files, legacy_sessions, parse_document};
use crate::Version;

/// What a session says of itself.
#[derive(Debug, Default)]
pub struct Header {
    pub version: Version,
    /// The release of the agent that began the session.
    pub release: Option<String>,
    pub title: Option<String>,
    pub directory: Option<Utf8PathBuf>,
    pub updated: i64,
    pub parent: Option<String>,
    /// Nobody was there to answer a question, or it merely mirrors another agent's session.
    pub is_unattended: bool,
    pub undo: Option<Undo>,
    pub origin: Option<Origin>,
}

/// Where an undo cuts. The records stay until the next prompt.
#[derive(Debug, Deserialize)]
pub struct Undo {
    #[serde(rename = "messageID")]
    message: String,
    #[serde(rename = "partID")]
    part: Option<String>,
}

/// A message.
#[derive(Debug, Default)]
pub struct Stored {
    pub id: String,
    /// Its type, which version 2 keeps beside the data.
    pub kind: String,
    pub time: i64,
    pub data: Vec<u8>,
    pub parts: Vec<StoredPart>,
}

#[derive(Debug)]
pub struct StoredPart {
    pub id: String,
    pub data: Vec<u8>,
}

impl Header {
    /// Takes in the fields that are JSON, by name.
    fn with_json<'a>(mut self, field: impl Fn(&str) -> Option<&'a str>) -> Self {
        #[derive(Deserialize)]
        struct Metadata {
            segue: Origin,
        }
        #[derive(Deserialize)]
        struct Rule {
            permission: String,
            action: String,
        }
        fn parse<T: serde::de::DeserializeOwned>(json: Option<&str>) -> Option<T> {
            serde_json::from_str(json?).ok()
        }
        let rules: Vec<Rule> = parse(field("permission")).unwrap_or_default();
        self.is_unattended = rules.iter().any(|rule| rule.permission == "question" && rule.action == "deny");
        self.origin = parse(field("metadata")).map(|metadata: Metadata| metadata.segue);
        self.undo = parse(field("revert"));
        let is_placeholder = |title: &str| title.starts_with("New session - 2") && title.ends_with('Z');
        self.title.take_if(|title| title.is_empty() || is_placeholder(title));
        self
    }

    fn drop_undone_messages(&self, messages: &mut Vec<Stored>) {
        let Some(undo) = &self.undo else { return };
        if let Some(at) = messages.iter().position(|message| message.id == undo.message) {
            messages.truncate(at + usize::from(undo.part.is_some() && self.version == Version::One));
        }
    }

    fn drop_undone_parts(&self, message: &mut Stored) {
        let undo = self.undo.as_ref().filter(|undo| undo.message == message.id);
        let first =
            undo.and_then(|undo| message.parts.iter().position(|part| Some(&part.id) == undo.part.as_ref()));
        message.parts.truncate(first.unwrap_or(usize::MAX));
    }
}

/// A session's header, and what `convert` makes of each message that is not undone, in order.
pub fn load<T: Send>(
    session: &Locator,
    convert: impl Fn(&Header, Stored) -> T + Sync,
) -> Result<(Header, Vec<T>)> {
    if is_database(&session.path) { database::load(session, convert) } else { file::load(session, convert) }
}

pub const SQLITE: &str = "SQLite format 3\0";

pub fn is_database(path: &Utf8Path) -> bool {
    // Closing the file would release the locks of this process's connections, so the name counts first.
    let mut start = [0; SQLITE.len()];
    path.extension() == Some("db")
        || files::open(path)
            .is_ok_and(|mut file| file.read_exact(&mut start).is_ok() && start == SQLITE.as_bytes())
}

/// Parses one record, repairing it if need be. `None` if it is beyond repair.
pub fn parse<T>(
    id: &str,
    data: &[u8],
    report: &mut Report,
    mut parse: impl FnMut(&str, &mut Report) -> serde_json::Result<T>,
) -> Option<T> {
    if let Some(parsed) = str::from_utf8(data).ok().and_then(|json| parse(json, report).ok()) {
        return Some(parsed);
    }
    let repaired = parse(&repair::clean(data), report).ok();
    report.note(if repaired.is_some() { Loss::RepairedRecord } else { Loss::DamagedRecord }, id);
    repaired
}
