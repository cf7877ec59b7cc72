//! Listing and searching another machine's sessions.

use std::ops::{ControlFlow, Range};

use camino::Utf8PathBuf;
use jiff::Timestamp;
use search::{ChangedFile, Match, Role};
use segue::{Filter, HostName, RowJson, Segue};
use serde::{Deserialize, Serialize};
use session_core::AgentId;
use session_core::agent::Row;
use session_core::text::one_line;

use crate::Result;
use crate::place::Place;

/// What to list or search for. Paths are the other machine's, where `~` is its home folder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[allow(missing_docs, reason = "as in `search::Query` and `segue::Filter`")]
pub struct Query {
    pub text: String,
    pub is_typing: bool,
    pub roles: Vec<Role>,
    pub file: Option<String>,
    pub agents: Vec<AgentId>,
    /// Only the sessions of the project that this machine's current folder is in.
    pub here: bool,
    pub workspace: Option<Utf8PathBuf>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub limit: Option<usize>,
    pub all: bool,
}

/// Another machine's answer to a [`Query`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// The best first, or for a list the newest.
    pub hits: Vec<Hit>,
    /// How many more there are than the limit.
    pub over_limit: usize,
    /// How many sessions there could not be read.
    pub unread: usize,
}

/// A session on another machine. It serialises as its row, with `host`, and for a search with `matches`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Hit {
    /// Where it is.
    pub host: HostName,
    /// What a list shows of it. Its text is safe to print.
    pub row: Row,
    /// Its best few matches; none in a list.
    pub matches: Vec<Match>,
    /// The words of the query that it lacks.
    pub missing: Vec<String>,
}

/// [`Found`] on its way.
#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    hits: Vec<(Row, Vec<SentMatch>, Vec<String>)>,
    over_limit: usize,
    unread: usize,
}

#[derive(Debug, Serialize, Deserialize)]
struct SentMatch {
    turn: usize,
    role: Role,
    excerpt: String,
    highlights: Vec<Range<usize>>,
}

/// Answers the machine that has the names `peer`, without what `share_with` keeps from it.
pub fn answer(segue: &Segue, query: Query, here: Option<Place>, peer: &[HostName]) -> Result<Answer> {
    let env = segue.env();
    let here = match here.map(|place| place.find(segue)) {
        Some(None) => return Ok(Answer { hits: Vec::new(), over_limit: 0, unread: 0 }),
        here => here.flatten(),
    };
    let Query { text, is_typing, roles, file, agents, workspace, since, until, limit, all, .. } = query;
    let workspace = workspace.map(|folder| env.expand(folder.as_str(), env.home()));
    let filter = Filter { agents, here, workspace, since, until, limit, all };
    let is_list = text.is_empty() && file.is_none();
    let (catalog, index) = if is_list {
        (search::Catalog::current(segue), None)
    } else {
        let (catalog, index) = search::open(segue);
        (catalog, Some(index))
    };
    let catalog = catalog.without(segue.withheld_from_host(peer, catalog.sessions().map(|each| &each.row))?);
    let Some(index) = index else {
        let listing = catalog.list(&filter);
        let hits = listing.sessions.into_iter().map(|each| (each.row, Vec::new(), Vec::new())).collect();
        return Ok(Answer { hits, over_limit: listing.over_limit, unread: catalog.errors().len() });
    };
    let query =
        search::Query { text, is_typing, roles, file: file.map(|path| ChangedFile::new(env, &path)), filter };
    let found = index.update_and_search(&catalog, &query, |_| ControlFlow::Continue(()))?;
    let sent = |Match { turn, role, excerpt, highlights }| SentMatch { turn, role, excerpt, highlights };
    let hits =
        found.hits.into_iter().map(|hit| (hit.row, hit.matches.into_iter().map(sent).collect(), hit.missing));
    Ok(Answer {
        hits: hits.collect(),
        over_limit: found.over_limit,
        unread: catalog.errors().len() + found.errors.len(),
    })
}

impl Answer {
    /// The answer with every text made one printable line, whatever `host` sent.
    pub fn checked(self, host: &HostName) -> Found {
        let line = |text: &str| one_line(text, 1000);
        let hit = |(row, matches, missing): (Row, Vec<SentMatch>, Vec<String>)| Hit {
            host: host.clone(),
            row: Row {
                path: line(row.path.as_str()).into(),
                workspace: row.workspace.map(|folder| line(folder.as_str()).into()),
                title: line(&row.title),
                first_message: line(&row.first_message),
                last_message: line(&row.last_message),
                ..row
            },
            matches: matches.into_iter().map(SentMatch::checked).collect(),
            missing: missing.iter().map(|word| line(word)).collect(),
        };
        Found {
            hits: self.hits.into_iter().map(hit).collect(),
            over_limit: self.over_limit,
            unread: self.unread,
        }
    }
}

impl SentMatch {
    fn checked(self) -> Match {
        let (excerpt, mut highlights, mut end) = (one_line(&self.excerpt, 1000), self.highlights, 0);
        highlights.retain(|span| {
            let is_sound = end <= span.start && excerpt.get(span.clone()).is_some();
            end = if is_sound { span.end } else { end };
            is_sound
        });
        Match { turn: self.turn, role: self.role, excerpt, highlights }
    }
}

impl Serialize for Hit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            row: RowJson<'a>,
            host: &'a HostName,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            matches: &'a [Match],
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            missing: &'a [String],
        }
        let Self { host, row, matches, missing } = self;
        Json { row: row.into(), host, matches, missing }.serialize(serializer)
    }
}
