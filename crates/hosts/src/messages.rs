//! What the two sides say to each other: one JSON line each. `docs/hosts.md` describes the order.

use camino::Utf8PathBuf;
use segue::HostName;
use serde::{Deserialize, Serialize};
use session_core::marks::{CopyOptions, Origin, Packed};
use session_core::{AgentId, EntryId, Loss, SessionRef, Trace};

use crate::Query;
use crate::place::Place;

/// Both sides must speak the same version.
pub const PROTOCOL: u32 = 1;

/// Each side's first line. Its fields never change, so that any two versions can tell that they differ.
#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub segue_protocol: u32,
    pub release: String,
    /// The machine's own name.
    pub name: HostName,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// List or search. `here` is the asker's project, if only its sessions are wanted.
    Find { query: Query, here: Option<Place> },
    /// Send the conversation of `selector`, for `agent` or else its own. `near` is where the asker stands.
    Send { selector: String, near: Place, agent: Option<Target>, terms: Terms },
    /// Receive a conversation into `agent`, in `cwd` or else the folder that matches.
    Receive { agent: AgentId, cwd: Option<Utf8PathBuf>, terms: Terms },
}

/// The receiver's agent.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Target {
    pub agent: AgentId,
    /// What `share_with` calls it: a named root's name, else the agent's.
    pub account: AgentId,
}

/// The options of a hand-off that both sides need.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Terms {
    pub copy: CopyOptions,
    pub new: bool,
    pub dry_run: bool,
}

/// From the sender: which conversation, and where it ran. It holds nothing that was said.
#[derive(Debug, Serialize, Deserialize)]
pub struct Offer {
    pub root: SessionRef,
    pub agent: AgentId,
    pub place: Option<Place>,
}

/// From the receiver: what it has already.
#[derive(Debug, Serialize, Deserialize)]
pub struct Have {
    pub entries: Vec<(segue::EntryStub, Fullness)>,
    /// Whether its agent has no session of the conversation, and so could use the sender's own records.
    pub wants_native: bool,
}

/// How complete a version of an entry is: its size, whether it is uncut, and whether it is unmasked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fullness(u32, bool, bool);

impl Fullness {
    pub fn of(trace: &Trace) -> Self {
        Self(trace.size, !trace.shortened, !trace.masked)
    }

    /// What is left of it if it is masked on the way.
    pub fn masked(self) -> Self {
        Self(self.0, self.1, false)
    }
}

/// From the sender, followed by an export of the entries that the receiver lacks, and then by each of `files`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Parcel {
    pub session: SessionRef,
    pub title: Option<String>,
    pub workspace: Option<Utf8PathBuf>,
    pub git_branch: Option<String>,
    pub origin: Option<Origin>,
    pub rewinds: Packed,
    pub left_out: Vec<EntryId>,
    /// Every entry of the conversation in order, and whether the model gets it.
    pub order: Vec<(EntryId, bool)>,
    pub losses: Vec<(Loss, usize)>,
    pub has_export: bool,
    /// The names of the files of a session in the receiver's agent, the main one first.
    pub files: Vec<Utf8PathBuf>,
}

/// Every line after the hello is one of these.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply<T> {
    Ok(T),
    /// Why the side that says so has stopped.
    Error(String),
}

impl Terms {
    pub fn of(options: &segue::Options) -> Self {
        Self { copy: options.copy, new: options.new, dry_run: options.dry_run }
    }

    pub fn options(self, cwd: Option<Utf8PathBuf>) -> segue::Options {
        segue::Options::default()
            .with_copy(self.copy)
            .with_cwd(cwd)
            .with_new(self.new)
            .with_dry_run(self.dry_run)
    }
}
