//! A log of JSON Lines in which each record names its parent, and the last record ends the active branch.
//!
//! The adapter parses a line into a [`Line`]. [`read`] and [`row`] then give the transcript and the list's row
//! from that one parser, and [`Chain`] writes more records.

mod branch;
mod row;
mod write;

use camino::Utf8PathBuf;
use jiff::Timestamp;

pub use self::branch::{Branch, Node, load_part, read};
pub use self::row::row;
pub use self::write::{Chain, append_one, plan};
use super::UserMessage;
use crate::marks::{Origin, Receipt};
use crate::read::{At, History};
use crate::{Call, Note, NoteKind, Reply, Report};

/// Parses one line. `X` is the type of the records that only this format has.
pub type Parser<X> = fn(&str, &mut Report) -> serde_json::Result<Option<Line<X>>>;

/// One line of the log.
#[derive(Debug)]
pub enum Line<X> {
    /// The line that opens the log.
    Header(Box<Header>),
    /// Any other line.
    Record(Record<X>),
}

/// What a log says of its session.
#[derive(Debug, Default)]
pub struct Header {
    /// The session's id.
    pub id: String,
    /// The folder that the session ran in.
    pub workspace: Option<Utf8PathBuf>,
    /// When the session began.
    pub time: Option<Timestamp>,
    /// Where segue copied the session from.
    pub origin: Option<Origin>,
    /// The agent and version that wrote the log, to be named beside anything that segue does not understand.
    pub written_by: String,
}

/// A record in the log's tree.
#[derive(Debug)]
pub struct Record<X> {
    /// Its id. A record without one is known by its number in the log.
    pub id: Option<String>,
    /// The record that it follows.
    pub parent: Parent,
    /// Its key, time and mark. [`read`] sets its position.
    pub at: At,
    /// What it holds.
    pub item: Item<X>,
}

/// The record that another one follows.
#[derive(Debug)]
pub enum Parent {
    /// The one with this id; `None` for the first record of a branch.
    Id(Option<String>),
    /// The same, in a format where the next lines with this record's id are further parts of it.
    IdOfWhole(Option<String>),
    /// The one on the line before, in an older version of a format that had no links. Such a log takes no append.
    Previous,
}

/// What a record holds.
#[derive(Debug)]
pub enum Item<X> {
    /// A prompt, a note or tools' results.
    User(UserMessage),
    /// A model's step.
    Reply(Reply),
    /// A summary that stands for the earlier records.
    Compaction {
        /// The summary's text.
        summary: String,
        /// The first of the earlier records that the model still gets.
        first_kept: Option<FirstKept>,
    },
    /// The session's title from here on.
    Title(String),
    /// What segue stored with a write.
    Receipt(Receipt),
    /// The person went back to this record's parent, and so took back all that followed that.
    Rewind,
    /// Something that only this format has.
    Own(X),
    /// Bookkeeping, which matters only as a link between other records.
    Other,
}

/// How a compaction names the first record that it keeps.
#[derive(Debug)]
pub enum FirstKept {
    /// By its id.
    Id(String),
    /// By its line, the header's being 0.
    Line(usize),
}

impl<X> Item<X> {
    /// Adds a message or a summary to a history. `unwrap` takes the agent's own wording off each tool's result.
    pub fn add_to(self, history: &mut History, at: At, unwrap: impl Fn(&mut Call)) {
        match self {
            Self::User(message) => message.add_to(history, at, unwrap),
            Self::Reply(reply) => history.reply(at, reply),
            Self::Compaction { summary, .. } => history.note(at, Note::new(NoteKind::Summary, summary)),
            Self::Title(_) | Self::Receipt(_) | Self::Rewind | Self::Own(_) | Self::Other => {}
        }
    }
}
