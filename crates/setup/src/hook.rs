//! What agents tell `segue hook`, what it answers, and where `/segue` goes when no agent is named.

use jiff::Timestamp;
use segue::core::read::invokes_segue;
use segue::core::read::lenient::Time;
use segue::core::text::printable;
use segue::core::{AgentId, Error, Result, SessionId};
use segue::{Installation, Segue};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::edit::Edits;
use crate::install::NAME;
use crate::state;

const TARGETS: &str = "targets.json";

/// What an agent gives `segue hook`.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    /// The session that it is about.
    pub session: SessionId,
    /// What happened there.
    pub event: Event,
}

/// What happened in a session.
#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The person typed `/segue`, and then these arguments.
    Command(String),
    /// Anything else.
    Report(Report),
}

/// What an agent reports of a turn. The error texts are its own, never its model's.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Report {
    /// The person has sent a prompt.
    Prompt,
    /// The turn is over. Its records tell how it went, unless it was answered and `used_percent` of the plan is used.
    TurnEnded { used_percent: Option<f64> },
    /// The turn has failed with `error`.
    TurnFailed { error: String },
    /// A request was refused with `error`, and the agent waits to try again. The refusal may say when the plan `resets`.
    Stalled { error: String, resets: Option<Timestamp> },
}

impl Request {
    /// Understands the input that `agent` gives its hook; `None` if segue has nothing to do with it.
    ///
    /// ```
    /// use setup::hook::{Event, Report, Request};
    /// # let segue = segue::Segue::new(segue::Env::new("/nowhere"));
    /// let event = |payload: &str| Request::parse(payload.as_bytes(), segue.agent("codex").unwrap()).unwrap().event;
    /// assert_eq!(event(r#"{"session_id": "1", "prompt": "$segue claude"}"#), Event::Command("claude".into()));
    /// assert_eq!(event(r#"{"session_id": "1", "prompt": "/segue is broken"}"#), Event::Report(Report::Prompt));
    /// ```
    pub fn parse(payload: &[u8], agent: &Installation) -> Option<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Payload {
            session_id: String,
            hook_event_name: String,
            /// Set within a sub-agent, whose prompts a model wrote.
            agent_id: Option<String>,
            prompt: Option<String>,
            command_name: Option<String>,
            command_args: Option<String>,
            last_assistant_message: Option<String>,
            resets_at: Time,
            used_percent: Option<f64>,
        }
        let payload = serde_json::from_slice::<Payload>(payload).ok().filter(|it| it.agent_id.is_none())?;
        let error = payload.last_assistant_message.unwrap_or_default();
        let event = match (payload.hook_event_name.as_str(), payload.command_name, payload.prompt) {
            ("Stop" | "AfterAgent", ..) => {
                Event::Report(Report::TurnEnded { used_percent: payload.used_percent })
            }
            ("StopFailure", ..) => Event::Report(Report::TurnFailed { error }),
            ("Stalled", ..) => Event::Report(Report::Stalled { error, resets: payload.resets_at.0 }),
            (_, Some(name), _) if name == NAME => {
                Event::Command(payload.command_args.unwrap_or_default().trim().into())
            }
            (_, None, Some(prompt)) if invokes_segue(&prompt) && !has_command_hook(agent) => {
                Event::Command(prompt.trim_start()[1 + NAME.len()..].trim().into())
            }
            (_, None, Some(_)) => Event::Report(Report::Prompt),
            _ => return None,
        };
        Some(Self { session: payload.session_id.parse().ok()?, event })
    }
}

/// An agent with a hook for typed commands is believed only there, as its model can schedule a prompt.
fn has_command_hook(agent: &Installation) -> bool {
    let hooks = agent.agent.config(&agent.env).map(|config| config.integration.hooks).unwrap_or_default();
    hooks.iter().any(|hook| hook.matcher.is_some())
}

/// Text that a hook has the agent show to the person, and never to the model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    /// It takes the place of the prompt, which is not sent.
    Block(String),
    /// It stands beside the conversation.
    Notice(String),
    /// It is a desktop notice too, as Claude Code draws no message after a failed turn.
    Alert(String),
}

impl Serialize for Reply {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let (Self::Block(text) | Self::Notice(text) | Self::Alert(text)) = self;
        let text = printable(text.trim());
        let json = match self {
            Self::Block(_) => json!({ "decision": "block", "reason": text }),
            Self::Notice(_) => json!({ "systemMessage": text }),
            Self::Alert(_) => {
                json!({ "systemMessage": text, "terminalSequence": format!("\x1b]9;{text}\x07") })
            }
        };
        json.serialize(serializer)
    }
}

/// The agents that hand-offs went to or came from, the latest first.
#[derive(Default, Serialize, Deserialize)]
struct Targets {
    recent: Vec<AgentId>,
}

/// The agents and accounts that hand-offs from inside an agent went to or came from, the latest first.
pub fn recent_targets(segue: &Segue) -> Vec<AgentId> {
    state::load::<Targets>(&state::path(segue.env(), TARGETS)).recent
}

/// Where a hand-off from `source` goes when no agent is named: the last one used, or the only other one.
pub fn default_target(segue: &Segue, source: AgentId) -> Result<&Installation> {
    let mut others: Vec<_> = segue.installations().iter().collect();
    others.retain(|each| each.account() != source && each.agent.writer.is_some() && each.is_installed());
    let mut names: Vec<_> = others.iter().map(|each| each.account().to_string()).collect();
    names.sort();
    names.dedup();
    let mut recent = recent_targets(segue).into_iter().filter_map(|name| segue.find_agent(name.as_str()));
    let last = recent.find(|last| others.iter().any(|each| each.account() == last.account()));
    last.or(others.first().copied().filter(|_| names.len() == 1)).ok_or_else(|| {
        Error::Refused(match names.is_empty() {
            true => "no other agent is installed; install one, or name one to prepare the session for".into(),
            false => format!("name the agent to go on in: {}", names.join(", ")),
        })
    })
}

/// Notes a hand-off. Its source comes next after its target, so that the way back needs no name either.
pub fn remember(segue: &Segue, source: AgentId, target: AgentId) -> Result<()> {
    let path = state::path(segue.env(), TARGETS);
    let Targets { mut recent } = state::load(&path);
    recent.retain(|agent| ![source, target].contains(agent));
    recent.splice(..0, [target, source]);
    let mut edits = Edits::default();
    state::save(&mut edits, &path, &Targets { recent })?;
    edits.commit(segue.env())
}
