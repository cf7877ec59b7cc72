//! `kill -9` at many moments of a switch, and how long segue's own part of one takes.

use std::os::unix::fs::PermissionsExt;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::attended::set_up;
use super::{PROMPT, REPLY, judge, load};
use crate::conformance::agents::Agent::{Claude, Pi};
use crate::conformance::api::{Place, Step};
use crate::conformance::desk::Desk;
use crate::conformance::judge::Sighting;
use crate::conformance::model::Script;
use crate::conformance::stage::Stage;
use crate::project;

/// Milliseconds from Enter: the hook, the hand-off, the closing of one agent and the start of the next.
const MOMENTS: [u64; 10] = [0, 15, 30, 45, 60, 90, 150, 300, 700, 1500];
const TIMED_SWITCHES: usize = 9;

pub fn of_segue(stage: &Stage) -> Result<String> {
    survive(stage, |desk| desk.segue())
}

pub fn of_agent(stage: &Stage) -> Result<String> {
    survive(stage, |desk| desk.agent())
}

/// Each round adds a turn in Claude Code and kills a switch to Pi. In the end Pi's model must get every turn once.
fn survive(stage: &Stage, victim: fn(&Desk) -> Option<Pid>) -> Result<String> {
    set_up(stage, false)?;
    let mut expected = Vec::new();
    for (round, moment) in MOMENTS.into_iter().enumerate() {
        let (prompt, reply) = (format!("{PROMPT}{round}"), format!("{REPLY}{round}"));
        load(stage, [Step::saying(&reply)]);
        let desk = Desk::open(stage, 120, 60)?;
        desk.enter(&format!("segue {} claude -- {prompt}", if round == 0 { "start" } else { "" }))?;
        desk.until_idle(Claude, &reply)?;
        expected.extend([Sighting::new(&prompt, Place::Prompt), Sighting::new(&reply, Place::Reply)]);

        let (job, victim) = desk.segue().zip(victim(&desk)).context("nothing is running")?;
        desk.enter("/segue pi")?;
        sleep(Duration::from_millis(moment));
        // By the last moments the first agent has gone, and the one to kill is the next.
        kill(victim, Signal::SIGKILL).or_else(|gone| kill(desk.agent().ok_or(gone)?, Signal::SIGKILL)).ok();
        sleep(Duration::from_secs(1));
        killpg(job, Signal::SIGKILL).ok();
    }
    let copy = stage.segue(&["convert", "latest", "--to", "pi"])?;
    load(stage, [Step::saying("Done.")]);
    stage.attempt(&stage.folder.join("bin/pi"), &Pi.turn(copy["id"].as_str(), "Go on."))?;
    judge(stage, &expected)?;
    Ok(format!("every turn once, after kills at {} moments from 0 to 1,500 ms", MOMENTS.len()))
}

/// Both agents are replaced by scripts that start and end at once, so all of the time is segue's. The session is real.
pub fn own_share(stage: &Stage) -> Result<String> {
    let script =
        Script { cue: PROMPT, steps: [Step::calling(Claude.shell("ls")), Step::saying(REPLY)].into() };
    stage.turn(Claude, None, PROMPT, script)?;
    let rows = stage.segue(&["list", "--all"])?;
    let id = rows[0]["id"].as_str().context("Claude Code recorded no session")?;
    let request = serde_json::json!({"session_id": id, "command_name": "segue", "command_args": "pi --new"});
    let [typed, arrived] = ["typed", "arrived"].map(|name| stage.folder.join(name));
    let claude = format!(": > {typed}\necho '{request}' | segue hook claude >/dev/null &\nexec sleep 60");
    for (name, script) in [("claude", claude), ("pi", format!(": > {arrived}"))] {
        let path = stage.folder.join("bin").join(name);
        std::fs::remove_file(&path)?;
        project::write(&path, &format!("#!/bin/sh\n{script}\n"))?;
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755))?;
    }
    let (desk, mut times) = (Desk::open(stage, 120, 60)?, Vec::new());
    for _ in 0..TIMED_SWITCHES {
        desk.enter("segue start claude")?;
        desk.until("the switch", || arrived.exists())?;
        times
            .push(arrived.metadata()?.modified()?.duration_since(typed.metadata()?.modified()?)?.as_millis());
        std::fs::remove_file(&arrived)?;
    }
    times.sort_unstable();
    let (median, longest) = (times[times.len() / 2], times[times.len() - 1]);
    Ok(format!(
        "{median} ms from the hook's start to the next agent's (median of {TIMED_SWITCHES}; at most {longest})"
    ))
}
