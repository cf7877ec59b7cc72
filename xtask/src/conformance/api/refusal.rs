//! How each API says that a plan is used up, or that it is overloaded.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Api;

#[derive(Debug, Clone, Copy)]
pub enum Refusal {
    /// The plan is used up for this many seconds from the request.
    SpentFor(i64),
    SpentUntil(Timestamp),
    Overloaded,
}

impl Refusal {
    pub fn reset(self) -> Option<Timestamp> {
        match self {
            Self::SpentFor(seconds) => Timestamp::from_second(Timestamp::now().as_second() + seconds).ok(),
            Self::SpentUntil(reset) => Some(reset),
            Self::Overloaded => None,
        }
    }

    /// The status, the body and the headers.
    pub fn answer(self, api: Api) -> (u16, Value, Vec<(String, String)>) {
        let (status, error, headers) =
            self.reset().map_or_else(|| overloaded(api), |reset| spent(api, reset));
        let body = if api == Api::Anthropic {
            json!({"type": "error", "error": error})
        } else {
            json!({"error": error})
        };
        (status, body, headers.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }
}

type Parts = (u16, Value, Vec<(&'static str, String)>);

fn spent(api: Api, reset: Timestamp) -> Parts {
    let (wait, reset) = ((reset.as_second() - Timestamp::now().as_second()).max(1), reset.as_second());
    let (error, headers) = match api {
        Api::Anthropic => (
            json!({
                "type": "rate_limit_error",
                "message": "This request would exceed your account's rate limit. Please try again later.",
            }),
            vec![
                ("retry-after", wait.to_string()),
                ("anthropic-ratelimit-unified-status", "rejected".into()),
                ("anthropic-ratelimit-unified-reset", reset.to_string()),
            ],
        ),
        Api::Responses | Api::Chat => (
            json!({
                "type": "usage_limit_reached",
                "message": "The usage limit has been reached",
                "plan_type": "plus",
                "resets_at": reset,
            }),
            vec![
                ("x-codex-primary-used-percent", "100".into()),
                ("x-codex-primary-window-minutes", "300".into()),
                ("x-codex-primary-reset-at", reset.to_string()),
            ],
        ),
        Api::Gemini => {
            let kind = |name| format!("type.googleapis.com/google.rpc.{name}");
            let delay = format!("{}h{}m{}s", wait / 3600, wait / 60 % 60, wait % 60);
            let error = json!({
                "code": 429,
                "status": "RESOURCE_EXHAUSTED",
                "message": format!("You have exhausted your capacity on this model. Your quota will reset after {delay}."),
                "details": [
                    {"@type": kind("ErrorInfo"), "reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"},
                    {"@type": kind("RetryInfo"), "retryDelay": format!("{wait}s")},
                ],
            });
            (error, Vec::new())
        }
    };
    (429, error, headers)
}

fn overloaded(api: Api) -> Parts {
    let (status, error) = match api {
        Api::Anthropic => (529, json!({"type": "overloaded_error", "message": "Overloaded"})),
        Api::Gemini => {
            (503, json!({"code": 503, "status": "UNAVAILABLE", "message": "The model is overloaded."}))
        }
        Api::Responses | Api::Chat => (
            503,
            json!({"type": "server_error", "code": "server_is_overloaded", "message": "Our servers are overloaded."}),
        ),
    };
    (status, error, Vec::new())
}
