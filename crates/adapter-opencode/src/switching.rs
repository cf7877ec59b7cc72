//! Following a running OpenCode 1: how its turn stands, its usage limit, and its headless mode.

use jiff::Timestamp;
use rusqlite::Connection;
use serde::Deserialize;
use session_core::kit::*;

use crate::{Flavor, Version, source};

pub const SWITCHING: Switching = Switching {
    standing,
    without_interface: &["run", "serve", "web", "acp", "attach"],
    stand_alone: None,
    early_prompt: None,
    headless: Headless { arguments: |env, session| arguments(Flavor::OpenCode, env, session), progress },
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: String,
    time: Times,
    tokens: Tokens,
    finish: Option<String>,
    error: Option<Failure>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Times {
    created: i64,
    completed: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    /// It is 0 in replies that segue copied.
    output: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    name: String,
    data: Details,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    message: String,
    response_body: String,
}

impl Failure {
    fn text(&self) -> String {
        format!("{}: {} {}", self.name, self.data.message, self.data.response_body)
    }
}

/// While OpenCode sleeps before another attempt, the store shows a reply under way. Only the plugin knows more.
fn standing(_: &Env, session: &Locator) -> Result<Standing> {
    let mut standing = Standing::default();
    if !source::is_database(&session.path) {
        return Ok(standing);
    }
    for data in sqlite::read(&session.path, |database| last_messages(database, &session.id))? {
        let Ok(message) = serde_json::from_slice::<Message>(&data) else { continue };
        let Times { created, completed } = message.time;
        let at = Timestamp::from_millisecond(completed.unwrap_or(created)).unwrap_or_default();
        let phase = match &message.error {
            Some(_) => Phase::Over,
            None if message.role == "user" => Phase::Asked,
            None if completed.is_none() => Phase::Working,
            None if message.finish.as_deref() == Some("tool-calls") => Phase::Asked,
            None => Phase::Over,
        };
        standing.saw(phase, at);
        standing.saw_quota(message.error.and_then(|failure| Quota::from_error(&failure.text(), at)));
        standing.saw_quota((message.tokens.output > 0.0).then(|| Quota::available(at)));
    }
    Ok(standing)
}

fn last_messages(database: &Connection, session: &SessionId) -> rusqlite::Result<Vec<Vec<u8>>> {
    if !sqlite::has_table(database, "message")? {
        return Ok(Vec::new());
    }
    let query = "SELECT CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 20";
    database.prepare(query)?.query_map([session.as_str()], |row| row.get(0))?.collect()
}

pub fn arguments(flavor: Flavor, env: &Env, session: Option<&SessionId>) -> Option<Vec<String>> {
    let resume = session.into_iter().flat_map(|id| ["--session", id.as_str()]);
    let run = ["run", "--format=json", "--print-logs", "--log-level=ERROR"];
    (flavor.installed_version(env) == Version::One)
        .then(|| run.into_iter().chain(resume).map(Into::into).collect())
}

fn progress(line: &str) -> Option<Progress> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Event {
        r#type: String,
        #[serde(rename = "sessionID")]
        session: String,
        part: Tool,
        error: Failure,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Tool {
        tool: String,
    }
    let Ok(event) = serde_json::from_str::<Event>(line) else { return failed_attempt(line) };
    let activity = match event.r#type.as_str() {
        "tool_use" => Activity::Called(event.part.tool),
        "error" => Activity::Failed(event.error.text()),
        _ => Activity::Answered,
    };
    Some(Progress { session: event.session.parse().ok(), activity: Some(activity) })
}

/// A failed attempt shows only in the log, as `key=value` fields. Titles and summaries are `small` requests.
fn failed_attempt(line: &str) -> Option<Progress> {
    let (fields, error) = line.strip_prefix("timestamp=")?.split_once(" error.error=")?;
    let field = |key: &str| fields.split(' ').find_map(|field| field.strip_prefix(key));
    (fields.contains(r#"message="stream error""#) && field("small=") == Some("false")).then(|| Progress {
        session: field("session.id=")
            .filter(|_| field("mode=") == Some("primary"))
            .and_then(|id| id.parse().ok()),
        activity: Some(Activity::Stalled(error.trim_matches('"').into())),
    })
}
