//! `segue run`.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{LONG, PROMPT, REPLY, judge, load, prompt_and_work, work_until_limit};
use crate::conformance::agents::Agent::{self, *};
use crate::conformance::api::{Refusal, Step};
use crate::conformance::stage::Stage;

const ALL_SPENT: i32 = 75;

/// Runs segue, checks its exit code and how each leg ended, and returns its JSON.
fn run(stage: &Stage, prompt: &str, options: &[&str], code: i32, legs: &[(Agent, &str)]) -> Result<Value> {
    let arguments = [&["run", "--json", prompt], options].concat();
    let (status, out, err) = stage.attempt(&stage.folder.join("bin/segue"), &arguments)?;
    ensure!(status.code() == Some(code), "segue ended with {status}: {err}");
    let outcome: Value = serde_json::from_str(&out).context("segue printed no JSON")?;
    let ran = outcome["legs"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|leg| format!("{} {}", leg["agent"], leg["ended"]));
    let expected = legs.iter().map(|(agent, ended)| format!("{:?} {ended:?}", agent.id()));
    ensure!(ran.eq(expected), "the legs were {}: {err}", outcome["legs"]);
    ensure!(code != 0 || outcome["answer"] == REPLY, "the answer is {}", outcome["answer"]);
    Ok(outcome)
}

fn relay(stage: &Stage, spent: &[Agent], last: Agent) -> Result<String> {
    load(stage, spent.iter().flat_map(|agent| work_until_limit(*agent, LONG)).chain([Step::saying(REPLY)]));
    let legs: Vec<_> = spent.iter().map(|agent| (*agent, "limit")).chain([(last, "done")]).collect();
    let names: Vec<_> = legs.iter().map(|(agent, _)| agent.id()).collect();
    run(stage, PROMPT, &["--in", &names.join(",")], 0, &legs)?;
    judge(stage, &prompt_and_work(spent))?;
    Ok(format!("{} finishes, with the prompt once and the work of {}", last, names[..spent.len()].join(", ")))
}

pub fn one_limit(stage: &Stage) -> Result<String> {
    relay(stage, &[Claude], Pi)
}

pub fn four_limits(stage: &Stage) -> Result<String> {
    relay(stage, &[Pi, Codex, Gemini, OpenCode], Claude)
}

/// Gemini CLI is refused at once, and so does not keep the prompt.
pub fn all_spent(stage: &Stage) -> Result<String> {
    const SHORT: i64 = 40;
    let refused = Step::refusing(Refusal::SpentFor(LONG));
    load(stage, [refused].into_iter().chain(work_until_limit(Codex, SHORT)).chain([Step::saying(REPLY)]));
    let stopped =
        run(stage, PROMPT, &["--in", "gemini,codex"], ALL_SPENT, &[(Gemini, "limit"), (Codex, "limit")])?;
    let reset: jiff::Timestamp =
        stopped["legs"][1]["resets"].as_str().context("no reset is known")?.parse()?;
    let session = stopped["session"].as_str().context("no session is named")?;
    ensure!(jiff::Timestamp::now() < reset, "the limit was over before the wait could begin");
    run(stage, "Go on.", &["--in", "gemini,codex", "--resume", session, "--wait"], 0, &[(Codex, "done")])?;
    judge(stage, &prompt_and_work(&[Codex]))?;
    Ok("exit 75; then it skips both, sleeps, and finishes in the first that resets".into())
}

pub fn overload(stage: &Stage) -> Result<String> {
    let overloads = |count| std::iter::repeat_with(|| Step::refusing(Refusal::Overloaded)).take(count);
    for (agent, other) in [(Claude, Pi), (Pi, Claude), (OpenCode, Pi), (Gemini, Pi)] {
        load(stage, overloads(1).chain([Step::saying(REPLY)]));
        run(stage, PROMPT, &["--in", &format!("{},{}", agent.id(), other.id())], 0, &[(agent, "done")])?;
    }
    load(stage, overloads(40));
    run(stage, PROMPT, &["--in", "codex,pi"], 1, &[(Codex, "error")])?;
    Ok("one that passes is retried in the same agent; one that lasts is exit 1".into())
}
