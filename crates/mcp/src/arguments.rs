//! What the tools take. The comments on fields are what a model reads.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use search::{ChangedFile, Query, When, Within};
use segue::{Filter, Segue};
use serde::Deserialize;
use serde_json::Value;

use crate::tools::Outcome;

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Filters {
    /// Look in every project, not only in the current repository.
    pub all_workspaces: Option<bool>,
    /// Only sessions that ran in this folder or below it, in place of the current repository.
    pub workspace: Option<String>,
    /// Only this agent's sessions; several names may be separated by commas.
    pub agent: Option<String>,
    /// Only sessions updated since then: a date (2027-01-31), a time, an age (3d, 12h) or `yesterday`.
    pub since: Option<String>,
    /// Only sessions last updated by then.
    pub until: Option<String>,
    /// Only sessions that changed this file: its path, or the end of it.
    pub file: Option<String>,
    /// Also each copy of a conversation, and sub-agent and headless sessions.
    pub include_hidden: Option<bool>,
    /// At most this many sessions; 20 in a list and 10 in a search unless given, and never more than 100.
    pub limit: Option<usize>,
    /// How many to skip: the `next_offset` of the page before.
    pub offset: Option<usize>,
}

impl Filters {
    const MOST_SESSIONS: usize = 100;

    /// A query with no text, whose limit reaches to the end of the page.
    pub fn query(&self, segue: &Segue) -> Outcome<Query> {
        let env = segue.env();
        let when = |text| given(text).map(str::parse::<When>).transpose();
        let agents = given(&self.agent).into_iter().flat_map(|names| names.split(','));
        let workspace = given(&self.workspace).map(|folder| env.expand(folder, env.cwd()));
        let limit = self.limit.unwrap_or(Query::USUAL_LIMIT).clamp(1, Self::MOST_SESSIONS);
        let filter = Filter {
            agents: agents.map(|name| Ok(segue.agent(name.trim())?.id())).collect::<Outcome<_>>()?,
            here: (self.all_workspaces != Some(true) && workspace.is_none()).then(|| env.cwd().to_owned()),
            workspace,
            since: when(&self.since)?.map(|when| when.start(env.now())).transpose()?,
            until: when(&self.until)?.map(|when| when.end(env.now())).transpose()?,
            limit: Some(limit.saturating_add(self.offset.unwrap_or(0))),
            all: self.include_hidden == Some(true),
        };
        Ok(Query {
            file: given(&self.file).map(|path| ChangedFile::new(env, path)),
            filter,
            ..Query::default()
        })
    }
}

/// Some models fill in every argument, with an empty string for none.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Search {
    /// A question in plain words, or keywords. What is in "quotes" must be in the session; word* is a prefix.
    pub query: String,
    /// Only in these; everywhere unless given.
    #[serde(rename = "in")]
    #[schemars(with = "Option<Vec<String>>", extend("items" = {"type": "string", "enum": Within::NAMES}))]
    pub within: Option<Vec<Within>>,
    #[serde(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Named {
    /// The session: its id, a unique prefix of that, or AGENT:ID.
    pub id: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Transcript {
    #[serde(flatten)]
    pub session: Named,
    /// At most this many turns, counted from the end; 20 unless given, and never more than 500.
    pub max_turns: Option<usize>,
    /// Only turns before this one: the `next_before` of an earlier answer, or a match's turn plus 1.
    pub before: Option<usize>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Branch {
    #[serde(flatten)]
    pub session: Named,
    /// The last turn to keep; all of them unless given.
    pub at: Option<usize>,
    /// Only say what would be written.
    pub dry_run: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Convert {
    #[serde(flatten)]
    pub session: Named,
    /// The agent to go on in.
    pub target: String,
    /// Only say what would be carried and lost.
    pub dry_run: Option<bool>,
    /// Carry only this many of the last turns.
    pub scope: Option<usize>,
    /// Make an independent session instead of updating the conversation's copy.
    pub new: Option<bool>,
    /// Go on in the current folder instead of the session's own, as is needed when that is gone.
    pub here: Option<bool>,
}

/// Leaves optional arguments as plain types: some model APIs refuse a union with null, or an unknown format.
pub fn simplify(schema: &mut JsonObject) {
    let arguments = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for argument in arguments.filter_map(|(_, argument)| argument.as_object_mut()) {
        argument.remove("format");
        if let Some(first) = argument.get("type").and_then(|types| types.get(0)).cloned() {
            argument.insert("type".into(), first);
        }
    }
}
