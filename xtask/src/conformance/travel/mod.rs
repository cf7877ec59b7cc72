//! Conversations that go to another machine or another folder, judged by what the real agents then send.

mod sshd;

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use rayon::prelude::*;
use serde_json::{Value, json};

use self::sshd::{BYTES_UNTIL_CUT, FLAKY_HOST, HOST, Sshd};
use super::agents::Agent;
use super::api::{Place, Step};
use super::judge::{self, Sighting};
use super::model::Script;
use super::stage::{Programs, Stage};
use crate::{markdown, project};

type Check = Box<dyn Fn(&Programs, &Utf8Path) -> Result<String> + Sync>;

/// If it `publishes`, the results go into the manual.
pub fn run(programs: &Programs, publishes: bool) -> Result<()> {
    let mut checks: Vec<(String, Check)> = vec![
        (
            "Claude Code here, Codex there".into(),
            Box::new(|all, at| there_and_back(all, at, Agent::Claude, Agent::Codex)),
        ),
        (
            "Claude Code on both".into(),
            Box::new(|all, at| there_and_back(all, at, Agent::Claude, Agent::Claude)),
        ),
        ("A link that is cut".into(), Box::new(cut_link)),
    ];
    for agent in Agent::MAIN {
        checks.push((format!("`move` in {agent}"), Box::new(move |all, at| moved_folder(all, at, agent))));
    }
    let (scratch, folder) = project::scratch("segue-travel-")?;
    let play = |(number, (name, check)): (usize, &(String, Check))| {
        (name.clone(), check(programs, &folder.join(number.to_string())))
    };
    let mut results: Vec<_> = checks.par_iter().enumerate().map(play).collect();
    // It is timed, so it runs alone.
    results
        .push(("A search of 2,000 sessions there".into(), remote_search(programs, &folder.join("search"))));

    for (name, result) in &results {
        match result {
            Ok(seen) => eprintln!("ok      {name}: {seen}"),
            Err(error) => eprintln!("FAILED  {name}: {error:#}"),
        }
    }
    let failed = results.iter().filter(|(_, result)| result.is_err()).count();
    ensure!(failed == 0, "{failed} checks failed; their files are in {}", scratch.keep().display());
    if publishes {
        let rows = results.into_iter().map(|(name, seen)| vec![name, seen.unwrap_or_default()]);
        let table = markdown::table(vec!["Check".into(), "Seen".into()], rows);
        let (today, os) = (jiff::Timestamp::now().strftime("%F"), std::env::consts::OS);
        markdown::publish("docs/hosts.md", &format!("All passed on {today} ({os}).\n\n{table}"))?;
    }
    Ok(())
}

/// Two homes, with clones of one repository at different paths.
fn two_machines<'a>(programs: &'a Programs, folder: &Utf8Path) -> Result<(Stage<'a>, Stage<'a>, Sshd)> {
    let stage = |name: &str, workspace: &str| {
        let folder = folder.join(name);
        let stage = Stage::new(programs, folder.clone(), folder.join("home").join(workspace), &Agent::MAIN)?;
        std::os::unix::fs::symlink(&programs.segue, folder.join("bin/segue"))?;
        let clone = "git init -q && git remote add origin git@example.com:shop/api.git";
        project::stdout(stage.command("sh".as_ref()).args(["-c", clone]))?;
        anyhow::Ok(stage)
    };
    let (near, far) = (stage("desk", "code/shop")?, stage("box", "srv/api")?);
    let sshd = Sshd::start(&near, &far)?;
    Ok((near, far, sshd))
}

/// The turns so far, which the model must get once each and in order.
#[derive(Default)]
struct Turns(Vec<Sighting>);

impl Turns {
    /// Plays a turn with a command in it. The model must get all earlier turns but the last `unseen`.
    fn play(&mut self, stage: &Stage, agent: Agent, session: Option<&str>, unseen: usize) -> Result<()> {
        const PLACES: [(&str, Place); 3] =
            [("prompt", Place::Prompt), ("call", Place::Call), ("reply", Place::Reply)];
        let letter = char::from(b'a' + (self.0.len() / PLACES.len()) as u8);
        let new = PLACES.map(|(word, place)| Sighting::new(&format!("zq7{letter}{word}"), place));
        let [prompt, call, reply] = new.each_ref().map(|each| each.word.as_str());
        let steps = [Step::calling(agent.shell(&format!("true {call}"))), Step::saying(reply)];
        let script = Script { cue: prompt.to_owned().leak(), steps: steps.into() };
        let request = stage.turn(agent, session, prompt, script)?.context("the model got no request")?;
        let expected = [&self.0[..self.0.len() - unseen * PLACES.len()], &new[..2]].concat();
        let faults = judge::differences(&expected, &judge::sightings(&request.history));
        ensure!(faults.is_empty(), "in turn {letter} of {agent}, {}", faults.join("; "));
        self.0.extend(new);
        Ok(())
    }
}

fn id_of(row: &Value) -> Result<String> {
    row["id"].as_str().map(Into::into).context("segue named no session")
}

fn newest(stage: &Stage) -> Result<String> {
    id_of(&stage.segue(&["list", "--all"])?[0])
}

