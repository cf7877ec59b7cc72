//! Running an agent on the terminal, with segue waiting behind it for a switch or a limit.
//!
//! The agent is a child in segue's own process group, on segue's own terminal: nothing is copied between them. segue
//! sleeps until the agent ends, a hook calls or, if there is somewhere to go at a limit, the agent's store changes.
//! A conversation is handed over before its agent is closed, so a hand-off that fails leaves the person where they were.
#![cfg(unix)]

mod agent;
mod family;
mod limit;
mod moving;
mod requests;
mod socket;
mod terminal;
mod watch;

use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use jiff::Timestamp;
use segue::core::agent::Quota;
use segue::core::{AgentId, SessionId};
use segue::{HandOff, Installation, Segue, Session};

use self::agent::Running;
use self::moving::Move;
use self::requests::Hold;
use self::socket::{Call, Socket};
use self::terminal::Terminal;
use self::watch::Watch;
use crate::status::name;
use crate::stay::Delivery;
use crate::{Error, Result, Stay, go, hook};

/// An agent that fails within this long of a switch, and has taken no prompt, has not come up.
const ARRIVAL: Duration = Duration::from_secs(20);

/// How waiting ended.
#[derive(Debug)]
pub enum End {
    /// The agent ended by itself, and segue should end in the same way.
    Exited {
        /// How it ended.
        status: ExitStatus,
        /// What the person could not be told while it had the screen.
        notes: Vec<String>,
    },
    /// The agent was closed, and the conversation goes on in another.
    Moved {
        /// What to put on the terminal now.
        next: Box<Stay>,
        /// The hand-off, unless there was nothing to carry but a prompt.
        done: Option<Box<HandOff>>,
        /// The limit that caused the move, as a sentence.
        why: Option<String>,
    },
    /// The agent that the conversation moved to did not come up.
    Failed {
        /// The agent that the conversation came from.
        back: Box<Stay>,
        /// What went wrong.
        why: String,
    },
}

enum Event {
    Ended(ExitStatus),
    Called(Call),
    StoreChanged,
}

struct Waiter<'a> {
    segue: &'a Segue,
    stay: Stay,
    installation: Installation,
    started: Timestamp,
    agent: Running,
    /// The session that the agent has open, as far as is known.
    session: Option<SessionId>,
    /// Whether a hook has named that session. Without one, the person may have opened another since the start.
    has_hooks: bool,
    hold: Option<Hold>,
    /// A limit that the agent has reported and sleeps on, and that its records do not show.
    stalled: Option<Quota>,
    /// When the last limit that was dealt with was met.
    handled: Option<Timestamp>,
    /// Why the conversation could not leave at that limit.
    stuck: Option<String>,
    /// The accounts that the conversation has left and that are out of quota, with their resets.
    absent: Vec<(Timestamp, AgentId)>,
    notes: Vec<String>,
}

/// Starts the agent and waits behind it. `program` is segue itself, and `tell` gets what the person must read first.
pub fn wait(segue: &Segue, mut stay: Stay, program: &Utf8Path, tell: &mut dyn FnMut(String)) -> Result<End> {
    let back = stay.previous.take();
    let (terminal, began) = (Terminal::save(), Instant::now());
    let (sender, events) = mpsc::channel();
    let socket = Socket::listen(sender.clone()).map_err(Error::Wait)?;
    let mut waiter = match (Waiter::start(segue, stay, program, &socket, sender.clone(), tell), back.clone())
    {
        (Err(error), Some(back)) => return Ok(End::Failed { back, why: error.to_string() }),
        (started, _) => started?,
    };
    let watch =
        (!waiter.stay.orders.then.is_empty()).then(|| Watch::new(waiter.installation.roots(), sender));
    let status = match waiter.until_end(&events, watch) {
        Leaving::Ended(status) => status,
        Leaving::Moving(moving) => {
            let status = waiter.agent.close(segue.env(), &events);
            terminal.restore(true);
            return match waiter.agent.must_end() {
                true => Ok(End::Exited { status, notes: Vec::new() }),
                false => Ok(waiter.depart(*moving)),
            };
        }
    };
    terminal.restore(status.code().is_none() || waiter.agent.must_end());
    // Codes from 128 stand for a signal, which is the person's doing and not a failure to start.
    let has_failed = status.code().is_some_and(|code| (1..128).contains(&code)) && !waiter.agent.must_end();
    Ok(match back.filter(|_| has_failed && !waiter.has_hooks && began.elapsed() < ARRIVAL) {
        Some(back) => {
            End::Failed { back, why: format!("{} ended at once ({status})", name(&waiter.installation)) }
        }
        None => End::Exited { status, notes: waiter.notes.into_iter().chain(waiter.stuck).collect() },
    })
}

