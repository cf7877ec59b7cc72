use anyhow::ensure;
use segue::core::AgentId;
use switch::Stay;

use super::{Context, Outcome};
use crate::args::{ThenArgs, agent_or_root};
use crate::{launch, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(value_parser = agent_or_root(), hide_possible_values = true)]
    agent: AgentId,
    #[command(flatten)]
    then: ThenArgs,
    /// Turn approval prompts off, in this agent and those that follow it
    #[arg(long)]
    yolo: bool,
    /// More arguments for this agent
    #[arg(last = true, value_name = "AGENT-ARGS")]
    arguments: Vec<String>,
}

pub fn run(Context { segue, .. }: &Context, args: Args) -> Outcome {
    // After `segue init` this is how the agent itself is started, which broken settings must not prevent.
    if let Err(error) = segue.check_settings() {
        output::warning(format_args!("{error}. Until then segue cannot switch agents."));
    }
    // In such a folder `Env` falls back on the home folder, which is no place to start an agent unasked.
    let is_here = std::env::current_dir().is_ok_and(|folder| folder == segue.env().cwd());
    ensure!(is_here, "the current folder is gone, or its name is not UTF-8; change to another");
    let agent = segue.agent(args.agent.as_str())?;
    switch::Error::unless_installed(agent)?;
    let stay = Stay::starting(agent, segue.env().cwd(), args.then.into_orders(segue, args.yolo));
    launch::start(segue, &stay.with_arguments(args.arguments))
}
