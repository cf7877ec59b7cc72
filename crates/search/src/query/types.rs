//! What is asked, and what is answered.

use std::fmt;
use std::ops::Range;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use segue::core::agent::Row;
use segue::{Env, Filter, Listed, Listing, RowJson, Session};
use serde::{Deserialize, Serialize};

use crate::segment::Kind;

/// What to search for.
///
/// ```
/// use search::{Query, Role};
/// let query = Query { roles: vec![Role::Prompt], ..Query::new("cart \"rounding error\"") };
/// ```
#[derive(Debug, Clone, Default)]
pub struct Query {
    /// A question, or some words. What is in quotes must be in the session, and `*` makes a word a prefix.
    ///
    /// If it is blank and there is a `file`, every session that changed that is found, newest first.
    pub text: String,
    /// Whether the last word may be unfinished.
    pub is_typing: bool,
    /// Only in these; everywhere if empty.
    pub roles: Vec<Role>,
    /// Only sessions that changed this file.
    pub file: Option<ChangedFile>,
    /// Only these sessions. Its limit applies to the ranked hits.
    pub filter: Filter,
}

impl Query {
    /// The limit of a [new](Self::new) query.
    pub const USUAL_LIMIT: usize = 20;

    /// A search of everything for the best few hits.
    pub fn new(text: impl Into<String>) -> Self {
        let filter = Filter { limit: Some(Self::USUAL_LIMIT), ..Filter::default() };
        Self { text: text.into(), filter, ..Self::default() }
    }
}

/// A file that a session wrote, edited, moved or deleted with its own tools.
#[derive(Debug, Clone)]
pub struct ChangedFile {
    pub(super) spellings: Vec<String>,
}

impl ChangedFile {
    /// The file at `path`. A relative path that names nothing here stands for any file whose path ends so.
    pub fn new(env: &Env, path: &str) -> Self {
        let here = env.expand(path, env.cwd());
        let first = Utf8Path::new(path).components().next();
        let is_ending = matches!(first, Some(Utf8Component::Normal(name)) if name != "~") && !here.exists();
        let other = if is_ending { path.into() } else { segue::core::read::files::resolved(&here) };
        Self { spellings: vec![normalised(&other), normalised(&here)] }
    }
}

/// A path without `.` and `..`, with `/` between its parts. The file may be long gone, so no link is followed.
pub(crate) fn normalised(path: &Utf8Path) -> String {
    let mut clean = Utf8PathBuf::new();
    for component in path.components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir if clean.pop() => {}
            other => clean.push(other),
        }
    }
    clean.as_str().replace('\\', "/")
}

/// Where in a session a match is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// What the person said.
    Prompt,
    /// What the model said.
    Reply,
    /// A tool's input or output, or other context.
    Tool,
    /// The session's title.
    Title,
    /// The path of its workspace.
    Workspace,
    /// Its id.
    Id,
    /// A sub-agent that it ran. A search of [`Tool`](Self::Tool) covers these too.
    Subagent,
}

impl Role {
    pub(crate) fn of(kind: Kind) -> Self {
        match kind {
            Kind::Title => Self::Title,
            Kind::Id => Self::Id,
            Kind::Workspace => Self::Workspace,
            Kind::Prompt => Self::Prompt,
            Kind::Reply => Self::Reply,
            Kind::Input | Kind::Output | Kind::Files => Self::Tool,
            Kind::Subagent => Self::Subagent,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A [`Role`] as a person names it, to search there alone.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Within(Role);

impl Within {
    /// What can be named.
    pub const NAMES: [&str; 3] = ["prompts", "replies", "tools"];
}

impl TryFrom<String> for Within {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let roles = [Role::Prompt, Role::Reply, Role::Tool];
        let found = Self::NAMES.iter().zip(roles).find(|(each, _)| each.eq_ignore_ascii_case(&name));
        found
            .map(|(_, role)| Self(role))
            .ok_or_else(|| format!("search in one of: {}", Self::NAMES.join(", ")))
    }
}

impl From<Within> for Role {
    fn from(within: Within) -> Self {
        within.0
    }
}

/// The answer to a [`Query`].
#[derive(Debug, Default)]
pub struct Found {
    /// Best first. Unless the filter says `all`, each conversation once, as its latest session that matches best.
    pub hits: Vec<Hit>,
    /// How many more there are than the limit.
    pub over_limit: usize,
    /// How many sub-agent, headless and empty sessions match, and are not shown.
    pub hidden_runs: usize,
    /// How many other copies of the conversations match, and are not shown.
    pub hidden_copies: usize,
    /// The query as it was taken, if a word that no session has was replaced with a near spelling.
    pub respelled: Option<String>,
    /// Whether the query has no word to search for: only filler, such as `how did we`, or punctuation.
    pub is_filler: bool,
    /// Why some sessions could not be indexed.
    pub errors: Vec<segue::Error>,
}

impl From<Found> for Listing {
    fn from(Found { hits, over_limit, hidden_runs, hidden_copies, errors, .. }: Found) -> Self {
        let sessions = hits.into_iter().map(|Hit { session, row, .. }| Listed { session, row }).collect();
        Self { sessions, hidden_runs, hidden_copies, over_limit, errors }
    }
}

/// A session that matches. It serialises as its row, with `matches`, and with `missing` if it lacks words.
#[derive(Debug, Clone)]
pub struct Hit {
    /// The session.
    pub session: Session,
    /// What a list shows of it.
    pub row: Row,
    /// Its best few matches, the best first. Empty only if the query has no text.
    pub matches: Vec<Match>,
    /// The words of the query that it lacks, as they were typed.
    pub missing: Vec<String>,
}

impl From<Listed> for Hit {
    fn from(Listed { session, row }: Listed) -> Self {
        Self { session, row, matches: Vec::new(), missing: Vec::new() }
    }
}

impl Serialize for Hit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            row: RowJson<'a>,
            matches: &'a [Match],
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            missing: &'a [String],
        }
        Json { row: (&self.row).into(), matches: &self.matches, missing: &self.missing }.serialize(serializer)
    }
}

/// The places in one session that match, for a reader to step through.
#[derive(Debug, Default)]
pub struct Matches {
    /// In the order of the conversation.
    pub all: Vec<Match>,
    /// The index of the one that answers best.
    pub best: usize,
}

/// One place where a session matches.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Match {
    /// As `Transcript::turns` numbers them; 0 for the title, the workspace and the id.
    pub turn: usize,
    /// Whose words they are.
    pub role: Role,
    /// The words around it, on one line, masked and safe to print.
    pub excerpt: String,
    /// The bytes of `excerpt` that match, in order and apart.
    #[serde(skip)]
    pub highlights: Vec<Range<usize>>,
}

impl Match {
    /// The words that match, as the session has them, each once.
    pub fn words(&self) -> Vec<&str> {
        let mut words: Vec<_> =
            self.highlights.iter().filter_map(|span| self.excerpt.get(span.clone())).collect();
        words.sort_unstable();
        words.dedup();
        words
    }

    /// Finds the match among the lines of its turn, however they are wrapped and decorated. Returns the index of
    /// the line on which its first word is, or `None` if the lines leave it out.
    ///
    /// ```
    /// use search::{Match, Role};
    /// let (excerpt, highlights) = ("…was **rounded** twice".into(), vec![9..16]);
    /// let found = Match { turn: 1, role: Role::Reply, excerpt, highlights };
    /// assert_eq!(found.line_in(["Is it rounded?", "┃ The total was", "┃ rounded twice."]), Some(2));
    /// ```
    pub fn line_in(&self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Option<usize> {
        super::locate::line_in(self, lines)
    }
}
