//! Following a running Claude Code: how its turn stands, its usage limit, and its headless mode.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;
use session_core::kit::*;

use crate::store;

/// A sub-agent that has written nothing for this long was stopped, or is stuck.
const SUBAGENT_SILENCE: SignedDuration = SignedDuration::from_mins(2);

pub const SWITCHING: Switching = Switching {
    standing,
    without_interface: &["-p", "--print", "--bg", "--background", "--desktop"],
    stand_alone: None,
    early_prompt: None,
    headless: Headless { arguments, progress },
};

/// A line of a session, or of a headless run's output.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    r#type: String,
    subtype: String,
    timestamp: Time,
    message: Shape<Message>,
    is_api_error_message: bool,
    api_error: Shape,
    quota_limits: Option<Limits>,
    #[serde(rename = "session_id")]
    session_id: Option<String>,
    #[serde(rename = "is_error")]
    is_error: bool,
    result: Shape,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    content: Blocks<Block>,
    model: Option<String>,
    /// Replies that segue copied have none.
    usage: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    text: String,
    r#type: String,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Limits {
    status: String,
    resets_at: Option<i64>,
}

/// Sub-agents go on in the background after the turn that started them has ended.
fn standing(env: &Env, session: &Locator) -> Result<Standing> {
    let mut standing = Standing::from_last_lines(&session.path, visit)?;
    if standing.quota.is_some_and(|quota| quota.is_spent) {
        return Ok(standing);
    }
    let folder = store::sidecar(session).join("subagents");
    let recent = env.now() - SUBAGENT_SILENCE;
    for path in files::walk(&folder, 0, &|name| name.ends_with(".jsonl")).unwrap_or_default() {
        let written = Stamp::of_file(&Locator::new(session.id.clone(), &path));
        if written.is_some_and(|written| written.modified > recent)
            && let Ok(subagent) = Standing::from_last_lines(&path, visit)
            && subagent.phase != Phase::Over
        {
            (standing.phase, standing.since) = (Phase::Working, subagent.since);
        }
    }
    Ok(standing)
}

fn visit(standing: &mut Standing, line: &str) -> serde_json::Result<()> {
    let record: Record = serde_json::from_str(line)?;
    let Some(at) = record.timestamp.0 else { return Ok(()) };
    let message = record.message.object().unwrap_or_default();
    let blocks = message.content.into_blocks(|text| Block { text, ..Block::default() });
    let text = blocks.first().map_or("", |block| &block.text);
    match record.r#type.as_str() {
        "assistant" if record.is_api_error_message => {
            standing.saw(Phase::Over, at);
            let rejected = record.quota_limits.filter(|limits| limits.status == "rejected");
            let rejected = rejected.map(|limits| {
                Quota::spent(at, limits.resets_at.and_then(|time| Timestamp::from_second(time).ok()))
            });
            let code = record.api_error.text().unwrap_or_default();
            standing.saw_quota(rejected.or_else(|| Quota::from_error(&format!("{code} {text}"), at)));
        }
        "assistant" => {
            let is_calling = blocks.iter().any(|block| block.r#type == "tool_use");
            standing.saw(if is_calling { Phase::Working } else { Phase::Over }, at);
            let is_real = message.usage.is_some() && message.model.as_deref() != Some("<synthetic>");
            standing.saw_quota(is_real.then(|| Quota::available(at)));
        }
        "user" if text.starts_with("[Request interrupted") => standing.saw(Phase::Over, at),
        "user" => standing.saw(Phase::Asked, at),
        "system" if record.subtype == "turn_duration" => standing.saw(Phase::Over, at),
        _ => {}
    }
    Ok(())
}

fn arguments(_: &Env, session: Option<&SessionId>) -> Option<Vec<String>> {
    let resume = session.into_iter().flat_map(|id| ["--resume", id.as_str()]);
    let print = ["--print", "--output-format=stream-json", "--verbose"];
    Some(print.into_iter().chain(resume).map(Into::into).collect())
}

fn progress(line: &str) -> Option<Progress> {
    let record: Record = serde_json::from_str(line).ok()?;
    let activity = match record.r#type.as_str() {
        "result" if record.is_error => Some(Activity::Failed(record.result.text().unwrap_or(record.subtype))),
        "result" => Some(Activity::Answered),
        "assistant" => {
            let mut blocks = record.message.object()?.content.into_blocks(|_| Block::default()).into_iter();
            blocks.find(|block| block.r#type == "tool_use").map(|call| Activity::Called(call.name))
        }
        _ => None,
    };
    Some(Progress { session: record.session_id.and_then(|id| id.parse().ok()), activity })
}
