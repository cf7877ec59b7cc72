//! Switching and usage limits in the real agents: at a terminal, unattended, and under `kill -9`.

mod attended;
mod film;
mod kills;
mod returning;
mod unattended;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use serde_json::{Value, json};

use super::agents::Agent;
use super::api::{Place, Refusal, Step};
use super::judge::{self, Sighting};
use super::model::Script;
use super::settings;
use super::stage::{Programs, Stage};
use crate::{markdown, project};

/// The name of the one check that `--subset` runs. It needs no terminal.
pub const QUICK: &str = "`run` through one limit";
/// The name under which `--switching` makes the README's recording. It is no check, and runs only when named.
const RECORDING: &str = "recording";

const PROMPT: &str = "zq7prompt";
const REPLY: &str = "zq7reply";
/// A limit that outlasts any check, in seconds.
const LONG: i64 = 7200;

/// A check returns what it saw or measured, for the table.
type Check = Box<dyn Fn(&Stage) -> Result<String>>;
type PlainCheck = fn(&Stage) -> Result<String>;

fn checks() -> Vec<(String, Check)> {
    let mut all: Vec<(String, Check)> = Vec::new();
    let ring = || Agent::MAIN.into_iter().zip(Agent::MAIN.into_iter().cycle().skip(1));
    for (from, to) in ring() {
        all.push((
            format!("`/segue`: {from} → {to}"),
            Box::new(move |stage| attended::typed(stage, from, to)),
        ));
    }
    for (from, to) in ring() {
        all.push((
            format!("Limit in mid-turn: {from} → {to}"),
            Box::new(move |stage| attended::limit(stage, from, to)),
        ));
    }
    let others: [(&str, PlainCheck); _] = [
        ("Limit at the first request: Gemini CLI → Claude Code", attended::refused_at_once),
        ("With no set-up: Claude Code → Codex, and `!segue` onward", attended::without_setup),
        ("With no segue waiting, and after `segue init`", attended::by_its_own_name),
        ("A Codex session that its daemon still holds", attended::after_daemon),
        ("A model's command and an overload switch nothing", attended::stays),
        ("Ctrl-Z, and the notices of a limit and its reset", attended::notices),
        ("Coming back after a touch in the old window", returning::after_touches),
        ("Coming back from work in three agents at once", returning::three_at_once),
        ("Coming back ten times between Claude Code and Codex", returning::round_trips),
        (QUICK, unattended::one_limit),
        ("`run` through four limits", unattended::four_limits),
        ("`run` with all spent, and with `--wait`", unattended::all_spent),
        ("`run` at an overload", unattended::overload),
        ("`kill -9` of segue during a switch", kills::of_segue),
        ("`kill -9` of the agent during a switch", kills::of_agent),
        ("segue's own share of a switch", kills::own_share),
    ];
    all.extend(others.map(|(name, check)| (name.into(), Box::new(check) as Check)));
    all
}

/// Runs the checks whose name holds `word`, one at a time, as each keeps a core or two busy.
pub fn run(programs: &Programs, word: &str, publishes: bool) -> Result<()> {
    let (scratch, folder) = project::scratch("segue-switching-")?;
    if word == RECORDING {
        return film::record(&set(programs, &folder)?);
    }
    let (mut rows, mut failed) = (Vec::new(), 0);
    for (number, (name, check)) in
        checks().into_iter().enumerate().filter(|(_, (name, _))| name.contains(word))
    {
        let result = set(programs, &folder.join(number.to_string())).and_then(|stage| check(&stage));
        match &result {
            Ok(seen) => eprintln!("ok      {name}: {seen}"),
            Err(error) => eprintln!("FAILED  {name}: {error:#}"),
        }
        failed += usize::from(result.is_err());
        rows.push(vec![name, result.unwrap_or_else(|_| "**FAIL**".into())]);
    }
    ensure!(!rows.is_empty(), "no check has {word:?} in its name");
    if publishes {
        let (today, os) = (jiff::Timestamp::now().strftime("%F"), std::env::consts::OS);
        let head = format!("{} of {} checks passed on {today} ({os}).", rows.len() - failed, rows.len());
        let table = markdown::table(vec!["Check".into(), "Seen".into()], rows);
        markdown::publish("docs/switching.md", &format!("{head}\n\n{table}"))?;
    }
    ensure!(failed == 0, "{failed} checks failed; their files are in {}", scratch.keep().display());
    Ok(())
}

