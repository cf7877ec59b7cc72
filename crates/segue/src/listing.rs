use std::cmp::Reverse;
use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;
use session_core::agent::{Row, RunKind};
use session_core::{AgentId, SessionId, SessionRef};

use crate::{Error, Project, Segue, Session};

/// Which sessions to list.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// Only these agents'; every agent's if empty.
    pub agents: Vec<AgentId>,
    /// Only those of the [`Project`] that this folder is in.
    pub here: Option<Utf8PathBuf>,
    /// Only those that ran in this folder or below it.
    pub workspace: Option<Utf8PathBuf>,
    /// Only those updated since then.
    pub since: Option<Timestamp>,
    /// Only those last updated before then.
    pub until: Option<Timestamp>,
    /// At most this many.
    pub limit: Option<usize>,
    /// Also each copy of a conversation, and sub-agent, headless and empty sessions.
    pub all: bool,
}

impl Filter {
    /// A test of rows against everything but `limit` and `all`.
    pub fn matcher(&self) -> impl FnMut(&Row) -> bool {
        let mut project = self.here.as_deref().map(Project::of);
        let below = self
            .workspace
            .as_deref()
            .map(|folder| [folder.to_owned(), session_core::read::files::resolved(folder)]);
        move |row| {
            let workspace = row.workspace.as_deref();
            (self.agents.is_empty() || self.agents.contains(&row.session.agent))
                && self.since.is_none_or(|since| row.updated >= since)
                && self.until.is_none_or(|until| row.updated < until)
                && below.as_ref().is_none_or(|below| {
                    workspace.is_some_and(|path| below.iter().any(|folder| path.starts_with(folder)))
                })
                && project.as_mut().is_none_or(|project| workspace.is_some_and(|path| project.contains(path)))
        }
    }
}

/// A session with its row.
#[derive(Debug, Clone)]
pub struct Listed {
    /// The session.
    pub session: Session,
    /// What a list shows of it.
    pub row: Row,
}

/// Sessions, newest first, and what was left out.
#[derive(Debug)]
pub struct Listing<T = Listed> {
    /// Unless the filter says `all`, each conversation once, at its latest agent.
    pub sessions: Vec<T>,
    /// How many sub-agent, headless and empty sessions are not shown.
    pub hidden_runs: usize,
    /// How many other copies of the conversations are not shown.
    pub hidden_copies: usize,
    /// How many more there are than the limit.
    pub over_limit: usize,
    /// Why some stores or sessions could not be read.
    pub errors: Vec<Error>,
}

impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self { sessions: Vec::new(), hidden_runs: 0, hidden_copies: 0, over_limit: 0, errors: Vec::new() }
    }
}

impl Listing {
    /// Filters, groups and sorts sessions, wherever their rows came from.
    pub fn new(sessions: Vec<Listed>, filter: &Filter) -> Self {
        Listing::borrowing(&sessions, filter).cloned()
    }
}

impl<'a> Listing<&'a Listed> {
    /// Like [`Listing::new`], without copying any.
    pub fn borrowing(sessions: impl IntoIterator<Item = &'a Listed>, filter: &Filter) -> Self {
        let mut sessions = Vec::from_iter(sessions);
        let generation = |row: &Row| row.origin.as_ref().map(|origin| (origin.created, origin.generation));
        sessions
            .sort_by_cached_key(|each| Reverse((each.row.updated, generation(&each.row), &each.row.session)));
        // A conversation that someone has carried on is theirs, however it began.
        let mut is_wanted: HashMap<&SessionRef, bool> = HashMap::with_capacity(sessions.len());
        for Listed { row, .. } in &sessions {
            *is_wanted.entry(row.root()).or_default() |= is_conversation(row);
        }

        let (mut listing, mut matches) = (Self::default(), filter.matcher());
        for each in sessions.into_iter().filter(|each| matches(&each.row)) {
            match if filter.all { Some(true) } else { is_wanted.get(each.row.root()).copied() } {
                Some(false) => listing.hidden_runs += 1,
                None => listing.hidden_copies += 1,
                Some(true) => {
                    is_wanted.remove(each.row.root());
                    listing.sessions.push(each);
                }
            }
        }
        listing.over_limit = listing.sessions.len().saturating_sub(filter.limit.unwrap_or(usize::MAX));
        listing.sessions.truncate(filter.limit.unwrap_or(usize::MAX));
        listing
    }

    /// The same, with its own copy of each session.
    pub fn cloned(self) -> Listing {
        let Self { sessions, hidden_runs, hidden_copies, over_limit, errors } = self;
        Listing {
            sessions: sessions.into_iter().cloned().collect(),
            hidden_runs,
            hidden_copies,
            over_limit,
            errors,
        }
    }
}

/// Whether a person had this conversation, or has carried it on.
pub(crate) fn is_conversation(row: &Row) -> bool {
    row.origin.is_some() && row.kind != RunKind::Subagent
        || row.kind == RunKind::Interactive && !row.is_empty()
}

impl Segue {
    /// Lists sessions by looking at each. `segue-search` gives the same from a cache.
    pub fn list(&self, filter: &Filter) -> Listing {
        let scan = self.scan();
        let peek = |(session, _): (Session, _)| session.peek().map(|row| Listed { session, row });
        let (sessions, errors): (Vec<_>, Vec<_>) =
            scan.sessions.into_par_iter().map(peek).partition_map(|peeked| {
                peeked.map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left)
            });
        let errors = scan.errors.into_iter().map(Error::from).chain(errors).collect();
        Listing { errors, ..Listing::new(sessions, filter) }
    }
}

/// A [`Row`] under the names that `--json` promises.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs, reason = "see `Row`")]
pub struct RowJson<'a> {
    pub id: &'a SessionId,
    pub provider: AgentId,
    pub workspace: Option<&'a Utf8Path>,
    pub updated: Timestamp,
    pub first_message: &'a str,
    pub last_message: &'a str,
    pub title: &'a str,
    pub path: &'a Utf8Path,
    pub kind: RunKind,
    /// The session that segue made this one from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continued_from: Option<&'a SessionRef>,
}

impl<'a> From<&'a Row> for RowJson<'a> {
    fn from(row: &'a Row) -> Self {
        Self {
            id: &row.session.id,
            provider: row.session.agent,
            workspace: row.workspace.as_deref(),
            updated: row.updated,
            first_message: &row.first_message,
            last_message: &row.last_message,
            title: &row.title,
            path: &row.path,
            kind: row.kind,
            continued_from: row.origin.as_ref().map(|origin| &origin.from),
        }
    }
}
