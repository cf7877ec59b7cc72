//! Following a running Copilot CLI: how its turn stands, its usage limit, and its headless mode.

use serde::Deserialize;
use serde::de::IgnoredAny;
use session_core::kit::*;

pub const SWITCHING: Switching = Switching {
    standing,
    without_interface: &["-p", "--prompt", "--acp"],
    stand_alone: None,
    early_prompt: None,
    headless: Headless { arguments, progress },
};

/// A line of a session, or of a headless run's output.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    r#type: String,
    timestamp: Time,
    session_id: Option<SessionId>,
    agent_id: Option<IgnoredAny>,
    segue: Option<IgnoredAny>,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    tool_requests: Option<Vec<IgnoredAny>>,
    tool_name: Shape,
    is_user_requested: Flag,
    error_type: Shape,
    error_code: Shape,
    status_code: Option<u16>,
    message: Shape,
}

fn standing(_: &Env, session: &Locator) -> Result<Standing> {
    Standing::from_last_lines(&session.path, |standing, line| {
        let Event { r#type, timestamp, agent_id, segue, data, .. } = serde_json::from_str(line)?;
        let (Some(at), None) = (timestamp.0, agent_id) else { return Ok(()) };
        match r#type.as_str() {
            "session.error" => {
                let is_spent = data.error_type.text().as_deref() == Some("quota")
                    || data.status_code == Some(402)
                    || data.error_code.text().is_some_and(|code| code.contains("weekly"));
                let worded = Quota::from_error(&data.message.text().unwrap_or_default(), at);
                standing.saw(Phase::Over, at);
                standing.saw_quota(worded.or(is_spent.then(|| Quota::spent(at, None))));
            }
            "assistant.message" => {
                let is_calling = data.tool_requests.is_some_and(|calls| !calls.is_empty());
                standing.saw(if is_calling { Phase::Working } else { Phase::Over }, at);
                standing.saw_quota(segue.is_none().then(|| Quota::available(at)));
            }
            "tool.user_requested" => standing.saw(Phase::Typed, at),
            "tool.execution_complete" if data.is_user_requested.0 => standing.saw(Phase::Over, at),
            "user.message" | "tool.execution_complete" => standing.saw(Phase::Asked, at),
            "abort" => standing.saw(Phase::Over, at),
            _ => {}
        }
        Ok(())
    })
}

fn arguments(_: &Env, session: Option<&SessionId>) -> Option<Vec<String>> {
    Some(
        ["--output-format=json".into()]
            .into_iter()
            .chain(session.map(|id| format!("--resume={id}")))
            .collect(),
    )
}

fn progress(line: &str) -> Option<Progress> {
    let Event { r#type, session_id, data, .. } = serde_json::from_str(line).ok()?;
    let activity = match r#type.as_str() {
        "assistant.message" => Some(Activity::Answered),
        "tool.execution_start" => data.tool_name.text().map(Activity::Called),
        "session.error" => data.message.text().map(Activity::Failed),
        _ => None,
    };
    Some(Progress { session: session_id, activity })
}
