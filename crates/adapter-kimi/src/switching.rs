//! Following a running Kimi Code: how its turn stands, and its usage limit.

use jiff::Timestamp;
use serde_json::Value;
use session_core::kit::*;

pub const SWITCHING: Switching = Switching {
    standing,
    without_interface: &["-p", "--prompt"],
    stand_alone: None,
    early_prompt: None,
    // A headless Kimi Code approves every call and cannot be told not to, so segue does not run it unattended.
    headless: Headless { arguments: |_, _| None, progress: |_| None },
};

fn standing(_: &Env, session: &Locator) -> Result<Standing> {
    Standing::from_last_lines(&session.path, |standing, line| {
        let record: Value = serde_json::from_str(line)?;
        let Some(at) = record["time"].as_i64().and_then(|time| Timestamp::from_millisecond(time).ok()) else {
            return Ok(());
        };
        match (record["type"].as_str().unwrap_or_default(), record["event"]["type"].as_str()) {
            ("turn.ended", _) => {
                let error = &record["error"];
                let is_spent = error["name"] == "APIProviderQuotaExhaustedError";
                let worded = error["message"].as_str().and_then(|message| Quota::from_error(message, at));
                standing.saw(Phase::Over, at);
                standing.saw_quota(worded.or(is_spent.then(|| Quota::spent(at, None))));
            }
            // Every turn's end is recorded, a cancelled one's too.
            ("turn.prompt", _) => standing.saw(Phase::Working, at),
            (_, Some("content.part" | "tool.call")) => {
                standing.saw(Phase::Working, at);
                standing.saw_quota(Some(Quota::available(at)));
            }
            _ => {}
        }
        Ok(())
    })
}
