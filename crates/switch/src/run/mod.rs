//! One task, unattended, through as many agents as it takes.

mod leg;

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use segue::core::{AgentId, SessionId, SessionRef};
use segue::{HandOff, Installation, Options, Segue, Session};
use serde::Serialize;

use self::leg::Ending;
use crate::go::{self, Arrival};
use crate::status::{Status, clock, limit_sentence, name};
use crate::{Error, Result, ledger};

/// With no reset to go by, the pauses double from a minute up to this.
const LONGEST_BLIND_PAUSE: SignedDuration = SignedDuration::from_hours(1);
/// The run gives up after this many pauses in a row that brought no work: about seven hours of blind ones.
const MOST_IDLE_PAUSES: u32 = 12;
/// A vendor's clock may be behind this one, and some round the reset down.
const RESET_MARGIN: SignedDuration = SignedDuration::from_secs(2);

/// What to run.
#[derive(Debug)]
pub struct Task<'a> {
    /// What the person asks for.
    pub prompt: String,
    /// The agents or accounts that may work on it, in order of preference.
    pub agents: Vec<&'a Installation>,
    /// The conversation to go on with; `None` for a new one in the current folder.
    pub resume: Option<Session>,
    /// Whether to sleep until the earliest reset when every agent is out of quota.
    pub wait: bool,
    /// Whether to turn approval prompts off.
    pub yolo: bool,
}

/// Something to show while a run goes on.
#[derive(Debug)]
pub enum News<'a> {
    /// A sentence on who works, who is out of quota, or how long the run sleeps.
    Step(String),
    /// The model called the tool of this name.
    Call(&'a str),
    /// The conversation has moved.
    Moved(&'a HandOff),
}

/// How a run ended.
#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    /// The last reply, with credentials masked, if the task was finished.
    pub answer: Option<String>,
    /// The session that has the conversation's latest state.
    pub session: Option<SessionRef>,
    /// Each time that an agent ran, in order.
    pub legs: Vec<Leg>,
    /// Why the task was not finished.
    #[serde(skip)]
    pub stop: Option<Stop>,
}

/// Why a task was not finished.
#[derive(Debug)]
pub enum Stop {
    /// Every agent is out of quota.
    AllSpent,
    /// An agent or a hand-off failed, for this reason.
    Failed(String),
}

/// One agent's part of a run.
#[derive(Debug, Serialize)]
pub struct Leg {
    /// The agent or the account.
    pub agent: AgentId,
    /// Its session, if it got as far as having one.
    pub id: Option<SessionId>,
    /// How it ended.
    pub ended: Ended,
    /// When the limit that ended it resets, if that is known.
    pub resets: Option<Timestamp>,
}

/// How a leg ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ended {
    /// The model finished its turn.
    Done,
    /// The plan is used up.
    Limit,
    /// Anything else went wrong, an overload included.
    Error,
}

struct Runner<'a> {
    segue: &'a Segue,
    /// Its `resume` and `prompt` are kept up to date: they say how the next leg starts.
    task: Task<'a>,
    tell: &'a mut dyn FnMut(News<'_>),
    /// The accounts that are out of quota, with their resets.
    spent: HashMap<AgentId, Option<Timestamp>>,
    idle_pauses: u32,
    outcome: Outcome,
}

/// Runs the task until an agent finishes it, one fails, or all are out of quota. An error means that nothing was run.
pub fn run<'a>(segue: &'a Segue, task: Task<'a>, tell: &'a mut dyn FnMut(News<'_>)) -> Result<Outcome> {
    for agent in &task.agents {
        leg::arguments(agent, None)?;
        Error::unless_installed(agent)?;
    }
    let mut runner =
        Runner { segue, task, tell, spent: HashMap::new(), idle_pauses: 0, outcome: Outcome::default() };
    let stop = runner.work().unwrap_or_else(|error| Some(Stop::Failed(error.to_string())));
    Ok(Outcome { stop, session: runner.task.resume.as_ref().map(Session::reference), ..runner.outcome })
}

