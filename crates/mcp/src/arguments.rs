//! What the tools take. The comments on fields go into every request that an agent makes, so they are brief.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use search::{ChangedFile, Query, When, Within};
use segue::{Filter, Segue};
use serde::Deserialize;
use serde_json::Value;

use crate::tools::Outcome;

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Filters {
    /// Every project, not only this repository
    pub all_workspaces: Option<bool>,
    /// A folder, in place of this repository
    pub workspace: Option<String>,
    /// Names, with commas
    pub agent: Option<String>,
    /// A date, or an age such as 3d
    pub since: Option<String>,
    pub until: Option<String>,
    /// A file that the session changed
    pub file: Option<String>,
    /// Also copies and sub-agent runs
    pub include_hidden: Option<bool>,
    pub limit: Option<usize>,
    /// A next_offset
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
    /// A question, or keywords. What is "quoted" must match
    pub query: String,
    #[serde(rename = "in")]
    #[schemars(with = "Option<Vec<String>>", extend("items" = {"type": "string", "enum": Within::NAMES}))]
    pub within: Option<Vec<Within>>,
    #[serde(flatten)]
    pub filters: Filters,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Named {
    pub id: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Transcript {
    #[serde(flatten)]
    pub session: Named,
    /// Default 20
    pub max_turns: Option<usize>,
    /// A next_before, or a match's turn + 1
    pub before: Option<usize>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Branch {
    #[serde(flatten)]
    pub session: Named,
    /// The last turn to keep
    pub at: Option<usize>,
    pub dry_run: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Convert {
    #[serde(flatten)]
    pub session: Named,
    pub target: String,
    pub dry_run: Option<bool>,
    /// Only the last N turns
    pub scope: Option<usize>,
    /// Do not update an earlier copy
    pub new: Option<bool>,
    /// Continue in the current folder
    pub here: Option<bool>,
}

/// Leaves optional arguments as plain types, as some model APIs refuse a union with null.
pub fn simplify(schema: &mut JsonObject) {
    schema.remove("$schema");
    let arguments = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for argument in arguments.filter_map(|(_, argument)| argument.as_object_mut()) {
        argument.remove("minimum");
        if let Some(first) = argument.get("type").and_then(|types| types.get(0)).cloned() {
            argument.insert("type".into(), first);
        }
    }
}

/// Removes formats such as `uint`, which are not standard: clients warn of each, and some model APIs refuse them.
pub fn remove_formats(schema: &mut JsonObject) {
    // A property that is named `format` has a schema for its value, not a string.
    schema.retain(|key, value| key != "format" || !value.is_string());
    for value in schema.values_mut() {
        let children = match value {
            Value::Array(list) => list.as_mut_slice(),
            other => std::slice::from_mut(other),
        };
        children.iter_mut().filter_map(Value::as_object_mut).for_each(remove_formats);
    }
}
