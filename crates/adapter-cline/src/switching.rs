//! Following a running Cline: how its turn stands, and its usage limit.

use std::io::{Read, Seek, SeekFrom};

use serde::Deserialize;
use serde_json::Value;
use session_core::kit::*;

pub const SWITCHING: Switching = Switching {
    standing,
    without_interface: &["--acp", "--json", "history", "auth", "config", "hub", "mcp"],
    stand_alone: None,
    early_prompt: None,
    // Cline resumes a session only on a terminal.
    headless: Headless { arguments: |_, _| None, progress: |_| None },
};

/// What comes before each message in a file that Cline has saved. segue's own files are not indented.
const MESSAGE_START: &str = "\n    {\n";

/// Only the last message is read. A request that failed is stored as a reply that is never sent.
fn standing(_: &Env, session: &Locator) -> Result<Standing> {
    let (path, mut standing) = (&session.path, Standing::default());
    let mut file = files::open(path)?;
    let Some(start) = peek::rfind(&file, MESSAGE_START).at("read", path)? else { return Ok(standing) };
    let mut rest = Vec::new();
    file.seek(SeekFrom::Start(start))
        .and_then(|_| file.take(64 << 20).read_to_end(&mut rest))
        .at("read", path)?;
    let last = Value::deserialize(&mut serde_json::Deserializer::from_slice(&rest)).unwrap_or_default();
    let Some(at) = last["ts"].as_i64().and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok()) else {
        return Ok(standing);
    };
    let has_call = last["content"].as_array().into_iter().flatten().any(|block| block["type"] == "tool_use");
    match last["role"].as_str() {
        Some("user") => standing.saw(Phase::Asked, at),
        _ => standing.saw(if has_call { Phase::Working } else { Phase::Over }, at),
    }
    standing.saw_quota(match last["content"][0]["text"].as_str() {
        Some(error) if last["metadata"]["displayRole"] == "error" => Quota::from_error(error, at),
        _ => last["metrics"].is_object().then(|| Quota::available(at)),
    });
    Ok(standing)
}
