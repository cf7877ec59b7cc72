//! What passes between the state, the worker and the caller.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use search::{Match, Progress};
use segue::core::agent::Row;
use segue::core::{AgentId, SessionRef};
use segue::{Filter, HandOff, HostName, Installation, Options, Session};

use crate::keys::Action;

/// What the person chose. Nothing has been started, and only a conversation from another machine has been written.
#[derive(Debug, Clone)]
pub struct Choice {
    /// The session that was selected. Its conversation may have gone on in another.
    pub session: Session,
    /// The agent to go on in, if not where the conversation was last.
    pub target: Option<Installation>,
    /// The scope, and another folder if its own is gone.
    pub options: Options,
    /// Whether to turn the agent's approval prompts off.
    pub yolo: bool,
    /// What to open it for.
    pub purpose: Purpose,
    /// What to tell the person of a conversation that was brought from another machine.
    pub warnings: Vec<String>,
}

/// What a session is opened for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To go on with it.
    Resume,
    /// To have its lessons written down.
    Compound,
}

/// Work for a [`Worker`](crate::Worker).
#[derive(Debug)]
pub struct Job(pub(crate) Task);

/// What came of a [`Job`].
#[derive(Debug)]
pub struct Answer(pub(crate) Event);

#[derive(Debug)]
pub(crate) enum Task {
    /// Looks at the stores again.
    Scan,
    Index,
    List(Filter),
    Search {
        text: String,
        filter: Filter,
    },
    /// The filter is that of the search, so that matches rank as they do in the list.
    Preview(Arc<Item>, View, Filter),
    Targets(Session),
    /// A dry run, numbered so that a late one is not taken for the current.
    Plan(u64, Box<Choice>),
    Branch(Session, Option<usize>),
    Rename(Session, String),
    Delete(Session),
    DeleteConversation(Session),
    /// Lists another machine, or with text searches it.
    AskHost {
        host: HostName,
        text: String,
        filter: Filter,
    },
    /// Brings a conversation from another machine, for the key that was pressed on it.
    Pull(HostName, Arc<Item>, Action),
}

#[derive(Debug)]
pub(crate) enum Event {
    /// The catalog is up to date, but for these errors.
    Scanned(Vec<String>),
    Listed(Sessions),
    /// `None` once it is done.
    Indexing(Option<Progress>),
    Counted(HashMap<SessionRef, usize>),
    Found(Found),
    Previewed(Preview),
    Targets(SessionRef, Vec<(Installation, switch::Status)>),
    Planned(u64, Result<Box<HandOff>, String>),
    /// A store was changed, and this session is the one to select.
    Changed {
        notice: String,
        select: Option<SessionRef>,
    },
    HostAnswered {
        host: HostName,
        text: String,
        hits: Result<Vec<Hit>, String>,
    },
    Pulled {
        item: Arc<Item>,
        warnings: Vec<String>,
        action: Action,
    },
    Failed(String),
}

#[derive(Debug)]
pub(crate) enum Source {
    Here(Session),
    There(HostName),
}

/// A session, with all that its line shows.
#[derive(Debug)]
pub(crate) struct Item {
    pub source: Source,
    pub row: Row,
    /// Its workspace, as people write it.
    pub place: String,
    /// The folder that it is listed under: its repository's main worktree, else its own `place`.
    pub group: String,
    /// Its title and its `AGENT:ID` in lower case, as every key searches them.
    pub lower_title: String,
    pub lower_id: String,
    pub is_gone: bool,
    pub is_installed: bool,
    pub is_kept: bool,
    /// When its agent may delete it, if that is soon.
    pub expires: Option<Timestamp>,
}

impl Item {
    /// A session in `place`, of which nothing is amiss.
    pub fn new(source: Source, row: Row, place: String) -> Self {
        Self {
            group: place.clone(),
            place,
            lower_title: row.title.to_lowercase(),
            lower_id: row.session.to_string().to_lowercase(),
            is_gone: false,
            is_installed: true,
            is_kept: false,
            expires: None,
            source,
            row,
        }
    }

    /// The session, if it is on this machine.
    pub fn session(&self) -> Option<&Session> {
        if let Source::Here(session) = &self.source { Some(session) } else { None }
    }

    pub fn host(&self) -> Option<&HostName> {
        if let Source::There(host) = &self.source { Some(host) } else { None }
    }

    /// Two stores may hold the same id.
    pub fn is(&self, other: &Self) -> bool {
        self.row.session == other.row.session
            && self.row.path == other.row.path
            && self.host() == other.host()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Sessions {
    /// Newest first.
    pub items: Vec<Arc<Item>>,
    /// Every agent that has a session, whatever the filter.
    pub agents: Vec<AgentId>,
    /// How many copies and runs are not listed.
    pub hidden: usize,
    /// Where they were looked for, if there is none at all.
    pub searched: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Found {
    pub text: String,
    /// Best first.
    pub hits: Vec<Hit>,
    /// How many more there are than were fetched.
    pub more: usize,
    /// The query as it was taken, if a word was replaced with a near spelling.
    pub respelled: Option<String>,
}

/// A session whose text matches.
#[derive(Debug, Clone)]
pub(crate) struct Hit {
    pub item: Arc<Item>,
    /// Its best match in a turn.
    pub best: Option<Match>,
    /// The words of the query that it lacks.
    pub missing: Vec<String>,
}

/// Which part of a conversation to preview, and how wide.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct View {
    pub width: u16,
    pub focus: Focus,
}

/// Where a preview opens.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Focus {
    #[default]
    End,
    Turn(usize),
    /// At the match of the query that is this many steps after the best one. Steps wrap around.
    Match {
        query: String,
        steps: isize,
    },
}

/// The match that a preview opened at.
#[derive(Debug)]
pub(crate) struct ShownMatch {
    /// Which it is in the order of the conversation, from 1, and of how many.
    pub number: usize,
    pub of: usize,
    /// The words to highlight, in lower case.
    pub words: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Preview {
    pub item: Arc<Item>,
    pub shown_match: Option<ShownMatch>,
    pub lines: Vec<render::Line>,
    /// The line to bring into view; with none, the last.
    pub anchor: Option<usize>,
    pub turns: Option<usize>,
}