enum Leaving {
    Ended(ExitStatus),
    Moving(Box<Move>),
}

impl<'a> Waiter<'a> {
    fn start(
        segue: &'a Segue,
        stay: Stay,
        program: &Utf8Path,
        socket: &Socket,
        events: mpsc::Sender<Event>,
        tell: &mut dyn FnMut(String),
    ) -> Result<Self> {
        let installation = stay.installation(segue)?;
        let (env, mut hold) = (&installation.env, None);
        let is_set_up = || setup::install::has_hooks(segue, &installation, program);
        let last = match stay.delivery(&installation, |early| (early.runs_hooks)(env) && is_set_up()) {
            Delivery::Nothing => Vec::new(),
            Delivery::Arguments(arguments) => arguments,
            Delivery::Held(prompt, early) => {
                hold = stay.session.as_ref().map(|session| Hold::new(&session.path, early.loaded_mark));
                vec![format!("{}={prompt}", early.option)]
            }
            Delivery::ByHand(prompt) => {
                tell(Stay::type_this(&installation, &prompt));
                Vec::new()
            }
        };
        let mut launch = stay.launch_with(&installation, last)?;
        let stand_alone = installation.agent.switching.and_then(|switching| switching.stand_alone);
        // A session that the daemon keeps can be opened only through the daemon.
        let is_free = |locator| go::free_from_daemon(&installation.session(locator), &stay.workspace);
        let stand_alone = stand_alone.filter(|_| stay.session.clone().is_none_or(is_free));
        let mut first = stand_alone.map(|arguments| arguments(env)).unwrap_or_default();
        first.retain(|argument| !launch.0.argv.contains(argument));
        launch.0.argv.splice(1..1, first);

        let started = env.now();
        let agent = Running::start(&installation, &launch, socket.path(), events)?;
        let session = stay.session.as_ref().map(|session| session.id.clone());
        let absent = limit::absent(segue, &stay.visited, installation.account());
        let (has_hooks, stalled, handled, stuck, notes) = (false, None, None, None, Vec::new());
        Ok(Self {
            segue,
            stay,
            installation,
            started,
            agent,
            session,
            has_hooks,
            hold,
            stalled,
            handled,
            stuck,
            absent,
            notes,
        })
    }

    fn until_end(&mut self, events: &Receiver<Event>, mut watch: Option<Watch>) -> Leaving {
        loop {
            let pauses = [watch.as_ref().and_then(Watch::pause), self.until_return()];
            let event = match pauses.into_iter().flatten().min() {
                Some(pause) => events.recv_timeout(pause).ok(),
                None => events.recv().ok(),
            };
            let moving = match event {
                Some(Event::Ended(status)) => return Leaving::Ended(status),
                Some(Event::Called(call)) => self.answer(call),
                Some(Event::StoreChanged) | None => None,
            };
            self.announce_returns();
            if let Some(moving) = moving.or_else(|| watch.as_mut()?.if_due(|| self.move_at_limit())) {
                return Leaving::Moving(moving.into());
            }
        }
    }

    fn find(&self, id: &SessionId) -> Option<Session> {
        hook::find(&self.installation, id)
    }
}
