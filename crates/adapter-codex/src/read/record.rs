//! What one line of a rollout says.

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde::de::IgnoredAny;
use session_core::kit::*;

use super::items::Said;
use super::user::UserMessage;

pub enum Record {
    Header(Box<Header>),
    Context {
        cwd: Option<Utf8PathBuf>,
        model: Option<String>,
    },
    Item {
        item: Said,
        key: u64,
        mark: Option<Mark>,
    },
    /// `replacement` is `None` in old files.
    Compacted {
        summary: String,
        replacement: Option<Vec<Said>>,
    },
    /// A prompt as it was drawn. A message usually repeats it.
    Shown(Box<UserMessage>),
    TurnStarted,
    RolledBack(usize),
    Activity(Box<Activity>),
    Title(String),
    Receipt(Receipt),
}

/// What one item says was done.
pub struct Activity {
    pub id: String,
    pub effects: Vec<Effect>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Header {
    pub id: String,
    pub timestamp: Time,
    pub cwd: Option<Utf8PathBuf>,
    /// Absent before there were envelopes.
    pub originator: Option<String>,
    pub cli_version: Shape,
    pub source: Shape<Source>,
    pub git: Option<Git>,
    pub history_mode: Option<String>,
    pub history_base: Option<Base>,
    pub parent_thread_id: Shape,
    pub forked_from_id: Shape,
    pub subagent_history_start_ordinal: Option<u64>,
    pub segue: Option<Origin>,
    pub segue_title: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Source {
    pub subagent: Option<IgnoredAny>,
    pub internal: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Git {
    pub branch: Option<String>,
}

#[derive(Deserialize)]
pub struct Base {
    /// Despite its name, a rollout's id.
    pub thread_id: String,
    pub end_ordinal_exclusive: u64,
}
