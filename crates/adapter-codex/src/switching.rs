//! Following a running Codex: how its turn stands, its usage limit, and its headless mode.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use session_core::kit::*;

use crate::{paths, rollouts};

pub const SWITCHING: Switching = Switching {
    standing,
    // The last five go through a server, and so cannot stand alone.
    without_interface: &[
        "exec",
        "e",
        "review",
        "app-server",
        "agents",
        "queue",
        "remote-control",
        "--remote",
        "--cloud",
    ],
    stand_alone: Some(stand_alone),
    early_prompt: None,
    headless: Headless { arguments, progress },
};

/// The daemon would outlive the interface, finish a turn by itself, and run hooks with another terminal's variables.
///
/// Releases from before the daemon refuse `--no-daemon`, so it is given only where a daemon has left its folder.
fn stand_alone(env: &Env) -> Vec<String> {
    let has_run =
        ["app-server-daemon", "app-server-control"].iter().any(|name| paths::root(env).join(name).exists());
    vec![if has_run { "--no-daemon" } else { "--config=features.daemon_auto_start=false" }.into()]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    timestamp: Time,
    r#type: String,
    payload: Shape<Event>,
}

/// An event in a rollout, or a line of a headless run's output.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    r#type: String,
    error: Shape<Failure>,
    /// The fields of a [`Failure`], which older releases put in an event of its own.
    message: Shape,
    codex_error_info: Shape,
    info: Option<IgnoredAny>,
    rate_limits: Option<Limits>,
    thread_id: Option<String>,
    item: Shape<Item>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    r#type: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    message: Shape,
    codex_error_info: Shape,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Limits {
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Window {
    used_percent: f64,
    resets_at: Option<i64>,
}

impl Failure {
    fn quota(self, at: Timestamp) -> Option<Quota> {
        self.codex_error_info.text().filter(|code| code == "usage_limit_exceeded")?;
        let told = self.message.text().and_then(|message| Quota::from_error(&message, at));
        Some(told.unwrap_or(Quota::spent(at, None)))
    }
}

impl Limits {
    /// Of two windows that are both full, the one that resets later decides.
    fn fullest(self) -> Option<Window> {
        let windows = [self.primary, self.secondary].into_iter().flatten();
        windows.max_by(|a, b| a.used_percent.total_cmp(&b.used_percent).then(a.resets_at.cmp(&b.resets_at)))
    }
}

fn standing(_: &Env, session: &Locator) -> Result<Standing> {
    if rollouts::is_compressed(&session.path) {
        return Ok(Standing::default());
    }
    // The last answer, while the search goes on for the newest snapshot of the plan's windows.
    let mut answer: Option<Quota> = None;
    let mut standing = Standing::from_last_lines(&session.path, |standing, line| {
        let line: Line = serde_json::from_str(line)?;
        let (Some(at), Some(event)) = (line.timestamp.0, line.payload.object()) else { return Ok(()) };
        match (line.r#type.as_str(), event.r#type.as_str()) {
            // Codex adds its own context as messages, also to a turn that a hook then stops.
            ("response_item", "message") => {}
            ("response_item", _) | ("event_msg", "user_message") => standing.saw(Phase::Working, at),
            ("event_msg", "item_completed") if matches!(&event.item, Shape::Object(item) if item.r#type == "UserMessage") => {
                standing.saw(Phase::Working, at)
            }
            // A turn that holds nothing yet is a `!` command, or a prompt that the hook is looking at.
            ("event_msg", "task_started") => standing.saw(Phase::Typed, at),
            ("event_msg", "task_complete" | "turn_aborted") => {
                standing.saw(Phase::Over, at);
                answer = answer.or(event.error.object().and_then(|failure| failure.quota(at)));
            }
            ("event_msg", "error") => {
                let Event { message, codex_error_info, .. } = event;
                answer = answer.or(Failure { message, codex_error_info }.quota(at));
            }
            ("event_msg", "token_count") => {
                answer = answer.or(event.info.map(|_| Quota::available(at)));
                let window = event.rate_limits.and_then(Limits::fullest);
                standing.saw_quota(answer.zip(window).map(|(answer, window)| with_window(answer, &window)));
            }
            _ => {}
        }
        Ok(())
    })?;
    standing.saw_quota(answer);
    Ok(standing)
}

/// A limit can be met in a window that no snapshot shows. The time in its message is then the better one.
fn with_window(answer: Quota, window: &Window) -> Quota {
    let resets = window.resets_at.and_then(|time| Timestamp::from_second(time).ok());
    let resets = resets.filter(|resets| *resets > answer.at);
    let is_another_window = answer.is_spent && window.used_percent < 100.0;
    let resets = if is_another_window { answer.resets.or(resets) } else { resets.or(answer.resets) };
    Quota { resets, used_percent: Some(window.used_percent), ..answer }
}

fn arguments(_: &Env, session: Option<&SessionId>) -> Option<Vec<String>> {
    let resume = session.into_iter().flat_map(|id| ["resume", id.as_str()]);
    let exec = ["exec", "--json", "--skip-git-repo-check"];
    Some(exec.into_iter().chain(resume).chain(["-"]).map(Into::into).collect())
}

fn progress(line: &str) -> Option<Progress> {
    let event: Event = serde_json::from_str(line).ok()?;
    let activity = match event.r#type.as_str() {
        "turn.completed" => Some(Activity::Answered),
        "turn.failed" => Some(Activity::Failed(event.error.object()?.message.text()?)),
        "item.started" => Some(Activity::Called(event.item.object()?.r#type)),
        _ => None,
    };
    Some(Progress { session: event.thread_id.and_then(|id| id.parse().ok()), activity })
}
