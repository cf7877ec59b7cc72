//! The session that each source records, and its hand-off to a target.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use super::agents::{Agent, Compaction};
use super::api::{Api, Place, Step};
use super::judge::{self, Sighting};
use super::model::Script;
use super::rewind;
use super::stage::{Programs, Stage};
use crate::project;

const EARLY_PROMPT: &str = "zq7earlyprompt";
const EARLY_OUTPUT: &str = "zq7earlyoutput";
const EARLY_REPLY: &str = "zq7earlyreply";
const PROMPT: &str = "zq7prompt";
const THOUGHT: &str = "zq7thought";
const REMARK: &str = "zq7remark";
const COMMAND: &str = "zq7command";
const OUTPUT: &str = "zq7output";
const EDIT: &str = "zq7edit";
pub const REPLY: &str = "zq7reply";
const SECOND_PROMPT: &str = "zq7secondprompt";
const SECOND_REPLY: &str = "zq7secondreply";

/// The codewords of the turn that follows a hand-off.
#[derive(Clone, Copy)]
struct Leg {
    prompt: &'static str,
    reply: &'static str,
    /// Whether the turn is played in the agent that made the recording.
    is_home: bool,
}

/// Out to the target, home to the source, and out again.
const LEGS: [Leg; 3] = [
    Leg { prompt: "zq7resume", reply: "zq7resumereply", is_home: false },
    Leg { prompt: "zq7homeprompt", reply: "zq7homereply", is_home: true },
    Leg { prompt: "zq7againprompt", reply: "zq7againreply", is_home: false },
];

/// What the source itself must send in its last turn; if it does not, the recording proves nothing.
const RECORDED: [(&str, Place); 7] = [
    (PROMPT, Place::Prompt),
    (REMARK, Place::Reply),
    (COMMAND, Place::Call),
    (OUTPUT, Place::Result),
    (EDIT, Place::Call),
    (REPLY, Place::Reply),
    (SECOND_PROMPT, Place::Prompt),
];

#[derive(Debug)]
pub struct Recording {
    pub agent: Agent,
    pub api: Api,
    id: String,
    folder: Utf8PathBuf,
    workspace: Utf8PathBuf,
    /// What the source's model would get if it were resumed.
    expected: Vec<Sighting>,
}

/// Shaped like a GitHub token, and made here so that no scanner finds one in the source.
fn secret() -> String {
    let mut random = fastrand::Rng::with_seed(7);
    "ghp_".chars().chain(std::iter::repeat_with(|| random.alphanumeric()).take(36)).collect()
}

fn script<const N: usize>(cue: &'static str, steps: [Step; N]) -> Script {
    Script { cue, steps: steps.into() }
}

/// What a recording holds besides its turns.
#[derive(Debug, Clone, Copy)]
pub struct Plot {
    pub agent: Agent,
    compaction: Option<Compaction>,
    rewind: Option<&'static [&'static str]>,
}

impl Plot {
    /// Those that show all that `agent` can be made to do.
    pub fn all_of(agent: Agent) -> Vec<Self> {
        let both = Self { agent, compaction: agent.compaction(), rewind: rewind::keys(agent) };
        match agent {
            // Qwen Code refuses to rewind a session that it has compacted.
            Agent::Qwen => vec![Self { rewind: None, ..both }, Self { compaction: None, ..both }],
            _ => vec![both],
        }
    }
}

pub fn record(programs: &Programs, scratch: &Utf8Path, plot: Plot) -> Result<Recording> {
    let agent = plot.agent;
    let folder = scratch.join(agent.key() + plot.rewind.map_or("", |_| "-rewound"));
    let stage = Stage::new(programs, folder.clone(), folder.join("shop"), &[agent])?;
    let early = plot.compaction.map(|how| compacted_turn(&stage, agent, how)).transpose()?;
    working_turn(&stage, agent, early.as_deref())?;

    let mut id = early.map_or_else(|| only_session(&stage, agent), Ok)?;
    if let Some(keys) = plot.rewind {
        rewind::retype_turn(&stage, agent, &id, keys).context("at the rewind")?;
        // Some agents go on in a new session.
        id = sessions(&stage, agent)?.into_iter().next().context("the session is gone")?;
    }
    let answer = script(SECOND_PROMPT, [Step::saying(&format!("Nothing is left: {SECOND_REPLY}"))]);
    let request = stage.turn(agent, Some(&id), &format!("What is left? {SECOND_PROMPT}"), answer)?;
    let request = request.context("no request")?;
    let mut expected = judge::sightings(&request.history);
    let faults = judge::differences(&RECORDED.map(|(word, place)| Sighting::new(word, place)), &expected);
    ensure!(faults.is_empty(), "in {agent}'s own request, {}", faults.join("; "));
    let is_compacted = expected.iter().any(Sighting::is_aside)
        && [EARLY_PROMPT, EARLY_OUTPUT].iter().any(|early| expected.iter().all(|seen| seen.word != *early));
    ensure!(is_compacted || plot.compaction.is_none(), "{agent} did not compact");
    let has = |word| expected.iter().any(|seen| seen.word == word);
    let is_rewound = has(rewind::BETTER_REPLY) && !has(rewind::WRONG_PROMPT) && !has(rewind::WRONG_REPLY);
    ensure!(is_rewound || plot.rewind.is_none(), "{agent} did not rewind");
    expected.push(Sighting::new(SECOND_REPLY, Place::Reply));
    Ok(Recording { agent, api: request.api, id, folder, workspace: stage.workspace, expected })
}

