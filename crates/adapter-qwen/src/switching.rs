//! Following a running Qwen Code: how its turn stands, its usage limit, and its headless mode.

use jiff::Timestamp;
use serde_json::Value;
use session_core::kit::*;

pub const SWITCHING: Switching = Switching {
    standing,
    without_interface: &["-p", "--prompt", "--acp", "--experimental-acp"],
    stand_alone: None,
    early_prompt: None,
    headless: Headless { arguments, progress },
};

/// Qwen Code gives up at an error that says a quota is used up and will reset. It retries any other 429.
fn spent(error: &str, at: Timestamp) -> Option<Quota> {
    let lower = error.to_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    let is_final = lower.contains("quota")
        && has_any(&["exhausted", "exceeded"])
        && has_any(&["will reset", "reset at"]);
    Quota::from_error(error, at).or(is_final.then(|| Quota::spent(at, None)))
}

/// A failed request leaves only a record of telemetry.
fn standing(_: &Env, session: &Locator) -> Result<Standing> {
    Standing::from_last_lines(&session.path, |standing, line| {
        let record: Value = serde_json::from_str(line)?;
        let Some(at) = record["timestamp"].as_str().and_then(|time| time.parse().ok()) else { return Ok(()) };
        match record["type"].as_str() {
            Some("assistant") => {
                let mut parts = record["message"]["parts"].as_array().into_iter().flatten();
                let is_calling = parts.any(|part| part["functionCall"].is_object());
                standing.saw(if is_calling { Phase::Working } else { Phase::Over }, at);
                standing.saw_quota(record["segue"].is_null().then(|| Quota::available(at)));
            }
            Some("user" | "tool_result") => standing.saw(Phase::Asked, at),
            _ => {
                let event = &record["systemPayload"]["uiEvent"];
                let error =
                    event["error_message"].as_str().filter(|_| event["event.name"] == "qwen-code.api_error");
                if let Some(quota) = error.and_then(|error| spent(error, at)) {
                    standing.saw(Phase::Over, at);
                    standing.saw_quota(Some(quota));
                }
            }
        }
        Ok(())
    })
}

fn arguments(_: &Env, session: Option<&SessionId>) -> Option<Vec<String>> {
    let resume = session.into_iter().flat_map(|id| ["--resume", id.as_str()]);
    Some(["--output-format=stream-json"].into_iter().chain(resume).map(Into::into).collect())
}

fn progress(line: &str) -> Option<Progress> {
    let event: Value = serde_json::from_str(line).ok()?;
    let text = |value: &Value| value.as_str().map(String::from);
    let activity = match event["type"].as_str()? {
        "assistant" => text(&event["message"]["content"][0]["name"]).map(Activity::Called),
        "result" if event["is_error"] == true => text(&event["error"]["message"]).map(Activity::Failed),
        "result" => Some(Activity::Answered),
        _ => None,
    };
    Some(Progress { session: event["session_id"].as_str().and_then(|id| id.parse().ok()), activity })
}