fn there_and_back(programs: &Programs, folder: &Utf8Path, here: Agent, there: Agent) -> Result<String> {
    let ((near, far, _sshd), mut turns) = (two_machines(programs, folder)?, Turns::default());
    turns.play(&far, there, None, 0)?;
    let mut theirs = newest(&far)?;
    let pull = |theirs: &str| {
        near.segue(&["convert", &format!("{}:{theirs}@{HOST}", there.id()), "--to", &here.id()])
    };
    for round in 0..3 {
        let pulled = pull(&theirs)?;
        ensure!(pulled["workspace"] == near.workspace.as_str(), "it arrived in {}", pulled["workspace"]);
        let ours = id_of(&pulled)?;
        turns.play(&near, here, Some(&ours), 0)?;
        if round == 1 {
            turns.play(&far, there, Some(&theirs), 1)?;
        }
        theirs = id_of(&near.segue(&["convert", &ours, "--to", &format!("{}@{HOST}", there.id())])?)?;
        turns.play(&far, there, Some(&theirs), 0)?;
    }
    turns.play(&near, here, Some(&id_of(&pull(&theirs)?)?), 0)?;
    Ok("there and back 3 times, once with work on both sides: 9 turns, each once and in order".into())
}

/// Writes a session of Pi that has one prompt.
fn write_session(stage: &Stage, id: &str, prompt: &str) -> Result<()> {
    let time = "2026-01-01T09:00:00Z";
    let header =
        json!({"type": "session", "version": 3, "id": id, "timestamp": time, "cwd": stage.workspace});
    let turn = json!({"type": "message", "id": "a", "timestamp": time, "message": {"role": "user", "content": prompt}});
    project::write(
        &stage.folder.join(format!("home/.pi/agent/sessions/--shop--/2026_{id}.jsonl")),
        &format!("{header}\n{turn}\n"),
    )
}

fn cut_link(programs: &Programs, folder: &Utf8Path) -> Result<String> {
    let (near, far, _sshd) = two_machines(programs, folder)?;
    let long = "A long prompt. ".repeat(BYTES_UNTIL_CUT as usize);
    write_session(&near, "ours", &long)?;
    write_session(&far, "theirs", &long)?;
    let counts = || [&near, &far].map(|stage| stage.segue(&["list", "--all"]).ok()?.as_array().map(Vec::len));
    for (session, target) in [("pi:theirs@{}", "pi"), ("pi:ours", "claude@{}")] {
        let before = counts();
        let over = |host| {
            let [session, target] = [session, target].map(|text| text.replace("{}", host));
            near.attempt(&programs.segue, &["convert", &session, "--to", &target])
        };
        let (status, _, said) = over(FLAKY_HOST)?;
        ensure!(
            !status.success() && said.contains("the link was lost"),
            "over a cut link, segue said: {said}"
        );
        ensure!(counts() == before, "a cut link left a session");
        let (status, _, said) = over(HOST)?;
        ensure!(status.success() && counts() != before, "the second try failed: {said}");
    }
    Ok("in each direction an error, no session on either side, and a second try that works".into())
}

fn moved_folder(programs: &Programs, folder: &Utf8Path, agent: Agent) -> Result<String> {
    let mut stage = Stage::new(programs, folder.to_owned(), folder.join("home/old"), &[agent])?;
    let mut turns = Turns::default();
    turns.play(&stage, agent, None, 0)?;
    let old = std::mem::replace(&mut stage.workspace, folder.join("home/new"));
    project::stdout(Command::new("mv").args([&old, &stage.workspace]))?;
    stage.segue(&["move", old.as_str(), "."])?;
    // With no id, the agent must find the session in its own list for the folder.
    turns.play(&stage, agent, Some(Agent::LATEST), 0)?;
    Ok("the agent finds the session in the new folder by itself, and goes on with it".into())
}

fn remote_search(programs: &Programs, folder: &Utf8Path) -> Result<String> {
    let (near, far, _sshd) = two_machines(programs, folder)?;
    for number in 0..2000 {
        write_session(&far, &format!("s{number}"), &format!("Fix the cart of shop{number}. ").repeat(200))?;
    }
    let hits = near.segue(&["search", "shop1234", "--host", HOST])?;
    ensure!(hits[0]["id"] == "s1234", "the search found {}", hits[0]["id"]);
    let connections =
        || anyhow::Ok(std::fs::read_to_string(far.folder.join("sshd.log"))?.matches("Accepted").count());
    ensure!(connections()? == 1, "the search made {} connections", connections()?);

    let time = |program: &Utf8Path, arguments: &[&str]| {
        let start = Instant::now();
        project::stdout(near.command(program).args(arguments)).map(|_| start.elapsed())
    };
    let (mut bare, mut search) = (Duration::MAX, Duration::MAX);
    for _ in 0..5 {
        bare = bare.min(time(&near.folder.join("bin/ssh"), &[HOST, "true"])?);
        search = search.min(time(&programs.segue, &["search", "shop1234", "--host", HOST])?);
    }
    Ok(format!(
        "one connection; {} ms, where `ssh {HOST} true` takes {} ms (best of 5)",
        search.as_millis(),
        bare.as_millis()
    ))
}
