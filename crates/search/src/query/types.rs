//! What is asked, and what is answered.

use std::fmt;
use std::ops::Range;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use segue::core::agent::Row;
use segue::{Env, Filter, Listed, Listing, RowJson, Session};
use serde::{Deserialize, Serialize};

/// What to search for.
///
/// ```
/// use search::{Query, Role};
/// let query = Query { roles: vec![Role::Prompt], ..Query::new("cart \"rounding error\"") };
/// ```
#[derive(Debug, Clone, Default)]
pub struct Query {
    /// Words that must all be in the session. Quotes make a phrase, and `*` after a word makes it a prefix.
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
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
}

impl Role {
    const ALL: [Self; 6] = [Self::Prompt, Self::Reply, Self::Tool, Self::Title, Self::Workspace, Self::Id];

    /// This and a turn, as the index stores them.
    pub(crate) fn in_turn(self, turn: usize) -> u64 {
        (turn * Self::ALL.len()) as u64 + self as u64
    }

    pub(crate) fn and_turn(place: u64) -> (Self, usize) {
        (Self::ALL[place as usize % Self::ALL.len()], place as usize / Self::ALL.len())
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
        let found = Self::NAMES.iter().zip(Role::ALL).find(|(each, _)| each.eq_ignore_ascii_case(&name));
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
    /// Best first. Unless the filter says `all`, each conversation once, as its latest session that matches.
    pub hits: Vec<Hit>,
    /// How many more there are than the limit.
    pub over_limit: usize,
    /// How many sub-agent, headless and empty sessions match, and are not shown.
    pub hidden_runs: usize,
    /// How many other copies of the conversations match, and are not shown.
    pub hidden_copies: usize,
    /// If there is no hit, a query with near spellings that has one.
    pub suggestion: Option<String>,
    /// Why some sessions could not be indexed.
    pub errors: Vec<segue::Error>,
}

impl From<Found> for Listing {
    fn from(Found { hits, over_limit, hidden_runs, hidden_copies, errors, .. }: Found) -> Self {
        let sessions = hits.into_iter().map(|Hit { session, row, .. }| Listed { session, row }).collect();
        Self { sessions, hidden_runs, hidden_copies, over_limit, errors }
    }
}

/// A session that matches. It serialises as its row, with `matches`.
#[derive(Debug, Clone)]
pub struct Hit {
    /// The session.
    pub session: Session,
    /// What a list shows of it.
    pub row: Row,
    /// Its best few matches, the best first. Empty only if the query has no text.
    pub matches: Vec<Match>,
}

impl Serialize for Hit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            row: RowJson<'a>,
            matches: &'a [Match],
        }
        Json { row: (&self.row).into(), matches: &self.matches }.serialize(serializer)
    }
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