/// A stage with the five main agents, which trust the workspace and may run commands there without asking.
fn set<'a>(programs: &'a Programs, folder: &Utf8Path) -> Result<Stage<'a>> {
    let home = folder.join("home");
    let stage = Stage::new(programs, folder.to_owned(), home.join("shop"), &Agent::MAIN)?;
    std::os::unix::fs::symlink(&programs.segue, folder.join("bin/segue"))?;
    // Codex runs commands in a login shell, which sets a PATH of its own.
    project::write(&home.join(".bash_profile"), &format!("PATH={folder}/bin:$PATH\n"))?;
    let workspace = stage.workspace.as_str();
    let claude = json!({
        "hasSeenAutoDefaultNudge": true,
        "customApiKeyResponses": {"approved": [settings::KEY[settings::KEY.len() - 20..]]},
        "projects": {workspace: {"hasTrustDialogAccepted": true}},
    });
    for (file, more) in [
        (".claude.json", claude),
        (".claude/settings.json", json!({"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash"]}})),
        (".gemini/settings.json", json!({"tools": {"allowed": ["run_shell_command"]}})),
    ] {
        let old = std::fs::read(home.join(file)).ok().and_then(|old| serde_json::from_slice(&old).ok());
        let mut settings: serde_json::Map<String, Value> = old.unwrap_or_default();
        settings.extend(more.as_object().cloned().unwrap_or_default());
        project::write(&home.join(file), &Value::from(settings).to_string())?;
    }
    let codex = home.join(".codex/config.toml");
    let trust =
        format!("sandbox_mode = 'danger-full-access'\n[projects.'{workspace}']\ntrust_level = 'trusted'\n");
    project::write(&codex, &(std::fs::read_to_string(&codex)? + &trust))?;
    Ok(stage)
}

fn load(stage: &Stage, steps: impl IntoIterator<Item = Step>) {
    stage.model.load(Script { cue: PROMPT, steps: steps.into_iter().collect() });
}

/// The codeword that the command of [`work_until_limit`] holds.
fn work_of(agent: Agent) -> String {
    format!("zq7{}work", agent.key())
}

/// The model runs one command, and its next request meets a limit of `seconds`.
fn work_until_limit(agent: Agent, seconds: i64) -> [Step; 2] {
    [
        Step::calling(agent.shell(&format!("echo {}", work_of(agent)))),
        Step::refusing(Refusal::SpentFor(seconds)),
    ]
}

/// The prompt, and then the command of each of `workers`.
fn prompt_and_work(workers: &[Agent]) -> Vec<Sighting> {
    let work = workers.iter().map(|agent| Sighting::new(&work_of(*agent), Place::Call));
    [Sighting::new(PROMPT, Place::Prompt)].into_iter().chain(work).collect()
}

/// Checks that the script was played out, and that its last request has each of `expected` once and in order.
fn judge(stage: &Stage, expected: &[Sighting]) -> Result<()> {
    let played = stage.model.finish();
    ensure!(played.faults.is_empty(), "the model's API refused a request: {}", played.faults.join("; "));
    ensure!(played.steps_left == 0, "{} steps of the script were not played", played.steps_left);
    let history = played.last_request.context("the model got no request")?.history;
    let faults = judge::differences(expected, &judge::sightings(&history));
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    let is_command = |text: &str| text.starts_with("/segue") || text.starts_with("$segue");
    ensure!(!history.iter().any(|item| is_command(&item.text)), "the model was sent the command to switch");
    Ok(())
}
