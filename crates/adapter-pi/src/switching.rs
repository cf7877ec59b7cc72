//! Following a running Pi: how its turn stands, its usage limit, and its headless mode.

use serde::Deserialize;
use session_core::kit::*;

pub const SWITCHING: Switching = Switching {
    standing,
    without_interface: &["-p", "--print", "--mode"],
    stand_alone: None,
    early_prompt: None,
    headless: Headless { arguments: |_, session| arguments("--session", session), progress },
};

/// A line of a session, or of a headless run's output.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    r#type: String,
    id: String,
    timestamp: Time,
    message: Shape<Message>,
    tool_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    role: String,
    stop_reason: String,
    error_message: String,
    usage: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    /// It is 0 in replies that segue copied.
    output: u64,
}

/// Every attempt is stored as a reply. An edit follows one that Pi is about to repeat, so only the last counts.
fn standing(_: &Env, session: &Locator) -> Result<Standing> {
    let mut is_repeated = false;
    Standing::from_last_lines(&session.path, |standing, line| {
        let record: Record = serde_json::from_str(line)?;
        let was_repeated = std::mem::replace(&mut is_repeated, record.r#type == "context_edit");
        let (Some(at), Some(message)) = (record.timestamp.0, record.message.object()) else { return Ok(()) };
        match (message.role.as_str(), message.stop_reason.as_str()) {
            ("assistant", "error") if was_repeated => standing.saw(Phase::Asked, at),
            ("assistant", "error") => {
                standing.saw(Phase::Over, at);
                standing.saw_quota(Quota::from_error(&message.error_message, at));
            }
            ("assistant", reason) => {
                standing.saw(if reason == "toolUse" { Phase::Working } else { Phase::Over }, at);
                standing.saw_quota((message.usage.output > 0).then(|| Quota::available(at)));
            }
            ("user" | "toolResult", _) => standing.saw(Phase::Asked, at),
            _ => {}
        }
        Ok(())
    })
}

/// `resume` is the option that names a session.
pub fn arguments(resume: &str, session: Option<&SessionId>) -> Option<Vec<String>> {
    let resume = session.into_iter().flat_map(|id| [resume, id.as_str()]);
    Some(["--mode", "json"].into_iter().chain(resume).chain(["--print"]).map(Into::into).collect())
}

/// In this mode Pi exits with 0 after a failure too.
fn progress(line: &str) -> Option<Progress> {
    let record: Record = serde_json::from_str(line).ok()?;
    let activity = match record.r#type.as_str() {
        "session" => return Some(Progress { session: record.id.parse().ok(), activity: None }),
        "tool_execution_start" => Activity::Called(record.tool_name),
        "message_end" => match record.message.object().filter(|message| message.role == "assistant")? {
            message if message.stop_reason == "error" => Activity::Failed(message.error_message),
            _ => Activity::Answered,
        },
        _ => return None,
    };
    Some(Progress { session: None, activity: Some(activity) })
}
