//! Answering the agent's hooks.

use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::agent::{Phase, RunKind};
use segue::core::read::{files, peek};
use segue::{Options, Session};

use super::family::{Caller, Family};
use super::socket::Call;
use super::{Move, Waiter};
use crate::line::{Answer, Request, Switch, Topic};
use crate::status::{name, standing};
use crate::{Error, Result};

/// A first prompt that must not reach the model before the agent has loaded the session.
pub struct Hold {
    file: Utf8PathBuf,
    mark: &'static str,
    /// Where the file had its last mark before the agent started.
    earlier: Option<u64>,
}

impl Hold {
    const PATIENCE: Duration = Duration::from_secs(20);
    const TICK: Duration = Duration::from_millis(20);
    /// The agent writes the mark a few steps before it turns to the loaded session.
    const SETTLING: Duration = Duration::from_millis(500);

    pub fn new(file: &Utf8Path, mark: &'static str) -> Self {
        let hold = Self { file: file.to_owned(), mark, earlier: None };
        Self { earlier: hold.last_mark(), ..hold }
    }

    fn last_mark(&self) -> Option<u64> {
        peek::rfind(&files::open(&self.file).ok()?, self.mark).ok()?
    }

    /// Returns false if the session has not loaded in time.
    fn until_loaded(&self) -> bool {
        let began = Instant::now();
        while self.last_mark() == self.earlier {
            if began.elapsed() > Self::PATIENCE {
                return false;
            }
            std::thread::sleep(Self::TICK);
        }
        std::thread::sleep(Self::SETTLING);
        true
    }
}

impl Waiter<'_> {
    /// Answers a hook, and returns the move that its request leads to.
    pub(super) fn answer(&mut self, Call { request, caller }: Call) -> Option<Move> {
        let is_switch = matches!(request.topic, Topic::Switch(_));
        let (answer, moving) = self.decide(request);
        // A person who has cancelled `/segue` meanwhile stays where they are.
        let is_heard = caller.send(&answer);
        moving.filter(|_| is_heard || !is_switch)
    }

    fn decide(&mut self, request: Request) -> (Answer, Option<Move>) {
        let Request { pid, agent, session, topic } = request;
        // Most calls are a known session's next prompt, which is not worth listing every process for.
        let is_routine =
            self.has_hooks && self.session.as_ref() == Some(&session) && matches!(topic, Topic::Prompt);
        let caller = match is_routine {
            true => Caller::Hook,
            false => Family::of(self.segue.env(), self.agent.pid()).caller(self.segue, pid),
        };
        let is_command = matches!(topic, Topic::Switch(Switch { is_command: true, .. }));
        let may_speak = caller == Caller::Hook || caller == Caller::Command && is_command;
        if agent != self.installation.id() || !may_speak {
            return (Answer::NotMine, None);
        }
        let is_subagent = |session: Session| session.glance().is_ok_and(|row| row.kind == RunKind::Subagent);
        if self.session.as_ref() != Some(&session) && self.find(&session).is_some_and(is_subagent) {
            return (Answer::NotMine, None);
        }
        if is_command {
            // Only an agent that records a typed command as such shows that it was not the model's.
            if !self.find(&session).is_some_and(|session| standing(&session).phase == Phase::Typed) {
                return (Answer::NotMine, None);
            }
        } else {
            self.has_hooks = true;
        }
        if self.session.replace(session.clone()) != Some(session) {
            self.stalled = None;
        }
        match topic {
            Topic::Switch(switch) => match self.switch(switch) {
                Ok(moving) => (Answer::Say(format!("Going on in {}.", name(&moving.target))), Some(moving)),
                Err(error) => (Answer::Say(format!("segue: {error}")), None),
            },
            Topic::Prompt => (self.let_prompt_through(), None),
            Topic::Stalled(quota) => {
                self.stalled.get_or_insert(quota);
                self.answer_limit()
            }
            Topic::TurnEnded => self.answer_limit(),
        }
    }

    fn let_prompt_through(&mut self) -> Answer {
        self.stalled = None;
        match self.hold.take() {
            Some(hold) if !hold.until_loaded() => Answer::Block(
                "segue: the session is slow to load; send the prompt again once it shows".into(),
            ),
            _ => self.stuck.take().map_or(Answer::Noted, Answer::Say),
        }
    }

    fn answer_limit(&mut self) -> (Answer, Option<Move>) {
        match self.move_at_limit() {
            Some(moving) => (moving.why.clone().map_or(Answer::Noted, Answer::Say), Some(moving)),
            None => (self.stuck.take().map_or(Answer::Noted, Answer::Say), None),
        }
    }

    fn switch(&mut self, switch: Switch) -> Result<Move> {
        let Switch { target, copy, cwd, new, go, then, .. } = switch;
        let source = self.session.as_ref().and_then(|id| self.find(id)).ok_or(Error::NoConversation)?;
        let standing = standing(&source);
        // Work that was under way when an earlier process died is not work now.
        if standing.phase == Phase::Working
            && standing.since >= Some(self.started)
            && self.limit_of(&standing).is_none()
        {
            return Err(Error::Working { agent: self.installation.name() });
        }
        let target = self.segue.agent(target.as_str())?;
        // From one account of an agent, that agent's name means its usual account.
        let target = if target.id() == self.installation.id() { &target.chosen() } else { target };
        let moving = self.prepare(
            &source,
            target,
            Options::default().with_copy(copy).with_cwd(cwd).with_new(new),
            go,
        )?;
        if let Some(then) = then {
            self.stay.orders.then = then;
        }
        Ok(moving)
    }
}
