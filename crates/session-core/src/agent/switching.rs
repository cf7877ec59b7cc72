//! What an adapter says so that segue can wait behind its agent, notice a usage limit and run it unattended.

use std::ops::ControlFlow;

use camino::Utf8Path;
use jiff::Timestamp;

use super::{Locator, Quota};
use crate::read::{files, peek};
use crate::{Env, IoContext, Result, SessionId};

/// A turn's end and the model's last answer are within this many records of a session's end, if it has them.
const MOST_RECORDS: usize = 1000;

/// How segue follows a running agent. The agent must end on SIGTERM with its store whole.
#[derive(Debug, Clone, Copy)]
pub struct Switching {
    /// Reads how a session stands from its last records. It runs often, so it must not read the whole session.
    pub standing: fn(&Env, &Locator) -> Result<Standing>,
    /// The arguments that start something other than the agent's own interface, such as a headless run.
    pub without_interface: &'static [&'static str],
    /// Gives the arguments that keep the agent's work in its own process, for an agent that has a daemon.
    pub stand_alone: Option<fn(&Env) -> Vec<String>>,
    /// Set if the agent would send a first prompt before it has loaded the session.
    pub early_prompt: Option<EarlyPrompt>,
    /// How to run one turn with no terminal.
    pub headless: Headless,
}

/// A first prompt that segue's hook must hold back until the agent has loaded the session.
#[derive(Debug, Clone, Copy)]
pub struct EarlyPrompt {
    /// The option that takes the prompt, after `=`.
    pub option: &'static str,
    /// Tells whether the agent runs hooks in the current folder.
    pub runs_hooks: fn(&Env) -> bool,
    /// The text that the agent adds to a session's file each time that it has loaded it.
    pub loaded_mark: &'static str,
}

/// How an agent runs one turn with no terminal. It reads the prompt on its standard input.
#[derive(Debug, Clone, Copy)]
pub struct Headless {
    /// Gives the arguments for a new session or the named one; `None` if the installed release has no such mode.
    pub arguments: fn(&Env, Option<&SessionId>) -> Option<Vec<String>>,
    /// Understands one line of the agent's standard output or error.
    pub progress: fn(&str) -> Option<Progress>,
}

/// What one line of a headless run says.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Progress {
    /// The session that the run writes.
    pub session: Option<SessionId>,
    /// What happened.
    pub activity: Option<Activity>,
}

/// Something that happens in a headless run. Error texts are the agent's own, never its model's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Activity {
    /// The model answered a request.
    Answered,
    /// The model called the tool of this name.
    Called(String),
    /// A request failed with this error, and the agent may now sleep for hours before it tries again.
    Stalled(String),
    /// The turn failed with this error.
    Failed(String),
}

/// How a session stands, by its last records.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Standing {
    /// How far its last turn is.
    pub phase: Phase,
    /// The time of the record that shows the phase.
    pub since: Option<Timestamp>,
    /// What the last answer of the model's API says of the plan. Records that segue copied do not count.
    pub quota: Option<Quota>,
    /// A prompt that the agent took out of the conversation because its request failed.
    pub dropped_prompt: Option<String>,
}

/// How far a turn is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    /// It has ended, well or not.
    #[default]
    Over,
    /// The model has been asked, or the person has cancelled: the records look the same.
    Asked,
    /// The model or one of its tools is at work.
    Working,
    /// The agent is running something that the person typed, and no model is involved.
    Typed,
}

impl Standing {
    /// Offers the last lines of a JSON Lines file to `visit`, newest first, until the phase and the quota are known.
    pub fn from_last_lines(
        path: &Utf8Path,
        mut visit: impl FnMut(&mut Self, &str) -> serde_json::Result<()>,
    ) -> Result<Self> {
        let (mut standing, mut seen) = (Self::default(), 0);
        let read = peek::backwards(&files::open(path)?, |line| {
            seen += 1;
            if seen > MOST_RECORDS {
                return Ok(ControlFlow::Break(()));
            }
            visit(&mut standing, line)?;
            peek::stop_if(standing.since.is_some() && standing.quota.is_some())
        });
        read.at("read", path).map(|()| standing)
    }

    /// Takes the phase from a record, unless a newer record has given it.
    ///
    /// ```
    /// use session_core::agent::{Phase, Standing};
    /// let mut standing = Standing::default();
    /// standing.saw(Phase::Working, "2027-01-02T10:00:05Z".parse()?);
    /// standing.saw(Phase::Asked, "2027-01-02T10:00:00Z".parse()?);
    /// assert_eq!(standing.phase, Phase::Working);
    /// # Ok::<(), jiff::Error>(())
    /// ```
    pub fn saw(&mut self, phase: Phase, at: Timestamp) {
        if self.since.is_none() {
            (self.phase, self.since) = (phase, Some(at));
        }
    }

    /// Takes the quota from a record, unless a newer record has given it.
    pub fn saw_quota(&mut self, quota: Option<Quota>) {
        self.quota = self.quota.or(quota);
    }
}
