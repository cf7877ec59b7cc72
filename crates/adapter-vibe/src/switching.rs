//! Following a running Vibe: how its turn stands, its usage limit, and its headless mode.

use jiff::Timestamp;
use serde_json::Value;
use session_core::kit::*;

use crate::generation::Generation;
use crate::{store, tools};

pub const SWITCHING: Switching = Switching {
    standing,
    without_interface: &["-p", "--prompt", "--prompt-file"],
    stand_alone: None,
    early_prompt: None,
    headless: Headless { arguments, progress },
};

fn standing(_: &Env, session: &Locator) -> Result<Standing> {
    let mut standing = Standing::default();
    if store::is_legacy(session) {
        return Ok(standing);
    }
    let generation = Generation::read(&session.path)?;
    let time = |millis: &Value| Timestamp::from_millisecond(millis.as_i64()?).ok();
    if let Some(at) = time(&generation.listing()["updatedAt"]) {
        standing.saw(if generation.is_settled() { Phase::Over } else { Phase::Working }, at);
    }
    let turn = generation.latest_turn();
    if let Some(at) = time(&turn["completedAt"]) {
        let error = &turn["error"];
        let is_spent = error["code"] == "model_billing_denied" || error["code"] == "usage_limited";
        let worded = error["message"].as_str().and_then(|message| Quota::from_error(message, at));
        let answered = (turn["status"] == "completed").then(|| Quota::available(at));
        standing.saw_quota(worded.or(is_spent.then(|| Quota::spent(at, None))).or(answered));
    }
    Ok(standing)
}

fn arguments(_: &Env, session: Option<&SessionId>) -> Option<Vec<String>> {
    let resume = session.into_iter().flat_map(|id| ["--resume", id.as_str()]);
    Some(["--output=streaming"].into_iter().chain(resume).chain(["--prompt"]).map(Into::into).collect())
}

fn progress(line: &str) -> Option<Progress> {
    if let Some(error) = line.strip_prefix("Error: ") {
        return Some(Progress { session: None, activity: Some(Activity::Failed(error.into())) });
    }
    let entry: Value = serde_json::from_str(line).ok()?;
    let called =
        entry["detail"]["toolName"].as_str().map(|name| Activity::Called(tools::name_for_model(name).into()));
    let activity = called.or((entry["role"] == "assistant").then_some(Activity::Answered));
    Some(Progress { session: entry["sessionId"].as_str().and_then(|id| id.parse().ok()), activity })
}
