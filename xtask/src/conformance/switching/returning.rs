//! Coming back to an agent, with old windows still open. The last model must get every turn once and in order.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::attended::end_codex_daemon;
use super::{PROMPT, REPLY, judge, load};
use crate::conformance::agents::Agent::{self, *};
use crate::conformance::api::{Place, Refusal, Step};
use crate::conformance::desk::Desk;
use crate::conformance::judge::Sighting;
use crate::conformance::stage::Stage;

const ROUND_TRIPS: usize = 10;

/// The turns of one conversation, in the order typed.
struct Talk<'a> {
    stage: &'a Stage<'a>,
    said: Vec<Sighting>,
}

/// An agent in a terminal of its own.
struct Window<'a> {
    desk: Desk<'a>,
    agent: Agent,
}

impl<'a> Talk<'a> {
    /// Plays the first turn in Claude Code, which stays open.
    fn begin(stage: &'a Stage<'a>) -> Result<(Self, Window<'a>)> {
        let mut talk = Self { stage, said: Vec::new() };
        let window = talk.open(Claude, "claude")?;
        talk.turn(&window)?;
        Ok((talk, window))
    }

    /// Runs `command` in a new terminal, and waits until the agent shows the last reply.
    fn open(&self, agent: Agent, command: &str) -> Result<Window<'a>> {
        let desk = Desk::open(self.stage, 120, 60)?;
        desk.enter(command)?;
        desk.until_idle(agent, self.said.last().map_or("", |reply| &reply.word))?;
        Ok(Window { desk, agent })
    }

    fn go_on_in(&self, agent: Agent) -> Result<Window<'a>> {
        self.open(agent, &format!("segue {}", agent.id()))
    }

    fn turn(&mut self, window: &Window) -> Result<()> {
        let [prompt, reply] = [PROMPT, REPLY].map(|word| format!("{word}{:02}", self.said.len() / 2));
        load(self.stage, [Step::saying(&reply)]);
        window.desk.enter(&prompt)?;
        window.desk.until_idle(window.agent, &reply)?;
        self.said.extend([Sighting::new(&prompt, Place::Prompt), Sighting::new(&reply, Place::Reply)]);
        Ok(())
    }

    /// Plays a turn whose model must get all earlier ones, and quits the agent.
    fn last_turn(&mut self, window: Window) -> Result<()> {
        self.turn(&window)?;
        judge(self.stage, &self.said[..self.said.len() - 1])?;
        window.desk.enter(if window.agent == Claude { "/exit" } else { "/quit" })?;
        window.desk.until("the shell", || window.desk.segue().is_none())
    }

    /// Fails if an agent has more than one copy.
    fn check_lists(&self) -> Result<()> {
        let rows = self.stage.segue(&["list", "--all"])?;
        for agent in Agent::MAIN {
            let own = rows.as_array().into_iter().flatten().filter(|row| row["provider"] == agent.id());
            let sessions = own.count();
            ensure!(sessions <= 1 + usize::from(agent == Claude), "{agent} has {sessions} sessions");
        }
        Ok(())
    }
}

/// Each round works in Codex, touches the first window of Claude Code, and then comes back in another.
pub fn after_touches(stage: &Stage) -> Result<String> {
    const SPENT_SECONDS: u8 = 3;
    let (mut talk, old) = Talk::begin(stage)?;
    for touch in ["/model", "/context", "!git status", "Are you there?"] {
        talk.last_turn(talk.go_on_in(Codex)?)?;
        let refusal = (!touch.starts_with(['/', '!'])).then_some(Refusal::SpentFor(SPENT_SECONDS.into()));
        let step = refusal.map_or_else(|| Step::saying("Noted."), Step::refusing);
        load(stage, [step]);
        old.desk.enter(touch)?;
        if touch == "/model" {
            old.desk.until_shown("Select model")?;
            old.desk.press("Enter")?;
        }
        old.desk.until_still("the touch to end", |_| true)?;
        sleep(Duration::from_secs(SPENT_SECONDS.into()));
        // The last reply may be far up by now, behind what the touch printed.
        let desk = Desk::open(stage, 120, 200)?;
        desk.enter("segue claude")?;
        desk.until_idle(Claude, "")?;
        talk.last_turn(Window { desk, agent: Claude })?;
    }
    Ok("every turn, after `/model`, `/context`, `!git status` and a refused prompt".into())
}

pub fn three_at_once(stage: &Stage) -> Result<String> {
    let (mut talk, first) = Talk::begin(stage)?;
    let windows = [talk.go_on_in(Codex)?, talk.go_on_in(Pi)?, first];
    windows.iter().chain(&windows).try_for_each(|window| talk.turn(window))?;
    talk.last_turn(talk.go_on_in(Gemini)?)?;
    talk.check_lists()?;
    Ok("Gemini CLI gets the turns of Claude Code, Codex and Pi in the order typed".into())
}

/// Codex is started by the command that `convert` prints, so its daemon keeps the session after each visit.
pub fn round_trips(stage: &Stage) -> Result<String> {
    let play = || {
        let (mut talk, first) = Talk::begin(stage)?;
        talk.last_turn(first)?;
        for _ in 0..ROUND_TRIPS {
            talk.last_turn(talk.open(Codex, r#"eval "$(segue convert latest --to codex)""#)?)?;
            talk.last_turn(talk.go_on_in(Claude)?)?;
        }
        talk.check_lists()
    };
    let played = play();
    played.and(end_codex_daemon(stage))?;
    Ok("every turn each time; one copy in each agent".into())
}
