//! The near side: one call, one connection.

use std::io::BufReader;

use segue::{HostName, Installation, Options, Segue, Session};
use serde::{Deserialize, Serialize};
use session_core::text::one_line;
use session_core::{AgentId, SessionRef};

use crate::link::Link;
use crate::messages::{Request, Target, Terms};
use crate::place::Place;
use crate::{Error, Found, Query, Received, Result, finding, receiving, sending, ssh};

/// Another machine, on which segue is installed.
#[derive(Debug, Clone)]
pub struct Host<'a> {
    segue: &'a Segue,
    name: HostName,
    route: Route<'a>,
}

#[derive(Debug, Clone, Copy)]
enum Route<'a> {
    Ssh {
        is_unattended: bool,
    },
    /// To a segue in this process.
    Direct(&'a Segue),
}

/// `SESSION@HOST` or `AGENT@HOST`.
///
/// ```
/// let address = hosts::Address::split("claude:7c1e@me@box").unwrap();
/// assert_eq!((address.name, address.host.as_str()), ("claude:7c1e", "me@box"));
/// assert!(hosts::Address::split("latest@-oProxyCommand=id").is_none());
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address<'a> {
    /// The session or the agent there.
    pub name: &'a str,
    /// The machine.
    pub host: HostName,
}

impl<'a> Address<'a> {
    /// `None` if `text` does not end in `@` and a host's name.
    pub fn split(text: &'a str) -> Option<Self> {
        let (name, host) = text.trim().split_once('@').filter(|(name, _)| !name.is_empty())?;
        Some(Self { name, host: host.parse().ok()? })
    }
}

/// What another machine did with a conversation that it was sent. Its text is safe to print.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pushed {
    /// The session there.
    pub session: SessionRef,
    /// What was done, in a sentence or two.
    pub summary: String,
    /// What of the conversation was lost, if anything.
    pub losses: Option<String>,
    /// What else went wrong, and how the code there differs.
    pub warnings: Vec<String>,
    /// What `convert --json` would print there.
    pub json: serde_json::Map<String, serde_json::Value>,
}

impl Pushed {
    pub(crate) fn of(Received { done, .. }: &Received) -> Self {
        let json = serde_json::to_value(done).and_then(serde_json::from_value).unwrap_or_default();
        Self {
            session: done.row.session.clone(),
            summary: done.summary(),
            losses: done.report.summary(),
            warnings: done.warnings.clone(),
            json,
        }
    }

    fn checked(mut self) -> Self {
        for text in self.warnings.iter_mut().chain(&mut self.losses).chain([&mut self.summary]) {
            *text = one_line(text, 2000);
        }
        self
    }
}

impl<'a> Host<'a> {
    /// The machine that `ssh` knows as `name`.
    pub fn new(segue: &'a Segue, name: HostName) -> Self {
        Self { segue, name, route: Route::Ssh { is_unattended: false } }
    }

    /// The same, answered by `other` in this process: for a home folder that is mounted here, or a test.
    pub fn answered_by(self, other: &'a Segue) -> Self {
        Self { route: Route::Direct(other), ..self }
    }

    /// The same, for work in the background: `ssh` fails rather than ask for a password.
    pub fn unattended(self) -> Self {
        Self { route: Route::Ssh { is_unattended: true }, ..self }
    }

    /// Lists its sessions, or searches them if the query has text or a file.
    pub fn find(&self, query: &Query) -> Result<Found> {
        let here = query.here.then(|| self.current_place());
        self.ask(&Request::Find { query: query.clone(), here }, |link, _| {
            Ok(link.receive::<finding::Answer>()?.checked(&self.name))
        })
    }

    /// Brings the conversation of `selector` there into `target` here, or else into the session's own agent.
    pub fn pull(&self, selector: &str, target: Option<&Installation>, options: &Options) -> Result<Received> {
        let agent = target.map(|target| Target { agent: target.id(), account: target.account() });
        let request = Request::Send {
            selector: selector.into(),
            near: self.current_place(),
            agent,
            terms: Terms::of(options),
        };
        self.ask(&request, |link, _| receiving::receive(self.segue, link, &self.name, target, options))
    }

    /// Brings `agent` there up to the conversation of `session`. The options' `cwd` is a folder there.
    pub fn push(&self, session: &Session, agent: AgentId, options: &Options) -> Result<Pushed> {
        let terms = Terms::of(options);
        self.ask(&Request::Receive { agent, cwd: options.cwd.clone(), terms }, |link, names| {
            // Only for a root of its own is the other machine's word taken on which agent that is.
            let theirs: Target = link.receive()?;
            let target = Target {
                account: agent,
                agent: self.segue.agent(agent.as_str()).map_or(theirs.agent, Installation::id),
            };
            match sending::send(self.segue, link, session, (target, names), terms) {
                // The other side may have said why it stopped reading.
                Ok(()) | Err(Error::Dropped { .. }) => Ok(link.receive::<Pushed>()?.checked()),
                Err(error) => Err(error),
            }
        })
    }

    fn current_place(&self) -> Place {
        Place::of(self.segue.env(), self.segue.env().cwd())
    }

    /// Sends `request`, and gives `talk` the link and the names that the machine is known by.
    fn ask<T>(
        &self,
        request: &Request,
        talk: impl FnOnce(&mut Link<'_>, &[HostName]) -> Result<T>,
    ) -> Result<T> {
        let converse = |link: &mut Link<'_>| {
            let sent = link.say_hello(self.segue.env()).and_then(|()| link.send(request));
            let names = [self.name.clone(), link.hear_hello()?];
            sent.and_then(|()| talk(link, &names))
        };
        match self.route {
            Route::Ssh { is_unattended } => {
                ssh::connect(self.segue.env(), &self.name, is_unattended, converse)
            }
            Route::Direct(other) => std::thread::scope(|scope| {
                let pipe = || std::io::pipe().map_err(|cause| Error::Dropped { cause });
                let ((their_input, mut output), (input, mut their_output)) = (pipe()?, pipe()?);
                scope.spawn(move || crate::serve(other, &mut BufReader::new(their_input), &mut their_output));
                converse(&mut Link::new(&mut BufReader::new(input), &mut output, self.name.clone()))
            }),
        }
    }
}
