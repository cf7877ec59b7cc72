use std::process::ExitCode;

use anyhow::{Context as _, anyhow, ensure};
use segue::core::AgentId;
use segue::core::text::{is_blank, printable};
use switch::run::{News, Stop, Task};

use super::{Context, Outcome};
use crate::args::agent_or_root;
use crate::{hand_off, output};

/// `EX_TEMPFAIL`: the same command may work later.
const ALL_SPENT: u8 = 75;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "The last answer goes to stdout. The exit code is 75 when every agent is out of quota."
)]
pub struct Args {
    /// What to do; `-` reads it from stdin
    prompt: String,
    /// The agents that may work on it, in order
    #[arg(long = "in", value_name = "AGENTS", required = true, value_parser = agent_or_root(), hide_possible_values = true, value_delimiter = ',')]
    agents: Vec<AgentId>,
    /// Go on with this session instead of starting one
    #[arg(long, value_name = "SESSION")]
    resume: Option<String>,
    /// When every agent is out of quota, sleep until the earliest reset
    #[arg(long)]
    wait: bool,
    /// Turn the agents' approval prompts off; without it, what would need approval is refused
    #[arg(long)]
    yolo: bool,
}

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let prompt = match args.prompt.as_str() {
        "-" => std::io::read_to_string(std::io::stdin()).context("cannot read the prompt from stdin")?,
        _ => args.prompt,
    };
    ensure!(!is_blank(&prompt), "the prompt is empty; say what the agent should do");
    let task = Task {
        prompt: prompt.trim_start_matches('\u{feff}').into(),
        agents: args.agents.iter().map(|agent| segue.agent(agent.as_str())).collect::<Result<_, _>>()?,
        resume: args.resume.map(|session| segue.select(&session)).transpose()?,
        wait: args.wait,
        yolo: args.yolo,
    };
    let outcome = switch::run::run(segue, task, &mut |news| match news {
        News::Step(sentence) => output::note(printable(&sentence)),
        News::Call(tool) => output::hint(format_args!("  {tool}")),
        News::Moved(done) => hand_off::summarise(done),
    })?;
    if *json {
        output::json(&outcome)?;
    } else if let Some(answer) = &outcome.answer {
        output::print(&format!("{}\n", printable(answer.trim_end())))?;
    }
    let Some(stop) = outcome.stop else { return Ok(ExitCode::SUCCESS) };
    let (why, code) = match stop {
        Stop::AllSpent if args.wait => {
            ("every agent is still out of quota after many tries".into(), ALL_SPENT)
        }
        Stop::AllSpent => {
            ("every agent is out of quota; --wait sleeps until the earliest reset".into(), ALL_SPENT)
        }
        Stop::Failed(why) => (why, 1),
    };
    output::error(&anyhow!(why));
    if let Some(session) = outcome.session {
        output::hint(format_args!("The work so far is in {session}; --resume goes on with it."));
    }
    Ok(code.into())
}
