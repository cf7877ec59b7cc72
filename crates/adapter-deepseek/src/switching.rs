//! Following a running harness: how its turn stands, its usage limit, and its headless mode.

use std::io::{Read, Seek, SeekFrom};

use jiff::Timestamp;
use serde_json::Value;
use session_core::kit::*;

use crate::paths::MAGIC;

pub const SWITCHING: Switching = Switching {
    standing,
    without_interface: &["headless", "--profile=headless", "acp", "sdk"],
    stand_alone: None,
    early_prompt: None,
    headless: Headless { arguments, progress },
};

/// How much of a log's end is searched for frames. The harness writes a frame for every few events.
const TAIL_BYTES: u64 = 256 << 10;
const MOST_FRAMES: usize = 64;

fn standing(_: &Env, session: &Locator) -> Result<Standing> {
    let (path, mut standing, mut tail) = (&session.path, Standing::default(), Vec::new());
    let mut file = files::open(path)?;
    let start = file.metadata().at("read", path)?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start))
        .and_then(|_| file.take(TAIL_BYTES).read_to_end(&mut tail))
        .at("read", path)?;
    // The same four bytes can occur inside a frame, and then nothing decodes from there.
    for start in (0..tail.len()).rev().filter(|start| tail[*start..].starts_with(&MAGIC)).take(MOST_FRAMES) {
        let mut lines = String::new();
        let frame =
            zstd::Decoder::with_buffer(&tail[start..]).map(|decoder| decoder.single_frame().take(16 << 20));
        if frame.and_then(|mut frame| frame.read_to_string(&mut lines)).is_ok() {
            lines
                .lines()
                .rev()
                .flat_map(serde_json::from_str)
                .for_each(|event| take_in(&mut standing, &event));
        }
        if standing.quota.is_some() {
            break;
        }
    }
    Ok(standing)
}

fn take_in(standing: &mut Standing, event: &Value) {
    let Some(at) = event["time"].as_i64().and_then(|ms| Timestamp::from_millisecond(ms).ok()) else { return };
    match event["type"].as_str().unwrap_or_default() {
        "turn/end" => {
            standing.saw(Phase::Over, at);
            standing
                .saw_quota(failure(&event["data"]["reason"]).and_then(|error| Quota::from_error(&error, at)));
        }
        "assistant/message" => {
            standing.saw(Phase::Working, at);
            // A reply that segue copied has no count of tokens.
            standing.saw_quota(event["data"]["usage"].is_object().then(|| Quota::available(at)));
        }
        "user/message" | "tool/result" => standing.saw(Phase::Asked, at),
        _ => {}
    }
}

/// The error that ended a turn. The code `QUOTA` stands for a spent balance, whatever the provider's words.
fn failure(reason: &Value) -> Option<String> {
    let message = reason["error"]["message"].as_str()?;
    Some(if reason["error"]["code"] == "QUOTA" {
        format!("insufficient_quota: {message}")
    } else {
        message.into()
    })
}

fn arguments(_: &Env, session: Option<&SessionId>) -> Option<Vec<String>> {
    let resume = session.into_iter().flat_map(|id| ["--session-id", id.as_str()]);
    Some(["--profile", "headless", "--json"].into_iter().chain(resume).map(Into::into).collect())
}

fn progress(line: &str) -> Option<Progress> {
    let event: Value = serde_json::from_str(line).ok()?;
    let activity = match event["type"].as_str()? {
        "session" => {
            return Some(Progress { session: event["sessionId"].as_str()?.parse().ok(), activity: None });
        }
        "text" => Activity::Answered,
        "tool_call" => Activity::Called(event["tool"].as_str().or(event["name"].as_str())?.into()),
        _ => Activity::Failed(failure(&event["reason"])?),
    };
    Some(Progress { session: None, activity: Some(activity) })
}
