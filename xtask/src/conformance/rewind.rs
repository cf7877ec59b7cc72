//! Taking a turn back as a person does, in the agent's own interface.

use anyhow::{Context, Result, ensure};

use super::agents::Agent;
use super::api::Step;
use super::desk::Desk;
use super::model::Script;
use super::stage::Stage;
use crate::project;

pub const WRONG_PROMPT: &str = "zq7wrongprompt";
pub const WRONG_REPLY: &str = "zq7wrongreply";
pub const BETTER_PROMPT: &str = "zq7betterprompt";
pub const BETTER_REPLY: &str = "zq7betterreply";

/// What takes the last turn back: a command to enter, or a key by its name in tmux.
pub const fn keys(agent: Agent) -> Option<&'static [&'static str]> {
    Some(match agent {
        Agent::Copilot | Agent::Vibe => &["/rewind", "Enter", "Enter"],
        Agent::Qwen => &["Escape Escape", "Enter", "Enter"],
        Agent::Kimi => &["/undo", "Enter"],
        Agent::Kilo => &["/undo"],
        Agent::Cline => &["/undo", "Enter", "Enter"],
        Agent::Omp => &["/branch", "Left", "Enter"],
        Agent::Jcode => &["/rewind 3"],
        _ => return None,
    })
}

/// Plays a turn in `session`, hands it to Claude Code, takes it back with `keys`, and types another in its place.
pub fn retype_turn(stage: &Stage, agent: Agent, session: &str, keys: &[&str]) -> Result<()> {
    let answer = |cue, reply: &str| Script { cue, steps: [Step::saying(&format!("Done: {reply}"))].into() };
    if agent == Agent::Cline {
        // Its undo works by checkpoints, which need a repository.
        let commit = "git init -q && git add . && git -c user.name=xtask -c user.email= commit -qm start";
        project::stdout(stage.command("sh".as_ref()).args(["-c", commit]))?;
    }
    if agent == Agent::Copilot {
        let trust = serde_json::json!({"trustedFolders": [stage.workspace]});
        project::write(&stage.folder.join("home/.copilot/config.json"), &trust.to_string())?;
    }
    let desk = Desk::open(stage, 140, 60)?;
    let settle =
        |text: &str| desk.until_still(&format!("{agent} to show {text:?}"), |screen| screen.contains(text));
    let name = format!("{}:{session}", agent.id());
    let row = stage.segue(&["info", &name])?;
    let argv = row["resume"].as_array().context("segue names no command that resumes it")?;
    desk.enter(&shlex::try_join(argv.iter().filter_map(|word| word.as_str()))?)?;
    settle(super::story::REPLY)?;

    stage.model.load(answer(WRONG_PROMPT, WRONG_REPLY));
    // An agent may draw its history before it takes keys.
    desk.until("the editor", || {
        desk.press("C-u").and(desk.write("Drop the table. ")).is_ok()
            && desk.screen().contains("Drop the table.")
    })?;
    desk.enter(WRONG_PROMPT)?;
    settle(WRONG_REPLY)?;
    // Every later hand-off must then tell from the agent's own files that this copy's last turn is no longer wanted.
    let copy = stage.segue(&["convert", &name, "--to", "claude"])?;
    ensure!(
        copy["last_message"].as_str().is_some_and(|last| last.contains(WRONG_PROMPT)),
        "the copy lacks the turn"
    );
    for key in keys {
        if key.starts_with('/') {
            desk.enter(key)?
        } else {
            key.split(' ').try_for_each(|key| desk.press(key))?
        }
        settle("")?;
    }
    // Most agents put the prompt back in the editor.
    desk.press("C-u")?;
    stage.model.load(answer(BETTER_PROMPT, BETTER_REPLY));
    desk.enter(&format!("Keep the table. {BETTER_PROMPT}"))?;
    settle(BETTER_REPLY)?;
    let played = stage.model.finish();
    ensure!(played.faults.is_empty(), "the model's API refuses a request: {}", played.faults.join("; "));
    desk.until("the shell", || desk.segue().is_none() || desk.press("C-c").is_err())?;
    if agent == Agent::Cline {
        // Its interface leaves a daemon behind.
        stage.attempt(&stage.folder.join("bin/cline"), &["hub", "stop"])?;
    }
    Ok(())
}
