//! `/segue`, typed in an agent.

use segue::core::read::invokes_segue;
use segue::core::{AgentId, Error, Result};
use segue::{Installation, Segue};
use serde::{Deserialize, Serialize};

use crate::edit::Edits;
use crate::install::NAME;
use crate::state;

const TARGETS: &str = "targets.json";

/// A request for a hand-off.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// The session that it was typed in.
    pub session_id: String,
    /// What follows the command.
    pub arguments: String,
}

impl Request {
    /// The request in what an agent gives its hook; `None` if that is any other prompt. It touches no file.
    ///
    /// ```
    /// use setup::hook::Request;
    /// let ours = Request::parse(br#"{"session_id": "1", "prompt": "$segue claude"}"#);
    /// assert_eq!(ours.unwrap().arguments, "claude");
    /// assert!(Request::parse(br#"{"session_id": "1", "prompt": "/segue is broken"}"#).is_none());
    /// ```
    pub fn parse(payload: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Payload {
            session_id: String,
            prompt: Option<String>,
            command_name: Option<String>,
            command_args: Option<String>,
        }
        let Payload { session_id, prompt, command_name, command_args } =
            serde_json::from_slice(payload).ok()?;
        let arguments = match command_name {
            Some(name) => (name == NAME).then(|| command_args.unwrap_or_default())?,
            None => prompt.filter(|prompt| invokes_segue(prompt))?.trim_start()[1 + NAME.len()..].to_owned(),
        };
        Some(Self { session_id, arguments: arguments.trim().into() })
    }
}

/// The answer that shows `text` to the person and keeps the prompt from the model.
pub fn answer(text: &str) -> impl Serialize {
    serde_json::json!({ "decision": "block", "reason": text })
}

/// The agents that hand-offs went to or came from, the latest first.
#[derive(Default, Serialize, Deserialize)]
struct Targets {
    recent: Vec<AgentId>,
}

/// Where a hand-off from `source` goes when no agent is named: the last one used, or the only other one.
pub fn default_target(segue: &Segue, source: AgentId) -> Result<&Installation> {
    let mut others: Vec<_> = segue.installations().iter().collect();
    others.retain(|each| each.id() != source && each.agent.writer.is_some() && each.is_installed());
    let mut names: Vec<_> = others.iter().map(|each| each.id().to_string()).collect();
    names.sort();
    names.dedup();
    let Targets { recent } = state::load(&state::path(segue.env(), TARGETS));
    let last = recent.iter().find_map(|agent| others.iter().find(|each| each.id() == *agent));
    last.or(others.first().filter(|_| names.len() == 1)).copied().ok_or_else(|| {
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