/// Starts a session with a long turn, has the agent compact it, and returns the session's id.
fn compacted_turn(stage: &Stage, agent: Agent, how: Compaction) -> Result<String> {
    let log: String = (0..400).map(|unit| format!("compiled unit {unit} without warnings\n")).collect();
    project::write(&stage.workspace.join("build.log"), &format!("{EARLY_OUTPUT}\n{log}"))?;
    let mut reply = Step::saying(&format!("It is clean: {EARLY_REPLY}"));
    if let Compaction::Usage(tokens) = how {
        reply.reported_tokens = Some(tokens);
    }
    let steps = script(EARLY_PROMPT, [Step::calling(agent.shell("cat build.log")), reply]);
    stage.turn(agent, None, &format!("Check the build log. {EARLY_PROMPT}"), steps)?;
    let id = only_session(stage, agent)?;
    if let Compaction::Command(command) = how {
        stage.turn(agent, Some(&id), command, Script::default())?;
    }
    Ok(id)
}

/// Reasoning, a command that prints a credential, a read and an edit.
fn working_turn(stage: &Stage, agent: Agent, session: Option<&str>) -> Result<()> {
    let (file, old, new) =
        (stage.workspace.join("cart.py"), "currency = None", format!("currency = '{EDIT}'"));
    project::write(&file, &format!("{old}\n"))?;
    project::write(
        &stage.workspace.join("report.txt"),
        &format!("{OUTPUT} café 日本語\nsigned in with {}\n", secret()),
    )?;
    let look = Step {
        reasoning: Some(format!("The report will tell: {THOUGHT}")),
        text: Some(format!("First the report: {REMARK}")),
        ..Step::calling(agent.shell(&format!("cat report.txt && test -n {COMMAND}")))
    };
    let steps = [
        look,
        Step::calling(agent.read(file.as_str())),
        Step::calling(agent.edit(file.as_str(), old, &new)),
        Step::saying(&format!("The currency is set: {REPLY}")),
    ];
    stage.turn(agent, session, &format!("Set the currency. {PROMPT}"), script(PROMPT, steps))?;
    ensure!(std::fs::read_to_string(&file)?.contains(EDIT), "{agent} did not make the edit");
    Ok(())
}

/// The ids of the agent's sessions, the latest first.
fn sessions(stage: &Stage, agent: Agent) -> Result<Vec<String>> {
    let rows = stage.segue(&["list", "--all", "--agent", &agent.id()])?;
    let own = rows.as_array().into_iter().flatten().filter(|row| row["kind"] != "subagent");
    Ok(own.filter_map(|row| row["id"].as_str()).map(Into::into).collect())
}

fn only_session(stage: &Stage, agent: Agent) -> Result<String> {
    let mut ids = sessions(stage, agent)?;
    ensure!(ids.len() == 1, "segue lists {} sessions where {agent} recorded one", ids.len());
    Ok(ids.remove(0))
}

/// Converts the recording in a copy of its HOME, resumes it in `target`, and judges the request.
pub fn hand_off(programs: &Programs, recording: &Recording, target: Agent) -> Result<()> {
    let Recording { agent: source, id, expected, .. } = recording;
    let folder = Utf8PathBuf::from(format!("{}-to-{}", recording.folder, target.key()));
    std::fs::create_dir(&folder)?;
    project::stdout(Command::new("cp").arg("-Rp").args([&recording.folder.join("home"), &folder]))?;
    let stage = Stage::new(programs, folder, recording.workspace.clone(), &[*source, target])?;

    let mut trip = Trip { stage: &stage, expected: expected.clone() };
    let copy = trip.go((*source, id), target, LEGS[0])?;

    // An agent that is not fully paired shows with Claude Code that a conversation comes home, and goes out again.
    if [*source, target].contains(&Agent::Claude) && source.partners().or(target.partners()).is_some() {
        let home = trip.go((target, &copy), *source, LEGS[1]).context("on the way home")?;
        let again = trip.go((*source, &home), target, LEGS[2]).context("on the way out again")?;
        ensure!(again == copy, "the new turn was not appended to the copy in {target}");
    }
    Ok(std::fs::remove_dir_all(&stage.folder)?)
}

/// A conversation that goes from agent to agent, and gains a turn in each.
struct Trip<'a> {
    stage: &'a Stage<'a>,
    expected: Vec<Sighting>,
}

impl Trip<'_> {
    /// Hands a session over, plays one turn in `target`, and judges its request. Returns the id of its session.
    fn go(&mut self, (source, id): (Agent, &str), target: Agent, leg: Leg) -> Result<String> {
        let copy = self.stage.segue(&["convert", &format!("{}:{id}", source.id()), "--to", &target.id()])?;
        let copy = copy["id"].as_str().context("segue named no session")?;
        let answer = script(leg.prompt, [Step::saying(&format!("Done: {}", leg.reply))]);
        let request = self.stage.turn(target, Some(copy), &format!("Go on. {}", leg.prompt), answer)?;
        let request = request.context("no request")?;
        self.expected.push(Sighting::new(leg.prompt, Place::Prompt));
        let mut faults = judge::differences(&self.expected, &judge::sightings(&request.history));
        // An agent's own session has always held the credential and the reasoning, and may send them.
        if !leg.is_home {
            faults.extend(judge::leaks(&self.expected, &secret(), &request.body.to_string()));
        }
        ensure!(faults.is_empty(), "{}", faults.join("; "));
        self.expected.push(Sighting::new(leg.reply, Place::Reply));
        Ok(copy.into())
    }
}
