//! One headless turn of one agent.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use segue::core::SessionId;
use segue::core::agent::{Activity, Progress, Quota};
use segue::core::env::Host;
use segue::core::text::one_line;
use segue::{Installation, LaunchOptions, Session};

use super::{News, Task};
use crate::signals::Relay;
use crate::status::standing;
use crate::{Error, Result, hook, ledger, line};

/// An agent that was refused for its plan gets this long to show that a retry works.
const STALL_PATIENCE: Duration = Duration::from_secs(8);
/// An agent that was asked to end is killed after this long.
const QUIT_PATIENCE: Duration = Duration::from_secs(10);
/// How often to look whether the agent has ended, as a program that it started can keep its output open.
const TICK: Duration = Duration::from_millis(250);
const MOST_COMPLAINTS: usize = 3;

pub enum Ending {
    Done,
    Limit(Quota),
    Failed(String),
}

enum Line {
    Output(String),
    Error(String),
}

/// What a run has said so far.
#[derive(Default)]
struct Heard {
    session: Option<SessionId>,
    /// The last error, unless the model has answered since.
    failure: Option<String>,
    stalled_since: Option<Instant>,
    /// The last lines of its standard error.
    complaints: VecDeque<String>,
}

pub fn arguments(agent: &Installation, session: Option<&SessionId>) -> Result<Vec<String>> {
    let arguments =
        agent.agent.switching.and_then(|switching| (switching.headless.arguments)(&agent.env, session));
    arguments.ok_or(Error::NotHeadless { agent: agent.name() })
}

/// The session of this id, as the agent finds it from `workspace`.
pub fn session(agent: &Installation, workspace: &Utf8Path, id: &SessionId) -> Option<Session> {
    let mut agent = agent.clone();
    agent.env = agent.env.with_cwd(workspace);
    hook::find(&agent, id)
}

/// Sends the task's prompt in `resumed` or a new session. Returns the session's id, and how the turn ended.
pub fn play(
    agent: &Installation,
    resumed: Option<&Session>,
    workspace: &Utf8Path,
    task: &Task<'_>,
    tell: &mut dyn FnMut(News<'_>),
) -> Result<(Option<SessionId>, Ending)> {
    let (env, resumed) = (&agent.env, resumed.map(|session| session.locator.id.clone()));
    let bypass =
        agent.agent.launcher.filter(|_| task.yolo).map_or(&[][..], |launcher| launcher.bypass_approvals);
    let arguments =
        arguments(agent, resumed.as_ref())?.into_iter().chain(bypass.iter().map(|flag| flag.to_string()));
    let launch =
        agent.launch(Some(workspace), &LaunchOptions::default().with_arguments(arguments.collect()))?;
    let cannot_start = |cause| Error::Start { agent: agent.name(), command: launch.to_string(), cause };
    let started = env.now();
    let mut process = Host::process(env, &launch.0).map_err(cannot_start)?;
    process.env_remove(line::SOCKET).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = process.spawn().map_err(cannot_start)?;
    let relay = Relay::to(&child).map_err(cannot_start)?;
    if let Some(mut input) = child.stdin.take() {
        let prompt = task.prompt.clone();
        // An agent that ends without reading its prompt tells why through its output.
        std::thread::spawn(move || input.write_all(prompt.as_bytes()).ok());
    }
    let mut heard = Heard { session: resumed, ..Heard::default() };
    let status = heard.follow(agent, &mut child, &relay, tell).map_err(cannot_start)?;

    let written = heard.session.as_ref().and_then(|id| session(agent, workspace, id));
    let recorded = written.and_then(|session| standing(&session).quota).filter(|quota| quota.at >= started);
    let reported = heard.failure.as_deref().and_then(|error| Quota::from_error(error, env.now()));
    let limit = recorded.filter(|quota| quota.is_spent).or(reported);
    let ending = match (limit, heard.failure) {
        _ if relay.must_end() => Ending::Failed("segue was told to end".into()),
        (_, None) if status.success() => {
            ledger::note(
                agent,
                recorded.filter(|quota| !quota.is_spent).unwrap_or(Quota::available(env.now())),
            );
            Ending::Done
        }
        (Some(limit), _) => Ending::Limit(limit),
        (None, Some(error)) => Ending::Failed(one_line(&error, 400)),
        (None, None) => {
            Ending::Failed(one_line(&format!("{} ({status})", Vec::from(heard.complaints).join(" ")), 400))
        }
    };
    Ok((heard.session, ending))
}

impl Heard {
    /// Reads the agent's output until it has ended, and ends it if it has gone to sleep at a limit.
    fn follow(
        &mut self,
        agent: &Installation,
        child: &mut Child,
        relay: &Relay,
        tell: &mut dyn FnMut(News<'_>),
    ) -> std::io::Result<ExitStatus> {
        let (sender, lines) = mpsc::channel();
        send_lines(child.stdout.take(), Line::Output, sender.clone());
        send_lines(child.stderr.take(), Line::Error, sender);
        let (mut was_asked_to_end, mut has_ended) = (false, false);
        loop {
            match lines.recv_timeout(TICK) {
                Ok(line) => self.hear(agent, line, tell),
                Err(RecvTimeoutError::Timeout) if !has_ended => has_ended = child.try_wait()?.is_some(),
                Err(_) => return child.wait(),
            }
            let stalled = self.stalled_since.filter(|_| !has_ended).map(|since| since.elapsed());
            if stalled > Some(STALL_PATIENCE + QUIT_PATIENCE) {
                child.kill()?;
            } else if stalled > Some(STALL_PATIENCE) && !std::mem::replace(&mut was_asked_to_end, true) {
                relay.terminate(child);
            }
        }
    }

    fn hear(&mut self, agent: &Installation, line: Line, tell: &mut dyn FnMut(News<'_>)) {
        let (Line::Output(text) | Line::Error(text)) = &line;
        let progress = agent.agent.switching.and_then(|switching| (switching.headless.progress)(text));
        let Progress { session, activity } = progress.unwrap_or_default();
        self.session = session.or(self.session.take());
        match activity {
            Some(Activity::Answered) => (self.failure, self.stalled_since) = (None, None),
            Some(Activity::Called(tool)) => tell(News::Call(&one_line(&tool, 60))),
            Some(Activity::Stalled(error)) if Quota::from_error(&error, agent.env.now()).is_some() => {
                self.stalled_since.get_or_insert_with(Instant::now);
                self.failure = Some(error);
            }
            // Ending a stalled agent makes it report that it was aborted, which is not the cause.
            Some(Activity::Failed(error)) if self.stalled_since.is_none() => self.failure = Some(error),
            Some(Activity::Stalled(_) | Activity::Failed(_)) | None => {}
        }
        if let Line::Error(text) = line
            && !text.trim().is_empty()
        {
            self.complaints.push_back(text);
            self.complaints.drain(..self.complaints.len().saturating_sub(MOST_COMPLAINTS));
        }
    }
}

fn send_lines(pipe: Option<impl Read + Send + 'static>, kind: fn(String) -> Line, sender: Sender<Line>) {
    std::thread::spawn(move || {
        let lines =
            pipe.into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')).map_while(|line| line.ok());
        lines.map(|line| kind(String::from_utf8_lossy(&line).into())).try_for_each(|line| sender.send(line))
    });
}