impl<'a> Runner<'a> {
    fn work(&mut self) -> Result<Option<Stop>> {
        let mut doubtful = Vec::new();
        for agent in &self.task.agents {
            match Status::of(agent) {
                Status { resets: Some(resets), .. } => {
                    (self.tell)(News::Step(limit_sentence(agent, Some(resets))));
                    self.spent.insert(agent.account(), Some(resets));
                }
                Status { limited: Some(true), agent, .. } => doubtful.push(agent),
                _ => {}
            }
        }
        // A limit that named no reset may be over, so such an agent is tried last rather than never.
        self.task.agents.sort_by_key(|agent| doubtful.contains(&agent.account()));
        loop {
            let ready = self.task.agents.iter().find(|agent| !self.spent.contains_key(&agent.account()));
            let Some(&agent) = ready else {
                if self.pause() {
                    continue;
                }
                return Ok(Some(Stop::AllSpent));
            };
            match self.leg(agent) {
                Ok(Ending::Done) => return Ok(None),
                Ok(Ending::Failed(why)) => {
                    return Ok(Some(Stop::Failed(format!("{} failed: {why}", name(agent)))));
                }
                Ok(Ending::Limit(quota)) => {
                    (self.tell)(News::Step(limit_sentence(agent, quota.resets)));
                    self.spent.insert(agent.account(), quota.resets);
                }
                Err(barred) if barred.is_not_shared() && self.task.agents.len() > 1 => {
                    (self.tell)(News::Step(format!("Skipping {}: {barred}.", name(agent))));
                    self.task.agents.retain(|other| other.account() != agent.account());
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Brings the conversation to `agent`, runs one turn there, and notes how the next leg would start.
    fn leg(&mut self, agent: &Installation) -> Result<Ending> {
        let here = self.segue.env().cwd();
        let hand_over =
            |source| go::hand_over(self.segue, source, &agent.chosen(), &Options::default(), here);
        let (session, workspace) = match self.task.resume.as_ref().map(hand_over).transpose()? {
            Some(Arrival::In(done)) => {
                (self.tell)(News::Moved(&done));
                (Some(done.session), done.row.workspace.unwrap_or_else(|| here.to_owned()))
            }
            Some(Arrival::Afresh(workspace)) => (None, workspace),
            None => (None, here.to_owned()),
        };
        if let Some(session) = &session {
            go::free_from_daemon(session, &workspace);
        }
        let (prompts, replies) = session.as_ref().map_or(Ok((0, 0)), count)?;
        (self.tell)(News::Step(format!("{} is working.", name(agent))));
        let agent = session.as_ref().map_or(agent, |session| &session.installation);
        let (id, mut ending) = leg::play(agent, session.as_ref(), &workspace, &self.task, self.tell)?;

        let (ended, resets) = match &mut ending {
            Ending::Done => (Ended::Done, None),
            Ending::Failed(_) => (Ended::Error, None),
            Ending::Limit(quota) => {
                *quota = ledger::note(agent, *quota);
                (Ended::Limit, quota.resets)
            }
        };
        self.outcome.legs.push(Leg { agent: agent.account(), id: id.clone(), ended, resets });
        let Some(written) = id.and_then(|id| leg::session(agent, &workspace, &id)) else { return Ok(ending) };
        let (all_prompts, all_replies) = count(&written)?;
        // An agent that was refused at once may not have kept the prompt. The next one is then given it again.
        if all_prompts > prompts || all_replies > replies {
            self.task.prompt = go::CONTINUE.into();
        }
        if all_replies > replies {
            self.idle_pauses = 0;
        }
        if ended == Ended::Done {
            let transcript = go::conversation(&written)?;
            let reply = transcript.as_ref().and_then(go::last_word).and_then(|entry| entry.reply());
            self.outcome.answer = reply.map(|reply| go::masked(&written, transcript.as_ref(), &reply.text));
        }
        self.task.resume = Some(written);
        Ok(ending)
    }

    /// Sleeps until an agent may be back, and marks it as ready. Returns false if the run must give up instead.
    fn pause(&mut self) -> bool {
        if !self.task.wait || self.idle_pauses >= MOST_IDLE_PAUSES {
            return false;
        }
        let env = self.segue.env();
        let blind = env.now() + SignedDuration::from_mins(1 << self.idle_pauses).min(LONGEST_BLIND_PAUSE);
        let wakes = |resets: Option<Timestamp>| {
            resets.map_or(blind, |resets| resets.checked_add(RESET_MARGIN).unwrap_or(resets))
        };
        let Some(until) = self.spent.values().copied().map(wakes).min() else { return false };
        (self.tell)(News::Step(format!(
            "Every agent is out of quota. Waiting until {}.",
            clock(until, env.now())
        )));
        // A sleep does not count the time for which the machine is suspended, so the clock is asked again.
        while env.now() < until {
            std::thread::sleep(
                until.duration_since(env.now()).min(SignedDuration::from_mins(1)).unsigned_abs(),
            );
        }
        self.spent.retain(|_, resets| wakes(*resets) > until);
        self.idle_pauses += 1;
        true
    }
}

/// How many prompts and replies happened in the session itself.
fn count(session: &Session) -> Result<(usize, usize)> {
    let entries = go::conversation(session)?.map(|transcript| transcript.entries).unwrap_or_default();
    let own = || entries.iter().filter(|entry| !entry.trace.copied);
    Ok((own().filter(|entry| entry.is_prompt()).count(), own().filter_map(|entry| entry.reply()).count()))
}
